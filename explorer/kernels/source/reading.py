"""An operator's folder, zip or file as a case."""

import io
import os
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from explorer.basics.decoding import decode_text
from explorer.basics.errors import CaseError, in_field, quoted
from explorer.basics.messages import Message
from explorer.core.cases.document import VERSION, read_file
from explorer.hardware.chips import CHIPS, resolve_hardware
from explorer.kernels.source.building.includes import Folder, with_included
from explorer.kernels.source.building.project import SOURCE_SUFFIXES, Project, is_skipped
from explorer.kernels.source.fields import Problem, relative_path
from explorer.kernels.source.limits import (
    MAX_FILES,
    MAX_INCLUDE_ENTRIES,
    MAX_SOURCE_BYTES,
    MAX_ZIP_BYTES,
    MAX_ZIP_ENTRIES,
)
from explorer.kernels.source.operator import Operator
from explorer.kernels.source.tensors import choose_dtypes, operands_of
from explorer.kernels.source.tracing.host_calls import default_of

DEFAULT_CHIP = "910B2"
# Neither extent is a multiple of anything, so the first picture has tails.
EXAMPLE_SHAPE = [1001, 777]
_CHIP_OF_CONFIG = {
    "ascend910b": DEFAULT_CHIP,
    "ascend910_93": "910_9391",
    "ascend950": "950PR_9589",
    "ascend910_95": "950PR_9589",
    "ascend310p": "310P3",
}
_FIELD = "problem.files"


def _within_limits(sizes: Iterable[int]) -> None:
    sizes = list(sizes)
    if len(sizes) > MAX_FILES or sum(sizes) > MAX_SOURCE_BYTES:
        reason = Message(
            "there are {count:,} source files with {size:,} bytes; the limits are {files} files and {limit:,} bytes. "
            "Choose the folder of a single operator",
            count=len(sizes),
            size=sum(sizes),
            files=MAX_FILES,
            limit=MAX_SOURCE_BYTES,
        )
        raise CaseError(_FIELD, reason)


def _kept(paths: Iterable[str]) -> dict[str, str]:
    """The source files, each with its path below the folder that holds them all. Tests and examples are left out."""
    sources = {path: path.replace("\\", "/") for path in paths if path.lower().endswith(SOURCE_SUFFIXES)}
    with in_field(_FIELD):
        sources = {path: relative_path(plain) for path, plain in sources.items() if "__MACOSX/" not in plain}
    top = posixpath.commonpath([posixpath.dirname(plain) for plain in sources.values()]) if sources else ""
    if posixpath.basename(top) in ("op_host", "op_kernel"):
        top = posixpath.dirname(top)
    below = {path: plain.removeprefix(f"{top}/") if top else plain for path, plain in sources.items()}
    return {path: plain for path, plain in below.items() if not is_skipped(plain)}


def _text(data: bytes) -> str:
    return re.sub("\r\n?", "\n", decode_text(data))


def _unzipped(name: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if len(archive.infolist()) > MAX_ZIP_ENTRIES:
                raise CaseError(
                    _FIELD,
                    Message(
                        "{name} has more than {limit:,} entries, which is the limit",
                        name=quoted(name),
                        limit=MAX_ZIP_ENTRIES,
                    ),
                )
            kept = _kept(archive.namelist())
            _within_limits(archive.getinfo(path).file_size for path in kept)
            yield from ((plain, archive.read(path)) for path, plain in kept.items())
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as fault:
        raise CaseError(
            _FIELD, Message("{name} cannot be unpacked: {cause}", name=quoted(name), cause=str(fault)[:120])
        ) from None


def source_files(uploads: Mapping[str, bytes]) -> dict[str, str]:
    """The text of the source files among some files and zips, by relative path."""
    kept = _kept(uploads)
    _within_limits(len(uploads[path]) for path in kept)
    contents = {plain: uploads[path] for path, plain in kept.items()}
    for name, data in uploads.items():
        if name.lower().endswith(".zip"):
            for path, content in _unzipped(name, data):
                if contents.setdefault(path, content) != content:
                    raise CaseError(_FIELD, Message("{path} is given twice, with different text", path=quoted(path)))
            _within_limits(map(len, contents.values()))
    if not contents:
        raise CaseError(
            _FIELD,
            Message(
                "there is no source file; a file name must end in one of {suffixes}", suffixes=" ".join(SOURCE_SUFFIXES)
            ),
        )
    return {path: _text(contents[path]) for path in sorted(contents)}


def files_at(path: str | os.PathLike[str]) -> dict[str, str]:
    root = Path(path)
    if not root.is_dir():
        return source_files({root.name: read_file(root, MAX_ZIP_BYTES, "path")})
    kept = _kept(file.relative_to(root).as_posix() for file in root.rglob("*") if file.is_file())
    _within_limits((root / name).stat().st_size for name in kept)
    return source_files({name: read_file(root / name, MAX_SOURCE_BYTES, "path") for name in kept})


def _read_text(read: Callable[[], bytes]) -> str:
    return _text(read())


def include_folder(name: str, files: Mapping[str, Callable[[], bytes]]) -> Folder:
    """The source files among `files`, which are named by their paths below the folder `name`."""
    with in_field("include"):
        kept = {relative_path(f"{name}/{path}"): read for path, read in files.items() if not is_skipped(path)}
    if not kept:
        raise CaseError("include", Message("{name} contains no source file", name=quoted(name)))
    return {path: partial(_read_text, read) for path, read in kept.items()}


def _folder_at(root: Path) -> Folder:
    if not root.is_dir():
        raise CaseError("include", Message("{name} is not a folder", name=quoted(str(root))))
    found = list(islice(root.rglob("*"), MAX_INCLUDE_ENTRIES + 1))
    if len(found) > MAX_INCLUDE_ENTRIES:
        reason = Message(
            "{name} has more than {limit:,} entries, which is the limit",
            name=quoted(root.name),
            limit=MAX_INCLUDE_ENTRIES,
        )
        raise CaseError("include", reason)
    files = {
        file.relative_to(root).as_posix(): partial(read_file, file, MAX_SOURCE_BYTES, "include")
        for file in found
        if file.is_file()
    }
    return include_folder(root.resolve().name, files)


def files_with_headers(path: str | os.PathLike[str], include: Iterable[str | os.PathLike[str]]) -> dict[str, str]:
    """An earlier folder wins."""
    files = files_at(path)
    folders = [_folder_at(Path(root)) for root in ([include] if isinstance(include, str | os.PathLike) else include)]
    return with_included(files, *folders)


def case_of(
    files: Mapping[str, str], entry: str | None = None, *, chip: str | None = None, **given: Any
) -> dict[str, Any]:
    """A case with what the source says: its chip, tensors, types and attributes.

    `given` are further fields of the problem. If they hold no shape, the first input gets an example.
    """
    problem = Problem.parse({"files": files, "entry": entry, **given}, "problem")
    if not chip:
        configs = Operator(Project(problem.files, CHIPS[DEFAULT_CHIP]["arch"]), None, problem.defines).declaration.chips
        chip = next((chip for config, chip in _CHIP_OF_CONFIG.items() if config in configs), DEFAULT_CHIP)
    hardware = resolve_hardware({"chip": chip}, DEFAULT_CHIP, as_host_sees_it=True)
    operator = Operator(Project(problem.files, hardware.arch), entry, problem.defines)
    tensors: dict[str, dict[str, Any]] = problem.given().get("tensors", {})
    if operator.declaration.tensors:
        operands = operands_of(problem, operator.tensors, bool(operator.declaration.tensors))
        choose_dtypes(operands)
        needs_example, written, tensors = all(one.shape is None for one in operands.values()), tensors, {}
        for name, operand in operands.items():
            example = EXAMPLE_SHAPE if needs_example and not tensors and not operand.is_output else None
            known = {"shape": example, "dtype": operand.dtype, "output": operand.is_output}
            own = written.get(name) or (written.get(operand.declared.name) if operand.shape is not None else None)
            tensors[name] = {field: value for field, value in known.items() if value} | (own or {})
    defaults = {name: default_of(attribute) for name, attribute in operator.declaration.attributes.items()}
    # JSON has no infinity. An attribute that is left out keeps its default anyway.
    attributes = {name: value for name, value in defaults.items() if not re.search("None|inf|nan", str(value))}
    filled = problem.given() | {"tensors": tensors, "attrs": attributes | problem.attrs}
    return {"version": VERSION, "kernel": "source", "hardware": {"chip": hardware.chip}, "problem": filled}


def read_operator(path: str | os.PathLike[str], *, include: Iterable[str | os.PathLike[str]] = ()) -> dict[str, Any]:
    """A case for the operator in a folder, a zip or one file. Change its shapes, and give it to `plan`.

    `include` lists folders with headers from outside the operator. The case takes in those that it needs.
    """
    return case_of(files_with_headers(path, include))
