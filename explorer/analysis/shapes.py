"""A list of shapes to sweep: the same fields with other values in each row."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from explorer.basics.decoding import decode_text
from explorer.basics.errors import CaseError, InvalidValueError, in_field, quoted
from explorer.basics.limits import MAX_CASE_BYTES
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text, parse_int, parse_int_list
from explorer.core.cases.document import read_file

Shapes = Iterable[Mapping[str, object]] | pd.DataFrame | str | os.PathLike[str]


def load_shapes(shapes: Shapes) -> list[dict[str, int]]:
    """From dicts, a DataFrame, or the path of a table."""
    if isinstance(shapes, str | os.PathLike):
        return parse_shapes(decode_text(read_file(shapes, MAX_CASE_BYTES, "shapes")))
    given = shapes.to_dict("records") if isinstance(shapes, pd.DataFrame) else shapes
    rows: list[Any] = list(given) if isinstance(given, Iterable) else []
    if not rows or not all(isinstance(row, Mapping) and row and row.keys() == rows[0].keys() for row in rows):
        raise CaseError("shapes", Message("must be a list of dicts that all have the same keys"))
    with in_field("shapes"):
        return [{str(name): parse_int(row[name]) for name in rows[0]} for row in rows]


def parse_shapes(text: str) -> list[dict[str, int]]:
    """A line of field names, then a line for each shape. A line that starts with # is a comment."""
    lines = (
        (number, line.replace('"', "").strip(" \t,;"))
        for number, line in enumerate(normalize_text(text).splitlines(), 1)
    )
    rows = [(number, line) for number, line in lines if line and not line.startswith("#")]
    if len(rows) < 2:
        raise CaseError(
            "shapes", Message("needs one line of field names, such as M, N, K, followed by one line for each shape")
        )
    names, shapes = re.split(r"[\s,;×*]+", rows[0][1]), []
    if len(set(names)) < len(names):
        raise CaseError("shapes", Message("a field occurs twice in the line {line}", line=quoted(rows[0][1])))
    for number, line in rows[1:]:
        try:
            values = parse_int_list(line)
        except InvalidValueError as fault:
            raise CaseError("shapes", Message("line {line}: {reason}", line=number, reason=fault.reason)) from None
        if len(values) != len(names):
            reason = Message(
                "line {line} needs one number for each of {names}", line=number, names=quoted(", ".join(names))
            )
            raise CaseError("shapes", reason)
        shapes.append(dict(zip(names, values, strict=True)))
    return shapes
