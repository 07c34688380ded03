"""Find the launches in a file of any of the kinds that are understood."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from explorer.basics.errors import CaseError, in_field, quoted
from explorer.basics.messages import Message, Series
from explorer.basics.parsing import normalize_text, parse_int
from explorer.core.cases.document import read_file
from explorer.planning.registry import kernel_name
from explorer.readers.logs.device_prints import DevicePrints, pointer
from explorer.readers.logs.fault_report import FaultReports
from explorer.readers.logs.host_log import HostLog
from explorer.readers.logs.kernel_formats import format_of, kernel_of_operator, operator_kernels
from explorer.readers.logs.launch_tables import find_header, read_table
from explorer.readers.logs.lines import split_line
from explorer.readers.logs.parsed_launch import Hint, ParsedLaunch
from explorer.readers.logs.record import Record
from explorer.readers.logs.sanitizer import SanitizerReports
from explorer.readers.logs.source_strings import SourceStrings
from explorer.readers.logs.tiling_bytes import decode_binary, decode_string
from explorer.readers.logs.tiling_words import parse_words

MAX_FILE_BYTES = 256 * 2**20
MAX_LINE_LENGTH = 2**17
MAX_TILING_BYTES = 4096
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[mK]")
_ONLY_NUMBERS = re.compile(r'(?:[\s",;\[\]]*+-?\d++){4,}+[\s",;\[\]]*+')


def understood() -> list[Message]:
    """The kinds of file that are read."""
    operators = ", ".join(format_of(kernel).operators[0] for kernel in operator_kernels())
    return [
        Message("host logs (plog) of {operators}", operators=operators),
        Message("tiling dumps of any operator (DumpTilingInfo, PrintTilingData)"),
        Message("unit-test strings (expectTilingData) and CSV tables with a tilingData column"),
        Message("raw tiling .bin files"),
        Message("AI Core error reports"),
        Message("profiler tables (op_summary, kernel_details)"),
        Message("msSanitizer reports"),
        Message("kernel prints and DumpTensor text"),
    ]


def read(path: str | os.PathLike[str], kernel: str | None = None, tiling_key: int | None = None) -> list[Record]:
    """The launches in a log, unit test, .bin or CSV. `kernel` and `tiling_key` serve data that names neither."""
    if os.path.isfile(path) and os.path.getsize(path) > MAX_FILE_BYTES:
        raise _too_large()
    return read_data(read_file(path, MAX_FILE_BYTES, "file"), Path(path).name, kernel, tiling_key)


def read_data(data: bytes, name: str = "", kernel: str | None = None, tiling_key: object = None) -> list[Record]:
    if len(data) > MAX_FILE_BYTES:
        raise _too_large()
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) and not name.lower().endswith(".bin"):
        raise CaseError("file", Message("is UTF-16 text; save it as UTF-8"))
    hint = _hint(kernel, tiling_key)
    if data and (name.lower().endswith(".bin") or b"\0" in data[:64] or data.startswith(b"\x93NUMPY")):
        found = [_from_binary(data, name, hint)]
    else:
        found = _from_text(data, name, hint)
    if not found:
        raise CaseError(
            "file",
            Message(
                "holds nothing that is known. Understood are: {kinds}. "
                "A host log has tiling lines only at level INFO or DEBUG",
                kinds=Series("; ", understood()),
            ),
        )
    return [Record(launch) for launch in sorted(found, key=lambda launch: (bool(launch.page), launch.line))]


def _too_large() -> CaseError:
    return CaseError(
        "file",
        Message("is larger than the limit of {limit} MiB; cut it, for example with grep", limit=MAX_FILE_BYTES >> 20),
    )


def _hint(kernel: str | None, tiling_key: object) -> Hint:
    name = kernel and (kernel_of_operator(kernel) or kernel_name(kernel))
    if name and name not in (known := operator_kernels()):
        reason = Message(
            "{kernel} has no host tiling to read; choose from {known}", kernel=quoted(kernel), known=", ".join(known)
        )
        raise CaseError("kernel", reason)
    with in_field("tilingKey"):
        return Hint(name or None, None if tiling_key is None else parse_int(tiling_key))


def _from_binary(data: bytes, name: str, hint: Hint) -> ParsedLaunch:
    if data.startswith(b"\x93NUMPY") or (len(data) > MAX_TILING_BYTES and not hint.kernel and "tiling" not in name):
        return pointer("tensors")
    if len(data) > 8 * MAX_TILING_BYTES:
        raise CaseError(
            "file",
            Message(
                "has {size:,} bytes; the limit for tiling data is {limit:,}", size=len(data), limit=8 * MAX_TILING_BYTES
            ),
        )
    launch = ParsedLaunch(
        Message("raw tiling: {size} bytes", size=len(data)), kernel=hint.kernel or kernel_of_operator(name)
    )
    decode_binary(launch, data, hint.tiling_key)
    return launch


def _lines(data: bytes) -> Iterator[str]:
    for line in io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace"):
        text = line[:MAX_LINE_LENGTH]
        text = _COLOUR.sub("", text) if "\x1b" in text else text
        yield text if text.isascii() else normalize_text(text)


def _from_text(data: bytes, name: str, hint: Hint) -> list[ParsedLaunch]:
    if len(data) <= MAX_LINE_LENGTH and _ONLY_NUMBERS.fullmatch(text := "".join(_lines(data))):
        launch = ParsedLaunch(Message("string of words"), kernel=hint.kernel or kernel_of_operator(name))
        decode_string(launch, parse_words(text), hint.tiling_key)
        return [launch]
    header = find_header(_lines(data))
    if header and header.kind != "blocks":
        return read_table(_lines(data), header, hint)
    return _from_log(data, hint) or ([pointer("diff", header.line)] if header else [])


def _from_log(data: bytes, hint: Hint) -> list[ParsedLaunch]:
    parsers = (HostLog(hint), FaultReports(hint), SanitizerReports(hint), SourceStrings(hint))
    prints = DevicePrints()
    # Most lines of a log concern no parser, and a search for plain words tells that quickly.
    cues = [(parser, re.compile("|".join(map(re.escape, parser.cues))).search) for parser in parsers]
    overlong = 0
    for number, text in enumerate(_lines(data), 1):
        if len(text) >= MAX_LINE_LENGTH:
            overlong = overlong or number
        interested = [parser for parser, has_cue in cues if parser.wants_every_line or has_cue(text)]
        if interested or (("=" in text or ":" in text) and not text.startswith(("[INFO] ", "[DEBUG] ", "[ERROR] "))):
            line = split_line(number, text.removesuffix("\n"))
            for parser in interested:
                parser.feed(line)
            if not line.pid:
                prints.feed(line)
    found = [*(launch for parser in parsers for launch in parser.finish()), *prints.finish()]
    for launch in found[:1] if overlong else ():
        launch.warnings.append(
            Message("Line {number} is read only up to character {limit:,}.", number=overlong, limit=MAX_LINE_LENGTH)
        )
    return found
