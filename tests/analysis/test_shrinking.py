import itertools

import pytest

import explorer
from explorer.analysis import shrink as shrinking
from explorer.core.cases.presets import presets
from tests.kernels.test_custom import elementwise, kinds
from tests.kernels.test_custom_pasting import fault


def test_the_smallest_shape_is_the_one_that_brute_force_finds():
    case = elementwise({"tile": 8}, len="step == steps - 1 ? count % tile : tile")
    found = explorer.shrink(case, {"n": (1, 1000), "perCore": "5..12"})
    shapes = sorted(itertools.product(range(1, 13), range(5, 13)), key=lambda shape: shape[0] * shape[1])
    smallest = next(
        shape
        for shape in shapes
        if kinds(case | {"problem": case["problem"] | {"constants": {"n": shape[0], "perCore": shape[1], "tile": 8}}})
    )
    assert found.smallest and tuple(found.failing_values.values()) == smallest
    assert kinds(found.failing) == {"never-written"} and not kinds(found.passing)


def test_the_threshold_of_a_narrow_offset_is_found_within_the_budget():
    case = elementwise(
        {"n": 5 * 10**9, "perCore": 2**28, "tile": 2**14}, at="int32_t at = core * perCore + step * tile;"
    )
    case["problem"]["buffers"]["ub"]["shape"] = case["problem"]["accesses"][1]["extents"] = case["problem"]["accesses"][
        2
    ]["extents"] = [1]
    case["problem"]["constants"]["tile"] = 2**24
    seen = []
    found = explorer.shrink(case, {"n": (1, 5 * 10**9)}, trials=200, progress=seen.append)
    assert (found.failing_values, found.passing_values, found.smallest) == ({"n": 2**31 + 1}, {"n": 2**31}, False)
    assert found.trials <= 200 and seen == sorted(seen)


def test_a_built_in_kernel_shrinks_too():
    found = explorer.shrink(presets("matmul")["rounded-k"].case, {"M": (1, 104), "N": (1, 120), "K": (1, 88)})
    assert (found.failing_values, found.passing_values["K"] % 16) == ({"M": 1, "N": 1, "K": 1}, 0)


@pytest.mark.parametrize(
    ("ranges", "field"),
    [({}, "ranges"), ({"m": (1, 2)}, "ranges"), ({"n": "9..1"}, "ranges.n"), ({"n": "a"}, "ranges.n")],
)
def test_bad_ranges_are_named(ranges, field):
    with pytest.raises(explorer.CaseError) as refusal:
        explorer.shrink(elementwise(len="tile"), ranges)
    assert refusal.value.field == field


def test_a_declared_constant_keeps_its_type():
    case = elementwise({"side": "const int32_t side = 8 * 10000;", "area": "side * side"})
    found = explorer.shrink(case, {"side": (1, 80000)}, trials=100)
    assert (found.failing_values, found.passing_values) == ({"side": 46341}, {"side": 46340})
    assert list(explorer.sweep(case, {"side": [46340, 46341]})["status"]) == ["legal", "illegal"]


def test_a_constant_that_is_a_formula_does_not_vary():
    with pytest.raises(explorer.CaseError, match="vary the formula's inputs") as refusal:
        explorer.shrink(elementwise({"perCore": "n / 8"}, len="tile"), {"perCore": (1, 9)})
    assert refusal.value.field == "ranges.perCore"


def test_wide_ranges_do_not_lead_to_huge_plans(monkeypatch):
    sizes = []

    def plan(case):
        planned = explorer.plan(case)
        sizes.append(planned.log.blocks.table.rows)
        return planned

    monkeypatch.setattr(shrinking, "plan", plan)
    found = explorer.shrink(fault("shrink_slow"), {"M": "1..2147483647", "N": "1..2147483647"})
    assert found.failing_values == {"M": 1, "N": 1}
    assert max(sizes) < 100_000
