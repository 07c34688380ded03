"""A tensor's values out of a .npy file, raw bytes or DumpTensor text. Files are mapped, not copied."""

import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Array, Mask
from explorer.basics.errors import CaseError, quoted
from explorer.basics.messages import Message, Plural, Series
from explorer.core.running.arrays import from_raw, holds_bit_patterns, in_native_order, is_untyped, load_npy
from explorer.hardware.dtypes import DTYPES, DType
from explorer.readers.tensors.dump_text import Dump, find_dumps

MAX_FILE_BYTES = 4 * 2**30
ROLES = {"output": Message("output"), "golden": Message("golden")}
_MAGIC = np.lib.format.MAGIC_PREFIX


class Upload(NamedTuple):
    name: str
    data: bytes | memoryview

    @property
    def kind(self) -> str:
        suffix, start = Path(self.name).suffix.lower(), bytes(self.data[: 2**20])
        if start.startswith(_MAGIC) or suffix == ".npy":
            return "npy"
        if suffix in (".pt", ".pth", ".npz", ".pkl", ".safetensors"):
            return "container"
        is_text = suffix in (".log", ".txt", ".csv", ".tsv") or b"dumptensor" in start.lower()
        return "text" if is_text else "raw"


TensorSource = str | os.PathLike[str] | bytes | Upload | Array


@dataclass(frozen=True, eq=False)
class Values:
    """A file's values, flat and in its own order. `printed` ones are 64 bits wide, whatever `dtype` they came from.

    `raw_size` is the byte count of a file without a header; `untyped` says that `dtype` was assumed, not read.
    """

    flat: Array
    dtype: DType
    shape: tuple[int, ...] | None = None
    missing: Mask | None = None
    printed: bool = False
    untyped: bool = False
    raw_size: int | None = None


@dataclass(frozen=True)
class Request:
    """How to read one file. `field` names it in messages; `dtype` is the user's, and `usual` the case's.

    `join` makes one tensor of the dumps of several blocks, if the log has such dumps.
    """

    field: str
    usual: DType
    dtype: DType | None
    dump: int | None
    sizes: tuple[int, ...]
    join: Callable[[list[Dump], "Request", list[Message]], Values | None] | None = None

    @property
    def wanted(self) -> DType:
        return self.dtype or self.usual

    @property
    def role(self) -> Message:
        return ROLES[self.field]


def read_values(source: TensorSource, request: Request, notes: list[Message]) -> Values:
    field = request.field
    if isinstance(source, str | os.PathLike):
        file = _mapped(source, field)
    elif isinstance(source, bytes | bytearray | Upload):
        file = source if isinstance(source, Upload) else Upload("", source)
    else:
        try:
            array = np.asarray(source)
        except (ValueError, TypeError):
            raise CaseError(field, Message("is not a path, bytes, or a rectangular numpy array")) from None
        return _from_array(array, request, notes)
    if not len(file.data):
        raise CaseError(field, Message("is empty"))
    kind = file.kind
    if kind == "container":
        raise CaseError(
            field,
            Message(
                "{name} is a container format, which is not supported; save the tensor as .npy or as raw bytes",
                name=quoted(file.name),
            ),
        )
    if kind == "npy":
        stream = source if isinstance(source, str | os.PathLike) else io.BytesIO(file.data)
        return _from_array(load_npy(stream, field), request, notes)
    if kind == "text":
        dumps = find_dumps(file.data, field)
        joined = request.join(dumps, request, notes) if request.join else None
        return joined or _from_dump(_choose(dumps, request, notes), request, notes)
    whole = len(file.data) - len(file.data) % request.wanted.size
    flat = from_raw(memoryview(file.data)[:whole], request.wanted, field)
    return Values(flat, request.wanted, untyped=True, raw_size=len(file.data))


def _mapped(path: str | os.PathLike[str], field: str) -> Upload:
    try:
        size = Path(path).stat().st_size
        data = np.memmap(path, np.uint8, "r").data if 0 < size <= MAX_FILE_BYTES else b""
    except (OSError, ValueError) as fault:
        raise CaseError(
            field,
            Message(
                "cannot read {path}: {reason}", path=quoted(path, 200), reason=str(getattr(fault, "strerror", fault))
            ),
        ) from None
    if size > MAX_FILE_BYTES:
        raise CaseError(field, Message("has {size:,} bytes; the limit is {limit:,}", size=size, limit=MAX_FILE_BYTES))
    return Upload(Path(path).name, data)


def _from_array(array: Array, request: Request, notes: list[Message]) -> Values:
    array = in_native_order(array)
    found, wanted = array.dtype, request.wanted
    is_void = is_untyped(found)
    # numpy has a type of its own for float16, so two untyped bytes are bfloat16.
    if is_void and found.itemsize == 2 and not request.dtype:
        wanted = DTYPES["bfloat16"]
    # An input may be whole numbers that a run converts, but a float16 result in integers can only be a dump.
    is_bits = holds_bit_patterns(found, wanted) or (found.kind in "iu" and wanted.name == "float16")
    if found.itemsize == wanted.size and found != wanted.numpy and (is_bits or request.dtype):
        notes.append(
            Message(
                "The {role} has no element type. Its values are read as {wanted} bits.",
                role=request.role,
                wanted=wanted.name,
            )
            if is_void
            else Message(
                "The {role}'s {found} values are read as {wanted} bits.",
                role=request.role,
                found=found.name,
                wanted=wanted.name,
            )
        )
        return Values(array.reshape(-1).view(wanted.numpy), wanted, array.shape, untyped=True)
    if found.name not in DTYPES:
        raise CaseError(
            request.field,
            Message("has dtype {found}, which cannot be read as {wanted}", found=quoted(found), wanted=wanted.name),
        )
    if request.dtype and found != wanted.numpy:
        notes.append(
            Message(
                "The {role} states its type as {found}, so it is not read as {wanted}.",
                role=request.role,
                found=found.name,
                wanted=wanted.name,
            )
        )
    dtype = wanted if found == wanted.numpy else DTYPES[found.name]
    return Values(array.reshape(-1), dtype, array.shape)


def _choose(dumps: list[Dump], request: Request, notes: list[Message]) -> Dump:
    if request.dump is None:
        fitting = [dump for dump in dumps if len(dumps) == 1 or dump.stated_size in request.sizes]
    else:
        fitting = [dump for dump in dumps if dump.number == request.dump]
    if len(fitting) != 1:
        choices = fitting or dumps
        listed = Series("; ", [*(dump.label for dump in choices[:8]), "…" if len(choices) > 8 else None])
        option = "dump" if request.field == "output" else "golden_dump"
        reason = Plural(
            "the {role} has {count:,} dump; choose one by number. {listed}",
            "the {role} has {count:,} dumps; choose one by number. {listed}",
            len(dumps),
            role=request.role,
            listed=listed,
        )
        raise CaseError(option, reason)
    if len(dumps) > 1:
        notes.append(
            Message(
                "The {role} has {count:,} dumps. The one compared is dump {dump}.",
                role=request.role,
                count=len(dumps),
                dump=fitting[0].label,
            )
        )
    return fitting[0]


def _value_count(count: int) -> Message:
    return Plural("{count:,} value", "{count:,} values", count)


def _from_dump(dump: Dump, request: Request, notes: list[Message]) -> Values:
    dtype, stated = dump.dtype(request.wanted, request.field), dump.stated_size
    flat, missing = dump.values(dtype, request.field)
    remarks = list(dump.notes)
    if (header := dump.column_numbers) and flat.size - header in request.sizes:
        flat, missing = flat[header:], missing[header:]
        remarks.append(Message("The first line contains column numbers, and is skipped."))
    notes += [Message("In the {role}: {note}", role=request.role, note=note) for note in remarks]
    if dump.is_cut:
        notes.append(
            Message(
                "The {role}'s list has no closing bracket, so it may be truncated. It ends after {values}.",
                role=request.role,
                values=_value_count(flat.size),
            )
        )
        if stated in request.sizes and flat.size < stated:
            lost = (0, stated - flat.size)
            flat, missing = np.pad(flat, lost), np.pad(missing, lost, constant_values=True)
    elif stated is not None and (count := int((~missing).sum())) != stated:
        notes.append(
            Message(
                "The {role} lists {values}, but its header says {stated:,}.",
                role=request.role,
                values=_value_count(count),
                stated=stated,
            )
        )
    return Values(flat, dtype, missing=missing if missing.any() else None, printed=True)
