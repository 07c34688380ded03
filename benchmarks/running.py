"""`run(inputs).outputs` against plain numpy."""

from collections.abc import Iterator

import numpy as np

import explorer
from benchmarks.measure import Result, ratio
from explorer.basics.arith import Array


def _sparse_matmul() -> Result:
    plan = explorer.plan({"kernel": "sparse_matmul", "problem": {"M": 2048, "N": 2048, "Ka": 2048, "hasBias": True}})
    inputs = plan.run().inputs
    x, weight = inputs["x"].astype(np.float64), inputs["weight"].astype(np.float64)
    return ratio(
        "sparse_matmul: run 2048³, against one float64 product", lambda: plan.run(inputs), lambda: x @ weight.T, 4
    )


def _slice() -> Result:
    problem = {"shape": [14, 3200, 1024], "offsets": [1, 100, 24], "size": [12, 2917, 1000], "dtype": "float16"}
    plan = explorer.plan({"kernel": "slice", "problem": problem})
    inputs = plan.run().inputs
    window = inputs["x"][1:13, 100:3017, 24:]
    return ratio("slice: run 70 MB, against numpy's copy", lambda: plan.run(inputs), window.copy, 4)


def _attention_update() -> Result:
    problem = {"bsh": 65536, "d": 128, "sp": 4, "updateType": 1, "dtype": "float32"}
    plan = explorer.plan({"kernel": "attention_update", "problem": problem})
    inputs = plan.run().inputs

    def plain() -> Array:
        weights = np.exp(inputs["lse"] - np.logaddexp.reduce(inputs["lse"]))
        return np.einsum("pr,prd->rd", weights, inputs["go"])

    np.testing.assert_allclose(plan.run(inputs).outputs["out"], plain(), 1e-4, 1e-5)
    return ratio("attention_update: run 65536 × 128, sp 4, against np.einsum", lambda: plan.run(inputs), plain, 3)


def results() -> Iterator[Result]:
    yield _sparse_matmul()
    yield _slice()
    yield _attention_update()
