"""An operator on a chip that runs another tiler, or none."""

import pytest

import explorer
from explorer.core.cases.presets import presets

CHIPS = ["310P3", "910B2", "910_9391", "950PR_9589"]
MODELLED = {"slice": ["950PR_9589"], "attention_update": ["950PR_9589"], "sparse_matmul": ["910B2", "910_9391"]}


def unmodelled_fields(kernel, hardware):
    case = {"kernel": kernel, "problem": presets(kernel)["tails"].case["problem"], "hardware": hardware}
    return [(one.field, one.severity) for one in explorer.plan(case).check() if one.kind == "not-modelled"]


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("kernel", MODELLED)
def test_another_chip_gives_one_warning(kernel, chip):
    assert unmodelled_fields(kernel, {"chip": chip}) == ([] if chip in MODELLED[kernel] else [("chip", "warning")])


def test_so_does_a_ub_size_that_the_slice_tiler_is_not_modelled_for():
    assert unmodelled_fields("slice", {"ubSize": 16400}) == [("ubSize", "warning")]
