"""Row RMS norm in Triton, one program for each row, under tilelens's tracer and under Triton's own interpreter."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tilelens
import torch
import triton
import triton.language as tl
from tilelens.clients import Tracer
from triton.runtime.interpreter import InterpretedFunction


def _rms_norm(
    x: tl.tensor, gamma: tl.tensor, y: tl.tensor, columns: tl.constexpr, width: tl.constexpr, epsilon: tl.constexpr
) -> None:
    along = tl.arange(0, width)
    inside, offsets = along < columns, tl.program_id(0) * columns + along
    row = tl.load(x + offsets, inside, 0.0).to(tl.float32)
    scale = 1.0 / tl.sqrt(tl.sum(row * row, 0) / columns + epsilon)
    tl.store(y + offsets, (row * tl.load(gamma + along, inside, 0.0) * scale).to(tl.float16), inside)


def _launch(kernel: Any, x: np.ndarray, gamma: list[float], epsilon: float) -> torch.Tensor:
    rows, columns = x.shape
    y = torch.empty(x.shape, dtype=torch.float16)
    kernel[(rows,)](torch.from_numpy(x), torch.tensor(gamma), y, columns, triton.next_power_of_2(columns), epsilon)
    return y


def trace(x: np.ndarray, gamma: list[float], epsilon: float) -> tuple[Callable, Callable]:
    def work() -> torch.Tensor:
        y = _launch(tilelens.trace(Tracer())(triton.jit(_rms_norm)), x, gamma, epsilon)
        tilelens.clear()
        return y

    return work, torch.Tensor.numpy


def interpret(x: np.ndarray, gamma: list[float], epsilon: float) -> tuple[Callable, Callable]:
    return lambda: _launch(InterpretedFunction(_rms_norm), x, gamma, epsilon), torch.Tensor.numpy
