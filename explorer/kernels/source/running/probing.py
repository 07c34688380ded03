"""Which bytes an instruction with a rule of its own takes, such as Gather, Select or Mmad.

Such an instruction passes the state of each byte on to its results, and the greatest state wins. So it is computed
again on the values that it had, with a different state on each part of one operand.
"""

from collections.abc import Iterator

import numpy as np

from explorer.basics.arith import Array, Column
from explorer.kernels.source.building.sandbox import Sandbox
from explorer.kernels.source.limits import MAX_PROBED_BYTES

# The states of cpp/runtime/storage.h that have no meaning of their own.
_FIRST_MARK, _MARKS = 5, 250


class ProbeBudgetError(Exception):
    """The probes for one value have used up MAX_PROBED_BYTES."""


class Prober:
    """Places count the bytes of all sources and then of all targets of the loaded instruction."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox, self._budget = sandbox, MAX_PROBED_BYTES
        self._address = self._room = self._states = self._size = 0

    def load(self, copy: Array, size: int) -> None:
        """`copy` is what the journal kept of an instruction whose operands have `size` bytes."""
        if len(copy) + size > self._room:
            self._room = 2 * (len(copy) + size)
            self._address = self._sandbox.runtime("prepare_probes", self._room)
        self._sandbox.runtime_memory[self._address :][: len(copy)] = copy
        self._states, self._size = self._address + len(copy), size

    def _states_at(self, wanted: Column, places: Column, marks: Array) -> Array:
        self._budget -= self._size
        if self._budget < 0:
            raise ProbeBudgetError
        states = self._sandbox.runtime_memory[self._states :][: self._size]
        states[:], states[places] = 0, marks
        self._sandbox.runtime("probe", self._address, self._states)
        return self._sandbox.runtime_memory[self._states :][wanted]

    def has_other_sources(self, wanted: Column) -> bool:
        """Whether these results take something that is no operand, such as a register."""
        return bool(self._states_at(wanted, np.zeros(0, np.int64), np.zeros(0, np.uint8)).any())

    def _parts_taken(self, wanted: Column, places: Column, parts: Column) -> Iterator[Column]:
        """A part that was seen is taken out, so that the next probe shows those that it hid."""
        while len(places):
            seen = np.bincount(self._states_at(wanted, places, parts + _FIRST_MARK), minlength=256)[_FIRST_MARK:]
            if not (is_seen := seen[parts] > 0).any():
                return
            yield places[is_seen]
            places, parts = places[~is_seen], parts[~is_seen]

    def taken(self, wanted: Column, start: int, size: int, width: int) -> Column:
        """The bytes of one operand that reach `wanted`. Stretches are tried first, then their elements."""
        places, none = np.arange(size), np.zeros(0, np.int64)
        stretch = width * -(-size // (width * _MARKS))
        found = np.sort(np.concatenate([none, *self._parts_taken(wanted, start + places, places // stretch)]))
        if stretch > width:
            batches = np.split(found, range(width * _MARKS, len(found), width * _MARKS))
            parts = (part for own in batches for part in self._parts_taken(wanted, own, places[: len(own)] // width))
            found = np.sort(np.concatenate([none, *parts]))
        return found - start
