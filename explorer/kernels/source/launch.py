"""One launch of the kernel, worked out from a case: its buffers in GM, its tiling and its arguments."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from explorer.basics.errors import CaseError, in_field, unknown
from explorer.basics.limits import MAX_CORES
from explorer.basics.messages import Message
from explorer.basics.parsing import parse_int
from explorer.core.findings import Finding, host_refuses
from explorer.hardware.chips import Hardware
from explorer.kernels.source.abi import REGION_BITS, SYSTEM_WORKSPACE_BYTES, gm_address
from explorer.kernels.source.building.core_mix import VECTOR_ONLY, CoreMix
from explorer.kernels.source.building.kernel import BuiltKernel, Parameter
from explorer.kernels.source.building.structs import CUBE_TILING, DTYPE_CODES, Member, Struct
from explorer.kernels.source.fields import Problem
from explorer.kernels.source.limits import MAX_TENSOR_BYTES
from explorer.kernels.source.operator import Operator, is_tiling, is_workspace
from explorer.kernels.source.tensors import Operand, choose_dtypes, follow_the_first, operands_of
from explorer.kernels.source.tracing.host_calls import (
    HostTiling,
    attribute_values,
    infer_outputs,
    platform_of,
    run_tiling,
)

_LAUNCH_FIELDS = {"blockDim": MAX_CORES, "tilingKey": 2**64 - 1, "workspaceSize": MAX_TENSOR_BYTES}
# The other fields of a TCubeTiling may be left out of a tiling that is given by hand, and are then 0.
_CUBE_FIELDS = (
    "usedCoreNum",
    "M",
    "N",
    "Ka",
    "Kb",
    "singleCoreM",
    "singleCoreN",
    "singleCoreK",
    "baseM",
    "baseN",
    "baseK",
)


@dataclass
class GmBuffer:
    """A buffer that the kernel gets a pointer to. A dtype of None is taken from how the kernel uses it.

    A role of None is decided in the same way. A buffer that `is_prefilled` need not be written whole.
    One that `is_assumed` has the shape of the first tensor, for lack of a better one.
    """

    name: str
    byte_size: int
    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    role: Literal["input", "output", "scratch"] | None = "scratch"
    contents: bytes | None = None
    is_prefilled: bool = False
    is_in_place: bool = False
    is_assumed: bool = False


@dataclass
class Launch:
    """`kernel` is None if the host refuses the case. `arguments` are the bytes of each parameter."""

    operands: dict[str, Operand]
    attributes: dict[str, Any] = field(default_factory=dict)
    host: HostTiling = field(default_factory=HostTiling)
    kernel: BuiltKernel | None = None
    struct: Struct | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    block_dim: int = 0
    buffers: list[GmBuffer] = field(default_factory=list)
    arguments: list[bytes] = field(default_factory=list)
    workspaces: tuple[int, int] = (0, 0)
    tiling_data: bytes = b""

    @property
    def refusal(self) -> Finding | None:
        return self.host.refusal

    @property
    def mix(self) -> CoreMix:
        return self.kernel.recipe.mix if self.kernel else VECTOR_ONLY

    @property
    def vector_cores(self) -> int:
        """These are the first cores of the trace. The others are cube cores."""
        return self.block_dim * self.mix.vector

    @property
    def core_count(self) -> int:
        return self.block_dim * sum(self.mix)

    @property
    def tiler_gap(self) -> str:
        """A setting of the matmul tiler that is not modelled. Nothing that the host computes after it can be used."""
        return self.host.tiler_gap or (self.kernel.tiler_gap if self.kernel else "")

    def parameter_block(self) -> tuple[bytes, list[int]]:
        """What get_para_base() points at, and each argument's offset in it. The tiling data follows the arguments."""
        block, offsets = b"", []
        for data in [*self.arguments, self.tiling_data]:
            alignment = 4 if len(data) <= 4 else 8
            block += bytes(-len(block) % alignment)
            offsets.append(len(block))
            block += data
        return block, offsets[:-1]

    def add(self, buffer: GmBuffer) -> int:
        self.buffers.append(buffer)
        return gm_address(len(self.buffers) - 1)


def _launch_fields(given: Mapping[str, Any]) -> dict[str, int]:
    numbers = {}
    for name in given.keys() & _LAUNCH_FIELDS:
        with in_field(f"tiling.{name}"):
            numbers[name] = parse_int(given[name])
        if not 0 <= numbers[name] <= _LAUNCH_FIELDS[name]:
            raise CaseError(f"tiling.{name}", Message("must be between 0 and {limit:,}", limit=_LAUNCH_FIELDS[name]))
    return numbers


def _missing_fields(layout: Struct, given: Mapping[str, Any]) -> list[str]:
    """Of a tiling that is given by hand."""
    if layout.short_name == CUBE_TILING:
        return [name for name in _CUBE_FIELDS if name not in given]
    missing = []
    for member in layout.members:
        inner = given.get(member.name, {})
        if isinstance(member.type, Struct) and member.c_type == CUBE_TILING and isinstance(inner, Mapping):
            missing += [f"{member.name}.{name}" for name in _missing_fields(member.type, inner)]
        elif member.name not in given:
            missing.append(member.name)
    return missing


def _require_by_hand(missing: list[str], setting: str) -> None:
    if missing:
        reason = Message(
            "is required, because the Matmul tiler is not modelled with {setting}. Enter the whole tiling manually. "
            "Missing: {names}",
            setting=setting,
            names=", ".join(missing),
        )
        raise CaseError(f"tiling.{missing[0]}", reason)


def _ask_host(operator: Operator, launch: Launch, hardware: Hardware) -> None:
    host, operands = operator.host, list(launch.operands.values())
    if not host:
        return
    follow_the_first((one for one in operands if not one.is_output), operands)
    infer_outputs(host, operands, launch.attributes, hardware)
    follow_the_first(operands, operands)
    if host.tiling_place:
        launch.host = run_tiling(host, operands, launch.attributes, hardware)
    if launch.host.tiler_gap:
        launch.host.refusal, launch.host.reports = None, []
        launch.host.struct = launch.host.struct or host.layouts.around_cube_tiling()


class _Arguments:
    """Gives each parameter of the entry its bytes, and the launch the buffers that those point at."""

    def __init__(self, operator: Operator, launch: Launch, kernel: BuiltKernel, given: Mapping[str, Any]) -> None:
        self.operator, self.launch, self.kernel = operator, launch, kernel
        self.given, self.used = given, set(_LAUNCH_FIELDS)
        self.pointers: dict[str, int] = {}
        declared = len(operator.declaration.tensors)
        rest = [one for one in kernel.parameters[declared:] if one.is_pointer]
        by_position = rest[-2:] if declared and len(rest) >= 2 else [None, None]
        self.tiling = next((one for one in rest if is_tiling(one.name) or one.struct), by_position[1])
        self.workspace = next((one for one in rest if is_workspace(one.name)), by_position[0])

    def of(self, parameter: Parameter, workspace_bytes: int | None) -> bytes:
        if not parameter.is_pointer:
            return self._by_value(parameter)
        if parameter is self.tiling:
            address = self._tiling(parameter)
        elif parameter is self.workspace:
            address = self._workspace(parameter, workspace_bytes)
        else:
            address = self._tensor(parameter)
        return address.to_bytes(8, "little")

    def _filled(self, layout: Struct, data: bytes) -> bytes:
        """The struct with the case's fields written over `data`."""
        missing = _missing_fields(layout, self.given)
        if self.launch.tiler_gap:
            data = b""
            _require_by_hand(missing + self._missing_launch_fields(), self.launch.tiler_gap)
        patched = bytearray(data.ljust(layout.size, b"\0"))
        names = [member.name for member in layout.members]
        if missing and not data:
            reason = Message(
                "is required, because there is no tiling function. Enter all of these fields: {names}",
                names=", ".join(missing),
            )
            raise CaseError(f"tiling.{missing[0]}", reason)
        layout.patch(memoryview(patched), {name: self.given[name] for name in names if name in self.given}, "tiling")
        self.used.update(names)
        self.launch.fields |= layout.decode(bytes(patched))
        return bytes(patched)

    def _missing_launch_fields(self) -> list[str]:
        """A workspace beyond the system's own may have been computed from the tiler's result."""
        host = self.launch.host
        doubts_workspace = host.tiler_gap and (host.workspace_bytes > SYSTEM_WORKSPACE_BYTES or not host.data)
        needed = ["blockDim", "workspaceSize"] if doubts_workspace else ["blockDim"]
        return [name for name in needed if name not in self.given]

    def _by_value(self, parameter: Parameter) -> bytes:
        if parameter.struct and not self.launch.struct:
            self.launch.struct = parameter.struct
            return self._filled(parameter.struct, parameter.value or self.launch.host.data)
        member = Member(parameter.name, 0, parameter.struct or DTYPE_CODES.get(parameter.dtype, "H"))
        return self._filled(Struct("", parameter.size, (member,)), parameter.value or b"")

    def _from_main(self, parameter: Parameter) -> tuple[int, int]:
        """The pointer that main() passes, and how many bytes of its allocation follow."""
        address = int.from_bytes(parameter.value or b"", "little")
        start = address >> REGION_BITS << REGION_BITS
        return address, max(self.kernel.allocated.get(start, 0) - (address - start), 0)

    def _copied(self, name: str, address: int, size: int) -> bytes | None:
        """What main() has put into a small tensor. Zeros may stand for a file that is missing, and count as unknown.

        A table of pointers leads to allocations that no parameter names. Those become buffers too.
        """
        data = bytearray(self.kernel.copied.get(address, b""))
        if len(data) != size or not any(data):
            return None
        unnamed = self.kernel.allocated.keys() - {self._from_main(one)[0] for one in self.kernel.parameters}
        words = memoryview(data)[: size // 8 * 8].cast("Q")
        for number, at in enumerate([at for at, word in enumerate(words) if word in unnamed]):
            words[at] = self.launch.add(GmBuffer(f"{name}{number}", self.kernel.allocated[words[at]], role=None))
        return bytes(data)

    def _tiling(self, parameter: Parameter) -> int:
        data = self.launch.host.data or self.kernel.copied.get(self._from_main(parameter)[0], b"")
        by_size = self.kernel.layouts.tilings_of_size(len(data))
        layout = self.launch.host.struct or parameter.struct or self.kernel.struct or next(iter(by_size), None)
        layout = layout or (None if data else self.kernel.layouts.around_cube_tiling())
        if layout:
            # A main() that reads its tiling from a file finds none in the sandbox, and copies only zeros.
            is_known = self.launch.host.data or any(data)
            self.launch.struct = layout
            data = self._filled(layout, data if is_known else b"")
        self.launch.tiling_data = data
        return self.launch.add(GmBuffer(parameter.name, len(data), dtype="uint8", contents=data))

    def _workspace(self, parameter: Parameter, given: int | None) -> int:
        """A framework passes the part after the system's own 16 MiB. A main() passes all of it."""
        launch = self.launch
        total = given if given is not None else launch.host.workspace_bytes or self._from_main(parameter)[1]
        launch.fields["workspaceSize"] = total
        skipped = SYSTEM_WORKSPACE_BYTES if total >= SYSTEM_WORKSPACE_BYTES and not self.operator.entry.has_main else 0
        address = launch.add(GmBuffer(parameter.name, total - skipped))
        launch.workspaces = address - skipped, address - skipped + SYSTEM_WORKSPACE_BYTES
        return address

    def _tensor(self, parameter: Parameter) -> int:
        launch, operand = self.launch, self.launch.operands.get(parameter.name)
        if not operand:
            return 0
        if operand.declared.is_output and operand.declared.name in self.pointers:
            # An output that is named like an input is that input, changed in place.
            buffer = launch.buffers[(self.pointers[operand.declared.name] >> REGION_BITS) - 1]
            buffer.role, buffer.is_prefilled, buffer.is_in_place = "output", True, True
            return self.pointers[operand.declared.name]
        if not operand.dtype and parameter.dtype != "uint8":
            operand.dtype = parameter.dtype
        if self.operator.entry.has_main and operand.shape is None and not operand.count:
            address, size = self._from_main(parameter)
            role: Any = "output" if operand.is_output else None
            contents = self._copied(operand.name, address, size)
            return address and launch.add(GmBuffer(operand.name, size, None, operand.dtype, role, contents))
        follow_the_first([operand], launch.operands.values())
        self.pointers[operand.declared.name] = (
            self._list(operand) if operand.count else self._buffer(operand, operand.name)
        )
        return self.pointers[operand.declared.name]

    def _buffer(self, operand: Operand, name: str) -> int:
        is_known = bool(self.operator.declaration.tensors) or any(
            one.is_output for one in self.launch.operands.values()
        )
        role: Any = "output" if operand.is_output else "input" if is_known else None
        return self.launch.add(
            GmBuffer(
                name,
                operand.byte_size,
                operand.shape,
                operand.dtype,
                role,
                operand.contents(),
                operand.declared.is_prefilled,
                is_assumed=operand.is_assumed,
            )
        )

    def _list(self, operand: Operand) -> int:
        """A list is passed as a table: the offset of its pointers, each tensor's rank and shape, and the pointers."""
        count, shape = operand.count or 0, operand.shape or ()
        pointers = [self._buffer(operand, f"{operand.name}{number}") for number in range(count)]
        shapes = [
            word
            for number in range(count)
            for word in (len(shape) | (count if number == 0 else number) << 32, *(shape or [0xFFFFFFFF]))
        ]
        table = struct.pack(f"<{1 + len(shapes) + count}Q", 8 * (1 + len(shapes)), *shapes, *pointers)
        return self.launch.add(GmBuffer(f"{operand.name}List", len(table), dtype="uint64", contents=table))


def plan_launch(operator: Operator, problem: Problem, hardware: Hardware, given: Mapping[str, Any]) -> Launch:
    numbers, entry = _launch_fields(given), operator.entry
    launch = Launch(
        operands_of(problem, operator.tensors, bool(operator.declaration.tensors)),
        attribute_values(operator.declaration.attributes, problem.attrs),
    )
    if mismatch := choose_dtypes(launch.operands):
        launch.host.refusal = host_refuses("dtype", mismatch)
        return launch
    _ask_host(operator, launch, hardware)
    if launch.refusal and "blockDim" not in numbers:
        return launch
    key = numbers.get("tilingKey", launch.host.key)
    dtypes = {name: operand.dtype for name, operand in launch.operands.items() if operand.dtype}
    absent = {
        name: next(filter(None, one.dtypes), "float32")
        for name, one in operator.tensors.items()
        if name not in launch.operands
    }
    launch.kernel = kernel = operator.build(dtypes | absent, key, launch.host.struct, platform_of(hardware))
    for parameter in kernel.parameters:
        if not parameter.is_pointer or parameter.struct:
            launch.operands.pop(parameter.name, None)
    arguments = _Arguments(operator, launch, kernel, given)
    launch.arguments = [arguments.of(parameter, numbers.get("workspaceSize")) for parameter in kernel.parameters]
    if launch.tiler_gap:
        if launch.tiling_data and not launch.struct:
            raise CaseError(
                "tiling",
                Message(
                    "the Matmul tiler is not modelled with {setting}, and no tiling struct was found in which to "
                    "enter its result",
                    setting=launch.tiler_gap,
                ),
            )
        _require_by_hand([] if "blockDim" in numbers else ["blockDim"], launch.tiler_gap)
    if stray := next((name for name in given if name not in arguments.used), None):
        raise CaseError(f"tiling.{stray[:60]}", unknown(Message("field"), stray, sorted(arguments.used)))
    if "blockDim" not in numbers and not (entry.has_main or (operator.host and operator.host.tiling_place)):
        raise CaseError("tiling.blockDim", Message("is required, because there is no tiling function"))
    launch.block_dim = numbers.get("blockDim", kernel.block_dim or launch.host.block_dim)
    if launch.core_count > MAX_CORES:
        raise CaseError(
            "tiling.blockDim",
            Message("is {count:,}; the limit is {limit:,}", count=launch.block_dim, limit=MAX_CORES // sum(launch.mix)),
        )
    workspace = launch.fields.pop("workspaceSize", launch.host.workspace_bytes)
    launch.fields |= {"blockDim": launch.block_dim, "tilingKey": key, "workspaceSize": workspace}
    return launch
