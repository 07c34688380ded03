"""The staged matmul at 2048³."""

import timeit
from collections.abc import Iterator

import numpy as np

import explorer
from benchmarks.measure import Result, checking, peak_megabytes, ratio

CASE = {"kernel": "matmul", "problem": {"M": 2048, "N": 2048, "K": 2048}}


def results() -> Iterator[Result]:
    plan = explorer.plan(CASE)
    inputs = plan.run().inputs

    def staged() -> object:
        return plan.run(inputs).outputs

    def plain() -> object:
        return (inputs["a"].astype(np.float32) @ inputs["b"].astype(np.float32)).astype(np.float16)

    yield ratio("matmul: run 2048³, against numpy's widen, multiply and narrow", staged, plain, 6)
    yield Result("matmul: run 2048³", min(timeit.repeat(staged, number=1, repeat=3)), 0.7, "s")
    yield Result("matmul: run 2048³, peak memory", peak_megabytes(CASE, "plan.run()"), 240, "MB")
    yield Result(
        "matmul: plan and check 2048³", 1000 * min(timeit.repeat(checking(CASE), number=1, repeat=20)), 10, "ms"
    )
