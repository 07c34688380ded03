import pytest

import explorer
from explorer.core.cases.document import to_link
from explorer.core.cases.presets import presets
from explorer.planning.registry import all_kernels
from tests.headless import open_page
from tests.saved_operator import FULL_LOAD, LOAD_LINE, ROUNDED_STORE, STORE_LINE, twice

MATMUL = {"kernel": "matmul", "problem": {"M": 64, "N": 64, "K": 64}}


def errors(case):
    return [finding for finding in explorer.plan(case).check() if finding.severity == "error"]


def test_each_hidden_cause_gets_its_own_smallest_shape():
    case = twice(ROUNDED_STORE, FULL_LOAD)
    assert not errors(case)
    found = explorer.probe(case, trials=80)
    by_cause = {(one.finding.kind, one.finding.line): one for one in found}
    assert {("never-written", STORE_LINE), ("out-of-bounds", LOAD_LINE)} <= by_cause.keys()
    assert len(by_cause) == len(found) and found.trials <= 80
    smallest = by_cause["never-written", STORE_LINE]
    assert smallest.smallest and smallest.failing_values == {"rows": 1, "x.shape[1]": 3}
    assert smallest.failing["problem"]["tensors"]["y"]["shape"] == ["rows", 3]
    assert all(one.finding in errors(one.failing) and not errors(one.passing) for one in found)


def test_a_shape_that_the_host_refuses_is_no_failure():
    done = []
    found = explorer.probe(twice(), trials=40, progress=done.append)
    assert found == [] and 0 < found.refused < found.trials == 40
    assert done == sorted(done) and done[-1] == 1


def test_nothing_checked_is_not_a_clean_verdict():
    with pytest.raises(explorer.CaseError, match="refused, so none was checked"):
        explorer.probe(twice(), {"x[1]": (1, 2)})


def test_ranges_bound_the_shapes():
    (found,) = explorer.probe(twice(ROUNDED_STORE), {"rows": (5, 9), "y.shape[1]": "8..40"}, trials=60)
    assert found.failing_values == {"rows": 5, "x.shape[1]": 9}
    assert explorer.probe(twice(ROUNDED_STORE), {"x[1]": "8..64:8"}) == []


def test_fixed_tiling_values_are_named():
    found = explorer.probe(twice(blockDim=8) | {"tiling": {"total": 6144}}, trials=20)
    assert (
        found and "stay fixed when the shape changes" in found.summary()[-1] and "total = 6144" in found.summary()[-1]
    )


@pytest.mark.parametrize("name", [one.name for one in all_kernels() if one.has_shape and one.name != "source"])
def test_every_kernel_with_a_shape_is_probed(name):
    found = explorer.probe(next(one for one in presets(name).values() if not one.broken).case, trials=20)
    assert found.refused < found.trials <= 20
    assert all(one.finding in errors(one.failing) for one in found)


@pytest.mark.parametrize(
    ("case", "options", "field"),
    [
        (next(iter(presets("instruction").values())).case, {}, "kernel"),
        (MATMUL, {"trials": 0}, "trials"),
        (MATMUL, {"ranges": {"Q": (1, 2)}}, "ranges"),
        (twice(), {"ranges": {"x[1]": (3, 9), "y[1]": (3, 9)}}, "ranges.y[1]"),
    ],
)
def test_refusals_name_the_field(case, options, field):
    with pytest.raises(explorer.CaseError) as refusal:
        explorer.probe(case, **options)
    assert refusal.value.field == field


def test_the_button_keeps_its_result_until_the_case_changes():
    page = open_page("shrink", case=to_link(MATMUL | {"formulas": {"offsetC": "0"}}))
    page.button(key="probe").click().run()
    assert any("of errors" in text.value for text in page.run().text)
    page.button(key="probed-0").click().run()
    draft = page.session_state["page-state-matmul"].draft
    assert errors(draft) and draft["problem"] != MATMUL["problem"]
    assert not page.exception and not any("of errors" in text.value for text in page.text)


@pytest.mark.parametrize(
    ("shape", "limit"),
    [
        ([1, 96], "not varied: x.shape[0] = 1"),
        ([96, 96], "of x.shape[0], so they stayed equal"),
        ([8, 96], ""),
    ],
)
def test_sizes_that_stay_fixed_or_equal_are_named(shape, limit):
    case = twice()
    del case["problem"]["sizes"]
    for tensor in case["problem"]["tensors"].values():
        tensor["shape"] = list(shape)
    limits = [line for line in explorer.probe(case, trials=10).summary() if "varied" in line or "equal" in line]
    assert [limit in line for line in limits] == [True] * bool(limit)
