"""Nz in tensor-layouts, which evaluates one element at a time."""

from collections.abc import Callable

import numpy as np
from tensor_layouts import Layout


def offsets(side: int, c0: int) -> tuple[Callable, Callable]:
    def work() -> list[int]:
        layout = Layout(((16, side // 16), (c0, side // c0)), ((c0, 16 * c0), (1, side * c0)))
        return [layout(index) for index in range(side * side)]

    # Its flat index runs down the columns.
    return work, lambda listed: np.reshape(listed, (side, side), order="F")
