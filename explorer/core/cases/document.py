"""A case: the versioned JSON document that every page, link and command starts from."""

import base64
import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from explorer.basics.decoding import decode_text
from explorer.basics.errors import CaseError, InvalidValueError, quoted, system_reason
from explorer.basics.fields import Section
from explorer.basics.limits import MAX_CASE_BYTES
from explorer.basics.messages import Message
from explorer.basics.parsing import parse_int

VERSION = 1
CaseSource = Mapping[str, Any] | str | os.PathLike[str]


def _readable_version(value: object) -> int:
    if parse_int(value) != VERSION:
        reason = Message(
            "this release can read only version {version}, not {value}", version=VERSION, value=quoted(value)
        )
        raise InvalidValueError(reason)
    return VERSION


def _formula_text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InvalidValueError(Message("expected a C expression as text, not {value}", value=quoted(value)))
    return str(value)


FormulaText = Annotated[str, BeforeValidator(_formula_text)]


class Case(Section):
    """The envelope. Each kernel validates `problem` and `tiling` with its own models."""

    version: Annotated[int, BeforeValidator(_readable_version)] = VERSION
    kernel: str
    problem: dict[str, Any]
    hardware: dict[str, Any] = Field(default_factory=dict)
    tiling: dict[str, Any] = Field(default_factory=dict)
    formulas: dict[str, FormulaText] = Field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in self.model_dump().items() if value or name == "problem"}


def load_case(source: CaseSource) -> Case:
    if isinstance(source, str | os.PathLike):
        return parse_case(read_file(source, MAX_CASE_BYTES, "case"))
    return Case.parse(source, "")


def read_start(path: str | os.PathLike[str], size: int, field: str) -> bytes:
    """The first `size` bytes of a file."""
    try:
        with Path(path).open("rb") as file:
            return file.read(size)
    except (OSError, ValueError) as fault:
        cause = system_reason(fault) if isinstance(fault, OSError) else str(fault)
        raise CaseError(field, Message("cannot read {path}: {cause}", path=quoted(path, 200), cause=cause)) from None


def read_file(path: str | os.PathLike[str], limit: int, field: str) -> bytes:
    data = read_start(path, limit + 1, field)
    if len(data) > limit:
        reason = Message("{path} is larger than the limit of {limit:,} bytes", path=quoted(path, 200), limit=limit)
        raise CaseError(field, reason)
    return data


def parse_case(data: bytes | str) -> Case:
    if len(data) > MAX_CASE_BYTES:
        raise CaseError("case", Message("is larger than the limit of {limit:,} bytes", limit=MAX_CASE_BYTES))
    try:
        document = json.loads(data if isinstance(data, str) else decode_text(data), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as fault:
        raise CaseError("case", _json_fault(fault)) from None
    except RecursionError:
        raise CaseError("case", Message("is nested too deeply")) from None
    except CaseError:
        raise
    except ValueError as fault:
        raise CaseError("case", Message("is not JSON text: {cause}", cause=str(fault))) from None
    return Case.parse(document, "")


# The parser's most common complaints.
_JSON_CAUSES = {
    "Expecting value": Message("expected a value"),
    "Expecting ',' delimiter": Message("expected a comma or a closing bracket"),
    "Expecting ':' delimiter": Message("expected a colon"),
    "Expecting property name enclosed in double quotes": Message("expected a name in double quotes"),
    "Unterminated string starting at": Message("a string has no closing quote"),
    "Invalid control character at": Message("a string contains a line break or another control character"),
    "Invalid \\escape": Message("a backslash in a string must be doubled"),
    "Extra data": Message("there is more text after the end of the case"),
}


def _json_fault(fault: json.JSONDecodeError) -> Message:
    line, column, cause = fault.lineno, fault.colno, _JSON_CAUSES.get(fault.msg, fault.msg)
    if found := fault.doc[fault.pos : fault.pos + 20].partition("\n")[0].strip():
        return Message(
            "is not valid JSON (line {line}, column {column}, at {found}): {cause}",
            line=line,
            column=column,
            found=quoted(found),
            cause=cause,
        )
    return Message("is not valid JSON (line {line}, column {column}): {cause}", line=line, column=column, cause=cause)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) != value:
            raise CaseError(name[:60], Message("is given twice, with different values"))
    return fields


def case_json(case: Mapping[str, Any], indent: int | None = None) -> str:
    def from_numpy(value: object) -> object:
        return np.asarray(value).tolist()

    return json.dumps(case, indent=indent, separators=None if indent else (",", ":"), default=from_numpy)


def to_link(case: Mapping[str, Any]) -> str:
    """The value of a link's `case` parameter. zlib's checksum exposes a link that was cut or altered."""
    return base64.urlsafe_b64encode(zlib.compress(case_json(case).encode(), 9)).decode().rstrip("=")


def from_link(text: str) -> Case:
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(base64.urlsafe_b64decode(text + "=="), MAX_CASE_BYTES + 1)
    except (ValueError, zlib.error):
        data = b""
    if not unpacker.eof and len(data) <= MAX_CASE_BYTES:
        raise CaseError("link", Message("the case in this link is damaged or incomplete; copy the whole address again"))
    return parse_case(data)
