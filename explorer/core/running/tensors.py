"""The tensors that a run takes: their declarations, seeded contents, and the user's own arrays."""

import math
from dataclasses import dataclass

import ml_dtypes
import numpy as np

from explorer.basics.arith import Array
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural
from explorer.core.running.arrays import from_raw, holds_bit_patterns, in_native_order
from explorer.core.running.memory import POISON_BYTE
from explorer.hardware.dtypes import DTYPES, DType


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    dtype_name: str

    @property
    def dtype(self) -> DType:
        return DTYPES[self.dtype_name]

    @property
    def array_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.size

    def random(self, rng: np.random.Generator) -> Array:
        """Finite values, none of which looks like poison."""
        dtype = self.dtype
        if dtype.is_float:
            values = rng.standard_normal(self.shape, np.float32)
            return np.asarray(np.abs(values) + 0.1 if dtype.name == "float8_e8m0fnu" else values).astype(dtype.numpy)
        if dtype.name == "bool":
            return np.asarray(rng.random(self.shape, np.float32) < 0.5)
        raw = rng.integers(0, min(2**dtype.bits, 256), self.array_bytes, np.uint8)
        raw[raw == POISON_BYTE] = 1
        return raw.view(dtype.numpy).reshape(self.shape)

    def accept(self, name: str, given: object, notes: list[Message]) -> Array:
        """The user's array in this tensor's dtype. A conversion that changes its meaning is added to `notes`."""
        field, wanted = f"inputs.{name}", self.dtype
        if isinstance(given, bytes):
            notes.append(Message("{name} was read as raw {dtype} values.", name=name, dtype=wanted.name))
            return self._from_raw(given, field)
        try:
            array = np.asarray(given)
        except ValueError:
            raise CaseError(field, Message("is not a rectangular array")) from None
        if array.shape != self.shape and not (array.size == 1 == math.prod(self.shape)):
            reason = Message(
                "has shape {given}; this case needs {wanted}", given=list(array.shape), wanted=list(self.shape)
            )
            raise CaseError(field, reason)
        array = in_native_order(array).reshape(self.shape)
        if array.dtype == wanted.numpy:
            return array
        if holds_bit_patterns(array.dtype, wanted):
            notes.append(Message("{name} was read as {dtype} bit patterns.", name=name, dtype=wanted.name))
            return array.view(wanted.numpy)
        if array.dtype.kind not in "biuf" and array.dtype.name not in DTYPES:
            reason = Message("has dtype {given}; this case needs {wanted}", given=array.dtype, wanted=wanted.name)
            raise CaseError(field, reason)
        with np.errstate(all="ignore"):
            converted = array.astype(wanted.numpy)
            lossless = np.array_equal(converted.astype(array.dtype), array, equal_nan=True)
            lossless = lossless and np.array_equal(converted < 0, array < 0)
        if not lossless and not wanted.is_float:
            reason = Message(
                "holds {given} values that {wanted} cannot represent", given=array.dtype, wanted=wanted.name
            )
            raise CaseError(field, reason)
        if not lossless:
            notes.append(_loss(name, array, converted))
        return converted

    def _from_raw(self, data: bytes, field: str) -> Array:
        count = math.prod(self.shape)
        if len(data) != (needed := (count * min(self.dtype.bits, 8) * self.dtype.size + 7) // 8):
            reason = Message(
                "has {size:,} bytes; {dtype} {shape} needs {needed:,}",
                size=len(data),
                dtype=self.dtype_name,
                shape=list(self.shape),
                needed=needed,
            )
            raise CaseError(field, reason)
        return from_raw(data, self.dtype, field)[:count].reshape(self.shape)


def _loss(name: str, given: Array, converted: Array) -> Message:
    """What a conversion to a float type did to the values."""
    largest = float(ml_dtypes.finfo(converted.dtype).max)
    values = {"name": name, "given": given.dtype.name, "wanted": converted.dtype.name}
    with np.errstate(all="ignore"):
        # The result cannot tell: a type without inf may stop at its largest value.
        count = int((np.isfinite(given) & (np.abs(given.astype(np.float64)) > largest)).sum())
    if not count:
        return Message("{name} was rounded from {given} to {wanted}.", **values)
    return Plural(
        "{name} overflowed in the conversion from {given} to {wanted}: {count:,} value is outside ±{largest:g}.",
        "{name} overflowed in the conversion from {given} to {wanted}: {count:,} values are outside ±{largest:g}.",
        count,
        largest=largest,
        **values,
    )
