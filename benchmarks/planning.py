"""Planning, checking and drawing cost by the block, not by the element."""

from collections.abc import Iterator

import explorer
from benchmarks.measure import Case, Result, checking, peak_megabytes, ratio
from explorer.views.assignment import block_map
from explorer.views.writes import write_map


def _sparse(blocks: int, scale: int) -> Case:
    problem = {"M": blocks // 100 * 16 * scale - 3, "N": 1595, "Ka": 512}
    return {"kernel": "sparse_matmul", "problem": problem, "tiling": {"baseM": 16 * scale, "baseN": 16}}


def _slice(blocks: int, scale: int) -> Case:
    problem = {"shape": [60, blocks, 64 * scale], "offsets": [1, 1, 8], "size": [50, blocks // 25, 48 * scale]}
    tiling = {"tilingKey": 100, "blkIndex": 0, "blkFactor": 1, "ubIndex": 1, "ubFactor": 2}
    return {"kernel": "slice", "problem": problem | {"dtype": "float16"}, "tiling": tiling}


def _update(blocks: int, scale: int) -> Case:
    problem = {"bsh": 8 * blocks, "d": 16 * scale, "sp": 4, "updateType": 1, "dtype": "float16"}
    return {"kernel": "attention_update", "problem": problem, "tiling": {"perCorePerLoopCount": 64, "bshInLoop": 8}}


def results() -> Iterator[Result]:
    few, many = (
        {"kernel": "sparse_matmul", "problem": {"M": rows, "N": 16384, "Ka": 4096}} for rows in (65536, 655360)
    )
    yield ratio("sparse_matmul: plan + check, M = 655,360 against 65,536", checking(many), checking(few), 12)
    for name, make in (("sparse_matmul", _sparse), ("slice", _slice), ("attention_update", _update)):
        base, million = make(100_000, 1), make(1_000_000, 1)
        yield ratio(f"{name}: plan + check, 10× the elements", checking(make(100_000, 10)), checking(base), 1.5)
        yield ratio(f"{name}: plan + check, 10⁶ against 10⁵ blocks", checking(million), checking(base), 12)
        yield Result(f"{name}: memory at 10⁶ blocks", peak_megabytes(million), 1000, "MB")
        plan = explorer.plan(million)
        figures = [
            write_map(plan.log),
            *(block_map(plan.log, column) for column in ("core", *plan.log.blocks.table.formulas)),
        ]
        yield Result(f"{name}: largest chart at 10⁶ blocks", max(len(f.to_json()) for f in figures) / 1000, 500, "kB")
