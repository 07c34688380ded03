"""Two files seen as the same matrix, and the rule that says where they differ. The work goes patch by patch."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import ml_dtypes
import numpy as np

from explorer.analysis.tensors.misreadings import Reading
from explorer.basics.arith import Array, Column, Mask
from explorer.basics.messages import Message
from explorer.core.running.result import Tolerance
from explorer.readers.tensors.files import Values

STRETCH = 2**18
LAST_DECIMAL = 1e-6
Patch = tuple[slice, slice]


def patches(rows: int, columns: int) -> Iterator[Patch]:
    height = max(STRETCH // columns, 1)
    for top in range(0, rows, height):
        for left in range(0, columns, STRETCH):
            yield slice(top, min(top + height, rows)), slice(left, min(left + STRETCH, columns))


@dataclass(frozen=True)
class Stored:
    """A file read as a matrix. `start` is the offset of its first value, if it holds only a part."""

    values: Values
    reading: Reading
    start: int | None = None

    @property
    def is_partial(self) -> bool:
        return self.start is not None or self.values.missing is not None

    @property
    def is_plain(self) -> bool:
        return self.reading.is_row_major and not self.is_partial and self.values.flat.size == self.reading.size

    def at_offsets(self, offsets: Column) -> tuple[Array, Mask]:
        """The values, and which of them the file holds."""
        places, flat = offsets - (self.start or 0), self.values.flat
        known = (places >= 0) & (places < flat.size)
        if self.values.missing is not None:
            known &= ~self.values.missing.take(places, mode="clip")
        return flat.take(places, mode="clip"), known

    def at(self, elements: Column) -> tuple[Array, Mask]:
        """By row-major index in the matrix."""
        if self.reading.is_row_major:
            return self.at_offsets(elements)
        return self.at_offsets(self.reading.offset(*np.divmod(elements, self.reading.layout.columns)))

    def text_at(self, element: int) -> str:
        values, known = self.at(np.array([element]))
        if not known[0]:
            return Message("no value")
        return f"{float(values[0]):.9g}" if self.values.dtype.is_float else str(int(values[0]))

    def patch(self, patch: Patch) -> tuple[Array, Mask]:
        if self.is_plain:
            part = self.values.flat.reshape(-1, self.reading.pitch)[patch]
            return part, np.ones(part.shape, bool)
        rows, columns = (np.arange(side.start, side.stop) for side in patch)
        return self.at_offsets(self.reading.offset(rows[:, None], columns))

    def matrix(self) -> Array:
        """All of it at once, with 0 for what the file lacks."""
        layout = self.reading.layout
        matrix = np.zeros((layout.rows, layout.columns), self.values.flat.dtype)
        for patch in patches(*matrix.shape):
            values, known = self.patch(patch)
            np.copyto(matrix[patch], values, where=known)
        return matrix


@dataclass(frozen=True)
class Pair:
    output: Stored
    golden: Stored
    tolerance: Tolerance

    @property
    def shape(self) -> tuple[int, int]:
        return self.golden.reading.layout.rows, self.golden.reading.layout.columns

    @cached_property
    def slack(self) -> float:
        """Six decimals are not exact."""
        files = self.output.values, self.golden.values
        return LAST_DECIMAL if any(file.printed and file.dtype.is_float for file in files) else 0.0

    @cached_property
    def coarser(self) -> np.dtype | None:
        """Without a tolerance, two float types are compared in the one with fewer digits."""
        types = self.output.values.dtype, self.golden.values.dtype
        if self.tolerance != Tolerance() or types[0] == types[1] or not all(dtype.is_float for dtype in types):
            return None
        return min((dtype.numpy for dtype in types), key=lambda dtype: ml_dtypes.finfo(dtype).nmant)

    @property
    def rule(self) -> Message:
        if self.tolerance != Tolerance():
            limits = {"absolute": self.tolerance.absolute, "relative": self.tolerance.relative}
            if self.slack:
                return Message(
                    "within {absolute:.3g} + {relative:.3g} × |golden|, plus {slack:g} for the printing",
                    slack=self.slack,
                    **limits,
                )
            return Message("within {absolute:.3g} + {relative:.3g} × |golden|", **limits)
        if self.coarser is not None:
            if self.slack:
                return Message("to the six printed decimals, after rounding to {dtype}", dtype=str(self.coarser))
            return Message("bit for bit, after rounding to {dtype}", dtype=str(self.coarser))
        if self.slack:
            return Message("to the six printed decimals")
        return Message("bit for bit") if self.output.values.dtype == self.golden.values.dtype else Message("by value")

    def differs(self, actual: Array, expected: Array) -> Mask:
        with np.errstate(all="ignore"):
            if self.coarser is not None and self.output.values.dtype.numpy != self.coarser:
                actual = actual.astype(np.float64).astype(self.coarser)
            elif self.coarser is not None:
                expected = expected.astype(np.float64).astype(self.coarser)
            if self.tolerance == Tolerance() and not self.slack:
                if actual.dtype == expected.dtype:
                    return self.tolerance.mismatches(actual, expected)
                if actual.dtype.kind in "iub" and expected.dtype.kind in "iub":
                    return actual != expected
            wide = np.float32 if max(actual.itemsize, expected.itemsize) <= 2 else np.float64
            limits = self.tolerance.relative, self.tolerance.absolute + self.slack
            return ~np.isclose(actual.astype(wide), expected.astype(wide), *limits, equal_nan=True)

    def scan(self) -> Iterator[tuple[Patch, Array, Mask, Mask]]:
        """For each patch: the output's values, which are wrong, and which both files hold."""
        for patch in patches(*self.shape):
            (actual, has_actual), (expected, has_expected) = self.output.patch(patch), self.golden.patch(patch)
            known = has_actual & has_expected
            yield patch, actual, self.differs(actual, expected) & known, known
