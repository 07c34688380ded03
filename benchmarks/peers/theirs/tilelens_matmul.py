"""A tiled Triton matmul under tilelens. Without masks it is quicker, and right only if the tiles divide the shape."""

from collections.abc import Callable

import numpy as np
import tilelens
import torch
import triton
import triton.language as tl
from tilelens.clients import Sanitizer, Tracer
from tilelens.clients.sanitizer.sanitizer import _fn_symbolic_cache_set as launches_already_checked


def _matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    side: tl.constexpr,
    height: tl.constexpr,
    width: tl.constexpr,
    depth: tl.constexpr,
    masked: tl.constexpr,
    store_shift: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * height + tl.arange(0, height)
    columns = tl.program_id(1) * width + tl.arange(0, width)
    along = tl.arange(0, depth)
    left = a + rows[:, None] * side + along[None, :]
    right = b + along[:, None] * side + columns[None, :]
    total = tl.zeros((height, width), tl.float32)
    for start in range(0, side, depth):
        if masked:
            a_tile = tl.load(left + start, (rows[:, None] < side) & (along[None, :] < side - start), 0.0)
            b_tile = tl.load(right + start * side, (along[:, None] < side - start) & (columns[None, :] < side), 0.0)
        else:
            a_tile, b_tile = tl.load(left + start), tl.load(right + start * side)
        total = tl.dot(a_tile, b_tile, total)
    inside = (rows[:, None] < side) & (columns[None, :] < side) if masked else None
    tl.store(c + store_shift + rows[:, None] * side + columns[None, :], total.to(tl.float16), inside)


def _launch(client: object, matrices: list[torch.Tensor], tile: list[int], masked: bool, store_shift: int = 0) -> None:
    side = len(matrices[0])
    kernel = tilelens.trace(client)(triton.jit(_matmul))
    kernel[side // tile[0], side // tile[1]](*matrices, side, *tile, masked, store_shift)
    tilelens.clear()


def sanitize(side: int, tile: list[int], masked: bool, store_shift: int) -> tuple[Callable, Callable]:
    """The answer is the number of accesses that are out of bounds."""
    matrices = [torch.zeros(side, side, dtype=torch.float16) for _ in "abc"]

    def work() -> list[object]:
        # Otherwise it skips a launch that it has seen, and checks nothing.
        launches_already_checked.clear()
        sanitizer = Sanitizer(abort_on_error=False)
        _launch(sanitizer, matrices, tile, masked, store_shift)
        return sanitizer.records

    return work, len


def trace(a: np.ndarray, b: np.ndarray, tile: list[int], masked: bool) -> tuple[Callable, Callable]:
    def work() -> torch.Tensor:
        c = torch.empty(a.shape, dtype=torch.float16)
        _launch(Tracer(), [torch.from_numpy(a), torch.from_numpy(b), c], tile, masked)
        return c

    return work, torch.Tensor.numpy
