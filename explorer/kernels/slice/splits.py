"""How the host splits y between cores, and each core's share into UB loads."""

import math
from dataclasses import dataclass

from explorer.basics.arith import align_down, align_up, ceil_div
from explorer.basics.messages import Message
from explorer.kernels.slice.routes import BLOCK_BYTES, Family
from explorer.kernels.slice.window import products_from

LEAST_CORE_BYTES = 1024
SPARE_UB_BYTES = 8192
GATHER_SPARE_BYTES = 768
CACHE_LINE_BYTES = 256


@dataclass(frozen=True)
class Geometry:
    """The axes as the kernel is told them: `sizes` is outputShape and `steps` is inputSteps."""

    family: Family
    sizes: list[int]
    steps: list[int]
    element_bytes: int

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def input_strides(self) -> list[int]:
        return [*self.steps[1:], 1]

    @property
    def output_strides(self) -> list[int]:
        return [*products_from(self.sizes)[1:], 1]

    def cores_per_axis(self, available: int) -> list[int]:
        """Entry i: the cores left for axis i once each index of the axes before it has its own."""
        width, least = self.element_bytes, LEAST_CORE_BYTES
        if self.family == Family.NDDMA and self.rank >= 6:
            least = min(least, width * math.prod(self.sizes[-4:]))
        cores = [min(available, ceil_div(width * math.prod(self.sizes), least))]
        if self.rank == 2 and self.sizes[1] * width <= 4096:
            cores = [min(cores[0], self.sizes[0])]
        for size in self.sizes:
            cores.append(cores[-1] // size)
        return cores

    def block_axis(self, available: int) -> int:
        left_over = self.cores_per_axis(available)[1:]
        return next((axis for axis, cores in enumerate(left_over) if cores <= 1), self.rank - 1)

    def block_factor(self, axis: int, available: int) -> int:
        factor = ceil_div(self.sizes[axis], max(self.cores_per_axis(available)[axis], 1))
        if self.family == Family.MOVE_ALIGN and axis == self.rank - 1:
            return max(factor, min(LEAST_CORE_BYTES // self.element_bytes, self.sizes[axis]))
        return factor

    def gather_buffers(self, ub_size: int) -> tuple[int, int]:
        """Bytes of one input and one output buffer, in the ratio of a plane before and after trimming."""
        half = (ub_size - GATHER_SPARE_BYTES) // 2
        rows = (max(self.steps[-1], 1), self.sizes[-1])
        before, after = (align_up(self.sizes[-2] * row * self.element_bytes, BLOCK_BYTES) for row in rows)
        if before + after >= half:
            before, after = rows
        source, target = (align_down(half * share // (before + after), BLOCK_BYTES) for share in (before, after))
        return source, target + CACHE_LINE_BYTES

    def room(self, axis: int) -> int:
        """Elements of UB that one index of `axis` takes, padding included."""
        from_end = self.rank - 1 - axis
        if from_end == 0:
            return 1
        if from_end == 1 and self.family.gathers:
            return max(self.steps[-1], 1)
        room = self.sizes[axis + 1] * self.room(axis + 1)
        padded = from_end == 2 and self.family != Family.NDDMA
        return align_up(room, BLOCK_BYTES // self.element_bytes) if padded else room

    def ub_axis(self, capacity: int, outermost: int, innermost: int) -> int:
        """The innermost axis that fills `capacity` elements, moved inward while the copy's strides are too long."""
        filling = (axis for axis in range(outermost, self.rank) if self.sizes[axis] * self.room(axis) >= capacity)
        axis = max(filling, default=outermost)
        while self.stride_fault(axis):
            axis += 1
        return min(axis, innermost)

    def stride_fault(self, axis: int) -> Message | None:
        """Why a move-align copy cannot span the axes from `axis` on; None if it can."""
        copy_axes = self.rank - axis
        if self.family != Family.MOVE_ALIGN or copy_axes < 2:
            return None
        source, target = self.input_strides[axis] * self.element_bytes, self.room(axis) * self.element_bytes
        if source >= 2**32:
            return Message(
                "the stride of axis {axis} in x is {step} bytes, but the copy's stride field has 32 bits",
                axis=axis,
                step=source,
            )
        if copy_axes >= 3 and target >= 2**16:
            return Message(
                "the stride of axis {axis} in UB is {step} bytes, but the copy's stride field has 16 bits",
                axis=axis,
                step=target,
            )
        return None
