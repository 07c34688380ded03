import pytest

import explorer
from explorer.analysis.compare import compared_metrics, why_not_ranked
from explorer.analysis.metrics import figures_of
from explorer.analysis.ranking import unbeaten
from explorer.core.cases.presets import presets
from tests.saved_operator import twice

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


def front(*changes, **common):
    """Which are Pareto-optimal, of tilings that differ from one matmul by these metrics."""
    figures = figures_of(explorer.plan(CASE)) | common
    return unbeaten([figures | change for change in changes]).tolist()


def test_secondary_metrics_make_no_winner():
    secondary = {"fill": 1, "balance": 1, "burst": 1e6, "copies": 1, "mmads": 1, "l0Bytes": 1, "doubleL0C": 1}
    assert front({"coreWork": 100}, {"coreWork": 101} | secondary) == [True, False]


def test_a_tie_is_broken_by_the_first_metric_that_differs():
    tilings = {"copies": 10, "hbmBytes": 900}, {"copies": 11, "hbmBytes": 100}, {"copies": 10, "hbmBytes": 800}
    assert front(*tilings, tilings[2]) == [False, False, True, True]


@pytest.mark.parametrize(("l2_fill", "stays"), [(1, False), (1.1, True)])
def test_reads_from_hbm_decide_only_if_the_tensors_outgrow_l2(l2_fill, stays):
    tilings = {"coreWork": 100, "hbmBytes": 900}, {"coreWork": 101, "hbmBytes": 100}
    assert front(*tilings, l2Fill=l2_fill) == [True, stays]


@pytest.mark.parametrize(("l0_bytes", "stays"), [(1000, False), (float("nan"), True)])
def test_copies_decide_only_without_the_cubes_counts(l0_bytes, stays):
    tilings = {"coreWork": 100, "coreCopies": 900}, {"coreWork": 101, "coreCopies": 10}
    assert front(*tilings, l0Bytes=l0_bytes) == [True, stays]


def test_no_count_makes_up_for_single_buffering():
    assert front({"coreWork": 900}, {"coreWork": 100, "coreGmBytes": 1, "doubleL1": 0}) == [True, False]


@pytest.mark.parametrize("dtype", ["float16", "int8"])
def test_a_large_cube_matmul_leaves_two_tilings_and_starts_with_the_hosts(dtype):
    case = {"kernel": "cube_matmul", "problem": {"M": 4096, "N": 11008, "K": 4096, "dtype": dtype}}
    cells = explorer.sweep(case, {"baseM": [64, 128, 256], "baseN": [128, 256]})
    assert cells.loc[cells.unbeaten, ["baseM", "baseN"]].to_numpy().tolist() == [[128, 256], [256, 128]]
    assert cells.attrs["advice"].startswith("Try first: baseM = 128, baseN = 256. The host tiler chooses the same")


def test_the_advice_gives_the_differences_from_the_default():
    choice, _, rival, better, worse = explorer.sweep(CASE, {"l1M": [64, 128]}).attrs["advice"].splitlines()
    assert choice == "Try first: l1M = 64." and rival == "Compared with the default tiling, l1M = 128:"
    assert "Work (busiest core) 32.8k → 16.4k (−50%)" in better and worse == "No deciding metric is worse."


@pytest.mark.parametrize("fields", [{"M": [64, 128], "l1M": [64, 128]}, {"l1M": [24]}])
def test_there_is_no_advice_across_problems_or_without_a_legal_cell(fields):
    assert explorer.sweep(CASE, fields).attrs["advice"] == ""


def test_a_tiling_with_a_new_warning_is_not_recommended():
    case = next(iter(presets("flash_attention").values())).case
    cells = explorer.sweep(case, {"s1BaseSize": [96, 128]})
    assert cells.coreWork[0] < cells.coreWork[1] and "s1BaseSize" in cells.warning[0] and not cells.warning[1]
    assert cells.status.tolist() == ["legal"] * 2 and cells.unbeaten.tolist() == [False, True]
    assert "It has a warning" in explorer.sweep(case, {"s1BaseSize": [96]}).attrs["advice"]


def test_asking_for_more_cores_than_the_chip_has_gains_nothing():
    def work(cores):
        rows = 64 * 96 // cores
        plan = explorer.plan(twice(blockDim=cores, share={"perCore": rows, "tileLen": rows}))
        assert plan.check() == [] and plan.usage.cores_available == 48
        return figures_of(plan)["coreWork"]

    assert work(96) == work(48) == work(24) / 2


def test_a_smaller_problem_is_not_a_better_tiling():
    cells = explorer.sweep(next(iter(presets("custom").values())).case, {"n": [500, 1000]})
    assert cells.coreWork.notna().all() and cells.unbeaten.all() and cells.attrs["advice"] == ""
