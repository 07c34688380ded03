"""The result of running a plan, and its comparison with the reference."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from explorer.basics.arith import Array, Mask
from explorer.basics.messages import Message

Tensors = dict[str, Array]
# float16 has no finer step than this, however small the values are.
SMALLEST_HALF_STEP = 2.0**-24
_HALF_RANGE = 2.0**16


def finite_magnitudes(values: Array) -> Array:
    """|values| in float32, with 0 for inf and NaN, so that these cannot widen a tolerance."""
    magnitudes = np.asarray(np.abs(values.astype(np.float32, copy=False)))
    magnitudes[~np.isfinite(magnitudes)] = 0
    return magnitudes


@dataclass(frozen=True)
class Tolerance:
    """|actual - expected| <= absolute + relative * |expected|. With both 0 the bits must agree.

    Where elements differ in scale, `absolutes` has each one's own value, and `absolute` is the largest.
    """

    relative: float = 0.0
    absolute: float = 0.0
    absolutes: Array | None = field(default=None, compare=False, repr=False)

    @classmethod
    def per_element(cls, relative: float, absolutes: Array) -> "Tolerance":
        absolutes = finite_magnitudes(absolutes)
        return cls(relative, float(absolutes.max(initial=0)), absolutes)

    def mismatches(self, actual: Array, expected: Array) -> Mask:
        """A NaN matches a NaN, whatever its payload."""
        with np.errstate(all="ignore"):
            if self.relative or self.absolute:
                wide = [actual.astype(np.float32), expected.astype(np.float32)]
                absolute: Any = self.absolute if self.absolutes is None else self.absolutes
                if actual.dtype == np.float16:
                    # At the end of the range, one step of rounding leads to inf.
                    wide = [side.clip(-_HALF_RANGE, _HALF_RANGE, out=side) for side in wide]
                return ~np.isclose(wide[0], wide[1], self.relative, absolute, equal_nan=True)
            bits = f"u{actual.itemsize}"
            differs = actual.view(bits) != expected.view(bits)
            return differs & ~((actual != actual) & (expected != expected)) if differs.any() else differs


@dataclass(frozen=True)
class Run:
    """The result of a run. `out_of_bounds_counts` counts accesses per buffer.

    `notes` say which inputs were seeded, and how the given ones were converted.
    """

    inputs: Tensors
    outputs: Tensors
    out_of_bounds_counts: dict[str, int]
    notes: list[Message]
    _compute_tolerance: Callable[[str], Tolerance] = field(repr=False)
    _compute_reference: Callable[[Tensors], Tensors] = field(repr=False)

    @cached_property
    def tolerances(self) -> dict[str, Tolerance]:
        with np.errstate(all="ignore"):
            return {name: self._compute_tolerance(name) for name in self.outputs}

    @cached_property
    def reference(self) -> Tensors:
        with np.errstate(all="ignore"):
            return self._compute_reference(self.inputs)

    @cached_property
    def mismatches(self) -> dict[str, Mask]:
        return {
            name: self.tolerances[name].mismatches(output, self.reference[name])
            for name, output in self.outputs.items()
        }

    @property
    def ok(self) -> bool:
        """Every output matches the reference, and no access left its buffer."""
        return not self.out_of_bounds_counts and not any(mask.any() for mask in self.mismatches.values())

    def summary(self) -> list[Message]:
        lines = [self._difference(name) if mask.any() else self._match(name) for name, mask in self.mismatches.items()]
        for name, count in self.out_of_bounds_counts.items():
            lines.append(Message("Out-of-bounds accesses to {name}: {count:,}.", name=name, count=count))
        return lines

    def details(self) -> dict[str, Any]:
        """The result as JSON data."""
        counts = {name: int(mask.sum()) for name, mask in self.mismatches.items()}
        return {"mismatches": counts, "strays": self.out_of_bounds_counts, "notes": self.notes}

    def transcript(self) -> list[Message]:
        """What the kernel printed."""
        return []

    def _match(self, name: str) -> Message:
        tolerance, size = self.tolerances[name], self.mismatches[name].size
        if tolerance == Tolerance():
            return Message("{name} matches the reference bit for bit ({size:,} elements).", name=name, size=size)
        return Message(
            "{name} matches the reference within {absolute:.2g} + {relative:.2g} × |reference| ({size:,} elements).",
            name=name,
            absolute=tolerance.absolute,
            relative=tolerance.relative,
            size=size,
        )

    def _difference(self, name: str) -> Message:
        mask = self.mismatches[name]
        first = int(mask.argmax())
        return Message(
            "{name} differs in {count:,} of {size:,} elements, first at {index} (element {first}): it is {actual}, "
            "and the reference is {expected}.",
            name=name,
            count=int(mask.sum()),
            size=mask.size,
            index=[int(part) for part in np.unravel_index(first, mask.shape)],
            first=first,
            actual=self.outputs[name].flat[first],
            expected=self.reference[name].flat[first],
        )
