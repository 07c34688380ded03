"""The fields of a custom case. Every number may be a C expression."""

import re
from collections.abc import Callable, Mapping
from itertools import accumulate
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from explorer.basics.errors import CaseError, InvalidValueError, quoted
from explorer.basics.fields import Flag, Int, Section, form_field, one_of
from explorer.basics.limits import MAX_FORMULAS
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text, parse_int, parse_int_list
from explorer.core.formula.listing import MAX_LISTING_LENGTH
from explorer.core.formula.table import PROGRAM_IDS
from explorer.hardware.chips import SIZE_FIELDS
from explorer.hardware.dtypes import DTypeName

SPACES = ("GM", *SIZE_FIELDS)
MODES = ("read", "write", "accumulate")
MAX_AXES = 8
MAX_BUFFERS = MAX_ACCESSES = 64


def require_name(text: object) -> str:
    name = normalize_text(str(text)).strip()
    if not re.fullmatch(r"[^\W\d]\w{0,59}", name):
        raise InvalidValueError(
            Message(
                "{text} is not a valid name: use up to 60 letters, digits and _, and do not start with a digit",
                text=quoted(text),
            )
        )
    return name


def _expression(value: object) -> int | str:
    """A number as people type it, or else the text of an expression. Octal and suffixed literals stay C text."""
    try:
        return str(value) if re.fullmatch(r"(?i)\s*(0\d+|\w+[ul])\s*", str(value)) else parse_int(value)
    except ValueError:
        if not isinstance(value, str):
            raise
        return value.strip()


def split_outside_brackets(text: str, separators: str = ",;") -> list[str]:
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character in separators and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _axes(value: object, most: int = MAX_AXES) -> list[int | str]:
    if isinstance(value, str):
        if grouped := re.search(r"\d+,0\d\d(?!\d)", normalize_text(value)):
            raise InvalidValueError(
                Message(
                    "{text} is ambiguous: commas separate axes, so do not use them inside a number",
                    text=quoted(grouped[0]),
                )
            )
        value = split_outside_brackets(re.sub(r"^\[(.*)\]$", r"\1", normalize_text(value[:20_000]).strip()))
    items = list(value) if isinstance(value, list | tuple | np.ndarray) else [value]
    if not 1 <= len(items) <= most:
        raise InvalidValueError(Message("has {axes} axes; give 1 to {limit}", axes=len(items), limit=most))
    return [_expression(item) for item in items]


def _grid(value: object) -> list[int | str]:
    """A launch writes its grid as a tuple, so round brackets may enclose it."""
    if isinstance(value, str) and (enclosed := re.fullmatch(r"\((.*)\)", normalize_text(value).strip())):
        depths = accumulate((character == "(") - (character == ")") for character in enclosed[1])
        value = enclosed[1] if min(depths, default=0) >= 0 else value
    return _axes(value, len(PROGRAM_IDS))


def parse_constant(value: object) -> int | str | list[int]:
    is_list = isinstance(value, list | tuple | np.ndarray) or normalize_text(str(value)).lstrip().startswith(("[", "{"))
    return parse_int_list(value) if is_list else _expression(value)


def _named(convert: Callable[[Any], Any], limit: int) -> BeforeValidator:
    def parse(section: object) -> dict[str, Any]:
        if not isinstance(section, Mapping) or len(section) > limit:
            raise InvalidValueError(Message("expected an object of at most {limit} named entries", limit=limit))
        parsed = {}
        for name, value in section.items():
            try:
                parsed[require_name(name)] = convert(value)
            except CaseError as refusal:
                raise CaseError(f"{name}.{refusal.field}".removesuffix(".case"), refusal.reason) from None
            except InvalidValueError as fault:
                raise CaseError(str(name)[:60], fault.reason) from None
        return parsed

    return BeforeValidator(parse)


def _editor_text(value: object) -> str:
    if not isinstance(value, str) or len(value) > MAX_LISTING_LENGTH:
        raise InvalidValueError(Message("expected text of at most {limit:,} characters", limit=MAX_LISTING_LENGTH))
    return value


EditorText = Annotated[str, BeforeValidator(_editor_text)]
Expression = Annotated[int | str, BeforeValidator(_expression)]
Axes = Annotated[list[int | str], BeforeValidator(lambda value: _axes(value))]


class BufferFields(Section):
    space: Annotated[str, one_of(*SPACES)] = form_field(Message("The memory that the buffer is in."), "GM")
    dtype: DTypeName = form_field(Message("Element type, such as float16 or int8."))
    shape: Axes = form_field(Message("Shape of one copy of the buffer, in elements. The outermost axis comes first."))
    output: Flag = form_field(
        Message("Marks a GM buffer as an output: each element must be written exactly once."), False
    )
    padded: Flag = form_field(
        Message("In GM: the allocation is padded, so an access less than 32 bytes past the end is only a warning."),
        False,
    )
    copies: Expression = form_field(
        Message("On chip: the number of copies, 2 for double buffering. Offsets are relative to one copy."), 1
    )
    start: Expression | None = form_field(
        Message("On chip: the start address in bytes. Leave it blank to use the next free aligned address."), None
    )


class AccessFields(Section):
    buffer: Annotated[str, BeforeValidator(require_name)] = form_field(Message("The buffer's name."))
    mode: Annotated[str, one_of(*MODES)] = form_field(
        Message("accumulate adds to the existing values, so it may write the same element several times.")
    )
    offset: Expression = form_field(Message("The first element, counted from the buffer's start."), 0)
    extents: Axes = form_field(Message("Number of elements along each axis. The outermost axis comes first."))
    strides: Axes | None = form_field(
        Message("Stride of each axis, in elements. Leave it blank for a contiguous access."), None
    )
    when: Expression = form_field(Message("The access happens only in the tiles where this is not 0."), 1)
    payload: Expression | None = form_field(Message("How many of the elements are data, if the rest is padding."), None)
    alignment: Expression | None = form_field(
        Message("The start address must be a multiple of this many bytes. The default is 32 on chip and 1 in GM."), None
    )


def _accesses(value: object) -> list[AccessFields]:
    if not isinstance(value, list | tuple) or len(value) > MAX_ACCESSES:
        raise InvalidValueError(Message("expected a list of at most {limit} accesses", limit=MAX_ACCESSES))
    return [AccessFields.parse(access, str(number)) for number, access in enumerate(value)]


class Problem(Section):
    constants: Annotated[dict[str, list[Int] | int | str], _named(parse_constant, MAX_FORMULAS)] = form_field(
        Message("Sizes and tiling values. Each is a number, a list, or an expression of the others."), {}
    )
    cores: Expression | None = form_field(
        Message("Number of cores (blockDim). If blank, it is 1, or with a grid as many cores as the grid can use."),
        None,
    )
    steps: Expression = form_field(
        Message("Number of tiles that a core runs. It may depend on core. Do not set it together with a grid."), 1
    )
    grid: Annotated[list[int | str], BeforeValidator(_grid)] | None = form_field(
        Message(
            "Number of programs along 1 to 3 axes, as in Triton or TileLang. Formulas can then use programId0 to "
            "programId2."
        ),
        None,
    )
    programSteps: Expression = form_field(
        Message(
            "With a grid: the number of tiles that a program runs. programStep is their index. It may depend on the "
            "program ids."
        ),
        1,
    )
    buffers: Annotated[dict[str, BufferFields], _named(lambda fields: BufferFields.parse(fields, ""), MAX_BUFFERS)] = (
        form_field(Message("The tensors in GM and the allocations on chip, by name."))
    )
    accesses: Annotated[list[AccessFields], BeforeValidator(_accesses)] = form_field(
        Message("The accesses of each tile, in order.")
    )
    constantsText: EditorText | None = form_field(Message("The constants as they were typed, for the editor."), None)
    formulasText: EditorText | None = form_field(Message("The formulas as they were typed, for the editor."), None)


class Tiling(Section):
    """A custom kernel's tiling is among its constants."""
