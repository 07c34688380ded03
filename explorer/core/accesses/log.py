"""The access log: all that a kernel touches. Checks, `locate`, metrics and the shared pictures read nothing else."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from explorer.basics.arith import Array, Column
from explorer.basics.errors import CaseError, quoted, unknown
from explorer.basics.limits import MAX_BLOCKS
from explorer.basics.messages import Message
from explorer.core.accesses.blocks import Blocks, FoldedBlocks
from explorer.core.accesses.boxes import FAR, Boxes, TooManyBoxesError
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Records
from explorer.core.formula.table import Table

_MOST_LOCATED = MAX_BLOCKS // 4


@dataclass(frozen=True, eq=False)
class AccessLog:
    """Buffers, blocks, and the blocks' accesses in chunks of one site each. A site may have several chunks.

    `records_for` gives the accesses of any table of blocks, or of iterations of the folded loop; a log that does not
    come from formulas has none. With a folded loop, `records` covers the rows of `blocks.table` only.
    `prefilled` holds the parts of outputs that no block has to write. `least_bytes` is the traffic of moving each
    operand once, where that is not the size of the inputs and outputs.
    """

    buffers: Mapping[str, Buffer]
    blocks: Blocks
    records: Sequence[Records]
    records_for: Callable[[Table], list[Records]] | None = None
    prefilled: Mapping[str, Boxes] = field(default_factory=dict)
    least_bytes: int | None = None

    @property
    def outputs(self) -> list[Buffer]:
        return [buffer for buffer in self.buffers.values() if buffer.role == "output"]

    def of_buffer(self, name: str) -> list[Records]:
        if name not in self.buffers:
            raise CaseError("buffer", unknown(Message("buffer"), name, self.buffers))
        return [records for records in self.records if records.buffer.name == name]

    def writes_to(self, name: str) -> list[Records]:
        return [records for records in self.of_buffer(name) if records.mode != "read"]

    def prefilled_part(self, name: str) -> Boxes:
        return self.prefilled.get(name) or Boxes.join([])

    def rows_of(self, records: Records) -> Column:
        """The row of `blocks.table` that each record belongs to."""
        return self.blocks.rows_of(records.core, records.step)

    def boxes_by_row(self, chunks: Iterable[Records]) -> Boxes:
        """The boxes of several chunks, each marked with its row of `blocks.table`."""
        return Boxes.join([replace(records.boxes, row=self.rows_of(records)) for records in chunks])

    def block(self, core: int, step: int) -> tuple[Table, list[Records]]:
        """One block alone: a table of one row, and its accesses."""
        table = self.blocks.one(core, step)
        if self.records_for and (self.blocks.is_folded or not self.blocks.loop):
            return table, self.records_for(table)
        own = ((records, np.flatnonzero((records.core == core) & (records.step == step))) for records in self.records)
        return table, [records.take(which) for records, which in own if which.size]

    def records_with(self, table: Table) -> list[Records]:
        """The sites of `records` for other values of the same rows. Sites that have no formulas stay as they are."""
        return [records.site.origin.evaluated(records, table) for records in self.records]

    def issued(self) -> Iterator[Records]:
        """The accesses as the kernel issues them, with a folded loop unfolded."""
        if not (self.blocks.loop and self.records_for):
            return iter(self.records)
        return (records for table in self.blocks.loop.stretches() for records in self.records_for(table))

    def work(self) -> Array:
        """The load of each row of `blocks.table`."""
        table = self.blocks.table
        if self.blocks.work is not None:
            return np.maximum(table.evaluate(self.blocks.work), 0)
        moved = (records for records in self.records if records.buffer.space == "GM")
        return sum(
            (np.bincount(self.rows_of(one), one.boxes.sizes(), table.rows) for one in moved), np.zeros(table.rows)
        )

    def rows_touching(self, buffer: str, index: int) -> Column:
        """The rows of `blocks.table` whose records hold a flat element."""
        if not isinstance(index, int | np.integer) or abs(index) >= FAR:
            raise CaseError("index", Message("{value} is not an element index", value=quoted(index)))
        found = [self.rows_of(records)[_holding(records, int(index))] for records in self.of_buffer(buffer)]
        return np.unique(np.concatenate([np.zeros(0, np.int64), *found]))

    def locate(self, buffer: str, index: int) -> pd.DataFrame:
        """The blocks that touch a flat element."""
        return self.blocks.table.frame(self.rows_touching(buffer, index))


@dataclass(frozen=True, eq=False, kw_only=True)
class FoldedLog(AccessLog):
    """The log of `FoldedBlocks`. `irregular` names the buffers whose offsets do not move one way along the loop."""

    blocks: FoldedBlocks = field()
    records_for: Callable[[Table], list[Records]] = field()
    irregular: frozenset[str] = frozenset()

    def locate(self, buffer: str, index: int) -> pd.DataFrame:
        self.rows_touching(buffer, index)
        loop, rows = self.blocks.loop, self._rows_that_may_touch(buffer, index)
        if loop.counts[rows].sum() > loop.max_walked:
            limit = loop.unit.counted(loop.max_walked)
            raise CaseError(
                "index", Message("the search would have to examine more than {limit}, which is the limit", limit=limit)
            )
        frames = [self.blocks.table.frame(slice(0))]
        for table in loop.stretches(rows):
            holding = [_holding(records, int(index)) for records in self._of_buffer_in(table, buffer)]
            found = np.unique(np.concatenate([rows[:0], *holding]))
            frames.append(table.frame(found).set_index(self.blocks.numbers(table)[found]))
            if sum(map(len, frames)) > _MOST_LOCATED:
                limit = loop.unit.counted(_MOST_LOCATED)
                raise CaseError(
                    "index", Message("more than {limit} access this element, which is too many to list", limit=limit)
                )
        return pd.concat(frames)

    def _of_buffer_in(self, table: Table, buffer: str) -> list[Records]:
        return [records for records in self.records_for(table) if records.buffer.name == buffer]

    def _rows_that_may_touch(self, buffer: str, index: int) -> Column:
        if not self.blocks.loop.edges_suffice or buffer in self.irregular:
            return self.blocks.table.positions
        starts_below, ends_above = np.zeros((2, self.blocks.table.rows), bool)
        for table in self.blocks.loop.edges():
            for records in self._of_buffer_in(table, buffer):
                (low, high), rows = records.boxes.span(), self.rows_of(records)
                starts_below[rows[records.boxes.live & (low <= index)]] = True
                ends_above[rows[records.boxes.live & (high >= index)]] = True
        return np.flatnonzero(starts_below & ends_above)


def _holding(records: Records, index: int) -> Column:
    try:
        return records.boxes.rows_holding(index)
    except TooManyBoxesError:
        reason = Message(
            "the accesses to {buffer} cannot be searched, because their rows overlap too much",
            buffer=records.buffer.name,
        )
        raise CaseError("index", reason) from None
