"""The Matmul API at 2048³."""

from collections.abc import Iterator

import numpy as np

import explorer
from benchmarks.measure import Result, checking, ratio

PROBLEM = {"M": 2048, "N": 2048, "K": 2048}
CASE = {"kernel": "cube_matmul", "problem": PROBLEM}


def results() -> Iterator[Result]:
    plan = explorer.plan(CASE)
    inputs = plan.run().inputs

    def tiled() -> object:
        return plan.run(inputs).outputs

    def plain() -> object:
        return (inputs["a"].astype(np.float32) @ inputs["b"].astype(np.float32)).astype(np.float16)

    yield ratio("cube_matmul: run 2048³, against numpy's widen, multiply and narrow", tiled, plain, 4)
    lesson = checking({"kernel": "matmul", "problem": PROBLEM})
    yield ratio(
        "cube_matmul: tile, plan and check 2048³, against the matmul's plan and check", checking(CASE), lesson, 5
    )
