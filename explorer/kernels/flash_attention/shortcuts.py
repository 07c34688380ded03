"""The shared checks for a plan with many tasks. Two shortcuts give the same findings from far fewer records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from explorer.basics.arith import Column
from explorer.core.accesses.boxes import FAR, Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.log import AccessLog
from explorer.core.checking.coverage import cover
from explorer.core.checking.shared import check_log
from explorer.core.findings import Finding
from explorer.core.formula.table import Table
from explorer.hardware.chips import Hardware
from explorer.kernels.flash_attention.folding import AttentionLog
from explorer.kernels.flash_attention.schedule import places_in_a_head

# With fewer tasks, the shortcuts save nothing.
LEAST_TASKS = 2000


def shared_findings(log: AttentionLog, hardware: Hardware) -> Iterator[Finding]:
    if log.blocks.table.rows < LEAST_TASKS:
        return check_log(log, hardware)
    log = _without_proven_outputs(log)
    if log.blocks.loop.edges_suffice:
        found = list(check_log(_with_outer_heads(log), hardware))
        # A loop that is too long to walk has its faults counted at its ends, and that needs all heads.
        if not any(finding.kind == "not-checked" for finding in found):
            return iter(found)
    return check_log(log, hardware)


def _with_outer_heads(log: AttentionLog) -> AttentionLog:
    loop = replace(log.blocks.loop, edges=lambda: [log.blocks.table, outer_edges(log)])
    return replace(log, blocks=replace(log.blocks, loop=loop))


def outer_edges(log: AttentionLog) -> Table:
    """The edge tiles before each task's last one, for the lowest and the highest head only.

    The built-in offsets grow with the head, as they do along the key loop, so the other heads lie between these.
    """
    table = log.blocks.table
    (place, count), number = places_in_a_head(table), table["multiCoreInnerIdx"]
    lowest, highest = np.full(count, number.max()), np.zeros(count, np.int64)
    np.minimum.at(lowest, place, number)
    np.maximum.at(highest, place, number)
    tasks = np.flatnonzero((number == lowest[place]) | (number == highest[place]))
    loop_counts = log.inner_edges(tasks)
    return log.blocks.loop.unfold(np.tile(tasks, len(loop_counts)), np.concatenate(loop_counts))


def _without_proven_outputs(log: AttentionLog) -> AttentionLog:
    """An output that is proven here to be written exactly once loses its role, so that it is not counted again.

    Any other output is left to the shared check, which can name the tiles behind a fault.
    """
    order = np.argsort(log.blocks.table["multiCoreInnerIdx"])
    proven = {one.name: replace(one, role="scratch") for one in log.outputs if _is_written_once(log, one, order)}
    return replace(log, buffers={**log.buffers, **proven})


def _is_written_once(log: AccessLog, output: Buffer, order: Column) -> bool:
    runs = joined_rows([records.boxes for records in log.writes_to(output.name)], order)
    if runs is None:
        return False
    coverage = cover(Boxes.join([runs, log.prefilled_part(output.name)]), 0, output.size)
    return coverage.limit == output.size and not coverage.excess.size


def joined_rows(sites: Sequence[Boxes], order: Column) -> Boxes | None:
    """Fewer boxes that hold each element as often as the given ones. None unless all have one width and one pitch.

    Each site has a box per task. In `order`, a box is joined to the one before it if it starts at that one's next row.
    """
    if not all(len(boxes.extents) == 2 and boxes.surely_within(FAR) for boxes in sites):
        return None
    forms = {tuple(map(_only_value, (boxes.extents[1], *boxes.strides))) for boxes in sites}
    width, pitch, stride = forms.pop()
    if forms or not (width and pitch and stride):
        return None
    offsets = np.column_stack([boxes.offset[order] for boxes in sites]).ravel()
    rows = np.column_stack([boxes.extents[0][order] for boxes in sites]).ravel()
    if not (live := rows > 0).all():
        offsets, rows = offsets[live], rows[live]
    opens = np.ones(len(offsets), bool)
    opens[1:] = offsets[1:] != offsets[:-1] + rows[:-1] * pitch
    starts = np.flatnonzero(opens)
    return Boxes.of(offsets[starts], [np.add.reduceat(rows, starts), width], [pitch, stride])


def _only_value(column: Column) -> int:
    """The value of all rows, or 0 if they differ."""
    return int(column[0]) if column.strides == (0,) or (column == column[0]).all() else 0
