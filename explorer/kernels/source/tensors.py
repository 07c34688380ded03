"""The tensors of one launch: what the case gives, completed from the definition."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from explorer.basics.errors import CaseError, in_field, quoted, unknown
from explorer.basics.messages import Message
from explorer.basics.parsing import parse_int, parse_real
from explorer.core.formula.table import Table
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.source.abi import GRAPH_TYPES
from explorer.kernels.source.building.host import DeclaredTensor
from explorer.kernels.source.fields import Problem, TensorFields
from explorer.kernels.source.limits import MAX_TENSOR_BYTES, MAX_TENSORS


@dataclass
class Operand:
    """One tensor parameter. `count` is the length of a list of equal tensors, or None for a single one.

    A shape or dtype of None is still to be found. `is_assumed` says that the shape inference gave no shape.
    """

    name: str
    declared: DeclaredTensor
    shape: tuple[int, ...] | None
    dtype: str | None
    is_output: bool
    values: list[object] | None = None
    count: int | None = None
    is_assumed: bool = False

    @property
    def field(self) -> str:
        return f"problem.tensors.{self.name}"

    @property
    def size(self) -> int:
        return math.prod(self.shape or ())

    @property
    def byte_size(self) -> int:
        size = DTYPES[self.dtype or "uint8"].bytes_of(self.size)
        if size > MAX_TENSOR_BYTES:
            reason = Message("would have {size:,} bytes; the limit is {limit:,}", size=size, limit=MAX_TENSOR_BYTES)
            raise CaseError(f"{self.field}.shape", reason)
        return size

    def contents(self) -> bytes | None:
        if self.values is None:
            return None
        field, dtype = f"{self.field}.values", DTYPES[self.dtype or "uint8"]
        flat = np.array(self.values, object).ravel().tolist()
        if len(flat) != self.size:
            raise CaseError(
                field,
                Message("has {count:,} values, but the shape has {size:,} elements", count=len(flat), size=self.size),
            )
        with in_field(field):
            numbers = [
                parse_real(value) if dtype.is_float else parse_int(int(value) if value in (True, False) else value)
                for value in flat
            ]
        try:
            return np.array(numbers, dtype.numpy).tobytes()
        except OverflowError:
            raise CaseError(field, Message("has a value that does not fit {dtype}", dtype=dtype.name)) from None


def _shape(name: str, extents: Iterable[int | str], sizes: Mapping[str, int]) -> tuple[int, ...]:
    field = f"problem.tensors.{name}.shape"

    def value_of(formula: str) -> int:
        # A plain name needs no parser, which takes longer to set up than a trace.
        return sizes[formula] if formula in sizes else int(Table(sizes, {}, {}).evaluate(formula, field)[0])

    shape = tuple(extent if isinstance(extent, int) else value_of(extent) for extent in extents)
    if not all(0 <= extent < 2**63 for extent in shape):
        raise CaseError(
            field, Message("{shape} has an axis whose size is negative or too large", shape=quoted(list(shape)))
        )
    return shape


def operands_of(problem: Problem, declared: Mapping[str, DeclaredTensor], has_definition: bool) -> dict[str, Operand]:
    """An optional input is present only if the case lists it. The definition's own names are accepted too.

    Without a definition, a count is what makes a tensor a list.
    """
    parameter_of = {tensor.name: name for name, tensor in declared.items()} | {name: name for name in declared}
    given: dict[str, TensorFields] = {}
    for name, fields in problem.tensors.items():
        if name not in parameter_of:
            raise CaseError(f"problem.tensors.{name[:60]}", unknown(Message("tensor parameter"), name, declared))
        if fields.dtype and fields.dtype not in GRAPH_TYPES:
            raise CaseError(
                f"problem.tensors.{name}.dtype", unknown(Message("kernel dtype"), fields.dtype, GRAPH_TYPES)
            )
        if fields.count is not None and not 1 <= fields.count <= MAX_TENSORS // 4:
            raise CaseError(
                f"problem.tensors.{name}.count", Message("must be between 1 and {limit}", limit=MAX_TENSORS // 4)
            )
        if fields.count is not None and has_definition and declared[parameter_of[name]].presence != "dynamic":
            reason = Message(
                "applies only to a list of tensors, but the operator's definition does not mark this tensor as DYNAMIC"
            )
            raise CaseError(f"problem.tensors.{name}.count", reason)
        given[parameter_of[name]] = fields
    operands = {}
    for name, tensor in declared.items():
        if name in given or tensor.presence != "optional" or tensor.is_output:
            fields = given.get(name, TensorFields())
            shape = None if fields.shape is None else _shape(name, fields.shape, problem.sizes)
            if shape is None and fields.values is not None:
                shape = np.array(fields.values, object).shape
            is_output = tensor.is_output if fields.output is None else fields.output
            count = (fields.count or 1) if tensor.presence == "dynamic" else fields.count
            operands[name] = Operand(name, tensor, shape, fields.dtype, is_output, fields.values, count)
    return operands


def choose_dtypes(operands: Mapping[str, Operand]) -> Message | None:
    """Fill in the first combination of the definition that agrees with the case. If there is none, say so."""
    listed = [operand for operand in operands.values() if operand.declared.dtypes]
    width = max((len(operand.declared.dtypes) for operand in listed), default=0)

    def allowed(operand: Operand, column: int) -> list[str | None]:
        dtypes = operand.declared.dtypes
        return [dtypes[column]] if len(dtypes) == width else dtypes

    def agrees(operand: Operand, column: int) -> bool:
        return operand.dtype in allowed(operand, column) if operand.dtype else any(allowed(operand, column))

    column = next((column for column in range(width) if all(agrees(one, column) for one in listed)), None)
    if listed and not any(all(any(allowed(one, number)) for one in listed) for number in range(width)):
        reason = Message(
            "every combination of types in the operator's definition contains a type that is not modelled, such as "
            "complex64"
        )
        raise CaseError("problem.tensors", reason)
    if listed and column is None:
        chosen = ", ".join(f"{operand.name}: {operand.dtype}" for operand in listed if operand.dtype)
        return Message("The operator's definition lists no combination of types with {types}.", types=chosen)
    for operand in listed:
        operand.dtype = operand.dtype or next(filter(None, allowed(operand, column or 0)))
    by_declared_name = {operand.declared.name: operand for operand in reversed([*operands.values()])}
    for operand in operands.values():
        if not operand.dtype and (leader := by_declared_name.get(operand.declared.follows or "")):
            operand.dtype = leader.dtype
    return None


def follow_the_first(operands: Iterable[Operand], leaders: Iterable[Operand]) -> None:
    """What is still open is taken from the first tensor that has it."""
    known = list(leaders)
    for operand in operands:
        operand.dtype = operand.dtype or next((one.dtype for one in known if one.dtype), None)
        if operand.shape is None:
            operand.shape = next((one.shape for one in known if one.shape is not None), None)
        if operand.shape is None or operand.dtype is None:
            raise CaseError(f"{operand.field}.{'shape' if operand.shape is None else 'dtype'}", Message("is required"))
