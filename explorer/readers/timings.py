"""The measured time of each launch in a profiler's table: op_summary or kernel_details, as msprof saves them."""

import io
import math
import re
from typing import NamedTuple

from explorer.basics.decoding import decode_text
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, sentences
from explorer.basics.parsing import normalize_text
from explorer.readers.logs.launch_tables import find_header, operands_in, table_rows
from explorer.readers.logs.parsed_launch import Operand
from explorer.readers.unread import Unread

MAX_TABLE_BYTES = 200 * 2**20
_MICROSECONDS = {"ns": 1e-3, "us": 1.0, "μs": 1.0, "ms": 1e3}
_NO_TIME = Message("Its duration is missing, or is not a positive number.")
_AMBIGUOUS = Message("The comma in its duration could be a decimal mark or a thousands separator. Use a decimal point.")
_NO_SHAPES = Message("It has no input shapes. Run the profiler again with shape recording turned on.")


class TimedLaunch(NamedTuple):
    operator: str
    inputs: list[Operand]
    outputs: list[Operand]
    microseconds: float
    start: float | None


def read_timings(data: bytes) -> tuple[list[TimedLaunch], Unread]:
    """The launches in the order of their start, or of the file if some have no start time."""
    text = decode_text(data)
    header = find_header(io.StringIO(text, newline=None))
    if not header or header.kind != "profiler":
        reason = Message("is not a profiler table: no header has both of the columns OP Type and Input Shapes")
        raise CaseError("times", reason)
    units = {name: re.fullmatch(r"(?:task)?duration(ns|us|μs|ms)", normalize_text(name)) for name in header.names}
    columns = [(name, _MICROSECONDS[unit[1]]) for name, unit in units.items() if unit]
    if len(columns) != 1 or header.names.count(columns[0][0]) > 1:
        raise CaseError("times", Message("needs exactly one column Task Duration(us) or Duration(us)"))
    (column, scale), launches, unread = columns[0], [], Unread()
    for line, row in table_rows(io.StringIO(text, newline=None), header):
        written, operator = normalize_text(row.get(column, "")), row.get("optype") or row.get("type", "")
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", written):
            unread.add(_AMBIGUOUS, line, written)
        elif not (duration := _number(written)):
            unread.add(_NO_TIME, line, written or header.separator.join(row.values()))
        elif not (inputs := list(operands_in(row, "input").values())):
            unread.add(_NO_SHAPES, line, operator or header.separator.join(row.values()))
        else:
            start = _number(row.get("taskstarttimeus") or row.get("starttimeus", ""))
            outputs = list(operands_in(row, "output").values())
            launches.append(TimedLaunch(operator, inputs, outputs, duration * scale, start))
    if not launches:
        raise CaseError(
            "times", sentences(Message("contains no launch that has both a duration and shapes."), *unread.notes())
        )
    if all(launch.start for launch in launches):
        launches.sort(key=lambda launch: launch.start or 0)
    return launches, unread


def _number(text: str) -> float | None:
    """'1234.5', '1,234.5', '1234,5' or '1.234,5'. None unless it is positive."""
    if grouped := re.fullmatch(r"\d{1,3}([,.\s])\d{3}(\1\d{3})*(?!\1)[.,]\d+", text):
        text = text.replace(grouped[1], "")
    if not re.fullmatch(r"\+?\d*[.,]?\d+([eE][+-]?\d+)?", text):
        return None
    number = float(text.replace(",", "."))
    return number if 0 < number < math.inf else None
