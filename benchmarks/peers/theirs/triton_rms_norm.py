"""Row RMS norm in Triton, one program for each row."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import triton
import triton.language as tl


def rms_norm(
    x: tl.tensor, gamma: tl.tensor, y: tl.tensor, columns: tl.constexpr, width: tl.constexpr, epsilon: tl.constexpr
) -> None:
    along = tl.arange(0, width)
    inside, offsets = along < columns, tl.program_id(0) * columns + along
    row = tl.load(x + offsets, inside, 0.0).to(tl.float32)
    scale = 1.0 / tl.sqrt(tl.sum(row * row, 0) / columns + epsilon)
    tl.store(y + offsets, (row * tl.load(gamma + along, inside, 0.0) * scale).to(tl.float16), inside)


def launch(kernel: Any, x: np.ndarray, gamma: list[float], epsilon: float) -> torch.Tensor:
    rows, columns = x.shape
    y = torch.empty(x.shape, dtype=torch.float16)
    kernel[(rows,)](torch.from_numpy(x), torch.tensor(gamma), y, columns, triton.next_power_of_2(columns), epsilon)
    return y


def interpret(x: np.ndarray, gamma: list[float], epsilon: float) -> tuple[Callable, Callable]:
    """Needs TRITON_INTERPRET=1 from the start of the process."""
    return lambda: launch(triton.jit(rms_norm), x, gamma, epsilon), torch.Tensor.numpy
