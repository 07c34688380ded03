"""The lists of values that DumpTensor prints into a kernel's log."""

import io
import re
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

import numpy as np

from explorer.basics.arith import Array, Mask
from explorer.basics.decoding import decode_text
from explorer.basics.errors import CaseError, InvalidValueError, quoted
from explorer.basics.messages import Message, Series
from explorer.basics.parsing import normalize_text
from explorer.hardware.dtypes import DTYPES, DType, dtype_name
from explorer.readers.tensors.number_lists import read_number_list

MAX_TEXT_BYTES = 128 * 2**20
MAX_DUMPS = 200_000
_HEADER = re.compile(r"DumpTensor\s*:", re.I)
_FIELD = re.compile(r"(desc|addr|data_type|position|dump_size)\s*=\s*([^\s,;]{1,40})", re.I)
_LINE_CORE = re.compile(r"\[ *(AI[CV]) +Block +(\d{1,9}) *(?:/ *\d+ *)?\]", re.I)
_HEAD_CORE = re.compile(r"DumpHead\s*:\s*(?:(AI[CV])-|block_id\s*=\s*)(\d{1,9})", re.I)
_OPENING = re.compile(r"\[[\s\[]*(?:[-+]|\.?\d[\d.e+-]*\s*(?:[,;\s\]]|$)|nan|inf|$)", re.I)
_SEPARATORS = str.maketrans("[],;", "    ")
_BATCH_LINES = 4096


@dataclass
class Dump:
    """One list as it stands in the log. `lines` pairs each line's number with its text, less any prefix.

    `notes` and `column_numbers` are those of a `NumberList`.
    """

    number: int
    core: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    prefix: str = ""
    lines: list[tuple[int, str]] = field(default_factory=list)
    depth: int = 0
    notes: list[Message] = field(default_factory=list)
    column_numbers: int = 0

    @property
    def label(self) -> Message:
        parts = [self.core, *(f"{name}={value}" for name, value in self.fields.items())]
        header = ", ".join(filter(None, parts)) or Message("a bare list")
        return Series(": ", [str(self.number), header])

    def __str__(self) -> str:
        return str(self.label)

    @property
    def is_cut(self) -> bool:
        return self.depth > 0

    @property
    def stated_size(self) -> int | None:
        size = self.fields.get("dump_size", "")
        return int(size) if size.isdecimal() else None

    def dtype(self, default: DType, name: str) -> DType:
        try:
            return DTYPES[dtype_name(self.fields.get("data_type", default.name))]
        except InvalidValueError as fault:
            raise CaseError(name, Message("dump {number}: {reason}", number=self.number, reason=fault.reason)) from None

    def take(self, line_number: int, line: str) -> bool:
        """Add a line if it belongs to the list. True once the list is closed."""
        if self.prefix and (prefix := _like(self.prefix).match(line)):
            line = line[prefix.end() :]
        line = line.strip()
        if line and (self.lines or _OPENING.match(line)):
            self.lines.append((line_number, line))
            self.depth += line.count("[") - line.count("]")
        return bool(self.lines) and self.depth <= 0

    def values(self, dtype: DType, name: str) -> tuple[Array, Mask]:
        """The numbers as printed, in 64 bits, and which of them are a `-`."""
        wide = np.dtype(np.float64 if dtype.is_float else np.uint64 if dtype.name == "uint64" else np.int64)
        lines = list(self.lines)
        if self.is_cut:  # the last number may have lost digits
            number, text = lines.pop()
            lines.append((number, text[: max(map(text.rfind, ",;]")) + 1]))
        batches = [lines[start : start + _BATCH_LINES] for start in range(0, len(lines), _BATCH_LINES)]
        parts = [_numbers(batch, wide, name) for batch in batches]
        if not sum(values.size for values, _ in parts):
            raise CaseError(name, Message("dump {number} has no list of values after its header", number=self.number))
        values, missing = zip(*parts, strict=True)
        return np.concatenate(values), np.concatenate(missing)


@lru_cache(64)
def _like(prefix: str) -> re.Pattern[str]:
    """Whatever stood before the header stands before its values too, with other line numbers and times."""
    return re.compile(r"\s*" + r"\d+".join(map(re.escape, re.split(r"\d+", prefix))))


def _numbers(lines: list[tuple[int, str]], wide: np.dtype, name: str) -> tuple[Array, Mask]:
    words = np.array(" ".join(text for _, text in lines).translate(_SEPARATORS).split(), object)
    missing = words == "-"
    words[missing] = "0"
    try:
        return words.astype(wide), missing
    except (ValueError, OverflowError):
        numbered = ((number, word) for number, text in lines for word in text.translate(_SEPARATORS).split())
        return np.array([_number(number, word, wide, name) for number, word in numbered], wide), missing


def _number(line: int, word: str, wide: np.dtype, name: str) -> float:
    """numpy.savetxt writes whole numbers as 3.390000e+02. A spreadsheet's 1.2E+11 has lost digits, and is refused."""
    try:
        if word == "-":
            return 0
        if wide.kind == "f":
            return float(word)
        exact, limits = Decimal(word), np.iinfo(wide)
        if limits.min <= exact <= limits.max and exact == int(exact) and int(exact.as_tuple().exponent) <= 0:
            return int(exact)
    except (ValueError, ArithmeticError):
        pass
    if wide.kind == "f":
        reason = Message(
            "line {line} has {word}, which is not a number. Write numbers like -1234.5, and - for an unknown value",
            line=line,
            word=quoted(word),
        )
    else:
        reason = Message(
            "line {line} has {word}, which is not an exact 64-bit integer. Write all digits, like -1234, or set a "
            "float dtype",
            line=line,
            word=quoted(word),
        )
    raise CaseError(name, reason)


def find_dumps(data: bytes | memoryview, name: str) -> list[Dump]:
    """Every dump of a log, in order. Text without a header is one bare list, as in an offline .txt dump."""
    if len(data) > MAX_TEXT_BYTES:
        raise CaseError(
            name, Message("has {size:,} bytes of text; the limit is {limit:,}", size=len(data), limit=MAX_TEXT_BYTES)
        )
    text = decode_text(bytes(data))
    text = text if text.isascii() else normalize_text(text)
    lines = enumerate(io.StringIO(text, newline=None), 1)
    if not _HEADER.search(text):
        listed = read_number_list(list(lines), name)
        return [Dump(1, lines=listed.lines, notes=listed.notes, column_numbers=listed.column_numbers)]
    dumps: list[Dump] = []
    unfinished: dict[str, Dump] = {}  # by core, because the lines of two cores can alternate
    core = ""
    for line_number, line in lines:
        if named := _LINE_CORE.search(line, 0, 400) or _HEAD_CORE.search(line, 0, 400):
            core = f"{(named[1] or 'block').upper()} {int(named[2])}"
        if header := _HEADER.search(line, 0, 400):
            if len(dumps) == MAX_DUMPS:
                raise CaseError(
                    name,
                    Message(
                        "has more than the limit of {limit:,} dumps; keep only the dumps that you need", limit=MAX_DUMPS
                    ),
                )
            fields = {key.lower(): value for key, value in _FIELD.findall(line[:800])}
            prefix = re.sub(r"\d+", "0", line[: header.start()].strip())
            dumps.append(Dump(len(dumps) + 1, core, fields, prefix))
            unfinished[core] = dumps[-1]
            line = line[line.find("[", header.end()) :] if "[" in line[header.end() :] else ""
        if core in unfinished and unfinished[core].take(line_number, line):
            del unfinished[core]
    if not dumps:
        raise CaseError(
            name, Message("has 'DumpTensor:' only in the middle of a long line; put each header on its own line")
        )
    return dumps
