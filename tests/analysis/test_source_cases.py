"""The tools that work on any case, on the user's own operator."""

import numpy as np
import pytest

import explorer
import explorer.views
from explorer.analysis.compare import differing_fields, why_not_ranked
from explorer.analysis.shrink import default_ranges
from explorer.core.cases.document import to_link
from tests.saved_operator import ROUNDED_STORE, open_with, twice


def test_sweep_over_the_launch_and_a_nested_field():
    cells = explorer.sweep(twice(share={"tileLen": 64}), {"blockDim": [7, 8], "share.tileLen": [128, 256, 2**15]})
    assert cells["status"].tolist() == ["illegal"] * 3 + ["legal", "legal", "illegal"]
    assert cells["blocks"].tolist() == [42, 21, 7, 48, 24, 8]
    assert cells["host"].tolist() == [False] * 4 + [True, False]
    assert cells["rule"][0].startswith("never-written") and cells["rule"][5].startswith("capacity")


def test_sweep_over_shapes():
    cells = explorer.sweep(twice(), {"sizes.rows": [1, 2], "x[1]": [2, 8]})
    assert cells["status"].tolist() == ["illegal", "legal"] * 2
    assert cells["gmBytes"].tolist() == [0, 2 * 8 * 4, 0, 2 * 16 * 4]


def test_shrink_moves_equal_extents_together():
    case = twice(ROUNDED_STORE, rows=61)
    for tensor in case["problem"]["tensors"].values():
        tensor["shape"] = [61, 99]
    assert list(default_ranges(explorer.plan(case))) == ["rows", "x.shape[1]"]
    found = explorer.shrink(case)
    assert [tensor["shape"] for tensor in found.failing["problem"]["tensors"].values()] == [[1, 3], [1, 3]]
    assert found.passing_values == {"rows": 1, "x.shape[1]": 8}


def test_report():
    text = explorer.views.report(explorer.plan(twice(blockDim=7)))
    assert "op_kernel/twice.cpp:31" in text and "never-written" in text


def test_diff():
    plan = explorer.plan(twice())
    printed = plan.blocks[["core", "step", "yOffset"]].copy()
    assert plan.diff(printed).empty
    printed.loc[4, "yOffset"] += 8
    assert plan.diff(printed).to_numpy().tolist() == [[1, 1, "yOffset", 1024, 1032]]


def test_compare_tensors():
    golden = np.ones((64, 96), np.float32)
    output = golden.copy()
    output.flat[1024:1280] = 0
    found = explorer.compare_tensors(twice(), output, golden)
    assert found.wrong == 256 and found.blocks[["core", "step"]].to_numpy().tolist() == [[1, 1]]


def test_two_versions_of_the_code_are_ranked():
    first, second = explorer.plan(twice()), explorer.plan(twice(("count * 4", "4 * count")))
    assert why_not_ranked(first, second) is None
    ((field, a, b),) = differing_fields(first, second).to_numpy().tolist()
    assert field == "problem.files.op_kernel/twice.cpp" and a.startswith("21: ") and "4 * count" in b
    assert "differ in x, y" in why_not_ranked(first, explorer.plan(twice(rows=8)))


@pytest.mark.parametrize("name", ["sweep", "shrink", "compare", "diff", "tensors"])
def test_the_pages_open(name):
    page = open_with(name, to_link(twice(blockDim=7)))
    assert page.session_state["page-state-source"].draft["tiling"] == {"blockDim": 7}
    assert not any("cannot" in error.value for error in page.error)
