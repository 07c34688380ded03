"""The Masks page on real plans and users' tensors, without a browser."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import explorer
from explorer.core.cases.document import to_link
from explorer.core.cases.presets import presets
from explorer.kernels.flash_attention.fields import Problem
from explorer.kernels.flash_attention.figures.masks.tensor import kept_in, mask_planes
from explorer.kernels.flash_attention.figures.masks.tiles import map_of_rule
from explorer.kernels.flash_attention.figures.masks.visits import mask_reads, sweep_of, window_picture
from explorer.kernels.flash_attention.shape import Shape
from tests import headless

CAUSAL = np.triu(np.ones((4, 6), bool), 1)


def case(tiling=None, **problem):
    return {"kernel": "flash_attention", "problem": {"dSize": 64, **problem}, "tiling": tiling or {}}


def open_page(**parameters):
    return headless.open_page("masks", **parameters)


def words(app):
    return " ".join(element.value for element in [*app.markdown, *app.text, *app.code, *app.error, *app.info])


@st.composite
def small_cases(draw):
    path, layout = draw(st.sampled_from(["train", "infer"])), draw(st.sampled_from(["BNSD", "BSH", "TND"]))
    rows, keys = draw(st.sampled_from([1, 5, 12])), draw(st.integers(1, 20))
    problem = {"path": path, "layout": layout, "n2Size": 2, "gSize": 3, "sparseMode": draw(st.integers(0, 4))}
    problem |= {"preTokens": draw(st.integers(0, 9)), "nextTokens": draw(st.integers(-2, 3))}
    tiling = {"s1BaseSize": 4, "s2BaseSize": 3}
    if layout == "TND":
        problem |= {"actualSeqQlen": [2, 2 + rows], "actualSeqKvlen": [3, 3 + keys]}
    else:
        problem |= {"bSize": 2, "s1Size": rows, "s2Size": keys, "kvPrefixSize": draw(st.sampled_from([0, 4]))}
    if path == "infer":
        tiling |= {"isGqa": draw(st.integers(0, 1))}
    if rows == 1 and tiling.get("isGqa") and not problem.get("kvPrefixSize") and layout != "TND":
        tiling |= {"splitKVNum": 2}
    return case(tiling, **problem)


@settings(max_examples=30)
@given(small_cases(), st.integers(0, 5), st.data())
def test_the_tiles_drawn_are_the_plans_own(small, head, data):
    try:
        plan = explorer.plan(small)
    except explorer.CaseError:
        assume(False)
    sweep = sweep_of(plan.definition, 1, head)
    for _ in range(6):
        row, key = (data.draw(st.integers(0, length - 1)) for length in (sweep.rows, sweep.keys))
        tile, block = sweep.tile_at(row, key), plan.definition.tile_at(1, head, row, key)
        assert (tile is None) == (block is None)
        if block:
            table = plan.log.block(*block)[0]
            assert (tile.left, tile.width) == (table["s2Offset"][0], table["s2RealSize"][0])


@pytest.mark.parametrize("name", presets("masks"))
def test_every_tab_of_a_preset_draws_and_only_a_broken_one_loses_scores(name):
    preset = presets("masks")[name]
    plan = explorer.plan(preset.case)
    assert bool(map_of_rule(plan.definition.rule(0), sweep_of(plan.definition, 0, 0)).lost_scores) == preset.broken
    for title in ("Mask and tiles", "Two settings", "Mask window"):
        app = open_page(preset=name, view=title)
        assert app.get("bidi_component")
        assert len(app.error) == (preset.broken and title == "Mask and tiles")


def test_the_window_of_a_causal_tile_holds_the_tiles_mask():
    plan = explorer.plan(case(s1Size=100, s2Size=110, sparseMode=3))
    reads = mask_reads(plan.log.block(*plan.definition.tile_at(0, 0, 70, 70))[1])
    values = np.vstack([window_picture(read, False).data[0].text for read in reads])
    assert np.array_equal(values == "1", np.triu(np.ones((100, 110), bool), 11)[64:])


def test_a_setting_that_the_host_refuses_is_explained_and_drawn():
    refused = case(layout="TND", actualSeqQlen=[8], actualSeqKvlen=[5], sparseMode=3)
    app = open_page(case=to_link(refused))
    assert "does not allow leading rows that see no key" in words(app)
    assert "see no key: rows 0..2 (3 rows)." in words(app)


@pytest.mark.parametrize(
    ("view", "said"),
    [
        ({"row": "8"}, "'8' is not in the range 0..7"),
        ({"row": " 0x5"}, "Row 5 sees keys 2..5"),
        ({"view": "Two settings", "b.preTokens": "many"}, "B.preTokens: 'many' is not a whole number"),
        ({"view": "Two settings", "b.sparseMode": "4", "b.nextTokens": "-9"}, "so no row sees a key"),
    ],
)
def test_typed_values(view, said):
    assert said in words(open_page(preset="eight", **view))


def test_an_empty_batch_says_so():
    packed = case(layout="TND", actualSeqQlen=[8, 8], actualSeqKvlen=[8, 16], sparseMode=2)
    assert "Batch 1 has no scores" in words(open_page(case=to_link(packed), batch="1"))


def kept_of(array, batch=0, head=0, **problem):
    shape = Shape(Problem.parse({"s1Size": 4, "s2Size": 6, "dSize": 64, "bSize": 2, "gSize": 3} | problem, "problem"))
    return kept_in(mask_planes(array), shape, batch, head)


@pytest.mark.parametrize(
    "saved",
    [
        CAUSAL,
        np.asfortranarray(CAUSAL.astype(">f2")),
        np.stack([~CAUSAL, CAUSAL]).astype(np.uint8),
        np.where(CAUSAL, -np.inf, 0)[None, None],
        np.where(CAUSAL, -10000, 0),
        np.stack([~CAUSAL] * 5 + [CAUSAL]).reshape(2, 3, 4, 6),
    ],
)
def test_a_mask_reads_alike_however_it_was_saved(saved):
    assert np.array_equal(kept_of(saved, batch=1, head=2), ~CAUSAL)


def test_left_padding_moves_the_batch_inside_the_tensor():
    kept = kept_of(CAUSAL, path="infer", actualSeqKvlen=[3], kvPaddingSize=1)
    assert np.array_equal(kept, ~CAUSAL[:, 2:5])


@pytest.mark.parametrize(
    ("saved", "reason"),
    [
        (CAUSAL.T, "has 6 rows and 4 keys"),
        (CAUSAL.ravel(), r"has shape \[24\]"),
        (np.stack([CAUSAL] * 3), "has 3 batches"),
        (CAUSAL * 0.5, "has the value 0.5 at row 0, key 1"),
        (np.where(CAUSAL, np.nan, 1), "has the value nan at row 0, key 1"),
        (CAUSAL.astype(str), "has dtype"),
    ],
)
def test_what_is_no_mask_is_refused(saved, reason):
    with pytest.raises(explorer.CaseError, match=reason):
        kept_of(saved)


def test_the_pictures_of_a_large_mask_stay_small_in_chinese():
    charts = open_page(preset="million", lang="zh").get("bidi_component")
    assert len(charts) == 2
    assert max(chart.proto.ByteSize() for chart in charts) < 300_000
