"""Evaluate one expression over all rows at once, with C's promotion, truncation and wrap-around."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer.basics.arith import Array, Column, Mask
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.formula.ctypes import BOOL, INT32, INT64, CType, common_type
from explorer.core.formula.nodes import Expression, Node
from explorer.core.formula.syntax import formula_error
from explorer.core.formula.values import Value, column_of, exactly, wrap

EVERY_ROW: Mask = np.ones(1, bool)
NO_ROW: Mask = np.zeros(1, bool)
_ZERO, _ONE = (Value(column_of([number]), INT32) for number in (0, 1))
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@dataclass(frozen=True)
class Overflow:
    """An operation whose true value does not fit its type, first in `row`."""

    source: str
    ctype: CType
    row: int
    count: int
    true_value: int
    wrapped_value: int


def _truth(mask: Mask) -> Value:
    return Value(mask.astype(np.int64), BOOL)


class Evaluation:
    """`active` marks the rows in which a node really runs: only those can fault or overflow."""

    def __init__(
        self,
        expression: Expression,
        field: str,
        rows: int,
        lookup: Callable[[Node], Value],
        place: Callable[[int], Message | None],
    ) -> None:
        self.expression = expression
        self.field = field
        self.rows = rows
        self.lookup = lookup
        self.place = place
        self.overflows: list[Overflow] = []
        self.variables: dict[str, Value] = {}
        self.rows_with_value: dict[str, Mask] = {}

    def _refusal(self, reason: Message, row: int, node: Node) -> CaseError:
        if place := self.place(row):
            reason = Message("{reason} at {place}", reason=reason, place=place)
        return formula_error(self.field, self.expression.text, node.start, reason)

    def value(self, node: Node, active: Mask = EVERY_ROW) -> Value:
        return getattr(self, f"_{node.kind}")(node, active)

    def _number(self, node: Node, active: Mask) -> Value:
        return Value(column_of([node.value]), node.ctype)

    def _name(self, node: Node, active: Mask) -> Value:
        return self.lookup(node)

    def _sequence(self, node: Node, active: Mask) -> Value:
        return [_ZERO, *(self.value(statement, active) for statement in node.operands)][-1]

    def _if(self, node: Node, active: Mask) -> Value:
        condition, *bodies = node.operands
        taken = self.value(condition, active).data != 0
        for body, rows in zip(bodies, (taken, ~taken), strict=False):
            self.value(body, active & rows)
        return _ZERO

    def _store(self, node: Node, active: Mask) -> Value:
        name = node.symbol
        if not node.operands:
            self.variables[name], self.rows_with_value[name] = Value(_ZERO.data, node.ctype), NO_ROW
            return _ZERO
        value, old = self.value(node.operands[0], active), self.variables.get(name)
        if old is None or node.typing in ("declared", "auto"):
            self.variables[name], self.rows_with_value[name] = value, active
            return value
        if node.typing == "kept":
            value = self._converted(value, old.ctype, node.operands[0], active)
        # Without a declaration, one type must serve the values of all branches.
        if active is not EVERY_ROW:
            ctype = old.ctype if old.ctype == value.ctype else common_type(common_type(old.ctype, value.ctype), INT64)
            value = self._fit(Value(np.where(active, value.data, old.data), ctype), ctype, node, EVERY_ROW)
        self.variables[name], self.rows_with_value[name] = value, self.rows_with_value[name] | active
        return value

    def _local(self, node: Node, active: Mask) -> Value:
        if (row := self._first_row(~self.rows_with_value[node.symbol], active)) is not None:
            reason = Message(
                "{name} has no value, because no statement that assigns it is executed",
                name=node.symbol.partition(" ")[0],
            )
            raise self._refusal(reason, row, node)
        return self.variables[node.symbol]

    def _group(self, node: Node, active: Mask) -> Value:
        return self.value(node.operands[0], active)

    def _index(self, node: Node, active: Mask) -> Value:
        entries = self.lookup(node).data
        index = self.value(node.operands[0], active)
        outside = (index.data < 0) | (index.data >= len(entries))
        if (row := self._first_row(outside, active)) is not None:
            reason = Message(
                "index {index} is out of range for {name}, which has {count} entries",
                index=index.at(row),
                name=node.symbol,
                count=len(entries),
            )
            raise self._refusal(reason, row, node)
        if not len(entries):
            return Value(_ZERO.data)
        return Value(entries[np.where(outside, 0, index.data).astype(np.int64)])

    def _cast(self, node: Node, active: Mask) -> Value:
        return self._converted(self.value(node.operands[0], active), node.ctype, node, active)

    def _converted(self, value: Value, ctype: CType, node: Node, active: Mask) -> Value:
        return _truth(value.data != 0) if ctype == BOOL else self._fit(value, ctype, node, active)

    def _unary(self, node: Node, active: Mask) -> Value:
        operand = self.value(node.operands[0], active)
        ctype = operand.ctype.promoted()
        if node.symbol == "!":
            return _truth(operand.data == 0)
        if node.symbol == "~":
            return wrap(Value(~operand.data), ctype)
        return self._fit(exactly(node.symbol, _ZERO, operand, ctype), ctype, node, active)

    def _choose(self, node: Node, active: Mask) -> Value:
        condition, when_true, when_false = node.operands
        taken = self.value(condition, active).data != 0
        first, second = self.value(when_true, active & taken), self.value(when_false, active & ~taken)
        ctype = first.ctype if first.ctype == second.ctype else common_type(first.ctype, second.ctype)
        return self._fit(Value(np.where(taken, first.data, second.data), ctype), ctype, node, active)

    def _binary(self, node: Node, active: Mask) -> Value:
        first, operations = node.chain()
        value = self.value(first, active)
        for operation in operations:
            value = self._operation(value, operation, active)
        return value

    def _operation(self, left: Value, node: Node, active: Mask) -> Value:
        if node.symbol in ("&&", "||"):
            undecided = (left.data != 0) == (node.symbol == "&&")
            right = self.value(node.operands[1], active & undecided)
            return _truth(np.where(undecided, right.data != 0, node.symbol == "||"))
        return self._apply(node.symbol, left, self.value(node.operands[1], active), node, active)

    def _call(self, node: Node, active: Mask) -> Value:
        value, unit = (self.value(operand, active) for operand in node.operands)
        if node.symbol in ("Min", "Max"):
            return self._apply(node.symbol, value, unit, node, active)
        if node.symbol != "AlignDown":
            value = self._apply("-", self._apply("+", value, unit, node, active), _ONE, node, active)
        quotient = self._apply("/", value, unit, node, active)
        return quotient if node.symbol == "CeilDiv" else self._apply("*", quotient, unit, node, active)

    def _apply(self, symbol: str, left: Value, right: Value, node: Node, active: Mask) -> Value:
        if symbol in ("<<", ">>"):
            return self._shift(symbol, left, right, node, active)
        ctype = common_type(left.ctype, right.ctype)
        if symbol in ("&", "|", "^"):
            return wrap(exactly(symbol, left, right, ctype), ctype)
        # Sums and products agree modulo 2^bits whether or not a negative operand is made unsigned first.
        if symbol not in ("+", "-", "*"):
            left = self._fit(left, ctype, node, active)
            right = self._fit(right, ctype, node, active)
        if symbol in _COMPARISONS:
            return _truth(_COMPARISONS[symbol](left.data, right.data))
        if symbol in ("/", "%") and right.bounds[0] <= 0:
            if (row := self._first_row(right.data == 0, active)) is not None:
                source = self.expression.source(node)
                reason = Message("division by zero in {source}", source=source)
                raise self._refusal(reason, row, node)
            right = Value(np.where(right.data == 0, 1, right.data), ctype)
        return self._fit(exactly(symbol, left, right, ctype), ctype, node, active)

    def _shift(self, symbol: str, left: Value, count: Value, node: Node, active: Mask) -> Value:
        ctype = left.ctype.promoted()
        # C leaves a count outside 0..bits-1 undefined; processors keep its low bits.
        count_type = CType(ctype.bits.bit_length() - 1, False)
        count = self._fit(count, count_type, node.operands[1], active)
        return self._fit(exactly(symbol, left, count, ctype), ctype, node, active)

    def _fit(self, value: Value, ctype: CType, node: Node, active: Mask) -> Value:
        wrapped = wrap(value, ctype)
        if not ctype.holds(*value.bounds):
            rows = self._rows(wrapped.data != value.data, active)
            if rows.size:
                row = int(rows[0])
                source = self.expression.source(node)
                self.overflows.append(Overflow(source, ctype, row, rows.size, value.at(row), wrapped.at(row)))
        return wrapped

    def _rows(self, faulty: Array, active: Mask) -> Column:
        return np.flatnonzero(np.broadcast_to(faulty & active, self.rows))

    def _first_row(self, faulty: Array, active: Mask) -> int | None:
        rows = self._rows(faulty, active)
        return int(rows[0]) if rows.size else None


class RangeWatch(Evaluation):
    """Also keeps the lowest and highest true value of any operand or intermediate result."""

    low = high = 0

    def _name(self, node: Node, active: Mask) -> Value:
        return self._watched(super()._name(node, active), active)

    def _index(self, node: Node, active: Mask) -> Value:
        return self._watched(super()._index(node, active), active)

    def _fit(self, value: Value, ctype: CType, node: Node, active: Mask) -> Value:
        return super()._fit(self._watched(value, active), ctype, node, active)

    def _watched(self, value: Value, active: Mask) -> Value:
        data, taken = np.broadcast_arrays(value.data, active)
        low, high = value.bounds if active.all() else Value(data[taken]).bounds
        self.low, self.high = min(self.low, low), max(self.high, high)
        return value
