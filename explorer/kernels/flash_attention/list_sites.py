"""Reads of a tensor list. Each tensor has a site, so each may hold only its own batch's records."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.basics.arith import Column
from explorer.core.accesses.boxes import Box
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Records
from explorer.core.accesses.sites import FormulaSite
from explorer.core.formula.table import Table


@dataclass(frozen=True)
class BatchSite(FormulaSite):
    """A site that only the tiles of one batch reach."""

    batch: int = 0

    def records(self, buffer: Buffer, table: Table, sequence: Column) -> Records:
        every_row = super().records(buffer, table, np.broadcast_to(sequence[:1], table.rows))
        if (own := np.flatnonzero(table["boIdx"] == self.batch)).size:
            return every_row.take(own)
        # As with any site that is skipped, the first row has an empty box.
        first = every_row.take(table.positions[:1])
        return replace(first, boxes=replace(first.boxes, extents=tuple(0 * extent for extent in first.boxes.extents)))


def box_of_row(records: Records, row: int) -> Box | None:
    """What a row of the table accesses at this site, if anything."""
    record = row
    if records.numbers is not None:
        record = int(records.numbers.searchsorted(row))
        if record == len(records) or records.numbers[record] != row:
            return None
    return records.boxes[record] if records.boxes.live[record] else None
