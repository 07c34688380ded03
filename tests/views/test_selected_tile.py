"""The tile that a page opens on, its formulas, and its offsets in bytes."""

import numpy as np
import pytest

import explorer
from explorer.core.cases.presets import presets
from explorer.ui.page import opening_tile
from explorer.views.assignment import block_map
from explorer.views.explanations import formula_lines
from tests.headless import open_page

TAILS = presets("sparse_matmul")["tails"].case


def selected(app):
    return tuple(
        next(one.value for one in app.number_input if one.label == f"Selected {name}") for name in ("core", "step")
    )


@pytest.mark.parametrize(
    ("kernel", "preset"),
    [
        *((kernel, "production") for kernel in ("sparse_matmul", "cube_matmul", "flash_attention", "slice", "custom")),
        ("attention_update", "tails"),
        ("flash_attention", "causal"),
        ("source", "sq-diff"),
    ],
)
def test_the_opening_tile_starts_inside_its_tensors(kernel, preset):
    log = explorer.plan(presets(kernel)[preset].case).log
    core, step, row, remark = opening_tile(log)
    assert (log.blocks.row_of(core, step), remark) == (row, None)
    tensors = [access for access in log.block(core, step)[1] if access.buffer.space == "GM" and access.boxes.live.any()]
    moved = {access.buffer.name for access in tensors if access.boxes.offset.any()}
    assert len(moved) >= 2


def test_a_plan_of_one_tile_opens_on_it():
    plan = explorer.plan({"kernel": "sparse_matmul", "problem": {"M": 1, "N": 1, "Ka": 64}})
    assert opening_tile(plan.log)[:3] == (0, 0, 0)


def test_a_link_that_names_a_core_or_a_step_is_not_given_the_opening_tile():
    core, step = selected(open_page("sparse_matmul", preset="tails"))
    assert (
        explorer.plan(TAILS).blocks.query(f"core == {core} and step == {step}")[["offsetA", "offsetB"]].all(axis=None)
    )
    assert selected(open_page("sparse_matmul", preset="tails", core="4")) == (4, 0)
    assert selected(open_page("sparse_matmul", preset="tails", step="2")) == (0, 2)


@pytest.mark.parametrize(
    ("formula", "comments"),
    [
        ("mOffset * N + nOffset", ["mOffset * N + nOffset", "= 256 * 700 + 640"]),
        ("179839 + 1", ["179839 + 1"]),
        ("179840", []),
        ("int a = mOffset * N; a += nOffset;", None),
    ],
)
def test_a_formula_and_its_numbers_have_a_line_each(formula, comments):
    plan = explorer.plan(TAILS | {"formulas": {"offsetC": formula}})
    core, step = plan.blocks.query("mOffset == 256 and nOffset == 640")[["core", "step"]].iloc[0]
    result, *lines = formula_lines("offsetC", plan.explain("offsetC", core, step))
    assert result == "offsetC = 179840"
    if comments is None:
        assert len(lines) == 2 and "nOffset" in lines[0] and lines[1].startswith("  // = ") and "256 * 700" in lines[1]
    else:
        assert lines == [f"  // {comment}" for comment in comments]


@pytest.mark.parametrize(
    ("colour", "column", "buffer", "size"),
    [("core", "offsetC", "y", 2), ("offsetC", "offsetC", "y", 2), ("offsetScale", "offsetScale", "weightScale", 4)],
)
def test_hovering_gives_elements_and_bytes(colour, column, buffer, size):
    plan = explorer.plan(TAILS)
    cells = block_map(plan.log, colour).data[0]
    source = "hovertext" if colour == "core" else "z"
    assert f"{buffer}: element %{{{source}:d}}, byte %{{text:d}}" in cells.hovertemplate
    expected = plan.blocks.set_index(["core", "step"])[column].loc[list(map(tuple, cells.customdata.reshape(-1, 2)))]
    assert np.array_equal(cells[source].ravel(), expected)
    assert np.array_equal(cells.text.ravel(), expected * size)


def test_the_table_has_bytes_beside_each_offset():
    (table,) = (one.value for one in open_page("sparse_matmul", preset="tails", view="offsets").dataframe)
    for name, size in (("offsetA", 1), ("offsetC", 2), ("offsetScale", 4)):
        assert table.iloc[:, list(table).index(name) + 1].tolist() == (table[name] * size).tolist()
