"""Calls of the user's host functions: shape inference and tiling."""

import contextlib
import json
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from explorer.basics.errors import CaseError, in_field, unknown
from explorer.basics.messages import Message, sentences
from explorer.basics.parsing import parse_bool, parse_int, parse_int_list, parse_real
from explorer.core.findings import Finding
from explorer.hardware.chips import Hardware
from explorer.kernels.source.abi import GRAPH_TYPES, TYPE_OF_CODE
from explorer.kernels.source.building.diagnostics import user_path
from explorer.kernels.source.building.header_texts import logged_error
from explorer.kernels.source.building.host import DeclaredAttribute, Host
from explorer.kernels.source.building.sandbox import Halt, Sandbox
from explorer.kernels.source.building.structs import Struct
from explorer.kernels.source.limits import MAX_TENSORS
from explorer.kernels.source.tensors import Operand
from explorer.kernels.source.tracing.trace import Report, Tables

_UNDEFINED_TYPE = 28
_MOST_ATTRIBUTES = 64
# The unused half of the stack. A product of all items is 0 again if the host reads only one item beyond these bytes.
_NULL_BYTES = 2**19
_PLATFORM = ("arch", "cubeCores", "vectorCores", "ubSize", "l1Size", "l0aSize", "l0bSize", "l0cSize", "l2Size")
_ITEM_TYPES = {"int": np.int64, "float": np.float32, "bool": np.bool_}


@dataclass
class HostTiling:
    """What the tiling function gave. After a `refusal`, the rest means nothing."""

    struct: Struct | None = None
    data: bytes = b""
    block_dim: int = 0
    tiler_gap: str = ""
    key: int = 0
    workspace_bytes: int = 0
    refusal: Finding | None = None
    reports: list[Report] = field(default_factory=list)
    printed: str = ""


def _attribute_value(attribute: DeclaredAttribute, given: Any) -> Any:
    if attribute.type == "string":
        return str(given)
    if attribute.type == "ints":
        return parse_int_list(given)
    parse = {"int": parse_int, "float": parse_real, "bool": parse_bool}[attribute.type.removesuffix("s")]
    if attribute.type.endswith("s"):
        return [
            parse(item)
            for item in (given if isinstance(given, list) else str(given).strip("[]").replace(",", " ").split())
        ]
    return parse(given)


def _undeclared(name: str, value: Any) -> DeclaredAttribute:
    """Its type is that of its value. A form or a command gives the value as text."""
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            value = json.loads(value)
    items = value if isinstance(value, list) else [value]
    kinds = {type(item) for item in items}
    if kinds <= {int, float} or kinds == {bool}:
        kind = "float" if float in kinds else "bool" if bool in kinds else "int"
        return DeclaredAttribute(name, f"{kind}s" if isinstance(value, list) else kind)
    return DeclaredAttribute(name, "string")


def default_of(attribute: DeclaredAttribute) -> Any:
    if attribute.default is None:
        return None
    if attribute.type in ("float", "floats"):
        # The shortest text that gives the same float32. It may be infinite.
        numbers = [float(str(np.float32(text))) for text in attribute.default]
        return numbers if attribute.type == "floats" else numbers[0]
    return _attribute_value(attribute, attribute.default if attribute.type.endswith("s") else attribute.default[0])


def attribute_values(declared: Mapping[str, DeclaredAttribute], given: Mapping[str, Any]) -> dict[str, Any]:
    """A caller may pass more attributes than the definition declares. Those are named by their index."""
    declared = dict(declared)
    while (name := str(len(declared))) in given:
        declared[name] = _undeclared(name, given[name])
    for name in given:
        if name not in declared:
            raise CaseError(f"problem.attrs.{name[:60]}", unknown(Message("attribute"), name, declared))
    values = {}
    for name, attribute in declared.items():
        with in_field(f"problem.attrs.{name}"):
            values[name] = (
                default_of(attribute) if given.get(name) is None else _attribute_value(attribute, given[name])
            )
        if values[name] is None:
            raise CaseError(
                f"problem.attrs.{name}", Message("is required, because the operator's definition gives no default")
            )
    return values


def platform_of(hardware: Hardware) -> tuple[int, ...]:
    """The members of fe::PlatFormInfos."""
    return tuple(getattr(hardware, name) for name in _PLATFORM)


def _require_values(host: Host, sandbox: Sandbox, operands: Sequence[Operand]) -> None:
    """A host function that failed after it asked for contents that the case lacks has not refused the case."""
    inputs = [tensor for tensor in host.declaration.tensors if not tensor.is_output]
    wanted = [tensor for (index,) in sandbox.answered("wants_values") for tensor in inputs[int(index) :][:1]]
    if operand := next((one for one in operands if one.declared in wanted), None):
        raise CaseError(f"{operand.field}.values", Message("is required, because the host code reads this tensor"))


def _require_attributes(sandbox: Sandbox, attributes: Mapping[str, Any]) -> None:
    if sandbox.answered("wants_attribute"):
        reason = Message(
            "is required, because the host code reads an attribute that the operator's definition does not declare. "
            "Its index is used as its name. Write a float with a decimal point"
        )
        raise CaseError(f"problem.attrs.{len(attributes)}", reason)


def _prepared(host: Host, operands: Sequence[Operand], attributes: Mapping[str, Any], hardware: Hardware) -> Sandbox:
    if sum(operand.count or 1 for operand in operands) > MAX_TENSORS or len(attributes) > _MOST_ATTRIBUTES:
        reason = Message(
            "the limits are {tensors} tensors and {attributes} attributes",
            tensors=MAX_TENSORS,
            attributes=_MOST_ATTRIBUTES,
        )
        raise CaseError("problem.tensors", reason)
    sandbox = Sandbox(host.module, skips_definition=True)
    sandbox.require("tx_set_platform", sandbox.put(struct.pack("<9q", *platform_of(hardware))))
    for position, operand in enumerate(operands):
        alike = [one for one in host.declaration.tensors if one.is_output == operand.is_output]
        earlier = sum(one.is_output == operand.is_output for one in operands[:position])
        index = next((number for number, one in enumerate(alike) if one is operand.declared), earlier)
        shape, contents = operand.shape or (), operand.contents()
        code = GRAPH_TYPES[operand.dtype][0] if operand.dtype else _UNDEFINED_TYPE
        extents, data = (
            sandbox.put(np.array(shape, np.int64).tobytes()),
            0 if contents is None else sandbox.put(contents),
        )
        for _ in range(operand.count or 1):
            sandbox.require("tx_add_tensor", operand.is_output, index, code, len(shape), extents, data)
    for name, value in attributes.items():
        kind = (host.declaration.attributes.get(name) or _undeclared(name, value)).type
        try:
            with np.errstate(over="ignore"):
                data_bytes = (
                    value.encode()
                    if kind == "string"
                    else np.array(value, _ITEM_TYPES[kind.removesuffix("s")]).tobytes()
                )
        except OverflowError:
            raise CaseError(f"problem.attrs.{name}", Message("does not fit int64_t")) from None
        sandbox.require(
            "tx_add_attribute", sandbox.put(data_bytes.ljust(8, b"\0")), len(value) if isinstance(value, list) else -1
        )
    return sandbox


def infer_outputs(host: Host, operands: Sequence[Operand], attributes: Mapping[str, Any], hardware: Hardware) -> None:
    """Give the outputs the shapes and types that the case leaves open, as far as the host code knows them."""
    outputs = [operand for operand in operands if operand.is_output for _ in range(operand.count or 1)]
    if all(operand.shape is not None and operand.dtype for operand in outputs):
        return
    sandbox = _prepared(host, operands, attributes, hardware)
    sandbox.call("tx_infer")
    for operand, (code, has_shape, extents) in zip(outputs, sandbox.answered("inferred"), strict=False):
        shape = tuple(np.frombuffer(bytes.fromhex(extents), np.int64).tolist())
        operand.dtype = operand.dtype or TYPE_OF_CODE.get(int(code))
        if operand.shape is None and has_shape == "1" and min(shape, default=0) >= 0:
            operand.shape = shape
    for operand in outputs:
        operand.is_assumed = operand.shape is None and bool(sandbox.answered("infers_shapes"))
    if unknown_output := next((operand for operand in outputs if operand.shape is None), None):
        _require_values(host, sandbox, operands)
        if host.inference_fault:
            reason = Message(
                "is required, because the shape inference does not compile: {fault}", fault=host.inference_fault
            )
            raise CaseError(f"{unknown_output.field}.shape", reason)


def _refusal(host: Host, sandbox: Sandbox, halt: Halt | None, reports: Sequence[Report]) -> Finding:
    file, line = host.tiling_place or (None, 0)
    if division := next((report for report in reports if report.event == "DivisionByZero"), None):
        message, file, line = Message("The tiling function divides by zero."), division.place.file, division.place.line
    elif halt:
        message = sentences(Message("The tiling function did not return."), halt.describe())
        file, line = halt.stack[0][1:] if halt.stack else (file, line)
    elif errors := sandbox.answered("error"):
        path, number, *fields = errors[0]
        message = Message("The tiling function rejects this case: {reason}", reason=logged_error(fields))
        file, line = user_path(path), int(number)
    else:
        message = Message("The tiling function returns a failure for this case, and logs no reason.")
        if returns := sandbox.answered("failed_at"):
            file, line = user_path(returns[0][0]), int(returns[0][1])
    return Finding("host-refuses", message, file=file, line=line if file else None)


def _reads_null(sandbox: Sandbox, again: Sandbox) -> bool:
    """A null pointer can be read in the sandbox. Other bytes there then change the result."""
    again.memory[:_NULL_BYTES] = 1
    again.call("tx_tile")
    return again.answered("tiled") != sandbox.answered("tiled")


def run_tiling(
    host: Host, operands: Sequence[Operand], attributes: Mapping[str, Any], hardware: Hardware
) -> HostTiling:
    sandbox = _prepared(host, operands, attributes, hardware)
    halt = sandbox.call("tx_tile")
    if halt and halt.cause == "undefined":
        raise halt.refusal()
    structs = [host.layouts.named(name) for (name,) in sandbox.answered("struct")]
    result = HostTiling(
        next(filter(None, reversed(structs)), None), reports=Tables(sandbox).reports(), printed=sandbox.take_printed()
    )
    result.tiler_gap = sandbox.tiler_gap()
    if halt or sandbox.answered("tiled")[-1][0] != "0":
        _require_values(host, sandbox, operands)
        _require_attributes(sandbox, attributes)
        result.refusal = _refusal(host, sandbox, halt, result.reports)
    else:
        if sandbox.answered("wants_values") and _reads_null(sandbox, _prepared(host, operands, attributes, hardware)):
            _require_values(host, sandbox, operands)
        _, *numbers, data = sandbox.answered("tiled")[-1]
        result.block_dim, result.key, result.workspace_bytes = map(int, numbers)
        result.data = bytes.fromhex(data)
    return result
