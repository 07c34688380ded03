"""The host tiler. A field that the case gives is kept, and the later ones follow from it."""

import math
from collections.abc import Mapping
from typing import Any

from explorer.basics.arith import align_up, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.fields import INT64_MAX
from explorer.basics.limits import MAX_ELEMENTS
from explorer.basics.messages import Message
from explorer.core.findings import Finding, illegal
from explorer.hardware.chips import Hardware
from explorer.kernels.slice.fields import Problem
from explorer.kernels.slice.routes import BLOCK_BYTES, ROUTES, Family, choose_family, key_of
from explorer.kernels.slice.splits import SPARE_UB_BYTES, Geometry
from explorer.kernels.slice.structs import MAX_AXES, NDDMA_SLOTS
from explorer.kernels.slice.tiling import SliceTiling
from explorer.kernels.slice.window import products_from


class _UnplannableError(CaseError):
    """A fault of fields that describe no copy at all. It becomes a finding, not a refusal."""


class Tiler:
    """The host tiler's work on one case. `tiling` is the result.

    `expected_instead` holds the right value of each given field that disagrees with those before it. `unused` names
    the given fields that the key does not have. Where no block can be worked out, `obstacle` says why and `tiling`
    stops short.
    """

    geometry: Geometry

    def __init__(self, problem: Problem, hardware: Hardware, given: Mapping[str, Any]) -> None:
        self.hardware = hardware
        self.given = given
        self.begin_is_const = problem.isBeginConst
        self.window = problem.host_window()
        self.host_family = choose_family(self.window, hardware)
        if given.get("inputDims") == len(problem.shape) <= MAX_AXES:
            # A tiling written for the user's own axes works as well as one for the merged axes.
            self.window = problem.stored_window()
        # Which fields exist, and their order, depend on the key.
        self._fields: dict[str, Any] = {"tilingKey": given.get("tilingKey", key_of(self.host_family, 2, 0))}
        self.expected_instead: dict[str, int | list[int]] = {}
        self.obstacle: Finding | None = None
        try:
            self._resolve()
        except _UnplannableError as fault:
            self.obstacle = illegal(fault.field, fault.reason)
        self.unused = [name for name in given if name not in self._fields]
        self._fields |= {name: given[name] for name in self.unused}
        self.tiling = SliceTiling(present=tuple(self._fields), **self._fields)

    @property
    def key(self) -> int:
        return self._fields["tilingKey"]

    @property
    def family(self) -> Family:
        return ROUTES[self.key].family

    @property
    def copies(self) -> bool:
        return not self.obstacle and self.family != Family.EMPTY

    @property
    def copy_axes(self) -> int:
        return self.geometry.rank - self._fields["ubIndex"]

    @property
    def cores_per_split(self) -> int:
        """blkSplitOutNum: the cores that share the split axis."""
        return ceil_div(self.geometry.sizes[self._fields["blkIndex"]], self._fields["blkFactor"])

    def _choose(self, name: str, host_value: int) -> int:
        self._fields[name] = self.given.get(name, host_value)
        return self._fields[name]

    def _derive(self, name: str, value: Any) -> Any:
        taken = self.given.get(name, value)
        if isinstance(value, list):
            # As in the struct, missing entries are 0; and entries past the rank are never read.
            taken = _fitted(taken, len(taken) if any(taken[len(value) :]) else len(value))
        self._fields[name] = taken
        if taken != value:
            self.expected_instead[name] = value
        return taken[: len(value)] if isinstance(value, list) else taken

    def _derive_all(self, **values: Any) -> None:
        for name, value in values.items():
            self._derive(name, value)

    def _resolve(self) -> None:
        if self.key not in ROUTES:
            keys = ", ".join(map(str, sorted(ROUTES)))
            reason = Message(
                "Slice has no kernel for tilingKey {key} (its keys are {keys}), so no tile is planned.",
                key=self.key,
                keys=keys,
            )
            raise _UnplannableError("tilingKey", reason)
        if (self.family == Family.EMPTY) != (self.host_family == Family.EMPTY):
            reason = Message(
                "Key 200 must be used for an empty output, and only then. Here y has {size} bytes and the key is "
                "{key}, so no tile is planned.",
                size=self.window.output_bytes,
                key=self.key,
            )
            raise _UnplannableError("tilingKey", reason)
        if self.family == Family.EMPTY:
            self._choose("realCoreNum", self.hardware.vectorCores)
            return
        self._derive("isBeginConst", int(self.begin_is_const))
        if self.family == Family.SMALL:
            self._small_matrix()
            return
        self._axes()
        self._split_between_cores()
        self._split_into_loads()
        self._copy_parameters()
        for name, value in self._fields.items():
            if max(map(abs, value if isinstance(value, list) else [value])) > INT64_MAX:
                reason = Message(
                    "{name} is {value}, which does not fit 64 bits, so no tile is planned.",
                    name=name,
                    value=value,
                )
                raise _UnplannableError(name, reason)

    def _small_matrix(self) -> None:
        window, width = self.window, self.window.element_bytes
        if window.rank != 2:
            reason = Message("Key 400 needs 2 merged axes, not {rank}, so no tile is planned.", rank=window.rank)
            raise _UnplannableError("tilingKey", reason)
        rows = window.sizes[0]
        pitch = self._derive("lastOneInputDim", window.extents[1])
        kept = self._derive("lastOneOutputDim", window.sizes[1])
        first = self._derive("lastOneDimOffset", window.begins[1] if self.begin_is_const else 0)
        loads_whole_rows = pitch * width < 256 and self.begin_is_const and first == 0
        trimmed = self.given.get("blockLen") == kept * width
        burst = self._derive("blockLen", (pitch if loads_whole_rows and not trimmed else kept) * width)
        ub_size = self._derive("ubSize", self.hardware.ubSize)
        rows_per_load = max(ub_size // (4 * align_up(max(burst, 1), BLOCK_BYTES)), 1)
        wanted = max(ceil_div(rows, rows_per_load), ceil_div(window.output_bytes, 4096))
        cores = min(self.hardware.vectorCores, wanted, rows)
        if self.given.get("blkFactor", ceil_div(rows, cores)) != ceil_div(rows, cores):
            cores = ceil_div(rows, self.given["blkFactor"])
        cores = max(self._choose("realCoreNum", cores), 1)
        self._derive_all(blkFactor=ceil_div(rows, cores), mainCoreNum=rows % cores or cores)

    def _axes(self) -> None:
        window = self.window
        rank = self._derive("inputDims", window.rank)
        if not 1 <= rank <= MAX_AXES:
            reason = Message("inputDims is {rank}, outside 1..{most}, so no tile is planned.", rank=rank, most=MAX_AXES)
            raise _UnplannableError("inputDims", reason)
        sizes = self._derive("outputShape", _fitted(window.sizes, rank))
        if min(sizes) < 1 or math.prod(sizes) > MAX_ELEMENTS:
            reason = Message(
                "outputShape {sizes} is not a shape of 1 to 2^56 elements, so no tile is planned.", sizes=sizes
            )
            raise _UnplannableError("outputShape", reason)
        if ("tilingKey" in self.given or self.family.gathers) and rank < ROUTES[self.key].copy_axes.start:
            reason = Message(
                "Key {key} needs at least 2 merged axes, but there is only 1, so no tile is planned.", key=self.key
            )
            raise _UnplannableError("tilingKey", reason)
        self._derive("begin", _fitted(window.begins if self.begin_is_const else [], rank))
        steps = self._derive("inputSteps", _fitted(products_from(window.extents), rank))
        self._derive("rowsOffsetSteps", [*products_from(sizes[:-1]), 1])
        self.geometry = Geometry(self.family, sizes, steps, window.element_bytes)

    def _ub_axes(self) -> tuple[int, int]:
        """The outermost and the innermost axis that the key, or else its family, allows as ubIndex."""
        keys = [self.key] if "tilingKey" in self.given else ROUTES
        spans = [span for key in keys for span in ROUTES[key].copy_axes if ROUTES[key].family == self.family]
        return max(self.geometry.rank - max(spans), 0), self.geometry.rank - min(spans)

    def _choose_axis(self, name: str, host_axis: int) -> int:
        axis, rank = self._choose(name, host_axis), self.geometry.rank
        if not 0 <= axis < rank:
            reason = Message(
                "{name} is {axis}, but the merged axes are 0..{last}, so no tile is planned.",
                name=name,
                axis=axis,
                last=rank - 1,
            )
            raise _UnplannableError(name, reason)
        return axis

    def _split_between_cores(self) -> None:
        geometry, available = self.geometry, self.hardware.vectorCores
        innermost = max(self.given.get("ubIndex", self._ub_axes()[1]), 0)
        axis = self._choose_axis("blkIndex", min(geometry.block_axis(available), innermost))
        factor = self._choose("blkFactor", geometry.block_factor(axis, available))
        self._derive("blkTailFactor", geometry.sizes[axis] % factor)
        self._derive("realCoreNum", self.cores_per_split * math.prod(geometry.sizes[:axis]))

    def _split_into_loads(self) -> None:
        geometry, fields = self.geometry, self._fields
        if self.family.gathers:
            source, target = geometry.gather_buffers(self.hardware.ubSize)
            self._derive("ubSize", target)
            capacity = self._derive("ubSizeInput", source) // geometry.element_bytes
        else:
            capacity = (self._derive("ubSize", self.hardware.ubSize) - SPARE_UB_BYTES) // (2 * geometry.element_bytes)
        outermost, innermost = self._ub_axes()
        axis = self._choose_axis("ubIndex", geometry.ub_axis(capacity, max(outermost, fields["blkIndex"]), innermost))
        self._settle_key()
        shared = axis == fields["blkIndex"]
        owned = fields["blkFactor"] if shared else geometry.sizes[axis]
        factor = self._choose("ubFactor", max(min(capacity // geometry.room(axis), geometry.sizes[axis], owned), 1))
        self._derive("ubTailFactor", owned % factor)
        self._derive("ubTailTailFactor", fields["blkTailFactor"] % factor if shared else 0)
        # The host leaves this at 0 for a copy of one axis. Key 103 needs ubFactor there, so that is right too.
        unset = self.copy_axes == 1 and self.given.get("ubInLoopSteps") != factor
        self._derive("ubInLoopSteps", 0 if unset else factor * geometry.input_strides[axis])
        if self.copy_axes > 1:
            self._derive("ubOutLoopSteps", factor * geometry.output_strides[axis])

    def _settle_key(self) -> None:
        rank = self.geometry.rank
        spans = ROUTES[self._choose("tilingKey", key_of(self.family, self.copy_axes, rank))].copy_axes
        if self.key == 150 and (rank != 2 or self._fields["blkIndex"]):
            reason = Message(
                "Key 150 needs rank 2 and blkIndex 0. Here blkIndex is {axis} and the rank is {rank}, so no tile is "
                "planned.",
                axis=self._fields["blkIndex"],
                rank=rank,
            )
            raise _UnplannableError("tilingKey", reason)
        if self.copy_axes not in spans:
            allowed = Message("{fewest} to {most}", fewest=spans[0], most=spans[-1]) if len(spans) > 1 else spans[0]
            reason = Message(
                "With ubIndex {axis}, a copy spans {spanned} of the {rank} axes, but key {key} supports {allowed}, so "
                "no tile is planned.",
                axis=self._fields["ubIndex"],
                spanned=self.copy_axes,
                rank=rank,
                key=self.key,
                allowed=allowed,
            )
            raise _UnplannableError("ubIndex", reason)

    def _copy_parameters(self) -> None:
        """The lists below run from the last axis outward, over the axes of one full copy."""
        geometry, axis = self.geometry, self._fields["ubIndex"]
        lengths = [self._fields["ubFactor"], *geometry.sizes[axis + 1 :]][::-1]
        strides = geometry.input_strides[axis:][::-1]
        if self.family == Family.NDDMA:
            arrays = {"nddmaLoopSrcStride": strides, "nddmaLoopDstStride": geometry.output_strides[axis:][::-1]}
            if self.key == 102:
                self._derive("nddmaTotalNum", math.prod(lengths))
                arrays["nddmaLoopSize"] = lengths
            self._derive_all(**{name: _fitted(values, NDDMA_SLOTS)[::-1] for name, values in arrays.items()})
        elif self.key != 101:
            byte_strides = _fitted([stride * geometry.element_bytes for stride in strides], 4)
            (self._gather_bursts if self.family.gathers else self._row_bursts)([*lengths, 1, 1], byte_strides)

    def _row_bursts(self, lengths: list[int], strides: list[int]) -> None:
        count = self._derive("blockCount", lengths[1])
        burst = self._derive("blockLen", lengths[0] * self.geometry.element_bytes)
        self._derive_all(srcStride=strides[1], dstStride=burst)
        if self.key == 100:
            plane = align_up(count * burst, BLOCK_BYTES) if self.copy_axes >= 3 else 0
            volume = lengths[2] * plane if self.copy_axes == 4 else 0
            self._derive_all(loop1Size=lengths[2], loop1SrcStride=strides[2], loop1DstStride=plane)
            self._derive_all(loop2Size=lengths[3], loop2SrcStride=strides[3], loop2DstStride=volume)

    def _gather_bursts(self, lengths: list[int], strides: list[int]) -> None:
        width, whole_rows = self.geometry.element_bytes, lengths[1] * strides[1]
        self._derive_all(lastOneInputDim=self.geometry.steps[-1], outBlockLen=lengths[1] * lengths[0] * width)
        self._derive_all(blockCount=lengths[2], blockLen=whole_rows, dstStride=0)
        self._derive("srcStride", strides[2] - whole_rows if self.copy_axes >= 3 else 0)
        # This wraps only where a UB buffer has no room for a second repeat.
        volume = lengths[2] * align_up(whole_rows, BLOCK_BYTES) % 2**16 if self.copy_axes == 4 else 0
        self._derive_all(loop1Size=lengths[3], loop1SrcStride=strides[3], loop1DstStride=volume)
        self._derive_all(loop2Size=1, loop2SrcStride=0, loop2DstStride=0)


def _fitted(values: list[int], length: int) -> list[int]:
    return (values + [0] * length)[:length]
