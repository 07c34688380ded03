"""Packing against hand-written numpy, and the cost of a layout too large to draw by the element."""

from collections.abc import Iterator

import numpy as np

import explorer
from benchmarks.measure import Case, Result, checking, ratio
from explorer.kernels.layout.figures.pairs import matrix_and_memory
from explorer.kernels.layout.plan import PackingPlan


def _case(side: int) -> Case:
    return {"kernel": "layout", "problem": {"rows": side, "cols": side, "dtype": "float16", "layout": "Nz"}}


def _plan(side: int) -> PackingPlan:
    plan = explorer.plan(_case(side))
    assert isinstance(plan, PackingPlan)
    return plan


def results() -> Iterator[Result]:
    plan, matrix = _plan(1024), np.random.default_rng(0).standard_normal((1024, 1024)).astype(np.float16)

    def by_hand() -> object:
        return matrix.reshape(64, 16, 64, 16).transpose(2, 0, 1, 3).copy()

    yield ratio("layout: pack 1024² as Nz, against reshape and transpose", lambda: plan.pack(matrix), by_hand, 2, 50)
    yield ratio("layout: plan and check 16384², against 64²", checking(_case(16384)), checking(_case(64)), 2, 20)
    largest = max(len(figure.to_json()) for figure in matrix_and_memory(_plan(16384).definition.layout))
    yield Result("layout: the larger picture of 16384²", largest / 1000, 500, "kB")
