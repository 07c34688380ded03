"""What the pictures claim, against per-element counting; and how large they get."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.basics.languages import speaking
from explorer.core.cases.presets import presets
from explorer.views.assignment import block_map
from explorer.views.footprint import footprint
from explorer.views.grid import Grid, Window, rectangles
from explorer.views.reports import report
from explorer.views.resources import buffer_fill, core_load
from explorer.views.writes import write_map
from tests.strategies import addresses, as_boxes, box_lists

PRODUCTION = presets("sparse_matmul")["production"].case


@given(box_lists(), st.sampled_from([1, 6, 10, 60]), st.tuples(*[st.integers(0, 10)] * 4), st.sampled_from([3, 128]))
@settings(max_examples=300)
def test_cells_show_what_the_boxes_hold(boxes, columns, zoom, side):
    window = Window.over(60 // columns, columns, Window(*zoom))
    held = np.isin(np.arange(60), [address for box in boxes for address in addresses(box)]).reshape(-1, columns)
    shapes, grid = rectangles(as_boxes(boxes), columns, window), Grid.even(window, side)
    touched, first = grid.first_touched(shapes, columns)
    assert np.array_equal(touched, grid.reduced(held, np.logical_or))
    assert np.array_equal(touched, grid.touched(shapes))
    assert held.flat[first[touched]].all()

    fitted = Grid.fitted(shapes, window)
    for owner, address in zip(fitted.owners(shapes).flat, fitted.first_elements(columns).flat, strict=True):
        assert address in addresses(boxes[shapes.row[owner]]) if owner >= 0 else not held.flat[address]


def test_one_missing_element_shows_among_a_hundred_million():
    last = "mOffset == 6400 && nOffset == 7680"
    case = PRODUCTION | {"problem": PRODUCTION["problem"] | {"M": 6401}}
    plan = explorer.plan(
        case | {"tiling": {"baseM": 128, "baseN": 256}, "formulas": {"singleCoreN": f"256 - ({last})"}}
    )
    for zoom in (None, Window(6395, 6401, 7930, 7940)):
        details = write_map(plan.log, zoom=zoom).data[0].customdata
        assert details[details[..., 1] == 0].tolist() == [[6400 * 15360 + 7935, 0]]


@pytest.mark.parametrize(
    "case",
    [
        PRODUCTION,
        PRODUCTION | {"tiling": {"baseM": 48, "baseN": 128}, "formulas": {"offsetC": "mOffset * (N + 1) + nOffset"}},
        PRODUCTION | {"problem": {"M": 2**20, "N": 2**14 + 1, "Ka": 65535}, "tiling": {"usedCoreNum": 1}},
        PRODUCTION | {"formulas": {"offsetC": "(uint64_t)(nOffset - 256) * mOffset"}},
        presets("slice")["production"].case,
        presets("attention_update")["production"].case,
        next(iter(presets("source").values())).case,
    ],
)
def test_no_chart_passes_500_kb(case):
    plan = explorer.plan(case)
    offsets = {access.site.origin.offset_formula for access in plan.log.records} & plan.log.blocks.table.formulas.keys()
    figures = [block_map(plan.log, colour, selected=0) for colour in ("core", "step", *sorted(offsets)[:2])]
    figures += [
        write_map(plan.log),
        core_load(plan.log.blocks, plan.usage, plan.kernel.work_unit),
        buffer_fill(plan.log.buffers, plan.usage),
    ]
    figures += [
        footprint([access])
        for access in plan.log.block(*plan.log.blocks.table.block_at(plan.log.blocks.table.rows - 1))[1]
    ]
    assert max(len(figure.to_json()) for figure in figures) <= 500_000


def test_the_report_is_in_the_current_language():
    plan = explorer.plan(presets("sparse_matmul")["row-gaps"].case)
    with speaking("zh"):
        chinese = report(plan)
    english = report(plan)
    assert '<html lang="zh-CN">' in chinese and "<h2>对 y 的写入</h2>" in chinese and "<h2>Findings</h2>" not in chinese
    assert '<html lang="en">' in english and "<h2>Writes to y</h2>" in english and "<h2>Findings</h2>" in english
