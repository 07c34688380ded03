"""The staged matmul at 2048³."""

import timeit
from collections.abc import Iterator

import numpy as np

import explorer
from benchmarks.measure import Result, checking, peak_megabytes, ratio

CASE = {"kernel": "matmul", "problem": {"M": 2048, "N": 2048, "K": 2048}}
REPLACED = CASE | {"formulas": {"offsetC": "mIdx * l1M * N + nIdx * l1N + 0"}}
REPLACED_INPUT = CASE | {"formulas": {"offsetA": "mIdx * l1M * K + 0"}}


def results() -> Iterator[Result]:
    plan = explorer.plan(CASE)
    inputs = plan.run().inputs

    def staged() -> object:
        return plan.run(inputs).outputs

    def plain() -> object:
        return (inputs["a"].astype(np.float32) @ inputs["b"].astype(np.float32)).astype(np.float16)

    yield ratio("matmul: run 2048³, against numpy's widen, multiply and narrow", staged, plain, 4)
    yield Result("matmul: run 2048³", min(timeit.repeat(staged, number=1, repeat=3)), 0.7, "s")
    yield Result("matmul: run 2048³, peak memory", peak_megabytes(CASE, "plan.run()"), 240, "MB")
    for work, case in (
        ("plan and check 2048³", CASE),
        ("the same with a replaced offset of c", REPLACED),
        ("the same with a replaced offset of a", REPLACED_INPUT),
    ):
        np.testing.assert_equal(explorer.plan(case).check(), [])
        yield Result(f"matmul: {work}", 1000 * min(timeit.repeat(checking(case), number=1, repeat=20)), 10, "ms")
