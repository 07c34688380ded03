"""What each block reads and writes: one record per site in the kernel, described by formulas."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from explorer.basics.arith import Array
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.formula.syntax import parse
from explorer.core.formula.table import Table

Formula = str | int


@dataclass(frozen=True)
class Site:
    """One copy or load in a kernel. Extents and strides count elements, slowest axis first.

    It happens in the blocks where `when` is not 0. `payload` is how many of its elements are data, if some are
    padding. Its first element must lie on a multiple of `alignment` bytes. `label` tells apart sites of one buffer.
    """

    buffer: str
    mode: Literal["read", "write", "accumulate"]
    offset: Formula
    extents: tuple[Formula, ...]
    strides: tuple[Formula, ...] = (1,)
    when: Formula = 1
    payload: Formula | None = None
    alignment: int = 1
    label: str = ""

    @property
    def name(self) -> str:
        """'read x', or 'read x (rope)' with a label: the key of this site in a plan and in a run."""
        return f"{self.mode} {self.buffer}" + (f" ({self.label})" if self.label else "")

    def uses(self) -> set[str]:
        """The names that decide where this site reads or writes."""
        formulas = (self.offset, self.when, *self.extents, *self.strides)
        return {node.symbol for formula in formulas for node in parse(str(formula), self.name).names()}


@dataclass(frozen=True)
class Access:
    """A site evaluated for a table: box i belongs to row i, and is empty where the site is skipped."""

    site: Site
    buffer: Buffer
    table: Table
    boxes: Boxes

    @classmethod
    def bind(cls, site: Site, buffer: Buffer, table: Table) -> "Access":
        offset, happens = (table.evaluate(formula, site.name) for formula in (site.offset, site.when))
        extents = [table.evaluate(formula, site.name) for formula in site.extents]
        strides = [table.evaluate(formula, site.name) for formula in site.strides]
        if not happens.all():
            extents = [np.where(happens, extent, 0) for extent in extents]
        return cls(site, buffer, table, Boxes(table.positions, offset, tuple(extents), tuple(strides)))

    def payload(self) -> Array:
        """Elements of data in each block, padding left out."""
        sizes = self.boxes.sizes()
        if self.site.payload is None:
            return sizes
        return np.clip(self.table.evaluate(self.site.payload, self.site.name), 0, sizes)

    def describe(self, row: int) -> str:
        """'44 × 188 elements, strides 700, 1, from 179712'"""
        box = self.boxes[row]
        axes = [axis for axis in zip(box.extents, box.strides, strict=True) if axis[0] != 1] or [(1, 1)]
        extents = " × ".join(str(extent) for extent, _ in axes)
        strides = ", ".join(str(stride) for _, stride in axes)
        return f"{extents} element{'s' * (extents != '1')} from {box.offset}" + (
            "" if strides == "1" else f" with strides {strides}"
        )
