"""Columns of a user's rows: their names matched to the plan's, and their values as exact integers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.basics.arith import Array, Column, Mask
from explorer.basics.errors import CaseError, InvalidValueError, quoted, unknown
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text, parse_int
from explorer.core.formula.table import Table
from explorer.core.formula.values import column_of

CORE_TYPE = "coreType"
LEFT_OUT = "-"


class Printed(NamedTuple):
    """`values` are int64, or Python integers where that is too narrow, and 0 where not `present`."""

    values: Array
    present: Mask

    def take(self, rows: Mask | Column) -> "Printed":
        return Printed(self.values[rows], self.present[rows])

    def differs(self, expected: Array) -> Mask:
        return self.present & (self.values != expected)


def normalize_name(name: object) -> str:
    """'params.offset_a_' and 'OffsetA' are one name."""
    return re.sub(r"[\W_]", "", re.split(r"\.|->", normalize_text(str(name)).strip(". "))[-1]).lower()


def parse_renames(entries: Iterable[str]) -> dict[str, str]:
    """['offB=offsetB, i=step', 'pid=-']"""
    renames = {}
    for entry in filter(str.strip, re.split(r"[,;\n]", normalize_text(",".join(entries)))):
        theirs, _, ours = (part.strip() for part in entry.partition("="))
        if not theirs or not ours:
            reason = Message("{entry} must have the form yourName=offsetB", entry=quoted(entry.strip()))
            raise CaseError("rename", reason)
        renames[theirs] = ours
    return renames


def comparable_names(table: Table) -> list[str]:
    fields = [name for name, value in table.constants.items() if isinstance(value, int)]
    return list(dict.fromkeys([*table.names, *(name for name in fields if "." not in name or _hidden(name, table))]))


def _hidden(field: str, table: Table) -> bool:
    return field.partition(".")[2] in table.values


def planned_values(table: Table, name: str) -> Array:
    data = table.values[name].data if name in table.values else column_of(np.ravel(table.constants[name]).tolist())
    return np.broadcast_to(data, table.rows)


def match_columns(
    theirs: Sequence[str], table: Table, renames: Mapping[str, str], unread: Iterable[str] = ()
) -> dict[str, str]:
    """Their name to ours, or to LEFT_OUT. A rename comes first, then the same spelling, then a similar one.

    `unread` are names that the file has, but whose values the reader left out.
    """
    ours = comparable_names(table)
    # A short field name must match exactly: a user's loop counter m is not the problem's M.
    by_normal_name = {normalize_name(name): name for name in reversed(ours) if len(name) > 2 or name in table.values}
    matched: dict[str, str] = {}
    for source, target in renames.items():
        column = (
            source if source in theirs else {normalize_name(name): name for name in theirs}.get(normalize_name(source))
        )
        found = target if target in (*ours, LEFT_OUT) else by_normal_name.get(normalize_name(target))
        if found is None:
            raise CaseError("rename", unknown(Message("column of the plan"), target, ours))
        if column is None and found in ("core", "step") and found in theirs:
            continue  # the reader has applied it
        if column is None and normalize_name(source) in map(normalize_name, unread):
            continue
        if column is None:
            raise CaseError("rename", unknown(Message("column of yours"), source, theirs))
        if found != LEFT_OUT and found in matched.values():
            raise CaseError("rename", Message("two columns are renamed to {name}", name=found))
        matched[column] = found
    for find in (lambda name: name if name in ours else None, lambda name: by_normal_name.get(normalize_name(name))):
        for name in theirs:
            if name not in matched and (found := find(name)) and found not in matched.values():
                matched[name] = found
    return {name: matched[name] for name in theirs if name in matched}


def exact_values(series: "pd.Series[Any]") -> Printed:
    present = series.notna().to_numpy()
    if series.dtype.kind in "ib":
        return Printed(series.to_numpy(np.int64, na_value=0), present)
    try:
        cells = zip(series.tolist(), present.tolist(), strict=True)
        return Printed(column_of([parse_int(cell) if there else 0 for cell, there in cells]), present)
    except InvalidValueError as fault:
        reason = fault.reason
        if series.dtype.kind == "f":
            reason = Message("{reason}; floats are not exact above 2^53, so use an integer dtype", reason=reason)
        raise CaseError(str(series.name)[:60], reason) from None


def integer_series(numbers: Sequence[int | None]) -> "pd.Series[Any]":
    """The first of int64, uint64 and Python integers that holds every value. None is an absent cell."""
    cells = np.array(numbers, dtype=object)
    absent = np.equal(cells, None)  # type: ignore[call-overload]
    for dtype in (np.int64, np.uint64):
        try:
            values = np.where(absent, 0, cells).astype(dtype)
        except OverflowError:
            continue
        return pd.Series(pd.arrays.IntegerArray(values, absent) if absent.any() else values)
    return pd.Series(cells, dtype=object)
