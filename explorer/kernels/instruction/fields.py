"""The fields of an instruction case. Those of `params` depend on `op`."""

import math
from collections.abc import Mapping
from functools import cache, partial
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ValidationInfo, create_model, field_validator, model_validator

from explorer.basics.errors import CaseError, InvalidValueError, quoted
from explorer.basics.fields import Flag, Int, Section, form_field, int_range, one_of
from explorer.basics.limits import MAX_ELEMENTS
from explorer.basics.messages import Message, Series, sentences
from explorer.basics.parsing import normalize_text, parse_choice, parse_int
from explorer.hardware.dtypes import DTYPES, DTypeName
from explorer.instructions.helpers import HELPERS
from explorer.instructions.parameters import INSTRUCTIONS, Parameter, parameters_of
from explorer.instructions.paths import PATHS

OPS = (*INSTRUCTIONS, *HELPERS)
_TYPES = ("float16", "bfloat16", "float32", "int8", "int32", "int64", "int4")
_BUFFERS = Message("Buffer sizes and offsets")
Size = Annotated[int, int_range(0, MAX_ELEMENTS)]


def declared(op: str) -> list[Parameter]:
    return HELPERS[op].parameters if op in HELPERS else parameters_of(op)


def _number(value: object) -> int | float:
    try:
        return parse_int(value)
    except ValueError:
        pass
    try:
        number = float(normalize_text(str(value)).strip().rstrip("fF"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InvalidValueError(Message("{value} is not a finite number", value=quoted(value)))
    return number


def _enum_name(options: tuple[str, ...], value: object) -> str:
    return parse_choice(str(value).rpartition("::")[2], list(options))


def _path_name(value: object) -> str:
    known = dict.fromkeys(path for paths in PATHS.values() for path in paths)
    return parse_choice("".join(str(value).replace("→", "->").split()), list(known))


def _declaration(op: str, field: Parameter) -> tuple[Any, Any]:
    default = ... if field.default is None else field.default
    if field.options:
        validator = BeforeValidator(partial(_enum_name, field.options))
        return Annotated[str, validator], form_field(field.meaning, default, options=field.options)
    if not field.ctype or not field.range:
        return Annotated[int | float, BeforeValidator(_number)], form_field(field.meaning, default)
    if field.ctype.bits == 1:
        return Flag, form_field(field.meaning, default)
    meaning = sentences(
        field.meaning,
        Message("Unit: {unit}.", unit=field.unit) if field.unit else None,
        Message("{ctype}, from {low} to {high}.", ctype=str(field.ctype), low=field.range[0], high=field.range[1]),
    )
    # An instruction's arguments may be anything, since narrowing them is what the page shows.
    return Annotated[int, int_range(*field.range)] if op in HELPERS else Int, form_field(meaning, default)


@cache
def parameter_model(op: str) -> type[Section]:
    fields: dict[str, Any] = {field.name: _declaration(op, field) for field in declared(op)}
    return create_model(op, __base__=Section, **fields)


class Problem(Section):
    op: Annotated[str, one_of(*OPS)] = form_field(Message("An instruction, or a helper of data_movers.h."), options=OPS)
    dtype: DTypeName = form_field(
        Message("The element type. For Fixpipe, it is the type of the destination."), "float16", options=_TYPES
    )
    path: Annotated[str, BeforeValidator(_path_name)] | None = form_field(
        Message("The source and destination memories, if the instruction supports several paths."), None
    )
    params: dict[str, Any] = form_field(Message("The arguments by name, before they are narrowed to their C types."))
    srcOffset: Size = form_field(Message("Start of the source tensor in its buffer, in elements."), 0, group=_BUFFERS)
    dstOffset: Size = form_field(
        Message("Start of the destination tensor in its buffer, in elements."), 0, group=_BUFFERS
    )
    srcSize: Size | None = form_field(
        Message("Size of the source buffer, in elements. Leave it blank for a size that fits the copy."),
        None,
        group=_BUFFERS,
    )
    dstSize: Size | None = form_field(
        Message("Size of the destination buffer, in elements. Leave it blank for a size that fits the copy."),
        None,
        group=_BUFFERS,
    )

    @field_validator("params")
    @classmethod
    def _parameters_of_the_op(cls, params: Mapping[str, Any], info: ValidationInfo) -> Mapping[str, Any]:
        if "op" not in info.data:
            return params
        names = {field.alias: field.name for field in declared(info.data["op"]) if field.alias}
        for alias in names.keys() & params.keys():
            if names[alias] in params:
                raise CaseError(alias, Message("is another name for {name}; give only one of them", name=names[alias]))
        renamed = {names.get(name, name): value for name, value in params.items()}
        return parameter_model(info.data["op"]).parse(renamed, "").given()

    @model_validator(mode="after")
    def _path_is_the_ops(self) -> Self:
        if self.path and self.op in HELPERS:
            raise CaseError("path", Message("{op} has a fixed path; remove this field", op=self.op))
        if self.path and self.path not in PATHS[self.op]:
            reason = Message("{op} has only these paths: {paths}", op=self.op, paths=Series(", ", PATHS[self.op]))
            raise CaseError("path", reason)
        return self

    @model_validator(mode="after")
    def _type_is_supported(self) -> Self:
        if self.op in HELPERS and HELPERS[self.op].half_only and self.dtype != "float16":
            raise CaseError("dtype", Message("{op} supports only float16", op=self.op))
        if DTYPES[self.dtype].bits < 8 and self.op not in ("DataCopy", "DataCopyCount", "LoadData2D"):
            reason = Message("{op} moves 4-bit data as bytes: choose int8 and halve the element counts", op=self.op)
            raise CaseError("dtype", reason)
        return self


class Tiling(Section):
    """A single copy has none."""
