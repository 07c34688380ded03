"""Records of a trace as a table."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from explorer.basics.arith import Array, Column
from explorer.kernels.source.abi import MODES
from explorer.kernels.source.log import TraceIndex


def access_table(index: TraceIndex, positions: Column) -> pd.DataFrame:
    """The accesses among some records, by position. Texts are categories, since there can be millions of rows."""
    columns = access_columns(index, positions, lambda texts, which: pd.Categorical(texts).take(which))
    labels = pd.Index(columns.pop("position"), name="position")
    return pd.DataFrame(columns, labels)


def _plain_texts(texts: list[str | None], which: Column) -> Array:
    return np.array(texts, object)[which]


def access_columns(
    index: TraceIndex, positions: Column, text_column: Callable[[list[str | None], Column], Any] = _plain_texts
) -> dict[str, Any]:
    """The accesses among some records. Offsets, lengths and strides count elements of `dtype`.

    An access is `outerCount` groups of `count` runs of `length` elements.
    """
    trace = index.trace
    positions = positions[trace.is_access[trace.stream[positions]]]
    distinct, which = np.unique(trace.stream[positions], return_inverse=True)
    shapes, rows = trace.shapes[distinct], index.blocks_at(positions)
    places = [trace.places[site] for site in shapes["site"]]
    buffers = [index.buffer_of(space, pool) for space, pool in shapes[["space", "pool"]].tolist()]
    widths = np.array([buffer.dtype.size for buffer in buffers], np.int64)

    def texts(values: list[str | None]) -> Any:
        return text_column(values, which)

    return {
        "position": positions,
        "core": index.block_cores[rows],
        "step": index.block_steps[rows],
        "file": texts([place.file for place in places]),
        "line": np.array([place.line for place in places], np.int64)[which],
        "call": texts([place.call for place in places]),
        "pipe": texts([place.pipe for place in places]),
        "mode": texts([MODES[mode].lower().replace("scratch", "write") for mode in shapes["mode"]]),
        "buffer": texts([buffer.name for buffer in buffers]),
        "copy": shapes["copy"][which],
        "dtype": texts([buffer.dtype_name for buffer in buffers]),
        "offset": trace.starts_at(positions) // widths[which],
        "length": (shapes["bytes"] // widths)[which],
        "count": shapes["count"][which],
        "stride": (shapes["pitch"] // widths)[which],
        "outerCount": shapes["outerCount"][which],
        "outerStride": (shapes["outerPitch"] // widths)[which],
    }
