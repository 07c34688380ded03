"""Element types, under the names that numpy, CANN and Ascend C give them."""

from dataclasses import dataclass
from typing import Annotated

import ml_dtypes
import numpy as np
from pydantic import BeforeValidator

from explorer.basics.errors import InvalidValueError, unknown
from explorer.basics.messages import Message


@dataclass(frozen=True)
class DType:
    name: str
    bits: int
    numpy: np.dtype

    @property
    def size(self) -> int:
        """Bytes of one element in a numpy array, where a 4-bit value takes a whole byte."""
        return self.numpy.itemsize

    @property
    def is_float(self) -> bool:
        return "float" in self.name and self.numpy.kind != "u"

    def bytes_of(self, elements: int) -> int:
        """Bytes on the device, where two 4-bit values share one."""
        return -(-elements * self.bits // 8)


_NATIVE = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"
_EXTENDED = {"bfloat16": 16, "float8_e4m3fn": 8, "float8_e5m2": 8, "float8_e8m0fnu": 8, "float4_e2m1fn": 4, "int4": 4}

DTYPES = {name: DType(name, 8 * np.dtype(name).itemsize, np.dtype(name)) for name in _NATIVE.split()}
DTYPES |= {name: DType(name, bits, np.dtype(getattr(ml_dtypes, name))) for name, bits in _EXTENDED.items()}
# numpy has no arithmetic for these two; their arrays hold the bit patterns.
DTYPES |= {name: DType(name, bits, np.dtype("uint8")) for name, bits in (("hifloat8", 8), ("float4_e1m2", 4))}

_ALIASES = {
    "half": "float16",
    "fp16": "float16",
    "f16": "float16",
    "float": "float32",
    "fp32": "float32",
    "f32": "float32",
    "double": "float64",
    "bf16": "bfloat16",
    "int": "int32",
    "int4b": "int4",
    "fp4": "float4_e2m1fn",
    "float4_e2m1": "float4_e2m1fn",
    "float4_e1m2fn": "float4_e1m2",
    "float8_e8m0": "float8_e8m0fnu",
    "fp8_e4m3fn": "float8_e4m3fn",
    "fp8_e5m2": "float8_e5m2",
}


def dtype_name(text: object) -> str:
    """The project's name for a spelling such as 'DT_BF16', 'half', 'int8_t' or 'torch.float16'."""
    name = str(text).strip().lower().rpartition(".")[2].removeprefix("dt_").removesuffix("_t")
    name = _ALIASES.get(name, name)
    if name not in DTYPES:
        raise InvalidValueError(unknown(Message("dtype"), text, DTYPES))
    return name


DTypeName = Annotated[str, BeforeValidator(dtype_name)]
