"""FlashAttention: a production size with its key loop folded, and the run against dense attention."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import plotly.graph_objects as go

import explorer
from benchmarks.measure import Case, Result, peak_megabytes, ratio
from explorer.basics.arith import Array
from explorer.kernels.flash_attention.figures.scores import HeadGrid, score_map
from explorer.kernels.flash_attention.figures.split import split_loads, task_map
from explorer.views.footprint import footprint
from explorer.views.grid import Window
from explorer.views.writes import write_map


def causal(batches: int, heads: int, length: int) -> Case:
    sizes = {"bSize": batches, "n2Size": heads, "s1Size": length, "s2Size": length, "dSize": 128}
    return {"kernel": "flash_attention", "problem": sizes | {"sparseMode": 2}}


def first_tab(plan: Any) -> list[str]:
    """Checks the plan and draws the scores, the tasks and the loads, as far as the text that goes to the browser."""
    assert not plan.check()
    scores = score_map(HeadGrid.around_task(plan.definition, 0, several=False), selected=plan.log.block(0, 0)[0])
    return [
        figure.to_json() for figure in (scores, task_map(plan.definition, selected=0), split_loads(plan.definition))
    ]


def other_charts(plan: Any) -> Iterator[go.Figure]:
    for several in (False, True):
        for zoom in (None, Window(16384, 32768, 0, 16384)):
            for colour in ("step", "keyOffset"):
                yield score_map(
                    HeadGrid.around_task(plan.definition, plan.log.blocks.table.rows - 1, several), colour, zoom
                )
    yield write_map(plan.log, "attentionOut", None)
    yield from (footprint([records]) for records in plan.log.block(*plan.log.blocks.table.block_at(0))[1])


def dense_attention(query: Array, key: Array, value: Array, masked: Array) -> Array:
    scores = query @ key.swapaxes(-1, -2)
    scores *= np.float32(query.shape[-1] ** -0.5)
    np.copyto(scores, -np.inf, where=masked)
    scores -= scores.max(axis=-1, keepdims=True)
    weights = np.exp(scores, out=scores)
    return weights @ value / weights.sum(axis=-1, keepdims=True)


def results() -> Iterator[Result]:
    large, small = causal(8, 32, 32768), causal(8, 32, 4096)
    work = "attention: plan, check and draw causal B=8, N=32, S=32768"
    yield ratio(
        f"{work}, against S=4096", lambda: first_tab(explorer.plan(large)), lambda: first_tab(explorer.plan(small)), 12
    )
    statement = "from benchmarks.attention import first_tab; first_tab(plan)"
    yield Result(f"{work}, peak memory", peak_megabytes(large, statement), 500, "MB")
    plan = explorer.plan(large)
    charts = [*first_tab(plan), *(figure.to_json() for figure in other_charts(plan))]
    yield Result("attention: the largest chart of that case", max(map(len, charts)) / 1000, 500, "kB")

    plan = explorer.plan(causal(1, 8, 2048))
    inputs = plan.run().inputs
    operands = [inputs[name].astype(np.float32) for name in ("query", "key", "value")]
    operands.append(np.triu(np.ones((2048, 2048), bool), 1))
    assert np.allclose(plan.run(inputs).outputs["attentionOut"], dense_attention(*operands), atol=3e-3)
    work = "attention: run causal N=8, S=2048, D=128, against dense float32 numpy"
    yield ratio(work, lambda: plan.run(inputs).outputs, lambda: dense_attention(*operands), 1)
