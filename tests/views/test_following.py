"""Following one core or one wave, and what a map leaves out when its tiles are small."""

import numpy as np
import pytest

import explorer
from explorer.core.cases.presets import presets
from explorer.views import palette
from explorer.views.assignment import block_map
from explorer.views.following import Following
from explorer.views.grid import Window
from explorer.views.resources import core_load
from tests.headless import charts, open_page

SPARSE = presets("sparse_matmul")
FINE_TILES = SPARSE["production"].case | {"tiling": {"baseM": 16, "baseN": 64}}


def legend(figure):
    return {trace.name for trace in figure.data}


def labels(figure):
    return [text for trace in figure.data if trace.type == "scatter" and trace.mode == "text" for text in trace.text]


@pytest.mark.parametrize("case", [SPARSE["tails"].case, SPARSE["production"].case, FINE_TILES])
@pytest.mark.parametrize("following", [Following("core", 4), Following("wave", 3)])
def test_a_cell_is_lit_if_and_only_if_a_followed_tile_meets_it(case, following):
    plan, column = explorer.plan(case), "core" if following.kind == "core" else "step"
    dimmed, lit = block_map(plan.log, following=following).data[:2]
    rows, columns = (np.asarray(edges) + 0.5 for edges in (lit.y, lit.x))
    expected = np.zeros(lit.z.shape, bool)
    for tile in plan.blocks[plan.blocks[column] == following.number].itertuples():
        down = (rows[:-1] < tile.mOffset + tile.singleCoreM) & (rows[1:] > tile.mOffset)
        across = (columns[:-1] < tile.nOffset + tile.singleCoreN) & (columns[1:] > tile.nOffset)
        expected |= down[:, None] & across
    assert expected.any() and not expected.all()
    assert np.array_equal(np.isfinite(lit.z), expected)
    assert (dimmed.opacity, lit.opacity) == (palette.DIMMED, None)
    # A click on a lit cell selects a followed tile, and the cell has that tile's colour.
    picks = dimmed.customdata[expected]
    assert (picks[:, int(column == "step")] == following.number).all()
    assert np.array_equal(lit.z[expected], picks[:, 0] % len(palette.CORE_COLOURS))


def test_a_wave_holds_the_tasks_that_contain_its_step():
    plan = explorer.plan(presets("flash_attention")["causal"].case)
    blocks, wave = plan.log.blocks, plan.blocks[plan.blocks["step"] == 2]
    expected = blocks.rows_of(wave["core"].to_numpy(), wave["step"].to_numpy())
    assert np.flatnonzero(Following("wave", 2).rows(blocks)).tolist() == expected.tolist()
    assert (blocks.table["step"][expected] != 2).any()


def test_a_core_has_one_colour_in_the_map_and_in_the_loads():
    plan = explorer.plan(SPARSE["production"].case)
    cells = block_map(plan.log).data[0]
    bars = core_load(plan.log.blocks, plan.usage, plan.kernel.work_unit, following=Following("core", 13)).data[0]
    for core, code in set(zip(cells.customdata[..., 0].flat, cells.z.flat, strict=True)):
        assert cells.colorscale[2 * int(code)][1] == bars.marker.color[core]
    assert np.flatnonzero(np.asarray(bars.marker.opacity) == 1).tolist() == [13]


def test_small_tiles_get_no_lines_until_the_picture_is_zoomed():
    log = explorer.plan(FINE_TILES | {"problem": {"M": 1001, "N": 4000, "Ka": 64}}).log
    whole, zoomed = (block_map(log, zoom=zoom) for zoom in (None, Window(900, 1001, 3600, 4000)))
    assert [trace.type for trace in whole.data if trace.type == "scatter" and trace.mode == "lines"] == []
    assert "tail" in legend(zoomed)
    assert any(trace.type == "scatter" and trace.line.width == 1 for trace in zoomed.data)


def test_small_tiles_of_one_core_share_a_number():
    figure = block_map(explorer.plan(presets("cube_matmul")["production"].case).log)
    assert sorted(map(int, labels(figure))) == list(range(24))


@pytest.mark.parametrize(
    ("page", "view"), [("source", "cores"), ("custom", "cores"), ("cube_matmul", "cores"), ("cube_matmul", "shares")]
)
def test_a_page_with_its_own_map_follows_a_core(page, view):
    app = open_page(page, preset=next(iter(presets(page))), view=view, follow="core", core="1")
    assert "dimmed: not core 1" in [trace.get("name") for trace in charts(app)[view]["data"]]
