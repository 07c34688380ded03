"""Find the launches in a file of any of the kinds that are understood."""

import codecs
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from explorer.basics.decoding import decode_text
from explorer.basics.errors import CaseError, in_field, quoted
from explorer.basics.messages import Message, Series, sentences
from explorer.basics.parsing import normalize_text, parse_int
from explorer.core.cases.document import read_file
from explorer.planning.registry import kernel_name
from explorer.readers.logs.device_prints import DevicePrints, pointer
from explorer.readers.logs.fault_report import FaultReports
from explorer.readers.logs.host_log import HostLog
from explorer.readers.logs.host_refusals import HostRefusals
from explorer.readers.logs.kernel_formats import format_of, kernel_of_operator, operator_kernels
from explorer.readers.logs.launch_tables import find_header, read_table
from explorer.readers.logs.lines import place_in_file, split_line
from explorer.readers.logs.named_values import is_list_of_values, listed_values
from explorer.readers.logs.parsed_launch import Hint, ParsedLaunch
from explorer.readers.logs.record import Record
from explorer.readers.logs.sanitizer import SanitizerReports
from explorer.readers.logs.source_strings import SourceStrings
from explorer.readers.logs.tiling_bytes import decode_binary, decode_string
from explorer.readers.logs.tiling_words import parse_words
from explorer.readers.unread import Unread

MAX_FILE_BYTES = 256 * 2**20
MAX_LINE_LENGTH = 2**17
MAX_TILING_BYTES = 4096
_STRETCH = 2**20
_OVERLONG = Message("The line is too long. Only its first {limit:,} characters are read.", limit=MAX_LINE_LENGTH)
_ZERO_BYTES = Message("It contains zero bytes. UTF-16 text may have been appended to the file.")
_NO_LIST = Message("It is not a list of names and values.")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[mK]")
_ONLY_NUMBERS = re.compile(r'(?:[\s",;\[\]]*+-?\d++){4,}+[\s",;\[\]]*+')


def understood() -> list[Message]:
    """The kinds of file that are read."""
    operators = ", ".join(format_of(kernel).operators[0] for kernel in operator_kernels())
    return [
        Message("host logs (plog) of {operators}", operators=operators),
        Message("tiling dumps of any operator (DumpTilingInfo, PrintTilingData)"),
        Message("tiling lines of any operator (name: value, name: value)"),
        Message("unit-test strings (expectTilingData) and CSV tables with a tilingData column"),
        Message("raw tiling .bin files"),
        Message("AI Core error reports, and calls that the host refused"),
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
    hint, unread = _hint(kernel, tiling_key), Unread()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    is_binary = name.lower().endswith(".bin") or data.startswith(b"\x93NUMPY") or (b"\0" in data[:64] and not is_utf16)
    found = (
        [_from_binary(data, name, hint)] if data and is_binary else _from_text(decode_text(data), name, hint, unread)
    )
    left_out = unread.notes()
    if not found:
        reason = Message(
            "contains nothing in a supported format. A host log has tiling lines only at level INFO or DEBUG "
            "(ASCEND_GLOBAL_LOG_LEVEL=1 or 0). Supported formats: {kinds}.",
            kinds=Series("; ", understood()),
        )
        raise CaseError("file", sentences(reason, *left_out))
    # Nothing tells which launch an unknown line belongs to, so each record has the whole account.
    return [Record(launch, left_out) for launch in sorted(found, key=lambda launch: (bool(launch.page), launch.line))]


def _too_large() -> CaseError:
    return CaseError(
        "file",
        Message(
            "is larger than the limit of {limit} MiB; keep only the lines of your operator, for example with grep",
            limit=MAX_FILE_BYTES >> 20,
        ),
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


def _lines(content: str) -> Iterator[str]:
    start = 0
    while start < len(content):
        # One stretch at a time, because a list of all lines takes several times the file's size.
        end = content.find("\n", start + _STRETCH) + 1 or len(content)
        stretch = content[start:end]
        stretch = stretch.replace("\r\n", "\n").replace("\r", "\n") if "\r" in stretch else stretch
        for line in stretch.removesuffix("\n").split("\n"):
            text = line[:MAX_LINE_LENGTH] + "\n"
            text = _COLOUR.sub("", text) if "\x1b" in text else text
            yield text if text.isascii() else normalize_text(text)
        start = end


def _from_text(content: str, name: str, hint: Hint, unread: Unread) -> list[ParsedLaunch]:
    is_short = len(content) <= MAX_LINE_LENGTH
    if is_short and _ONLY_NUMBERS.fullmatch(text := "".join(_lines(content))):
        launch = ParsedLaunch(Message("string of words"), kernel=hint.kernel or kernel_of_operator(name))
        decode_string(launch, parse_words(text), hint.tiling_key)
        return [launch]
    header = find_header(_lines(content))
    if header and header.kind != "blocks":
        return read_table(_lines(content), header, hint)
    if found := _from_log(content, hint, unread):
        return found
    if header:
        return [pointer("diff", header.line)]
    return _from_bare_lists(content, unread) if is_short else []


def _finder(cues: Iterable[str]) -> Callable[[str], object]:
    """Cues are grouped by their first character, so that one comparison rules out a whole group."""
    groups = itertools.groupby(sorted(set(cues)), key=lambda cue: cue[0])
    branches = (f"{re.escape(first)}(?:{'|'.join(re.escape(cue[1:]) for cue in group)})" for first, group in groups)
    return re.compile("|".join(branches)).search


def _from_log(content: str, hint: Hint, unread: Unread) -> list[ParsedLaunch]:
    host, prints = HostLog(hint, unread), DevicePrints()
    refusals, strings = HostRefusals(hint, unread), SourceStrings(hint)
    parsers = (host, FaultReports(hint, unread), SanitizerReports(hint, unread), strings)
    # Most lines of a log concern no parser, and a search for plain words tells that quickly.
    cues = [(parser, _finder(parser.cues)) for parser in parsers]
    may_be_refusal = _finder(refusals.cues)
    has_any_cue = _finder([*host.list_cues, *(cue for parser in (*parsers, refusals) for cue in parser.cues)])
    is_inside_a_message = False
    for number, text in enumerate(_lines(content), 1):
        if len(text) > MAX_LINE_LENGTH:
            unread.add(_OVERLONG, number, text)
        if "\0" in text and len(visible := text.replace("\0", "").strip()) > 1:
            unread.add(_ZERO_BYTES, number, visible)
        cued = is_inside_a_message or has_any_cue(text)
        if not cued and (text.startswith(("[INFO] ", "[DEBUG] ", "[ERROR] ")) or not ("=" in text or ":" in text)):
            continue
        line = split_line(number, text.removesuffix("\n"))
        taken = False
        if cued:
            for parser, has_cue in cues:
                if parser.wants_every_line or has_cue(text):
                    taken |= parser.feed(line)
            is_inside_a_message = host.wants_every_line or strings.wants_every_line
            # An error text is seen whole, also where it is a core's error, to tell that from a refusal.
            if not (taken and line.pid) and may_be_refusal(text):
                taken |= refusals.feed(line)
        if not (taken or line.pid):
            taken = prints.feed(line)
        if cued and not taken:
            host.feed_list(line)
    return [launch for parser in (*parsers, refusals, prints) for launch in parser.finish()]


def _from_bare_lists(content: str, unread: Unread) -> list[ParsedLaunch]:
    """Names and values with no sign of who wrote them count as tiling only where a file holds nothing else."""
    found: list[ParsedLaunch] = []
    for number, text in enumerate(_lines(content), 1):
        message = split_line(number, text).message
        if values := listed_values(message) if is_list_of_values(message, after_label=True) else {}:
            if not found or values.keys() & found[-1].named.keys():
                found.append(ParsedLaunch(Message("names and values: {place}", place=place_in_file(number)), number))
            found[-1].named |= values
        elif found and message.strip():
            unread.add(_NO_LIST, number, message)
    counts = (sum(not isinstance(value, str) for value in launch.named.values()) for launch in found)
    return found if max(counts, default=0) > 1 else []
