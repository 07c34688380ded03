"""Tiling Explorer. The names below are the public Python interface; submodules are internal."""

from explorer.analysis.probe import probe
from explorer.analysis.search import find_tilings
from explorer.analysis.shrink import shrink
from explorer.analysis.sweep import sweep
from explorer.analysis.tensors.comparison import compare_tensors
from explorer.basics.errors import CaseError
from explorer.core.findings import Finding
from explorer.core.running.result import Run
from explorer.kernels.source.reading import read_operator
from explorer.kernels.sparse_matmul.compression import compress_4to2
from explorer.planning.plan import Plan
from explorer.planning.registry import plan
from explorer.readers.blocks.reading import read_blocks
from explorer.readers.logs.reading import read
from explorer.readers.logs.tiling_words import decode_tiling

__all__ = [
    "CaseError",
    "Finding",
    "Plan",
    "Run",
    "compare_tensors",
    "compress_4to2",
    "decode_tiling",
    "find_tilings",
    "plan",
    "probe",
    "read",
    "read_blocks",
    "read_operator",
    "shrink",
    "sweep",
]
