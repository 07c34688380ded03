"""Row RMS norm under tilelens's tracer."""

from collections.abc import Callable

import numpy as np
import tilelens
import torch
import triton
from tilelens.clients import Tracer
from triton_rms_norm import launch, rms_norm


def trace(x: np.ndarray, gamma: list[float], epsilon: float) -> tuple[Callable, Callable]:
    def work() -> torch.Tensor:
        y = launch(tilelens.trace(Tracer())(triton.jit(rms_norm)), x, gamma, epsilon)
        tilelens.clear()
        return y

    return work, torch.Tensor.numpy
