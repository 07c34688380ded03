"""Tile maps, differences and sentences against dense masks."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.basics.fields import INT32_MAX
from explorer.kernels.flash_attention.figures.masks.difference import difference_map, differing_rows, exclusive
from explorer.kernels.flash_attention.figures.masks.maps import element_map, tile_map
from explorer.kernels.flash_attention.figures.masks.tiles import Sweep, joined, map_of_rule, map_of_tensor
from explorer.kernels.flash_attention.figures.masks.words import (
    blind_rows,
    keys_seen,
    row_sentence,
    rule_sentence,
    share,
    spans_of,
)
from explorer.kernels.flash_attention.masks import KeepRule
from explorer.views.grid import Rectangles, Window
from tests.kernels.test_attention_masks import kept_by_definition, rules


@st.composite
def sweeps(draw, rows, keys):
    """Key ranges that have nothing to do with the mask: none, one or two for each group of rows."""
    tile_rows, tile_keys, strips = draw(st.integers(1, 7)), draw(st.integers(1, 7)), []
    for top in range(0, rows, tile_rows):
        cuts = sorted(draw(st.lists(st.integers(0, keys), max_size=4)))
        strips += [(0, top, min(top + tile_rows, rows), *span) for span in zip(cuts[::2], cuts[1::2], strict=False)]
    return Sweep(rows, keys, tile_rows, tile_keys, joined(Rectangles(*np.array(strips, int).reshape(-1, 5).T)))


def painted(shapes, like):
    cover = np.zeros(like.shape, bool)
    for _, top, bottom, left, right in zip(*shapes, strict=True):
        cover[top:bottom, left:right] = True
    return cover


def assert_true_to(kept, tiles):
    sweep, expected = tiles.sweep, np.full(kept.shape, "skipped")
    for _, top, bottom, start, stop in zip(*sweep.strips, strict=True):
        for left in range(start, stop, sweep.tile_keys):
            right = min(left + sweep.tile_keys, stop)
            tile = kept[top:bottom, left:right]
            expected[top:bottom, left:right] = "full" if tile.all() else "partial" if tile.any() else "idle"
            assert sweep.tile_at(bottom - 1, right - 1) == (top, bottom, left, right)
    for name in ("full", "partial", "idle"):
        assert np.array_equal(painted(getattr(tiles, name), kept), expected == name)
    skipped = expected == "skipped"
    lost = np.argwhere(kept & skipped).tolist()
    assert not any(sweep.tile_at(*score) for score in np.argwhere(skipped)[::7])
    assert (tiles.kept_scores, tiles.lost_scores) == (kept.sum(), len(lost))
    assert tiles.first_lost == (tuple(lost[0]) if lost else None)
    assert np.array_equal(painted(tiles.lost, kept) & kept, kept & skipped)
    assert tiles.saved == skipped.mean()
    assert tiles.wasted == (~kept & ~skipped).sum() / max((~skipped).sum(), 1)
    return expected


@settings(max_examples=200)
@given(rules(), st.data())
def test_the_tile_map_of_a_rule(rule, data):
    assert_true_to(kept_by_definition(rule), map_of_rule(rule, data.draw(sweeps(rule.rows, rule.keys))))


@given(sweeps(13, 17), st.integers(0, 99), st.sampled_from([0.03, 0.5, 0.97]))
def test_the_tile_map_of_a_tensor(sweep, seed, density):
    kept = np.random.default_rng(seed).random((13, 17)) < density
    assert_true_to(kept, map_of_tensor(kept, sweep))


@given(rules(), st.integers(1, 7), st.integers(1, 7))
def test_the_least_sweep_loses_nothing_and_has_no_idle_tile(rule, tile_rows, tile_keys):
    tiles = map_of_rule(rule, Sweep.least(rule, tile_rows, tile_keys))
    assert (tiles.lost_scores, len(tiles.idle.row)) == (0, 0)


TILE_WORDS = {
    "full": "fully kept",
    "partial": "partly kept",
    "idle": "visited, but fully masked",
    "lost": "kept, but skipped",
}


@settings(max_examples=20)
@given(rules(), st.data())
def test_a_cell_shows_the_class_of_the_score_that_a_click_selects(rule, data):
    tiles = map_of_rule(rule, data.draw(sweeps(rule.rows, rule.keys)))
    kept = kept_by_definition(rule)
    expected = np.where(painted(tiles.lost, kept), "lost", assert_true_to(kept, tiles))
    for short, name in TILE_WORDS.items():
        expected = np.where(expected == short, name, expected)
    for figure, truth in ((tile_map(tiles), expected), (element_map(rule), np.where(kept, "kept", "masked"))):
        cells = figure.data[0]
        assert np.array_equal(cells.text, truth[cells.customdata[..., 0], cells.customdata[..., 1]])


@settings(max_examples=300)
@given(rules(), st.data())
def test_differences(one, data):
    other = data.draw(rules(one.rows, one.keys))
    first, second = kept_by_definition(one), kept_by_definition(other)
    rows, keys = np.arange(one.rows)[:, None], np.arange(one.keys)
    assert np.array_equal(exclusive(one, other, rows, rows + 1, keys, keys + 1), [first & ~second, second & ~first])
    assert differing_rows(one, other) == spans_of((first != second).any(axis=1))
    assert blind_rows(one) == spans_of(~first.any(axis=1))


def named_on_the_diagonal(figure):
    """What the legend calls the colours of those cells."""
    cells = figure.data[0]
    legend = {trace.marker.color: trace.name for trace in figure.data[1:] if trace.marker.symbol == "square"}
    return {legend[cells.colorscale[2 * code][1]] for code in np.diag(cells.z)}


def test_one_diagonal_of_a_million_rows_shows_and_zooms_to_scores():
    side = 2**20
    causal, leaky = KeepRule(side, side, INT32_MAX, 0), KeepRule(side, side, INT32_MAX, 1)
    tiles = map_of_rule(causal, Sweep.least(causal, 128, 128))
    assert [tiles.sweep.count(runs) for runs in (tiles.full, tiles.partial)] == [8192 * 8191 // 2, 8192]
    figures = element_map(causal), tile_map(tiles), difference_map(causal, leaky)
    assert [named_on_the_diagonal(figure) for figure in figures] == [
        {"partly kept"},
        {"partly kept (/)"},
        {"kept only by B (×)"},
    ]
    assert max(len(figure.to_json()) for figure in figures) < 500_000
    close = difference_map(causal, leaky, Window(900_000, 900_001, 900_000, 900_003))
    assert np.ravel(close.data[0].text).tolist() == ["both", "only B", "neither"]


def test_sentences():
    window = KeepRule(8, 8, 3, 0)
    assert row_sentence(5, keys_seen(window, 5)) == "Row 5 sees keys 2..5 (4 keys)."
    assert row_sentence(0, keys_seen(window, 0)) == "Row 0 sees key 0."
    assert row_sentence(0, keys_seen(KeepRule(8, 8, 3, -1), 0)) == "Row 0 sees no key."
    assert row_sentence(1, [(0, 1), (4, 7)]) == "Row 1 sees keys 0, 4..6 (4 keys)."
    assert rule_sentence(window) == "Row i sees key j if i − 3 ≤ j ≤ i."
    assert rule_sentence(KeepRule(8, 10, INT32_MAX, 2, 4)) == "Row i sees key j if j ≤ i + 2, or j < 4."
    assert [share(part) for part in (0, 1e-6, 0.5, 0.99999)] == ["0.0%", "under 0.1%", "50.0%", "over 99.9%"]


def test_skipped_tiles_are_counted_and_each_is_named_under_the_pointer():
    rule = KeepRule(256, 1000, INT32_MAX, 0)
    sweep = Sweep.least(rule, 128, 128)
    assert (sweep.count(sweep.strips), sweep.skipped_tiles) == (3, 13)
    cells = tile_map(map_of_rule(rule, sweep)).data[0]
    assert (cells.text[1][6], list(cells.customdata[1][6][2:])) == ("skipped", [128, 255, 768, 895])
    assert Sweep.least(KeepRule(512, 256, INT32_MAX, -256), 128, 128).skipped_tiles == 5
