"""Colours that read on a light and on a dark page, and with each kind of colour blindness."""

from collections.abc import Sequence

# Three muted ramps: blue, teal and sand. Red and purple are kept for faults. More colours could not be told apart, so
# they repeat. Their number is a prime, so that a row of 2, 4, 6 or 8 tiles does not put equal colours side by side.
CORE_COLOURS = [
    *("#595c89", "#8282c0", "#99b4e5"),
    *("#8cd9ea", "#4eada8", "#38887c"),
    *("#795b2b", "#8b7b36", "#af945e", "#c4b46f", "#e0cfa7"),
]
# The opacity of what a picture does not follow.
DIMMED = 0.12

EMPTY = "rgba(128,128,128,0.13)"
RULE = "rgba(128,128,128,0.55)"
FINE = "#8fc4c0"
READ = "#3377cc"
WRITE = "#ee9900"
READ_AND_WRITE = "#7a4f2a"
MISSING = "#d42a33"
REPEATED = "#6a35c8"
SELECTED = "#ff0066"
UNKNOWN = "#8c8c8c"
PADDING = "#ead9a4"
INK = "#111111"
SEQUENTIAL = "Viridis"

Colourscale = list[tuple[float, str]]


def core_colour(core: int) -> str:
    return CORE_COLOURS[core % len(CORE_COLOURS)]


def stepped(colours: Sequence[str]) -> Colourscale:
    """One flat band per colour, for values 0..n-1 on a scale from -0.5 to n - 0.5."""
    return [((index + edge) / len(colours), colour) for index, colour in enumerate(colours) for edge in (0, 1)]


def ink_on(colour: str) -> str:
    """Black or white, whichever reads on '#rrggbb'."""
    red, green, blue = bytes.fromhex(colour[1:])
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 135 else "#ffffff"
