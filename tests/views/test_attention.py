import json

import numpy as np
import pytest

import explorer
from explorer.basics.parsing import parse_int_rows
from explorer.core.cases.presets import presets
from explorer.kernels.flash_attention import const_info
from explorer.kernels.flash_attention.figures import scores
from explorer.kernels.flash_attention.figures.pages import page_table, pieces_of
from explorer.kernels.flash_attention.figures.scores import HeadGrid, score_map, tile_cells
from explorer.kernels.flash_attention.figures.split import even_loads, task_map
from explorer.kernels.flash_attention.figures.struct import byte_map
from explorer.kernels.flash_attention.pipeline import beats_round
from explorer.kernels.flash_attention.shared_params import STRUCTS
from explorer.ui.form import as_text
from explorer.views.following import Following
from explorer.views.grid import Window
from tests.headless import charts, open_page


def preset(name):
    return explorer.plan(presets("flash_attention")[name].case)


def planned(tiling=None, **problem):
    return explorer.plan({"kernel": "flash_attention", "problem": {"dSize": 64, **problem}, "tiling": tiling or {}})


PLANS = {
    **{name: preset(name) for name in ("causal", "window", "variable", "flash-decode", "mla")},
    "shared prefix": planned(path="infer", bSize=2, s1Size=300, s2Size=500, kvPrefixSize=200, sparseMode=3),
}


@pytest.mark.parametrize("name", PLANS)
@pytest.mark.parametrize(("budget", "zoom"), [(10**4, None), (0, None), (10, Window(3, 140, 150, 420))])
def test_each_cell_shows_the_tile_that_computes_its_score(name, budget, zoom, monkeypatch):
    monkeypatch.setattr(scores, "MAX_CELLS", budget)
    plan = PLANS[name]
    head_grid = HeadGrid.around_task(plan.definition, 0, several=True)
    window = head_grid.window(zoom)
    tiles, cells = tile_cells(head_grid, window)
    expected = np.full((*head_grid.window(None)[1::2], 2), -1)
    for tile in plan.blocks.itertuples():
        head, row = (tile.n2oIdx, tile.mergedRow) if plan.definition.merged else (tile.headIdx, tile.s1Offset)
        top, left = head_grid.tops[tile.boIdx] + row, head * head_grid.pitch + tile.s2Offset
        expected[top : top + tile.s1RealSize, left : left + tile.s2RealSize] = tile.core, tile.step
    shown = np.stack([np.append(tiles[column], -1)[cells.rows] for column in ("core", "step")], axis=-1)
    assert np.array_equal(shown, expected[np.ix_(cells.grid.row_edges[:-1], cells.grid.column_edges[:-1])])


def test_a_huge_head_is_sampled_until_the_zoom_shows_every_tile():
    plan = planned(s1Size=2**19, s2Size=2**19, sparseMode=2)
    head_grid = HeadGrid.around_task(plan.definition, 0, several=False)
    for figure in (score_map(head_grid, "keyOffset"), task_map(plan.definition)):
        assert "drag a box to zoom" in figure.layout.title.text.lower()
        assert len(figure.to_json()) < 500_000
    tiles, cells = tile_cells(head_grid, Window(400_000, 401_000, 256_000, 257_280))
    assert cells.grid.exact
    assert set(tiles["s2LoopCount"]) == set(range(2000, 2010))
    assert "blocks" not in vars(plan)


@pytest.mark.parametrize("following", [Following("core", 5), Following("wave", 301)])
def test_sampling_loses_no_followed_task(following):
    attention = planned({"splitCoreMode": 1}, s1Size=2**15, s2Size=2**15, sparseMode=2).definition
    head_grid = HeadGrid.around_task(attention, 0, several=False)
    tiles, cells = tile_cells(head_grid, head_grid.window(None), following=following)
    assert not cells.grid.exact
    shown = tiles["s1Offset"][following.holds(tiles["core"], tiles["step"])]
    expected = attention.table["s1Offset"][following.rows(attention.log.blocks)]
    assert len(expected) > 5
    assert set(shown) == set(expected)


def test_a_zoom_on_skipped_tiles_still_draws():
    assert score_map(
        HeadGrid.around_task(PLANS["causal"].definition, 0, several=False), zoom=Window(0, 100, 300, 500)
    ).data


def test_the_even_split_takes_equal_runs_of_tasks():
    tasks = [128 * 128, 128 * 256, 128 * 384, 128 * 512, 88 * 600] * 4
    assert even_loads(PLANS["causal"].definition).tolist() == [
        sum(tasks[start : start + 4]) for start in range(0, 24, 4)
    ]


def test_products_multiply_what_their_names_spell():
    plan = planned(bSize=2, n2Size=3, gSize=5, s1Size=700, s2Size=1100, dSize=128, dSizeV=96, dSizeRope=64)
    products = {field.name: field.value for field in const_info.products(plan.definition)}
    assert products["n2GS1Dv"] == 3 * 5 * 700 * 96
    assert products["s1BaseBN2GD"] == 128 * 2 * 3 * 5 * 128
    assert products["s2BaseN2DR"] == 128 * 3 * 64
    assert products["n2GS1o"] == 3 * 5 * 6
    assert products["s1S2"] == 700 * 1100


def test_sub_core_0_takes_the_odd_row():
    plan = planned(layout="BSH", n2Size=2, s1Size=37, s2Size=37, sparseMode=2)
    fields = {field.name: field.values for field in const_info.run_info(plan.definition, plan.log.block(1, 0)[0])}
    assert fields["halfS1RealSize"] == (19, 18)
    assert fields["vecCoreOffset"] == (0, 19)
    assert fields["attentionOutOffset"] == (64, 64 + 19 * 128)


@pytest.mark.parametrize("step", range(10))
def test_a_tile_moves_one_stage_on_with_each_beat(step):
    beats = beats_round(PLANS["causal"].definition, 0, step)
    assert beats.total == 13
    assert {step, step + 3} <= set(beats.numbers)
    for (stage, column), row in np.ndenumerate(beats.rows):
        tile = beats.numbers[column] - stage
        assert beats.tiles["step"][row] == tile if 0 <= tile < 10 else row == -1


def test_pieces_end_at_page_borders():
    paged = {"path": "infer", "blockSize": 48, "blockTable": [[5, 3, 8, 0, 2]]}
    plan = planned({"s2BaseSize": 128}, s1Size=1, s2Size=200, **paged)
    tile = plan.log.block(0, 1)[0]
    assert np.array(pieces_of(plan.definition, tile)).T.tolist() == [[2, 8, 32, 16], [3, 0, 0, 48], [4, 2, 0, 8]]
    assert next(trace.text for trace in page_table(plan.definition, tile).data if trace.text) == (
        "5",
        "3",
        "8",
        "0",
        "2*",
    )


@pytest.mark.parametrize(("name", "size", "padding"), [("training", 144, 12), ("paged inference", 192, 11)])
def test_the_byte_map_shows_every_byte_and_a_value_that_does_not_fit(name, size, padding):
    cells = byte_map(STRUCTS[name], {"compressMode": 17}).data[0]
    texts = np.array(cells.text)
    assert texts.size == 8 * size
    assert (texts == "padding").sum() == 8 * padding
    assert "compressMode = 17, read as 1" in texts[14, 0]


def test_a_block_table_reads_as_it_is_typed():
    assert as_text([[7, 2, 9], [3, 10]]) == "7, 2, 9; 3, 10"
    assert parse_int_rows(as_text([[7, 2], [3]])) == [[7, 2], [3]]
    assert json.loads(as_text([[7], [], [3]])) == [[7], [], [3]]


VIEWS = {
    "Cores": ("Cores", ["load", "tasks", "cores", "fill"]),
    "Pipeline": ("Cores", ["pipeline"]),
    "Offsets": ("Offsets", ["offsets"]),
    "RunInfo": ("Offsets", []),
    "CVSharedParams": ("Tiling", ["struct"]),
    "": ("Cores", ["cores"]),
}


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_opens_in_one_of_five_tabs(view):
    app = open_page("flash_attention", preset="causal", view=view)
    assert [tab.label for tab in app.tabs] == ["Cores", "Offsets", "Memory", "Run", "Tiling"]
    assert (next(tab.label for tab in app.tabs if tab.children), list(charts(app))) == VIEWS[view]


def test_a_decode_opens_on_its_requests():
    assert list(charts(open_page("flash_attention", preset="paged")))[:2] == ["load", "requests"]


@pytest.mark.parametrize(
    ("link", "is_dimmed"),
    [
        ({"preset": "production"}, True),
        ({"preset": "production", "follow": "all"}, False),
        ({"preset": "causal"}, False),
    ],
)
def test_only_a_dense_plan_opens_with_one_core_shown(link, is_dimmed):
    cells = charts(open_page("flash_attention", **link))["cores"]["data"][0]
    assert (cells.get("opacity", 1) < 1) == is_dimmed


@pytest.mark.parametrize("name", STRUCTS)
def test_a_link_that_holds_the_title_of_a_struct_opens_it(name):
    size = STRUCTS[name].size
    app = open_page("flash_attention", preset="causal", view="CVSharedParams", struct=f"{name}: {size} B")
    assert any(f"its size is **{size} bytes**" in caption.value for caption in app.caption)
