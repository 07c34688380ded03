"""Typed columns, and exact arithmetic on them.

A column holds true values: int64 while they fit, Python integers otherwise. An operation first looks at its
operands' ranges, so the slow exact path runs only when int64 could wrap.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.basics.arith import Array
from explorer.core.formula.ctypes import INT64, CType


@dataclass(frozen=True)
class Value:
    data: Array  # one entry a row, or a single entry that stands for every row
    ctype: CType = INT64

    @cached_property
    def bounds(self) -> tuple[int, int]:
        return (int(self.data.min()), int(self.data.max())) if self.data.size else (0, 0)

    @property
    def magnitude(self) -> int:
        return max(-self.bounds[0], self.bounds[1])

    def at(self, row: int) -> int:
        return int(self.data[row if len(self.data) > 1 else 0])

    def of_row(self, row: int) -> "Value":
        return Value(column_of([self.at(row)]), self.ctype)


def column_of(numbers: list[int]) -> Array:
    fits = INT64.holds(min(numbers, default=0), max(numbers, default=0))
    return np.array(numbers, dtype=np.int64 if fits else object)


def wrap(value: Value, ctype: CType) -> Value:
    """Convert as C does: modulo 2^bits."""
    data = value.data
    if not ctype.holds(*value.bounds):
        if ctype.bits == 64:
            data = data.astype(object)
        # Where the subtraction wraps in int64, the low bits that the mask keeps are still right.
        data = ((data - ctype.low) & (2**ctype.bits - 1)) + ctype.low
    elif data.dtype != object and ctype == value.ctype:
        return value
    wrapped = Value(data, ctype)
    if data.dtype == object and INT64.holds(*wrapped.bounds):
        return Value(data.astype(np.int64), ctype)
    return wrapped


def _truncating_divide(left: Array, right: Array) -> Array:
    quotient = abs(left) // abs(right)
    return np.where((left < 0) != (right < 0), -quotient, quotient)


def _truncating_remainder(left: Array, right: Array) -> Array:
    remainder = abs(left) % abs(right)
    return np.where(left < 0, -remainder, remainder)


# Each operation, with a bound on the magnitude of its result from those of its operands.
_OPERATIONS: dict[str, tuple[Callable[[Array, Array], Array], Callable[[int, int], int]]] = {
    "+": (operator.add, operator.add),
    "-": (operator.sub, operator.add),
    "*": (operator.mul, operator.mul),
    "/": (_truncating_divide, max),
    "%": (_truncating_remainder, max),
    "<<": (operator.lshift, operator.lshift),
    ">>": (operator.rshift, max),
    "&": (operator.and_, max),
    "|": (operator.or_, max),
    "^": (operator.xor, max),
    "Min": (np.minimum, max),
    "Max": (np.maximum, max),
}
_WITHOUT_SIGNS = {"/": operator.floordiv, "%": operator.mod}


def exactly(symbol: str, left: Value, right: Value, ctype: CType) -> Value:
    """The mathematical result, which need not fit `ctype`."""
    function, bound = _OPERATIONS[symbol]
    if symbol in _WITHOUT_SIGNS and min(left.bounds[0], right.bounds[0]) >= 0:
        function = _WITHOUT_SIGNS[symbol]
    if bound(left.magnitude, right.magnitude) > INT64.high:
        return Value(function(left.data.astype(object), right.data.astype(object)), ctype)
    return Value(function(left.data, right.data), ctype)
