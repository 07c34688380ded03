"""Layouts against nested loops that walk memory in storage order."""

import itertools
import re
import runpy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.analysis.tensors.misreadings import damage, identify, misread_samples
from explorer.core.running.arrays import from_raw, npy_bytes, raw_bytes
from explorer.core.running.tensors import Tensor
from explorer.hardware.dtypes import DTYPES
from explorer.hardware.layouts import FORMATS, Layout
from explorer.kernels.layout.calculator import explain_offset, explain_place
from explorer.kernels.layout.figures.pairs import Look, matrix_and_memory, two_layouts, written_and_read
from explorer.kernels.layout.figures.sheets import MatrixSheet, MemorySheet, window_around
from explorer.kernels.layout.loading import loading_code
from explorer.views.grid import Grid, Window

names, sides, c0s = st.sampled_from(list(FORMATS)), st.integers(1, 70), st.sampled_from([8, 16, 32, 64])
layouts = st.builds(Layout, names, sides, sides, c0s)
dtypes = st.sampled_from([name for name, dtype in DTYPES.items() if dtype.bits <= 32])


def plan_of(rows=20, cols=28, dtype="float16", layout="Nz", **sections):
    problem = {"rows": rows, "cols": cols, "dtype": dtype, "layout": layout}
    return explorer.plan({"kernel": "layout", "problem": problem, **sections})


def walk(layout):
    """The (row, column) at each offset, from the two letters of the name."""
    outer, inner = {"ND": "Zz", "DN": "Nn", "L0C": "Nz"}.get(layout.name, layout.name)
    usual = (16, layout.c0) if inner == "z" else (layout.c0, 16)
    height, width = {"ND": (1, 1), "DN": (1, 1), "L0C": (16, 16)}.get(layout.name, usual)

    def traced(letter, rows, columns):
        return sorted(itertools.product(rows, columns), key=lambda cell: cell if letter in "Zz" else cell[::-1])

    corners = traced(outer, range(0, layout.rows, height), range(0, layout.columns, width))
    inside = traced(inner, range(height), range(width))
    return [(top + down, left + across) for top, left in corners for down, across in inside]


def indices(layout):
    return [r * layout.columns + c if r < layout.rows and c < layout.columns else -2 for r, c in walk(layout)]


@given(layouts)
def test_offsets_places_and_the_map_follow_the_walk(layout):
    cells, offsets = np.array(walk(layout)).T, np.arange(layout.size)
    assert np.array_equal(layout.offset(*cells), offsets)
    assert np.array_equal(layout.place(offsets), cells)
    assert layout.source_map().tolist() == indices(layout)


@given(sides, sides, dtypes, names)
@settings(max_examples=80)
def test_run_pack_and_raw_bytes_agree_with_the_walk(rows, cols, dtype, name):
    plan = plan_of(rows, cols, dtype, name)
    run = plan.run()
    matrix, source = run.inputs["matrix"], np.array(indices(plan.definition.layout))
    expected = np.where(source >= 0, matrix.view(f"u{matrix.itemsize}").ravel()[source.clip(0)], 0).tobytes()
    assert run.ok
    assert not plan.check()
    assert run.outputs["packed"].tobytes() == plan.pack(raw_bytes(matrix, plan.definition.dtype)).tobytes() == expected
    dump = raw_bytes(plan.pack(matrix), plan.definition.dtype)
    assert len(dump) == plan.tiling["packedBytes"]
    assert plan.unpack(dump).tobytes() == plan.unpack(plan.pack(matrix).ravel()).tobytes() == matrix.tobytes()


def test_a_wrong_offset_spoils_the_check_and_the_run():
    plan = plan_of(formulas={"dstOffset": "firstRow * 16"})
    assert {"written-twice", "never-written"} <= {finding.kind for finding in plan.check()}
    assert not plan.run().ok


@pytest.mark.parametrize("name", FORMATS)
def test_the_largest_layouts_are_checked_in_four_blocks(name):
    for side in (16384, 16385, 2**24 - 1):
        plan = plan_of(side, side, "int8", name)
        assert len(plan.blocks) <= 4
        assert not plan.check()
    for refused in (plan.source_map, plan.run):
        with pytest.raises(explorer.CaseError, match="limit"):
            refused()


def test_the_low_nibble_comes_first():
    values = from_raw(b"\x21\x8f", DTYPES["int4"], "x")
    assert values.astype(int).tolist() == [1, 2, -1, -8]
    assert raw_bytes(values[:3], DTYPES["int4"]) == b"\x21\x0f"
    with pytest.raises(explorer.CaseError, match="3 bytes"):
        from_raw(b"abc", DTYPES["float16"], "x")


@pytest.mark.parametrize(
    ("typed", "name"),
    [("zN", "Nz"), ("nZ", "Zn"), ("NZ", "Nz"), ("fractal_nz", "Nz"), (" ｚＺ", "Zz"), ("ColumnMajor", "DN")],
)
def test_other_spellings(typed, name):
    assert plan_of(layout=typed).definition.layout.name == name


@pytest.mark.parametrize(
    "fault",
    [{"layout": "nz"}, {"layout": "FRACTAL_Z"}, {"dtype": "int64"}, {"rows": 0}, {"cols": 2**24 + 1}, {"rows": "x"}],
)
def test_bad_fields_are_named(fault):
    with pytest.raises(explorer.CaseError) as refusal:
        plan_of(**fault)
    assert refusal.value.field == f"problem.{next(iter(fault))}"


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        (bytes(1120), "1,120 bytes, but Nz of 20 × 28 float16 needs 2,048.*without padding, as ND or DN"),
        (bytes(4096), "32 bits, such as float32.*64 × 32"),
        (bytes(7), "No similar shape"),
        (np.zeros(560, np.float16), "560 elements.*needs 1,024.*without padding"),
        ([[1], [2, 3]], "rectangular"),
        (np.full(1024, "a"), "dtype"),
    ],
)
def test_data_that_does_not_fit_is_explained(stored, words):
    with pytest.raises(explorer.CaseError, match=f"^stored: .*{words}"):
        plan_of().unpack(stored)


def test_packing_refuses_a_transpose_and_reports_rounding():
    with pytest.raises(explorer.CaseError, match=r"matrix: has shape \[28, 20\]"):
        plan_of().pack(np.zeros((28, 20)))
    with pytest.warns(UserWarning, match="rounded from float64"):
        plan_of().pack(np.full((20, 28), 0.1))


@given(layouts, st.integers(0, 10**6))
def test_the_calculator_shows_true_arithmetic(layout, number):
    offset = number % layout.size
    row, column = walk(layout)[offset]
    forward, backward = explain_offset(layout, row, column, 16), explain_place(layout, offset, 16)
    terms = re.search(r"^ += (.*) = (\d+)$", forward, re.MULTILINE)
    assert sum(np.prod(list(map(int, term.split("*")))) for term in terms[1].split("+")) == int(terms[2]) == offset
    assert f"= {2 * offset} (" in forward
    assert re.search(rf"\brow = [^,\n]* = {row}\b", backward)
    assert re.search(rf"\bcol = [^,\n]* = {column}\b", backward)


@given(layouts, names, c0s, st.sampled_from([0, 16]), st.sampled_from([1, 2, 5]))
def test_damage_and_its_samples_match_counting(written, name, c0, extra_rows, bins):
    read = Layout(name, written.rows + extra_rows, written.columns, c0)
    wrong = written.offsets() != read.offsets()[: written.rows]
    assert damage(written, read) == (wrong.sum(), tuple(np.argwhere(wrong)[0]) if wrong.any() else None)
    grid = Grid.even(Window.over(*wrong.shape), bins)
    samples = misread_samples(written, read, grid.row_edges, grid.column_edges)
    assert np.array_equal(wrong[samples], grid.reduced(wrong, np.logical_or))


def test_a_dump_is_identified_by_format_c0_and_pitch():
    matrix = Tensor((20, 40), "float32").random(np.random.default_rng(0))
    for truth in (Layout("Zz", 20, 40, 8), Layout("Zn", 20, 40, 16), Layout("Nz", 64, 40, 8), Layout("ND", 20, 48, 8)):
        dump = truth.pack(np.pad(matrix, [(0, truth.rows - 20), (0, truth.columns - 40)])).ravel()
        assert identify(matrix, dump, 8) == [truth]
        dump[truth.offset(3, 3)] += 1
        assert not identify(matrix, dump, 8)


@given(st.builds(Layout, names, st.integers(1, 33), st.integers(1, 33), st.sampled_from([8, 16, 32])), names)
@settings(max_examples=15)
def test_linked_cells_hold_the_same_element_in_the_same_colour(layout, name):
    other = Layout(name, layout.rows, layout.columns, layout.c0)
    for pair in (matrix_and_memory(layout), two_layouts(layout, other), written_and_read(layout, other)):
        for here, there in (pair, pair[::-1]):
            cells, twins = (figure.data[0].customdata.reshape(-1, 4) for figure in (here, there))
            linked = cells[:, 1] >= 0
            assert linked.any()
            assert np.array_equal(cells[:, 0], np.arange(len(cells)))
            assert np.array_equal(twins[cells[linked, 1], 2:], cells[linked, 2:])
            assert np.array_equal(there.data[0].z.ravel()[cells[linked, 1]], here.data[0].z.ravel()[linked])
    memory = matrix_and_memory(layout)[1].data[0].customdata.reshape(-1, 4)
    assert list(map(tuple, memory[: layout.size, 2:].tolist())) == walk(layout)


@pytest.mark.parametrize("side", [67, 16384, 2**24 - 1])
def test_pictures_stay_small_and_zoom_to_numbered_elements(side):
    layout, other = Layout("Nz", side, side, 16), Layout("Zn", side, side, 64)
    corner, look = Window(side - 67, side, side - 67, side), Look(path="elements", selected=(side - 1, side - 2))
    figures = [*matrix_and_memory(layout), *matrix_and_memory(layout, look, (corner, corner))]
    figures += [
        *two_layouts(layout, other),
        *written_and_read(layout, other),
        *written_and_read(layout, other, look, corner),
    ]
    assert max(len(figure.to_json()) for figure in figures) <= 500_000
    zooms = tuple(window_around(sheet(layout), *look.selected) for sheet in (MatrixSheet, MemorySheet))
    for figure in matrix_and_memory(layout, look, zooms):
        assert str(side * side - 2) in np.array(figure.data[0].text)


@pytest.mark.parametrize(("c0", "row", "column", "byte"), [(16, 3, 21, "1130"), (8, 4, 21, "2196"), (64, 1, 5, "34.5")])
def test_hovering_gives_the_offset_in_bytes(c0, row, column, byte):
    cells = matrix_and_memory(Layout("Nz", 20, 28, c0))[0].data[0]
    assert cells.hovertext[row][column] == byte
    assert "%{hovertext} in bytes" in cells.hovertemplate


@pytest.mark.parametrize("name", ["bfloat16", "int4", "float8_e4m3fn", "float4_e1m2"])
def test_the_shown_code_loads_both_downloads(name, tmp_path, monkeypatch):
    dtype, array = DTYPES[name], Tensor((3, 5), name).random(np.random.default_rng(0))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "matrix.npy").write_bytes(npy_bytes(array))
    (tmp_path / "matrix.bin").write_bytes(raw_bytes(array, dtype))
    (tmp_path / "load.py").write_text(loading_code("matrix", array, dtype))
    loaded = runpy.run_path("load.py")
    assert np.array_equal(loaded["from_npy"], array)
    assert np.array_equal(loaded["from_bin"], array)


@given(st.builds(Layout, st.sampled_from(["Nz", "Zz", "Zn", "Nn", "L0C"]), st.just(20), st.just(20), c0s))
@settings(max_examples=12)
def test_the_arrows_inside_a_fractal_follow_the_walk(layout):
    traces = {trace.name: trace for trace in matrix_and_memory(layout, Look(path="both"))[0].data}
    arrows, cells = traces["order inside a fractal"], walk(layout)
    offsets = [cells.index(point) for point in zip(arrows.y, arrows.x, strict=True) if not np.isnan(point[0])]
    run, area = offsets[1] + 1, np.prod(layout.fractal_shape)
    assert offsets == [0, run - 1, run, 2 * run - 1, area - run, area - 1]
    assert run * 16 == area
    assert "order of fractals" in traces
