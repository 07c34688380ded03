"""Compile, trace, check and run the user's own operator. The operators are the examples of the page."""

import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import explorer
from benchmarks.measure import Case, Result, checking, peak_megabytes, ratio
from explorer.basics.arith import Array
from explorer.basics.paths import DATA

ROWS, COLUMNS, EPSILON = 4096, 1000, 1e-6
_edits = itertools.count()


def example(name: str, **tensors: Any) -> Case:
    case = explorer.read_operator(DATA / "operators" / name)
    case["problem"]["tensors"] = tensors
    return case


def rms_norm(rows: int = ROWS, columns: int = COLUMNS) -> Case:
    matrix = {"shape": [rows, columns], "dtype": "float16"}
    return example("row_rms_norm", x=matrix, gamma={"shape": [columns]}, y=matrix)


def edited(case: Case, *folders: str) -> Case:
    """The same operator with a new comment in the files of these folders, so that they are compiled again."""
    comment = f"\n// {time.time_ns()} {next(_edits)}\n"
    texts = {path: text + comment * path.startswith(folders) for path, text in case["problem"]["files"].items()}
    return case | {"problem": case["problem"] | {"files": texts}}


def from_source(case: Case) -> Callable[[], object]:
    """The first answer: no file has been compiled before."""
    return lambda: explorer.plan(edited(case, "op_kernel", "op_host")).check()


def require_clean(case: Case) -> None:
    np.testing.assert_equal([str(finding) for finding in explorer.plan(case).check()], [])


def numpy_rms_norm(x: Array, gamma: Array) -> Array:
    wide = x.astype(np.float32)
    scale = 1 / np.sqrt(np.einsum("ij,ij->i", wide, wide) / x.shape[1] + np.float32(EPSILON))
    wide *= gamma
    wide *= scale[:, None]
    return wide.astype(np.float16)


def _with_records(count: int) -> Case:
    """A row costs the same number of records at any width."""
    sample = 4800
    return rms_norm(count * sample // len(explorer.plan(rms_norm(sample, 64)).definition.trace.stream), 64)


def results() -> Iterator[Result]:
    case, other, few, many = rms_norm(), rms_norm(ROWS + 1, COLUMNS - 1), *map(_with_records, (500_000, 5_000_000))
    large = {"shape": [80_000, 75_000], "dtype": "float16"}
    six_billion = example("sq_diff", x=large, y=large, z=large)
    for checked in (case, other, few, many, six_billion):
        require_clean(checked)
    yield ratio("source: a new shape, against the first answer", checking(other), from_source(case), 0.2)
    yield ratio(
        "source: trace and check 5 million records, against tracing alone",
        checking(many),
        lambda: explorer.plan(many),
        4,
        rounds=3,
    )
    yield ratio("source: 5 million records, against 500,000", checking(many), checking(few), 12, rounds=3)
    yield Result("source: memory for 6 G elements", peak_megabytes(six_billion), 1000, "MB")
    run = explorer.plan(case).run()
    np.testing.assert_allclose(run.outputs["y"], numpy_rms_norm(**run.inputs), 2e-3, 1e-4)
    yield ratio(
        "source: plan and run row RMS norm 4096 × 1000, against numpy",
        lambda: explorer.plan(case).run(run.inputs),
        lambda: numpy_rms_norm(**run.inputs),
        10,
    )
