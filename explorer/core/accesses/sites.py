"""Sites that formulas describe, and the records that they give for a table of blocks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from explorer.basics.arith import Column
from explorer.basics.messages import verbatim
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Cause, Mode, Origin, Records, Site
from explorer.core.formula.syntax import parse
from explorer.core.formula.table import Table

Formula = str | int


@dataclass(frozen=True)
class FormulaSite:
    """The declaration of one copy or load. Extents and strides count elements, slowest axis first.

    It happens in the blocks where `when` is not 0. `payload` is how many of its elements are data, if some are
    padding. `alignment` and `label` are those of a `Site`. It starts `skip` elements after `offset`.
    """

    buffer: str
    mode: Mode
    offset: Formula
    extents: tuple[Formula, ...]
    strides: tuple[Formula, ...] = (1,)
    when: Formula = 1
    payload: Formula | None = None
    alignment: int = 1
    label: str = ""
    skip: Formula | None = None

    @property
    def field(self) -> str:
        """What a fault in one of its expressions is reported under."""
        return f"{self.mode} {self.buffer}" + (f" ({self.label})" if self.label else "")

    def uses(self) -> set[str]:
        """The names that decide where this site reads or writes."""
        formulas = (self.offset, self.skip or 0, self.when, *self.extents, *self.strides)
        return {node.symbol for formula in formulas for node in parse(str(formula), self.field).names()}

    def boxes(self, table: Table) -> Boxes:
        """One box per row, empty where the site is skipped."""
        start = self.offset if self.skip is None else f"({self.offset}) + ({self.skip})"
        offset = table.evaluate(start, self.field)
        extents = [table.evaluate(formula, self.field) for formula in self.extents]
        strides = [table.evaluate(formula, self.field) for formula in self.strides]
        if self.when != 1 and not (happens := table.evaluate(self.when, self.field)).all():
            extents = [np.where(happens, extent, 0) for extent in extents]
        return Boxes(table.positions, offset, tuple(extents), tuple(strides))

    def records(self, buffer: Buffer, table: Table, sequence: Column) -> Records:
        site = Site(buffer, self.mode, FormulaOrigin(self, table), self.label, self.alignment)
        boxes = self.boxes(table)
        data = None if self.payload is None else table.evaluate(self.payload, self.field)
        return Records(site, table.indices["core"], table.indices["step"], sequence, boxes, data)


@dataclass(frozen=True, eq=False)
class FormulaOrigin(Origin):
    """Record i comes from row i of `table`."""

    declared: FormulaSite
    table: Table

    def cause(self, record: int, axis: int | None = None) -> Cause:
        name = str(self.declared.offset if axis is None else self.declared.extents[axis])
        if name not in self.table.formulas:
            return Cause()
        return Cause(name, verbatim(f"{name} = {self.table.explain(name, record)}"))

    @property
    def offset_formula(self) -> str | None:
        return str(self.declared.offset) if self.declared.offset in self.table.formulas else None

    def evaluated(self, records: Records, table: Table) -> Records:
        return self.declared.records(records.buffer, table, records.sequence)

    def uses(self) -> set[str]:
        return self.declared.uses()


def records_of(sites: Iterable[FormulaSite], buffers: Mapping[str, Buffer], table: Table) -> list[Records]:
    """Each row makes its accesses in the order of `sites`."""
    return [
        site.records(buffers[site.buffer], table, np.broadcast_to(number, table.rows))
        for number, site in enumerate(sites)
    ]
