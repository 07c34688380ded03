"""FlexAttention's block mask, compiled for the CPU."""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn.attention.flex_attention import BlockMask, create_block_mask


def _causal(batch: torch.Tensor, head: torch.Tensor, query: torch.Tensor, key: torch.Tensor) -> torch.Tensor:
    return query >= key


def _partial_and_full(mask: BlockMask) -> list[np.ndarray]:
    lists = (mask.kv_num_blocks, mask.kv_indices), (mask.full_kv_num_blocks, mask.full_kv_indices)
    return [BlockMask.from_kv_blocks(*listed).to_dense()[0, 0].numpy() for listed in lists]


def causal_tiles(side: int, tile: int) -> tuple[Callable, Callable]:
    compiled = torch.compile(create_block_mask)
    return lambda: compiled(_causal, None, None, side, side, device="cpu", BLOCK_SIZE=tile), _partial_and_full
