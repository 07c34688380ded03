"""The colours stay apart for readers with each kind of colour blindness, on a light and on a dark page."""

from itertools import combinations

import pytest

from explorer.views import palette
from tests.views.vision import VISIONS, distance, rgb

PAGES = {"light": rgb("#ffffff"), "dark": rgb("#0e1117")}
CORES = [rgb(colour) for colour in palette.CORE_COLOURS]
each_vision = pytest.mark.parametrize("vision", VISIONS)


def closest(colours, vision):
    return min(distance(first, second, vision) for first, second in combinations(colours, 2))


@pytest.mark.parametrize(
    ("vision", "first", "second"),
    [
        ("protanopia", "#cc5533", "#667722"),
        ("deuteranopia", "#cc5533", "#778822"),
        ("tritanopia", "#5599ee", "#11aaaa"),
    ],
)
def test_the_simulation_confuses_what_readers_confuse(vision, first, second):
    assert distance(rgb(first), rgb(second), vision) < 5 < 12 < distance(rgb(first), rgb(second), "normal")


@each_vision
def test_any_two_core_colours_differ(vision):
    assert closest(CORES, vision) >= 8


@each_vision
@pytest.mark.parametrize("cores", [8, 20, 24, 28, 32, 40, 48, 64])
def test_neighbouring_cores_differ(vision, cores):
    """The next core, also after the last one, and the cores below in rows of up to 8 tiles."""
    pairs = [(core, core + apart) for apart in range(1, 9) for core in range(cores - apart)] + [(cores - 1, 0)]
    for first, second in pairs:
        assert distance(rgb(palette.core_colour(first)), rgb(palette.core_colour(second)), vision) >= 8


@each_vision
@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_a_followed_core_differs_from_the_page_and_from_all_that_is_dimmed(vision, page):
    dimmed = [palette.DIMMED * colour + (1 - palette.DIMMED) * page for colour in CORES]
    assert min(distance(colour, other, vision) for colour in CORES for other in (page, *dimmed)) >= 7.5
    assert min(distance(colour, page, vision) for colour in CORES) >= 13


@each_vision
def test_good_gap_and_double_write_are_far_apart(vision):
    verdicts = [rgb(colour) for colour in (palette.FINE, palette.MISSING, palette.REPEATED)]
    for page in PAGES.values():
        assert closest([*verdicts, page], vision) >= 18
    assert closest([*verdicts, rgb(palette.UNKNOWN), rgb(palette.PADDING), rgb(palette.WRITE)], vision) >= 10


@each_vision
def test_reads_and_writes_are_far_apart(vision):
    assert closest([rgb(colour) for colour in (palette.READ, palette.WRITE, palette.READ_AND_WRITE)], vision) >= 18
