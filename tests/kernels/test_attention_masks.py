"""Keep rules against their definition, applied score by score."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.basics.fields import INT32_MAX
from explorer.kernels.flash_attention.fields import Problem
from explorer.kernels.flash_attention.masks import FULL, PARTIAL, SKIPPED, KeepRule, compressed_mask
from explorer.kernels.flash_attention.shape import Shape

TOKENS = st.integers(-25, 25) | st.sampled_from([INT32_MAX, -INT32_MAX - 1])


@st.composite
def rules(draw, rows=None, keys=None, shortest=1):
    rows, keys = (length or draw(st.integers(shortest, 20)) for length in (rows, keys))
    if draw(st.integers(0, 3)) == 0:
        return KeepRule(rows, keys, INT32_MAX, draw(st.integers(-25, 25)), draw(st.integers(-1, 25)))
    return KeepRule(rows, keys, draw(TOKENS), draw(TOKENS))


def kept_by_definition(rule):
    def keeps(row, key):
        return row - rule.before <= key <= row + rule.after or key < rule.prefix

    scores = [keeps(row, key) for row in range(rule.rows) for key in range(rule.keys)]
    return np.array(scores, bool).reshape(rule.rows, rule.keys)


@given(rules(shortest=0))
def test_dense_form_intervals_and_seeing_rows(rule):
    kept = kept_by_definition(rule)
    assert np.array_equal(rule.dense(), ~kept)
    for row in range(rule.rows):
        assert list(range(*rule.interval(row))) == np.flatnonzero(kept[row]).tolist()
    assert list(range(*rule.seeing_rows())) == np.flatnonzero(kept.any(axis=1)).tolist()


@given(rules(shortest=0), st.lists(st.tuples(*[st.integers(0, 24)] * 4), min_size=1, max_size=20))
def test_kept_counts_any_rectangle(rule, rectangles):
    kept = kept_by_definition(rule)
    expected = [kept[top:bottom, left:right].sum() for top, bottom, left, right in rectangles]
    assert rule.kept(*np.array(rectangles).T).tolist() == expected


@given(rules(), st.integers(1, 7), st.integers(1, 7))
def test_tile_classes(rule, tile_rows, tile_keys):
    edges = [
        np.array([*range(0, length, side), length]) for length, side in ((rule.rows, tile_rows), (rule.keys, tile_keys))
    ]
    kept, classes = kept_by_definition(rule), rule.classes(*edges)
    assert classes.shape == (-(-rule.rows // tile_rows), -(-rule.keys // tile_keys))
    for (down, across), found in np.ndenumerate(classes):
        tile = kept[down * tile_rows :, across * tile_keys :][:tile_rows, :tile_keys]
        assert found == (FULL if tile.all() else PARTIAL if tile.any() else SKIPPED)


@given(st.lists(rules(), min_size=1, max_size=4))
def test_a_rule_of_columns_counts_each_batch(batches):
    stacked = KeepRule(*np.array([list(vars(rule).values()) for rule in batches]).T)
    assert stacked.kept(0, 20, 0, 20).tolist() == [kept_by_definition(rule).sum() for rule in batches]
    assert stacked.take(len(batches) - 1) == batches[-1]


def test_counts_stay_exact_at_the_longest_length():
    side = 2**26
    assert KeepRule(side, side, INT32_MAX, 0).kept(0, side, 0, side) == side * (side + 1) // 2
    assert KeepRule(side, side, 3, 0).kept(0, side, 0, side) == 4 * side - 6


@pytest.mark.parametrize(
    ("mode", "rows"),
    [
        (0, ["#....", "##...", ".##.."]),
        (1, ["#####", "#####", "#####"]),
        (2, ["#....", "##...", "###.."]),
        (3, ["###..", "####.", "#####"]),
        (4, [".##..", "..##.", "...##"]),
        (6, ["####.", "####.", "#####"]),
    ],
)
def test_each_mode_with_more_keys_than_rows(mode, rows):
    fields = {"s1Size": 3, "s2Size": 5, "dSize": 64, "sparseMode": mode, "preTokens": 1, "nextTokens": 0, "prefix": [4]}
    masked = Shape(Problem.parse(fields, "problem")).rules.take(0).dense()
    assert ["".join("." if score else "#" for score in row) for row in masked] == rows


def test_the_compressed_mask():
    triangle = np.triu(np.ones((2048, 2048), bool), 1)
    assert np.array_equal(compressed_mask(False), triangle)
    assert np.array_equal(compressed_mask(True), np.vstack([triangle, np.tile(np.repeat([0, 1], 1024), (1024, 1))]))
