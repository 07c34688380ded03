"""Tiling Explorer. The names below are the public Python interface; submodules are internal."""

from explorer.core.errors import CaseError
from explorer.core.findings import Finding
from explorer.core.plan import Plan
from explorer.core.run import Run
from explorer.kernels import plan
from explorer.kernels.sparse_matmul.compression import compress_4to2
from explorer.readers.blocks import read_blocks
from explorer.readers.tiling_words import decode_tiling

__all__ = ["CaseError", "Finding", "Plan", "Run", "compress_4to2", "decode_tiling", "plan", "read_blocks"]
