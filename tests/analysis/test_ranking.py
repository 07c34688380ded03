import pytest

import explorer
from explorer.analysis.compare import compared_metrics, why_not_ranked

CASE = {"kernel": "matmul", "problem": {"M": 512, "N": 512, "K": 256}}


def test_two_tilings_of_one_problem_are_ranked():
    first, second = explorer.plan(CASE), explorer.plan(CASE | {"tiling": {"l1M": 64}})
    assert {"A", "B"} & set(compared_metrics(first, second)["better"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"problem": CASE["problem"] | {"M": 256}}, "differ in problem.M"),
        ({"formulas": {"offsetB": "0"}}, "B has errors"),
    ],
)
def test_other_work_or_wrong_work_is_not_ranked(change, words):
    first, second = explorer.plan(CASE), explorer.plan(CASE | change)
    assert words in why_not_ranked(first, second)
    assert "better" not in compared_metrics(first, second)
