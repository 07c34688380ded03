"""The public names that only a layout plan has."""

import warnings
from collections.abc import Callable

from explorer.basics.arith import Array, Column
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.kernels.layout.definition import Packing
from explorer.planning.plan import Plan

MAX_MAPPED_ELEMENTS = 2**28


class PackingPlan(Plan[Packing]):
    """A plan that also packs and unpacks data. A conversion that changes values goes to `notes`, or is a warning."""

    def source_map(self) -> Column:
        """For each offset, the index `row * cols + column` of the element stored there, or -2 for padding."""
        layout = self.definition.layout
        if layout.size > MAX_MAPPED_ELEMENTS:
            reason = Message(
                "a map of {size:,} elements exceeds the limit of {limit:,}; "
                "call layout.place(offset) for the offsets that you need",
                size=layout.size,
                limit=MAX_MAPPED_ELEMENTS,
            )
            raise CaseError("problem", reason)
        return layout.source_map()

    def pack(self, matrix: object, notes: list[Message] | None = None) -> Array:
        """A rows × cols array, or its raw row-major bytes, in storage order and padded with zero bits."""
        return _converted(self.definition.pack, matrix, notes)

    def unpack(self, stored: object, notes: list[Message] | None = None) -> Array:
        """The rows × cols matrix in a packed array, of any shape, or in its raw bytes."""
        return _converted(self.definition.unpack, stored, notes)


def _converted(convert: Callable[[object, list[Message]], Array], given: object, notes: list[Message] | None) -> Array:
    to_warn_of: list[Message] = []
    array = convert(given, to_warn_of if notes is None else notes)
    for note in to_warn_of:
        warnings.warn(note, stacklevel=3)
    return array


PLAN = PackingPlan
