"""The fields of a source case."""

import posixpath
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, model_validator

from explorer.basics.errors import CaseError, InvalidValueError, quoted
from explorer.basics.fields import Flag, Int, Section, form_field
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text, parse_int, parse_int_list
from explorer.hardware.dtypes import DTypeName
from explorer.kernels.source.limits import MAX_FILES, MAX_RANK, MAX_SOURCE_BYTES

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def relative_path(path: str) -> str:
    """A path inside the operator's folder, with forward slashes."""
    plain = posixpath.normpath(path.replace("\\", "/"))
    if re.search(r'^(/|\.\.(/|$)|\.$)|[\0-\x1f":*?<>|]', plain) or len(plain) > 200:
        raise InvalidValueError(
            Message("{path} is not a relative path inside the operator's folder", path=quoted(path))
        )
    return plain


def _files(files: dict[str, str]) -> dict[str, str]:
    if len(files) > MAX_FILES:
        raise InvalidValueError(Message("has {count:,} files; the limit is {limit}", count=len(files), limit=MAX_FILES))
    if (size := sum(map(len, files.values()))) > MAX_SOURCE_BYTES:
        raise InvalidValueError(
            Message("has {size:,} characters; the limit is {limit:,}", size=size, limit=MAX_SOURCE_BYTES)
        )
    by_path = {relative_path(path): text for path, text in files.items()}
    folders = {path[: slash.start()] for path in by_path for slash in re.finditer("/", path)}
    if len(by_path) < len(files) or folders & by_path.keys():
        raise InvalidValueError(Message("contains the same path twice"))
    return by_path


def _named(values: dict[str, Any]) -> dict[str, Any]:
    for name in values:
        if not _NAME.fullmatch(name):
            raise CaseError(name[:60], Message("is not a valid C identifier"))
    return values


def _extent(value: object) -> int | str:
    try:
        return parse_int(value)
    except InvalidValueError:
        if isinstance(value, str) and value.strip():
            return value.strip()
        raise


def parse_shape(value: object) -> list[int | str]:
    """[1001, 'cols'], '1001x777', or 'rows, 2 * cols'. Each extent is a number or a formula of the sizes."""
    if isinstance(value, str):
        text = normalize_text(value).strip()
        has_names = re.search(r"[A-Za-z_]", re.sub(r"(?i)torch\.size|0x[0-9a-f]+|(?<=[\d\s])x(?=[\d\s])", "", text))
        # A comma inside brackets belongs to a formula.
        value = re.split(r"[,;×](?![^()]*\))", text.strip("[]")) if has_names else parse_int_list(text)
    extents = [_extent(extent) for extent in (value if isinstance(value, list | tuple) else [value])]
    if len(extents) > MAX_RANK:
        raise InvalidValueError(Message("has {count} axes; the limit is {limit}", count=len(extents), limit=MAX_RANK))
    return extents


def _numbers(value: object) -> object:
    return re.findall(r"[^\s,;\[\]()]+", normalize_text(value)) if isinstance(value, str) else value


class TensorFields(Section):
    shape: Annotated[list[int | str], BeforeValidator(parse_shape)] | None = form_field(
        Message("The size of each axis, as a number or as a formula of the named sizes."), None
    )
    dtype: DTypeName | None = form_field(Message("The element type of the tensor."), None)
    output: Flag | None = form_field(Message("Whether the kernel must write every element of the tensor."), None)
    values: Annotated[list[Any], BeforeValidator(_numbers)] | None = form_field(
        Message(
            "The tensor's values in row-major order. They are needed if the host function reads them, or if they "
            "decide an address or a branch in the kernel."
        ),
        None,
    )
    count: Int | None = form_field(Message("For a dynamic input or output: the number of tensors in the list."), None)


class Problem(Section):
    files: Annotated[dict[str, str], AfterValidator(_files)] = form_field(
        Message("The text of each file, by its relative path.")
    )
    entry: str | None = form_field(Message("The kernel function, if there are several."), None)
    defines: Annotated[dict[str, str | int], AfterValidator(_named)] = form_field(
        Message("Additional macros for the compiler (-D)."), {}
    )
    sizes: Annotated[dict[str, Int], AfterValidator(_named)] = form_field(
        Message("Named numbers that shapes can use."), {}
    )
    tensors: dict[str, TensorFields] = form_field(
        Message("The tensors, by the names of the kernel function's parameters."), {}
    )
    attrs: dict[str, Any] = form_field(
        Message(
            "The operator's attributes, by name. If the operator's definition does not declare an attribute, use its "
            "index as the name."
        ),
        {},
    )


class TilingFields(Section):
    """The user's own struct decides the names, so they are checked after it is compiled."""

    model_config = ConfigDict(frozen=True, extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _known_names_only(cls, data: Mapping[str, Any]) -> object:
        return {name: value for name, value in data.items() if value is not None}
