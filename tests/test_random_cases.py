"""A case with odd values is refused with a CaseError, or everything that a plan offers works on it."""

import contextlib

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import explorer
from explorer import CaseError
from explorer.analysis.metrics import metrics_of
from explorer.analysis.variables import variables_of
from explorer.core.cases.presets import presets
from explorer.planning.registry import NAMES
from explorer.views import pictures, report
from tests.odd_cases import odd_case


@pytest.mark.usefixtures("small_trace_budgets")
@pytest.mark.parametrize("kernel", NAMES)
@settings(max_examples=8)
@given(rng=st.randoms(use_true_random=True))
def test_an_odd_case_is_refused_or_works(kernel, rng):
    case = odd_case(rng, kernel)
    try:
        plan = explorer.plan(case)
    except CaseError as refusal:
        assert refusal.field and refusal.reason
        plan = None
    assume(plan and plan.log.blocks.count <= 2000)

    assert plan.check() == explorer.plan(plan.clean_case).check()
    assert len(plan.blocks) == plan.log.blocks.count == metrics_of(plan.log, plan.usage)["blocks"]
    assert pictures(plan)
    for name in plan.formulas.index[: 3 if plan.log.blocks.count else 0].intersection(plan.log.blocks.table.formulas):
        assert plan.explain(name, *plan.log.blocks.table.block_at(0))
    with contextlib.suppress(CaseError):
        for buffer in plan.log.buffers:
            plan.locate(buffer, 0)
    with contextlib.suppress(CaseError):
        assert plan.run(memory_limit=2**23).summary()
    knob = rng.choice(list(variables_of(plan)))
    assert len(explorer.sweep(case, {knob: [0, 16]})) == 2


def test_prefilled_rows_that_overlap_each_other_are_a_finding():
    problem = presets("flash_attention")["short-range"].case["problem"]
    problem = problem | {"path": "infer", "actualSeqKvlen": [0]}
    plan = explorer.plan({"kernel": "flash_attention", "problem": problem, "tiling": {"attentionOutStride": -5}})
    assert any(finding.kind == "written-twice" and finding.core is None for finding in plan.check())


def test_the_traffic_of_too_many_tiles_is_refused_and_the_report_says_so():
    case = presets("flash_attention")["causal"].case
    plan = explorer.plan(case | {"problem": case["problem"] | {"s1Size": 2**21, "s2Size": 2**21}})
    with pytest.raises(CaseError, match="at most 100,000,000 tiles"):
        metrics_of(plan.log, plan.usage)
    assert "at most 100,000,000 tiles" in report(plan)
