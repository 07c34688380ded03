"""What formulas must satisfy: no value wraps, and a replaced formula gives what the built-in one does."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from explorer.basics.messages import Message
from explorer.basics.quantities import TILE, WorkUnit
from explorer.core.findings import Finding, Kind, Severity
from explorer.core.formula.table import Table


def at_block(
    kind: Kind,
    table: Table,
    row: int,
    message: Message,
    *,
    count: int = 1,
    severity: Severity = "error",
    buffer: str | None = None,
    field: str | None = None,
    address: int | None = None,
) -> Finding:
    """A finding that points at one row of the table."""
    return Finding(kind, message, severity, buffer, field, *table.block_at(row), address, count)


def overflows(table: Table, unit: WorkUnit = TILE) -> Iterator[Finding]:
    for name, found in table.overflows.items():
        first = min(found, key=lambda overflow: overflow.row)
        is_shift_count = first.ctype.bits < 8
        values = {
            "name": name,
            "source": first.source,
            "type": Message("the range of a shift count") if is_shift_count else str(first.ctype),
            "range": f"{first.ctype.low}..{first.ctype.high}",
            "true": first.true_value,
            "wrapped": first.wrapped_value,
        }
        if place := table.place(first.row):
            message = Message(
                "In {name}, {source} does not fit {type} ({range}). This happens in {blocks}, first at {place}: "
                "{true} becomes {wrapped}.",
                blocks=unit.counted(first.count),
                place=place,
                **values,
            )
        else:
            message = Message("In {name}, {source} does not fit {type} ({range}): {true} becomes {wrapped}.", **values)
        core, step = (table.values[loop].at(first.row) if loop in table.indices else None for loop in ("core", "step"))
        yield Finding("overflow", message, field=name, core=core, step=step, count=first.count)


def differences(
    table: Table, built_in: Table, replaced: Sequence[str], harmless: Collection[str], unit: WorkUnit = TILE
) -> Iterator[Finding]:
    """A difference is an error, since data may then move elsewhere, except in the `harmless` formulas."""
    for name in replaced:
        rows = np.flatnonzero(table.values[name].data != built_in[name])
        if rows.size:
            row = int(rows[0])
            message = Message(
                "{name} differs from the built-in formula in {count:,} of {blocks}, first at {place}. This case has "
                "{yours}. The built-in formula has {ours}.",
                name=name,
                count=rows.size,
                blocks=unit.counted(table.rows),
                place=table.place(row),
                yours=table.explain(name, row),
                ours=built_in.explain(name, row),
            )
            severity: Severity = "warning" if name in harmless else "error"
            yield at_block("differs", table, row, message, severity=severity, field=name, count=rows.size)
