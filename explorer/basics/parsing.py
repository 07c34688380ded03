"""Numbers, lists and choices as people type them or paste them from a log."""

import math
import re
import unicodedata
from collections.abc import Sequence, Sized

import numpy as np

from explorer.basics.errors import InvalidValueError, quoted, unknown
from explorer.basics.limits import MAX_LIST_LENGTH
from explorer.basics.messages import Message

_INTEGER = re.compile(r"([+-]?)(?:0x([0-9a-f]{1,32})|(\d{1,40})(?:\.0*)?)(?:ul{0,2}|l{1,2}u?)?")
_GROUPED = re.compile(r"[+-]?\d{1,3}([,_' ]\d{3})+")
_OTHER_MARKS = str.maketrans({"−": "-", "–": "-", "、": ",", "【": "[", "】": "]", "\u200b": "", "\ufeff": ""})
_VALUE = Message("value")
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def normalize_text(text: str) -> str:
    """Full-width and typographic characters as their ASCII twins."""
    return unicodedata.normalize("NFKC", text).translate(_OTHER_MARKS)


def parse_int(value: object) -> int:
    """4096, '0x1000', '4,096' or '4096UL'."""
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    if isinstance(value, str):
        text = normalize_text(value).strip().rstrip(",;").lower()
        if _GROUPED.fullmatch(text):
            text = re.sub(r"[,_' ]", "", text)
        if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
            raise InvalidValueError(
                Message(
                    "{value} is ambiguous: the point can be a decimal point or a thousands separator. Write the "
                    "number without it",
                    value=quoted(value),
                )
            )
        if match := _INTEGER.fullmatch(text):
            sign, hexadecimal, decimal = match.groups()
            return int(sign + hexadecimal, 16) if hexadecimal else int(sign + decimal)
    raise InvalidValueError(
        Message("{value} is not a whole number (write it like 4096 or 0x1000)", value=quoted(value))
    )


def parse_real(value: object) -> float:
    """0.125, '1.25e-1', '0.125f' or '0,125'."""
    try:
        number = float(normalize_text(str(value)).strip().lower().removesuffix("f").replace("0,", "0.", 1))
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or re.search(r"[1-9]0*,", normalize_text(str(value))):
        raise InvalidValueError(Message("{value} is not a finite number (write it like 0.125)", value=quoted(value)))
    return number


def parse_int_rows(value: object) -> list[list[int]]:
    """[[1, 2], [3, 4]], or text with a row per line, per pair of brackets or between semicolons."""
    if isinstance(value, str):
        text = normalize_text(value)
        bracketed = re.findall(r"[\[{(]([^\[\]{}()]*)[\]})]", text)
        rows: list[object] = [*bracketed] or [row for row in re.split(r"[;\n]", text) if row.strip()]
        if bracketed and re.search(r"\w", re.sub(r"[\[{(][^\[\]{}()]*[\]})]", "", text)):
            raise InvalidValueError(Message("{value} has entries outside its brackets", value=quoted(value)))
    elif isinstance(value, list | tuple | np.ndarray) and all(isinstance(row, str | Sized) for row in value):
        rows = list(value)
    else:
        rows = [value]
    table = [parse_int_list(row) for row in rows[: MAX_LIST_LENGTH + 1]]
    if sum(map(len, table)) > MAX_LIST_LENGTH:
        raise InvalidValueError(Message("has more than {limit:,} entries, which is the limit", limit=MAX_LIST_LENGTH))
    return table


def parse_int_list(value: object) -> list[int]:
    """[4, 30, 96], '4, 30, 96', '(4;30;96)', '4 30 96' or '4x30x96'."""
    if isinstance(value, str):
        items: Sequence[object] = _split_list(value)
    elif isinstance(value, list | tuple | np.ndarray):
        items = list(value)
    else:
        items = [value]
    if len(items) > MAX_LIST_LENGTH:
        reason = Message("has {count:,} entries; the limit is {limit:,}", count=len(items), limit=MAX_LIST_LENGTH)
        raise InvalidValueError(reason)
    return [parse_int(item) for item in items]


def _split_list(value: str) -> list[str]:
    text = normalize_text(value).lower().removeprefix("torch.size").strip("[](){}\"' \t\r\n")
    if grouped := re.search(r"\d+,0\d\d(?!\d)", text):
        raise InvalidValueError(
            Message(
                "{value} is ambiguous: commas separate the entries, so do not use them inside a number",
                value=quoted(grouped[0]),
            )
        )
    if re.search(r"[,;]\s*[,;]", text):
        raise InvalidValueError(Message("{value} has an empty entry", value=quoted(value)))
    words = re.split(r"[\s,;×*]+", text)
    return [item for word in words for item in ([word] if _INTEGER.fullmatch(word) else word.split("x")) if item]


def parse_bool(value: object) -> bool:
    text = normalize_text(str(value)).strip().lower()
    if text not in _TRUTH:
        raise InvalidValueError(Message("{value} is neither true nor false", value=quoted(value)))
    return _TRUTH[text]


def parse_choice(value: object, options: Sequence[str], what: Message = _VALUE) -> str:
    """One of `options`, in any letter case."""
    text = normalize_text(str(value)).strip().lower()
    for option in options:
        if option.lower() == text:
            return option
    raise InvalidValueError(unknown(what, value, options))
