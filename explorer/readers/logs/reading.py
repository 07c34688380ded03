"""Find the launches in a file of any of the kinds that are understood."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from explorer.basics.errors import CaseError, quoted
from explorer.basics.parsing import normalize_text, parse_int
from explorer.core.cases.document import read_file
from explorer.planning.registry import kernel_named
from explorer.readers.logs.device_prints import DevicePrints, pointer
from explorer.readers.logs.fault_report import FaultReports
from explorer.readers.logs.host_log import HostLog
from explorer.readers.logs.launch_tables import find_header, read_table
from explorer.readers.logs.lines import split_line
from explorer.readers.logs.parsed_launch import OPERATORS, Hint, ParsedLaunch, kernel_named
from explorer.readers.logs.record import Record
from explorer.readers.logs.sanitizer import SanitizerReports
from explorer.readers.logs.source_strings import SourceStrings
from explorer.readers.logs.tiling_bytes import decode_binary, decode_string
from explorer.readers.logs.tiling_words import parse_words

MAX_FILE_BYTES = 256 * 2**20
MAX_LINE_LENGTH = 2**17
MAX_TILING_BYTES = 4096
KERNELS = list(dict.fromkeys(OPERATORS.values()))
UNDERSTOOD = (
    "host logs (plog) of Slice, AttentionUpdate, Sparse4to2QuantMatmul and FlashAttentionScore",
    "tiling dumps of any operator (DumpTilingInfo, PrintTilingData)",
    "unit-test strings (expectTilingData) and CSV tables with a tilingData column",
    "raw tiling .bin files",
    "AI Core error reports",
    "profiler tables (op_summary, kernel_details)",
    "msSanitizer reports",
    "kernel prints and DumpTensor text",
)
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[mK]")
_ONLY_NUMBERS = re.compile(r'(?:[\s",;\[\]]*+-?\d++){4,}+[\s",;\[\]]*+')


def read(path: str | os.PathLike[str], kernel: str | None = None, tiling_key: int | None = None) -> list[Record]:
    """The launches in a log, unit test, .bin or CSV. `kernel` and `tiling_key` serve data that names neither."""
    if os.path.isfile(path) and os.path.getsize(path) > MAX_FILE_BYTES:
        raise _too_large()
    return read_data(read_file(path, MAX_FILE_BYTES, "file"), Path(path).name, kernel, tiling_key)


def read_data(data: bytes, name: str = "", kernel: str | None = None, tiling_key: object = None) -> list[Record]:
    if len(data) > MAX_FILE_BYTES:
        raise _too_large()
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) and not name.lower().endswith(".bin"):
        raise CaseError("file", "is UTF-16 text; save it as UTF-8")
    hint = _hint(kernel, tiling_key)
    if data and (name.lower().endswith(".bin") or b"\0" in data[:64] or data.startswith(b"\x93NUMPY")):
        found = [_from_binary(data, name, hint)]
    else:
        found = _from_text(data, name, hint)
    if not found:
        raise CaseError(
            "file",
            f"holds nothing that is known. Understood are: {'; '.join(UNDERSTOOD)}. "
            "A host log has tiling lines only at level INFO or DEBUG",
        )
    return [Record(evidence) for evidence in sorted(found, key=lambda evidence: (bool(evidence.page), evidence.line))]


def _too_large() -> CaseError:
    return CaseError("file", f"is larger than the limit of {MAX_FILE_BYTES >> 20} MiB; cut it, for example with grep")


def _hint(kernel: str | None, tiling_key: object) -> Hint:
    name = kernel and (kernel_named(kernel) or kernel_named(kernel).name)
    if name and name not in KERNELS:
        raise CaseError("kernel", f"{quoted(kernel)} has no host tiling to read; choose from {', '.join(KERNELS)}")
    try:
        return Hint(name or None, None if tiling_key is None else parse_int(tiling_key))
    except ValueError as fault:
        raise CaseError("tilingKey", str(fault)) from None


def _from_binary(data: bytes, name: str, hint: Hint) -> ParsedLaunch:
    if data.startswith(b"\x93NUMPY") or (len(data) > MAX_TILING_BYTES and not hint.kernel and "tiling" not in name):
        return pointer("tensors")
    if len(data) > 8 * MAX_TILING_BYTES:
        raise CaseError("file", f"has {len(data):,} bytes; the limit for tiling data is {8 * MAX_TILING_BYTES:,}")
    evidence = ParsedLaunch(f"raw tiling: {len(data)} bytes", kernel=hint.kernel or kernel_named(name))
    decode_binary(evidence, data, hint.tiling_key)
    return evidence


def _lines(data: bytes) -> Iterator[str]:
    for line in io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace"):
        text = line[:MAX_LINE_LENGTH]
        text = _COLOUR.sub("", text) if "\x1b" in text else text
        yield text if text.isascii() else normalize_text(text)


def _from_text(data: bytes, name: str, hint: Hint) -> list[ParsedLaunch]:
    if len(data) <= MAX_LINE_LENGTH and _ONLY_NUMBERS.fullmatch(text := "".join(_lines(data))):
        evidence = ParsedLaunch("string of words", kernel=hint.kernel or kernel_named(name))
        decode_string(evidence, parse_words(text), hint.tiling_key)
        return [evidence]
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
    found = [*(evidence for parser in parsers for evidence in parser.finish()), *prints.finish()]
    for evidence in found[:1] if overlong else ():
        evidence.warnings.append(f"Line {overlong} is read only up to character {MAX_LINE_LENGTH:,}.")
    return found
