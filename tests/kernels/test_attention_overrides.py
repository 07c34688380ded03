"""Whatever a case overrides or replaces, a plan without errors runs right, and only CaseError is raised."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import explorer
from explorer.kernels.flash_attention.fields import Tiling
from tests.kernels import attention_oracle as oracle
from tests.kernels.test_flash_attention import errors

CHOICES = {
    "s1BaseSize": (1, 7, 16, 64, 128, 2048),
    "s2BaseSize": (1, 5, 16, 32, 128, 4096),
    "coreNum": (1, 2, 3, 5),
    "splitCoreMode": (0, 1, 2),
    "isGqa": (0, 1),
    "splitKVNum": (0, 1, 2, 3),
    "splitFactorSize": (1, 2, 5, 100),
    "firstFullLoadS1OuterIdx": (-5, -1, 0, 2),
    "sparseStartIdx": ([0], [0, 1], [0, 2, 1], [1, 3], []),
    "bnStartIdx": ([0], [0, 1], [0, 0, 1], []),
    "sparseType": range(11),
    "compressMode": range(8),
    "implMode": range(4),
    "bandIndex": range(4),
    "useDn": (0, 1),
    "optionalDn": (0, 1),
    **dict.fromkeys(
        ("preTokens", "nextTokens", "s1SparseValidSize", "s2SparseValidSize"), (-20, -1, 0, 1, 9, 30, 200, 2**31 - 1)
    ),
    **dict.fromkeys(("mm1Ka", "mm1Kb", "mm2Kb", "attentionOutStride"), (-32, 0, 32, 64)),
}
MUTATIONS = ("({}) + 1", "({}) - 1", "({}) * 2", "({}) / 2", "0", "1", "-({})", "({}) + 16", "Max({}, 1)", "({}) + 0")


def tampered(case, seed):
    rng = np.random.default_rng(seed)

    def pick(options):
        return options[rng.integers(len(options))]

    tiling = case["tiling"] | {
        name: pick(CHOICES[name]) for name in rng.choice(list(CHOICES), pick((1, 2, 4))).tolist()
    }
    case = case | {"tiling": tiling, "problem": case["problem"] | {"innerPrecise": pick((0, 0, 2))}}
    if rng.random() < 0.3:
        name, text = pick(list(explorer.plan(case).log.blocks.formulas.built_in.items()))
        case["formulas"] = {name: pick(MUTATIONS).format(text)}
    return case


def test_every_tiling_field_is_tried():
    assert CHOICES.keys() == Tiling.model_fields.keys()


@pytest.mark.parametrize("path", ["train", "infer"])
@settings(max_examples=100)
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_a_plan_without_errors_runs_right(path, data, seed):
    try:
        plan = explorer.plan(tampered(data.draw(oracle.cases(path)), seed))
        faults = errors(plan)
        assume(plan.log.blocks.count <= 1000)
        run = plan.run(memory_limit=2**28)
    except explorer.CaseError as refusal:
        assert refusal.field and refusal.reason
    else:
        assert run.ok or faults, plan.clean_case
