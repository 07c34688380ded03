"""A plan without errors runs right, whatever was done to its tiling and formulas."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.planning.registry import all_kernels
from tests.altered_cases import altered_case, outcome

RUNNABLE = [kernel.name for kernel in all_kernels() if kernel.runner]


@pytest.mark.parametrize("kernel", RUNNABLE)
def test_a_plan_without_errors_runs_right(kernel):
    outcomes = set()

    @settings(max_examples=40)
    @given(st.randoms(use_true_random=True))
    def attempt(rng):
        case = altered_case(rng, kernel)
        outcomes.add(found := outcome(case))
        assert found != "unnoticed", json.dumps(case)

    attempt()
    assert {"right", "reported"} <= outcomes


def test_a_slice_core_without_a_row_copies_nothing():
    plan = explorer.plan(Path(__file__).parent / "faults" / "slice_realCoreNum_crash.json")
    run = plan.run()
    assert not plan.check() and run.ok
    assert run.outputs["y"].tolist() == run.inputs["x"][:, 10:].tolist()


@pytest.mark.parametrize("name", ["taskIdMod3", "multiCoreIdxMod3"])
def test_a_changed_buffer_index_of_attention_is_an_error(name):
    problem = {"bSize": 1, "n2Size": 4, "s1Size": 256, "s2Size": 512, "dSize": 16}
    case = {"kernel": "flash_attention", "problem": problem, "hardware": {"cubeCores": 2}, "formulas": {name: "0"}}
    assert ("differs", name, "error") in {(one.kind, one.field, one.severity) for one in explorer.plan(case).check()}
