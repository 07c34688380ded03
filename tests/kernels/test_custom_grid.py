"""Grids of programs, and the presets in the community's field names."""

import copy
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.core.cases.presets import presets
from explorer.kernels.custom.grid import GRID_NAMES
from explorer.views.assignment import block_map


def preset(name, constants=(), formulas=(), **problem):
    case = copy.deepcopy(presets("custom")[name].case)
    case["problem"] |= problem
    case["problem"]["constants"] |= dict(constants)
    case["formulas"] |= dict(formulas)
    return case


def bare(**problem):
    return {"kernel": "custom", "problem": {"buffers": {}, "accesses": [], **problem}}


@given(st.lists(st.integers(1, 5), min_size=1, max_size=3), st.integers(1, 9))
def test_programs_are_dealt_in_turn(grid, cores):
    queues = [[] for _ in range(cores)]
    for number, reverse in enumerate(product(*map(range, grid[::-1]))):
        queues[number % cores] += [(number, *reverse[::-1], turn) for turn in range((reverse[-1] + 1) % 3)]
    expected = [
        [core, step, len(queue), *block] for core, queue in enumerate(queues) for step, block in enumerate(queue)
    ]
    blocks = explorer.plan(bare(grid=grid, cores=cores, programSteps="(programId0 + 1) % 3")).blocks
    ids = [f"programId{axis}" for axis in range(len(grid))]
    assert blocks[["core", "step", "steps", "program", *ids, "programStep"]].to_numpy().tolist() == expected


@given(st.integers(1, 900), st.integers(1, 1500))
def test_the_grid_preset_is_right_at_any_shape(rows, columns):
    plan = explorer.plan(preset("program-grid", {"M": rows, "N": columns}))
    assert plan.check() == []
    assert plan.tiling["blockDim"] == min(48, len(range(0, rows, 64)) * len(range(0, columns, 128)))


@given(st.integers(1, 9000), st.integers(1, 48))
def test_big_and_small_cores_split_as_numpy_does(length, cores):
    plan = explorer.plan(preset("big-small-cores", {"totalLength": length, "coreNum": cores}))
    shares = [share for share in np.array_split(np.arange(0, length, 16), cores) if len(share)]
    by_core = plan.blocks.groupby("core")
    assert by_core["at"].min().tolist() == [share[0] for share in shares]
    assert by_core["processDataNum"].sum().tolist() == [16 * len(share) for share in shares]
    assert {found.kind for found in plan.check()} == ({"padding-overrun"} if length % 16 else set())


@given(st.integers(1, 300), st.integers(1, 500), st.integers(1, 48))
def test_rows_split_as_numpy_does(rows, columns, cores):
    plan = explorer.plan(preset("row-wise", {"rowNum": rows, "colNum": columns, "coreNum": cores}))
    shares = [len(share) for share in np.array_split(range(rows), cores) if len(share)]
    assert plan.blocks.groupby("core")["rows"].sum().tolist() == shares and plan.check() == []


def test_findings_and_pictures_name_the_programs():
    plan = explorer.plan(preset("program-grid", formulas={"cols": "BLOCK_N"}))
    messages = {(found.kind, found.buffer): found.message for found in plan.check()}
    assert "Core 31, step 1 is in program (9, 7)." in messages["out-of-bounds", "y"]
    assert "program (0, 0)" in messages["written-twice", "y"] and "program (0, 7)" in messages["written-twice", "y"]
    cells = block_map(explorer.plan(preset("program-grid")).log).data[0]
    assert "program (" in cells.hovertemplate and np.asarray(cells.customdata)[9, 7].tolist() == [31, 1, 9, 7]


def test_a_program_cannot_use_what_an_earlier_one_left_on_chip():
    buffers = {"ub": {"space": "UB", "dtype": "float16", "shape": [16]}}
    write, read = ({"buffer": "ub", "mode": mode, "extents": [16]} for mode in ("write", "read"))

    def findings(when):
        case = bare(grid=[4, 2], cores=4, programSteps=2, buffers=buffers, accesses=[write | {"when": when}, read])
        return explorer.plan(case).check()

    (found,) = findings("programId1 == 0")
    assert (found.kind, found.core, found.step) == ("uninitialised-read", 0, 2) and "program (0, 1)" in found.message
    assert findings("programStep == 0") == []


@pytest.mark.parametrize("name", [*GRID_NAMES, "grid"])
def test_without_a_grid_its_names_are_the_users(name):
    as_constant = explorer.plan(bare(constants={name: 3}, cores=name, steps=name))
    as_formula = explorer.plan(bare(cores=2, steps=name) | {"formulas": {name: "core + 1"}})
    assert len(as_constant.blocks) == 9 and not as_constant.all_overrides
    assert as_formula.blocks[name].tolist() == [1, 2, 2] and not as_formula.definition.table.program_ids


@pytest.mark.parametrize(("text", "count"), [("(4, 5)", 20), ("(7,)", 7), ("(1 + 1) * Min(3, 4)", 6), ("2, 2, 2", 8)])
def test_a_grid_is_typed_as_in_a_launch(text, count):
    assert len(explorer.plan(bare(grid=text)).blocks) == count


@pytest.mark.parametrize(
    ("problem", "field"),
    [
        ({"grid": [1, 2, 3, 4]}, "grid"),
        ({"grid": [0]}, "grid"),
        ({"grid": [4000, 4000]}, "grid"),
        ({"grid": ["programId0"]}, "grid"),
        ({"grid": [2], "steps": 2}, "steps"),
        ({"programSteps": 2}, "programSteps"),
        ({"grid": [2], "programSteps": "programStep"}, "programSteps"),
        ({"grid": [2], "programSteps": 2**62}, "programSteps"),
        ({"grid": [2], "constants": {"program": 1}}, "constants.program"),
    ],
)
def test_a_bad_grid_is_refused_by_its_field(problem, field):
    with pytest.raises(explorer.CaseError) as refusal:
        explorer.plan(bare(**problem))
    assert refusal.value.field == f"problem.{field}"
