"""The public names that only a layout plan has."""

from explorer.basics.arith import Array, Column
from explorer.basics.messages import Message
from explorer.kernels.layout.definition import Packing
from explorer.planning.plan import Plan


class PackingPlan(Plan[Packing]):
    def source_map(self) -> Column:
        """For each offset, the index `row * cols + column` of the element stored there, or -2 for padding."""
        return self.definition.source_map()

    def pack(self, matrix: object, notes: list[Message] | None = None) -> Array:
        """A rows × cols array, or its raw row-major bytes, in storage order and padded with zero bits."""
        return self.definition.pack(matrix, notes)

    def unpack(self, stored: object, notes: list[Message] | None = None) -> Array:
        """The rows × cols matrix in a packed array, of any shape, or in its raw bytes."""
        return self.definition.unpack(stored, notes)


PLAN = PackingPlan
