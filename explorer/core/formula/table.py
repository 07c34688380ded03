"""Loop indices and named formulas, one row per unit of work."""

import copy
import graphlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from explorer.basics.arith import Array, Column
from explorer.basics.errors import CaseError, quoted, unknown
from explorer.basics.limits import MAX_FORMULAS, checkpoint
from explorer.basics.messages import Message
from explorer.core.findings import block_name
from explorer.core.formula.ctypes import INT64, CType
from explorer.core.formula.evaluate import NO_ROW, Evaluation, Overflow, RangeWatch
from explorer.core.formula.nodes import Expression, Node, bare_name
from explorer.core.formula.syntax import formula_error, parse
from explorer.core.formula.values import Value, column_of

Constants = Mapping[str, int | list[int]]
Rows = Column | slice
EvaluationT = TypeVar("EvaluationT", bound=Evaluation)
# The loop indices of a plan whose blocks belong to a grid of programs.
PROGRAM_IDS = "programId0", "programId1", "programId2"
_ALIASES = {
    "blockIdx": ("core",),
    "block_idx": ("core",),
    "GetBlockNum": ("cores", "usedCoreNum", "realCoreNum", "coreNum", "cubeCores"),
}


class TypedConstant(int):
    """A constant that was declared with a C type. All others are int64_t."""

    ctype: CType = INT64


def constants_from(**sections: Mapping[str, Any]) -> dict[str, int | list[int]]:
    """The integer fields of each section, as `field` and as `section.field`. A later section wins a bare name."""
    constants: dict[str, int | list[int]] = {}
    for section, fields in sections.items():
        for name, value in fields.items():
            if isinstance(value, Mapping):
                constants |= constants_from(**{name: value})
            elif isinstance(value, int) or (isinstance(value, list) and all(isinstance(v, int) for v in value)):
                constants[name] = constants[f"{section}.{name}"] = value
    return constants


def needed_formulas(formulas: Mapping[str, str], names: Iterable[str]) -> tuple[dict[str, str], set[str]]:
    """The formulas that `names` depend on, and every name that those use. Nothing is evaluated."""
    used, pending = set(), list(names)
    while pending:
        name = pending.pop()
        if name not in used:
            used.add(name)
            for node in parse(formulas[name], f"formulas.{name}").names() if name in formulas else []:
                owner, _, member = node.symbol.rpartition(".")
                pending += [member, bare_name(member)] if owner not in ("tiling", "hardware") else []
    return {name: text for name, text in formulas.items() if name in used}, used


class Table:
    """Columns of loop indices and of formulas. A bare name means a column if there is one, else a constant."""

    def __init__(self, constants: Constants, indices: Mapping[str, Column], formulas: Mapping[str, str]) -> None:
        if len(formulas) > MAX_FORMULAS:
            raise CaseError(
                "formulas",
                Message("has {count:,} formulas; the limit is {limit}", count=len(formulas), limit=MAX_FORMULAS),
            )
        self.constants = constants
        self.indices = indices
        self.rows = len(next(iter(indices.values()))) if indices else 1
        self.positions = np.arange(self.rows)
        self.formulas = {name: parse(text, f"formulas.{name}") for name, text in formulas.items()}
        self.overflows: dict[str, list[Overflow]] = {}
        self.values = {name: Value(column) for name, column in indices.items()}
        for name in self._evaluation_order():
            self.values[name] = self._run(self.formulas[name], f"formulas.{name}")

    @property
    def names(self) -> list[str]:
        return [*self.indices, *self.formulas]

    @property
    def program_ids(self) -> list[Column]:
        """A column per axis of the grid of programs, if there is one."""
        return [self.indices[name] for name in PROGRAM_IDS if name in self.indices]

    def __getitem__(self, name: str) -> Column:
        return self._saturated(self.values[name])

    def evaluate(self, formula: str | int, field: str = "formula") -> Column:
        """An unnamed expression over the same rows."""
        return self._saturated(self._run(parse(str(formula), field), field))

    def constant(self, formula: str, field: str) -> TypedConstant:
        """The value in the first row. It keeps its type only if the text declares one."""
        value = self._run(expression := parse(formula, field, INT64), field)
        number = TypedConstant(value.at(0))
        if not INT64.holds(number, number):
            raise CaseError(field, Message("is {number}, which does not fit int64_t", number=number))
        if expression.is_typed:
            number.ctype = value.ctype
        return number

    def exact(self, name: str) -> Array:
        """Like `table[name]`, but uint64 where values pass 2^63 - 1."""
        data = self.values[name].data
        return np.broadcast_to(data.astype(np.uint64) if data.dtype == object else data, self.rows)

    def frame(self, rows: Rows = slice(None)) -> pd.DataFrame:
        index = pd.RangeIndex(self.rows)[rows]
        return pd.DataFrame({name: self.exact(name)[rows] for name in self.names}, index=index)

    def subset(self, rows: Rows) -> "Table":
        texts = {name: expression.text for name, expression in self.formulas.items()}
        return Table(self.constants, {name: column[rows] for name, column in self.indices.items()}, texts)

    def moved(self, **indices: Column) -> "Table":
        """The same rows with other values of some loop indices. Only what depends on those is evaluated."""
        table, changed = copy.copy(self), set(indices)
        table.indices, table.overflows = {**self.indices, **indices}, dict(self.overflows)
        table.values = self.values | {name: Value(column) for name, column in indices.items()}
        for name in self._evaluation_order():
            if any(self._resolve(node.symbol) in changed for node in self.formulas[name].names()):
                changed.add(name)
                table.overflows.pop(name, None)
                table.values[name] = table._run(self.formulas[name], f"formulas.{name}")
        return table

    def block_at(self, row: int) -> tuple[int, int]:
        """The core and step of a row."""
        return self.values["core"].at(row), self.values["step"].at(row)

    def place(self, row: int) -> Message | None:
        """'core 3, step 0', as far as the table has those loops."""
        if "step" in self.indices:
            return block_name(*self.block_at(row))
        return Message("core {core}", core=self.values["core"].at(row)) if "core" in self.indices else None

    def explain(self, name: str, row: int) -> str:
        """'mOffset * N + nOffset = 128 * 1000 + 768 = 128768'"""
        if name not in self.values:
            raise CaseError("name", unknown(Message("column"), name, self.names))
        result = str(self.values[name].at(row))
        if name not in self.formulas:
            return f"{name} = {result}"
        expression = self.formulas[name]
        stages = [expression.source(expression.root), self._substituted(name, row), result]
        return " = ".join(dict.fromkeys(stages))

    def true_range(self, name: str) -> tuple[int, int]:
        """The lowest and highest value that formula `name` meets on its way, before any wrap-around. 0 counts."""
        watch = self._evaluation(self.formulas[name], f"formulas.{name}", RangeWatch)
        result = watch.value(watch.expression.root)
        low, high = (0, 0) if watch.overflows else result.bounds
        return min(watch.low, low), max(watch.high, high)

    def knows(self, symbol: str) -> bool:
        name = self._resolve(symbol)
        return name in self.values or name in self.constants

    def uses(self, name: str) -> set[str]:
        """The formulas that formula `name` refers to directly."""
        return {self._resolve(node.symbol) for node in self.formulas[name].names()} & self.formulas.keys()

    def upstream(self, names: set[str]) -> set[str]:
        """`names` and every formula that they depend on."""
        found, pending = set(), list(names & self.formulas.keys())
        while pending:
            name = pending.pop()
            if name not in found:
                found.add(name)
                pending += self.uses(name)
        return found

    def _substituted(self, name: str, row: int) -> str:
        expression, one_row = self.formulas[name], copy.copy(self)
        used = {self._resolve(node.symbol) for node in expression.names()} & self.values.keys()
        one_row.rows, one_row.values = 1, {known: self.values[known].of_row(row) for known in used}
        evaluation = one_row._evaluation(expression, name, Evaluation)
        if expression.root.kind == "sequence":
            evaluation.value(expression.root)
        pieces, done = [], expression.root.start
        for node in expression.names():
            if node.start >= done:
                number = evaluation.value(node, NO_ROW).at(0)
                pieces += [expression.text[done : node.start], f"({number})" if number < 0 else str(number)]
                done = node.end
        return " ".join("".join([*pieces, expression.text[done : expression.root.end]]).split())

    def _evaluation_order(self) -> list[str]:
        try:
            return list(graphlib.TopologicalSorter({name: self.uses(name) for name in self.formulas}).static_order())
        except graphlib.CycleError as fault:
            cycle = fault.args[1][::-1]
            name, path = cycle[0], " → ".join(cycle)
            reason = Message("depends on itself: {path}", path=path)
            if f"tiling.{name}" in self.constants:
                reason = Message(
                    "depends on itself: {path}. To read the tiling field, write tiling.{name}", path=path, name=name
                )
            raise CaseError(f"formulas.{name}", reason) from None

    def _resolve(self, symbol: str) -> str:
        """Kernel code reaches a value through a struct: `params.x` is the column x, `mmTiling_->x` the field."""
        if symbol in self.constants or symbol in self.indices or symbol in self.formulas:
            return symbol
        owner, _, name = symbol.rpartition(".")
        plain_names = name, bare_name(name), *_ALIASES.get(bare_name(name), ())
        fields = [f"tiling.{field}" for field in plain_names[:2]] if "tiling" in owner.lower() else []
        scopes = self.constants, self.indices, self.formulas
        return next((known for known in (*fields, *plain_names) if any(known in s for s in scopes)), name)

    def _evaluation(self, expression: Expression, field: str, kind: type[EvaluationT]) -> EvaluationT:
        def lookup(node: Node) -> Value:
            name = self._resolve(node.symbol)
            found = self.values.get(name, self.constants.get(name))
            if found is None:
                reason = unknown(
                    Message("name"), node.symbol, [*self.names, *(n for n in self.constants if "." not in n)]
                )
            elif isinstance(found, list) and node.kind != "index":
                reason = Message("{name} is a list, so it needs an index, such as [0]", name=quoted(name))
            elif not isinstance(found, list) and node.kind == "index":
                reason = Message("{name} is not a list, so it cannot have an index", name=quoted(name))
            elif isinstance(found, Value):
                return found
            else:
                return Value(column_of(found if isinstance(found, list) else [found]), getattr(found, "ctype", INT64))
            raise formula_error(field, expression.text, node.start, reason)

        return kind(expression, field, self.rows, lookup, self.place)

    def _run(self, expression: Expression, field: str) -> Value:
        checkpoint()
        evaluation = self._evaluation(expression, field, Evaluation)
        value = evaluation.value(expression.root)
        if evaluation.overflows:
            self.overflows[field.removeprefix("formulas.")] = evaluation.overflows
        return value

    def _saturated(self, value: Value) -> Column:
        data = np.minimum(value.data, INT64.high).astype(np.int64) if value.data.dtype == object else value.data
        return np.broadcast_to(data, self.rows)
