"""Between which memories each instruction copies, and the element types that the manual lists for it on each chip."""

from explorer.hardware.dtypes import DTYPES
from explorer.instructions.parameters import ARCH_310P, ARCH_910B, ARCH_950

_PLAIN_PATHS = ("GM->UB", "UB->GM", "UB->UB", "GM->L1")
PATHS = {
    "DataCopy": _PLAIN_PATHS,
    "DataCopyCount": _PLAIN_PATHS,
    "Nd2Nz": ("GM->L1",),
    "LoadData2D": ("L1->L0A", "L1->L0B"),
    "Fixpipe": ("L0C->GM",),
    "FixpipeV220": ("L0C->GM",),
    "DataCopyPadIn": ("GM->UB",),
    "DataCopyPadOut": ("UB->GM",),
}
# Of a tensor's start, in bytes.
ALIGNMENTS = {"GM": 1, "UB": 32, "L1": 32, "L0A": 512, "L0B": 512, "L0C": 64}

_INT8 = {"int8", "uint8"}
_TWO_BYTES = {"int16", "uint16", "float16"}
_FOUR_BYTES = {"int32", "uint32", "float32"}
_EIGHT_BYTES = {"int64", "uint64", "float64"}
_FLOAT8 = {"hifloat8", "float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu"}
_CUBE = _INT8 | _TWO_BYTES | _FOUR_BYTES | {"bfloat16"}
_VECTOR = _CUBE | _EIGHT_BYTES
_WHOLE_BYTES = {name for name, dtype in DTYPES.items() if dtype.bits >= 8}
_RESULTS = _INT8 | {"float16", "bfloat16", "float32", "int32"}

_PLAIN = {ARCH_310P: _VECTOR - {"bfloat16"}, ARCH_910B: _VECTOR, ARCH_950: _WHOLE_BYTES}
_PADDED = {ARCH_910B: _VECTOR, ARCH_950: _VECTOR | {"bool"}}
_TYPES = {
    "DataCopy": _PLAIN,
    "DataCopyCount": _PLAIN,
    "Nd2Nz": {ARCH_310P: _TWO_BYTES | _FOUR_BYTES, ARCH_910B: _CUBE, ARCH_950: _CUBE | _FLOAT8 | {"bool"}},
    "LoadData2D": {ARCH_310P: _INT8 | _TWO_BYTES | {"int4"}, ARCH_910B: _CUBE | {"int4"}, ARCH_950: _CUBE},
    "Fixpipe": {ARCH_910B: _RESULTS, ARCH_950: _RESULTS},
    "FixpipeV220": {ARCH_910B: _RESULTS, ARCH_950: _RESULTS | {"hifloat8", "float8_e4m3fn"}},
    "DataCopyPadIn": _PADDED,
    "DataCopyPadOut": _PADDED,
}


def listed_types(op: str, path: str, arch: int) -> list[str]:
    """Empty if the chip lacks the instruction. For a copy out of L0C, these are the destination's types."""
    types = _TYPES[op].get(arch, set())
    if _TYPES[op] is _PLAIN and (path, arch) == ("GM->L1", ARCH_910B):
        types = _WHOLE_BYTES
    return [name for name in DTYPES if name in types]
