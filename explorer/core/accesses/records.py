"""The records of an access log: who touched what, in which order, and from which place in the kernel."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from explorer.basics.arith import Array, Column
from explorer.basics.messages import Message
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.formula.table import Table

Mode = Literal["read", "write", "accumulate"]


class Cause(NamedTuple):
    """What produced a number of a record: the field to blame and how it came to its value, or a line of source."""

    field: str | None = None
    explanation: Message | None = None
    file: str | None = None
    line: int | None = None
    call: str | None = None


class Origin:
    """Where the numbers of a site come from. This base class knows nothing about them."""

    def cause(self, record: int, axis: int | None = None) -> Cause:
        """Of the record's offset, or of its extent along `axis`."""
        return Cause()

    @property
    def offset_formula(self) -> str | None:
        """The name of the formula that gives the offset, if one does."""
        return None

    def evaluated(self, records: "Records", table: Table) -> "Records":
        """The site's records for another table of the same blocks."""
        return records

    def uses(self) -> set[str]:
        """The names that decide what the site touches."""
        return set()


@dataclass(frozen=True)
class Site:
    """One place in a kernel that reads or writes a buffer.

    The first element of each access must lie on a multiple of `alignment` bytes. `label` tells apart the sites of one
    buffer and mode.
    """

    buffer: Buffer
    mode: Mode
    origin: Origin = field(default_factory=Origin)
    label: str = ""
    alignment: int = 1

    @property
    def title(self) -> Message:
        """'read x', or 'read x (rope)' with a label."""
        name = Message("{name} ({label})", name=self.buffer.name, label=self.label) if self.label else self.buffer.name
        if self.mode == "read":
            return Message("read {name}", name=name)
        return Message("write {name}", name=name) if self.mode == "write" else Message("accumulate {name}", name=name)


@dataclass(frozen=True, eq=False)
class Records:
    """Accesses of one site, as columns. `boxes.row` counts them from 0, and an empty box is no access.

    A core makes its accesses in the order of `step`, and within a step in the order of `sequence`. `data` is how many
    elements of each access are data, where some are padding. `numbers` are the origin's own numbers for the records,
    where these are not 0, 1, 2 and so on. With `repeats`, each record stands for that many equal accesses.
    """

    site: Site
    core: Column
    step: Column
    sequence: Column
    boxes: Boxes
    data: Column | None = None
    numbers: Column | None = None
    repeats: Column | None = None

    @property
    def buffer(self) -> Buffer:
        return self.site.buffer

    @property
    def mode(self) -> Mode:
        return self.site.mode

    def __len__(self) -> int:
        return len(self.boxes)

    def take(self, which: Column) -> "Records":
        taken = self.boxes.take(which)
        boxes = Boxes(np.arange(len(which)), taken.offset, taken.extents, taken.strides)
        data = None if self.data is None else self.data[which]
        numbers = which if self.numbers is None else self.numbers[which]
        repeats = None if self.repeats is None else self.repeats[which]
        order = self.core[which], self.step[which], self.sequence[which]
        return Records(self.site, *order, boxes, data, numbers, repeats)

    def block_at(self, record: int) -> tuple[int, int]:
        """The core and step of a record."""
        return int(self.core[record]), int(self.step[record])

    def cause(self, record: int, axis: int | None = None) -> Cause:
        return self.site.origin.cause(record if self.numbers is None else int(self.numbers[record]), axis)

    def payload(self) -> Array:
        """Elements of data in each record, padding left out."""
        sizes = self.boxes.sizes()
        return sizes if self.data is None else np.clip(self.data, 0, sizes)

    def describe(self, record: int) -> Message:
        """'44 × 188 elements from 179712 with strides 700, 1'"""
        box = self.boxes[record]
        axes = [axis for axis in zip(box.extents, box.strides, strict=True) if axis[0] != 1]
        if not axes:
            return Message("1 element at offset {offset}", offset=box.offset)
        extents = " × ".join(str(extent) for extent, _ in axes)
        strides = ", ".join(str(stride) for _, stride in axes)
        if strides == "1":
            return Message("{extents} elements at offset {offset}", extents=extents, offset=box.offset)
        return Message(
            "{extents} elements at offset {offset} with strides {strides}",
            extents=extents,
            offset=box.offset,
            strides=strides,
        )
