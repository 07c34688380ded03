"""When data and layout disagree: what a size would fit, how much a wrong reading spoils, and what a dump really is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Array, Column, ceil_div
from explorer.basics.messages import Message, Series, verbatim
from explorer.core.running.result import Tolerance
from explorer.hardware.dtypes import DTYPES, DType
from explorer.hardware.layouts import FORMATS, Layout, elements_per_block

_ONE_OF_EACH_WIDTH = [DTYPES[name] for name in ("int4", "int8", "float16", "float32", "float64")]
C0_VALUES = (8, 16, 32, 64)


def size_hint(size: int, layout: Layout, dtype: DType, *, is_text: bool = False) -> Message:
    """Which near misses of `layout` take `size` bytes. In text, another type has the same number of values."""
    shape, fits = f"{layout.rows} × {layout.columns}", []
    others = [replace(layout, name=name) for name in FORMATS]
    if names := [other.name for other in others if dtype.bytes_of(other.size) == size]:
        formats = reduce(lambda first, second: Message("{first} or {second}", first=first, second=second), names)
        fits.append(
            Message("{shape} without padding, as {formats}", shape=shape, formats=formats)
            if "ND" in names
            else Message("{shape} with padding, as {formats}", shape=shape, formats=formats)
        )
    for other in () if is_text else _ONE_OF_EACH_WIDTH:
        if other.bytes_of(replace(layout, c0=elements_per_block(other.bits)).size) == size:
            fits.append(
                Message(
                    "{shape} in a type of {bits} bits, such as {dtype}", shape=shape, bits=other.bits, dtype=other.name
                )
            )
    elements, spare_bits = divmod(8 * size, dtype.bits)
    if elements and not spare_bits:
        fits += [
            Message("a padded shape of {rows} × {columns}", rows=other.rows, columns=other.columns)
            for other in _filling(layout, elements)
        ]
    if not fits:
        return Message("No similar shape, dtype or padding has that size.")
    return Message("That size would fit: {fits}.", fits=Series("; ", fits))


def _filling(layout: Layout, elements: int) -> Iterator[Layout]:
    """The layout with another height, then another width, where that makes it exactly `elements` large."""
    down, across = layout.axes
    if elements % (across.padded * down.fractal) == 0:
        yield replace(layout, rows=elements // across.padded, columns=across.padded)
    if elements % (down.padded * across.fractal) == 0:
        yield replace(layout, rows=down.padded, columns=elements // down.padded)


class Damage(NamedTuple):
    wrong: int
    first: tuple[int, int] | None


def _errors(written: Layout, read: Layout, axis: int, indices: Column) -> Column:
    return read.axes[axis].offset(indices) - written.axes[axis].offset(indices)


def damage(written: Layout, read: Layout) -> Damage:
    """The elements of `written` that `read` seeks at another offset. The cost is by the row and the column."""
    # An offset is a row's term plus a column's, so an element is found where the two errors cancel.
    row_errors = _errors(written, read, 0, np.arange(written.rows))
    column_errors = -_errors(written, read, 1, np.arange(written.columns))
    ordered = np.sort(column_errors)
    found = np.searchsorted(ordered, row_errors, "right") - np.searchsorted(ordered, row_errors)
    wrong = written.rows * written.columns - int(found.sum())
    row = int((found < written.columns).argmax())
    return Damage(wrong, (row, int((column_errors != row_errors[row]).argmax())) if wrong else None)


def misread_samples(written: Layout, read: Layout, row_edges: Column, column_edges: Column) -> tuple[Column, Column]:
    """The row and column of one element in each bin of a grid: a misread one, if the bin has any."""

    def first_changes(axis: int, edges: Column) -> Column:
        # Errors repeat with the longest fractal side, up to a drift, so one period shows any change.
        indices = np.minimum(edges[:-1, None] + np.arange(max(C0_VALUES) + 1), edges[1:, None] - 1)
        errors = _errors(written, read, axis, indices)
        return edges[:-1] + (errors != errors[:, :1]).argmax(axis=1)

    top, left = row_edges[:-1, None], column_edges[:-1]
    row = np.where(read.offset(top, left) == written.offset(top, left), first_changes(0, row_edges)[:, None], top)
    return row, np.where(read.offset(row, left) == written.offset(row, left), first_changes(1, column_edges), left)


def identify(matrix: Array, dump: Array, c0: int) -> list[Layout]:
    """Every reading of the flat `dump` that gives `matrix` bit for bit: any format and C0, and a larger pitch.

    Readings with the type's own `c0` come first. Both arrays have the same dtype.
    """
    found: list[Layout] = []
    for tried in dict.fromkeys((c0, *C0_VALUES)):
        for name, form in FORMATS.items():
            tight = Layout(name, matrix.shape[0], matrix.shape[1], tried)
            if tight.size > dump.size or (tried != c0 and "C0" not in (form.height, form.width)):
                continue
            readings = (tight, *_filling(tight, dump.size))
            fitting = next((reading for reading in readings if _gives(reading, dump, matrix)), None)
            found += [fitting] if fitting else []
    return found


def _gives(reading: Layout, dump: Array, matrix: Array) -> bool:
    rows, columns = matrix.shape
    # The last row and column rule out most readings before the whole matrix is compared.
    down, across = reading.axes[0].offset(np.arange(rows)), reading.axes[1].offset(np.arange(columns))
    exact = Tolerance()
    for offsets, expected in ((down[-1] + across, matrix[-1]), (down + across[-1], matrix[:, -1])):
        if exact.mismatches(dump[offsets], expected).any():
            return False
    return not exact.mismatches(reading.unpack(dump[: reading.size])[:rows, :columns], matrix).any()


@dataclass(frozen=True)
class Reading:
    """A layout whose `pitch` is free: the rows (R) or the columns of the buffer, whichever its offsets depend on.

    Nz, L0C and Zn with a pitch below the matrix's side are stored in bands, as partial copies leave them.
    """

    layout: Layout
    pitch: int

    @classmethod
    def of(cls, layout: Layout, pitch: int | None = None) -> "Reading":
        return cls(layout, pitch or layout.padded_shape[FORMATS[layout.name].fractals_by_row])

    @property
    def pitch_axis(self) -> int:
        return int(FORMATS[self.layout.name].fractals_by_row)

    @property
    def side(self) -> int:
        """The matrix's own length along the pitch."""
        return (self.layout.rows, self.layout.columns)[self.pitch_axis]

    @property
    def can_band(self) -> bool:
        return self.layout.name in ("Nz", "L0C", "Zn")

    @property
    def is_row_major(self) -> bool:
        return self.layout.name == "ND" and self.pitch == self.layout.columns

    @property
    def size(self) -> int:
        bands = ceil_div(self.side, self.pitch) if self.can_band else 1
        return bands * self.pitch * self.layout.padded_shape[1 - self.pitch_axis]

    def term(self, axis: int, index: Column, pitch: int | Column) -> Column:
        """What a row (axis 0) or a column adds to an offset."""
        own, other = self.layout.axes[axis], self.layout.axes[1 - axis]
        if axis != self.pitch_axis:
            return index // own.fractal * own.fractal * pitch + index % own.fractal * own.inner_stride
        if self.can_band:
            return index // pitch * pitch * other.padded + index % pitch * other.fractal
        return own.offset(index)

    def offset(self, row: Column, column: Column, pitch: int | Column | None = None) -> Column:
        """`pitch` may be a column of pitches to try."""
        pitch = self.pitch if pitch is None else pitch
        return self.term(0, row, pitch) + self.term(1, column, pitch)

    @property
    def pitch_label(self) -> Message:
        is_rows = self.pitch_axis == 0 and self.layout.name != "DN"
        return verbatim(f"R={self.pitch}") if is_rows else Message("a pitch of {pitch}", pitch=self.pitch)

    @property
    def label(self) -> Message:
        """The format, with its pitch if that is not the usual one."""
        if self == Reading.of(self.layout):
            return verbatim(self.layout.name)
        return Message("{layout} with {pitch}", layout=self.layout.name, pitch=self.pitch_label)

    def __str__(self) -> str:
        return str(self.label)

    def against(self, stated: "Reading") -> Message:
        """'Nz with R=16, not R=32'"""

        def banded(label: Message) -> Message:
            is_banded = self.can_band and self.pitch < self.side
            return Message("{reading} (in bands of {pitch})", reading=label, pitch=self.pitch) if is_banded else label

        own = self.layout
        if own == stated.layout:
            return banded(
                Message(
                    "{layout} with {pitch}, not {stated}",
                    layout=own.name,
                    pitch=self.pitch_label,
                    stated=stated.pitch_label,
                )
            )
        values = {"reading": banded(self.label), "stated": stated.label}
        if own.c0 == stated.layout.c0:
            return Message("{reading}, not as {stated}", **values)
        widths = {"c0": own.c0, "stated_c0": stated.layout.c0}
        if self == Reading.of(own):
            return Message("{reading} with C0={c0}, not as {stated} with C0={stated_c0}", **values, **widths)
        return Message("{reading} and C0={c0}, not as {stated} with C0={stated_c0}", **values, **widths)


def other_layouts(stated: Layout) -> Iterator[Layout]:
    """The same matrix in every format and C0, the nearest to `stated` first."""
    for c0 in dict.fromkeys((stated.c0, *C0_VALUES)):
        for name in dict.fromkeys((stated.name, *FORMATS)):
            if c0 == stated.c0 or "C0" in FORMATS[name][:2]:
                yield replace(stated, name=name, c0=c0)
