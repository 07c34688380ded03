"""The records of the access log, put in order and joined into the instructions that a core performs."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Column
from explorer.core.accesses.boxes import Box, Boxes
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.records import Mode, Records
from explorer.core.formula.table import Table
from explorer.kernels.matmul.accesses import PLACES_PER_SLICE

_STAGE_INDICES = {"aL1": "l1Stage", "bL1": "l1Stage", "aL0": "l0Stage", "bL0": "l0Stage"}


class Access(NamedTuple):
    """One record. `stage` says which copy of a double buffer is meant."""

    buffer: str
    stage: int
    mode: Mode
    box: Box


class Instruction(NamedTuple):
    """A write with the reads that lead up to it. `row` is its row of the slice table, and `sizes` are Mmad's there."""

    row: int
    sources: tuple[Access, ...]
    target: Access
    sizes: tuple[int, int, int]


def tile_programs(log: AccessLog, tiles: Column, slices: Table) -> list[list[Instruction]]:
    """A program for each of the rows `tiles` of the block table. `slices` is their unfolded loop."""
    per_tile = slices.rows // len(tiles)
    chunks = log.records_for(slices) if log.records_for else []
    timeline = [entry for records in chunks for entry in _timed(records, slices)]
    ends = np.arange(1, len(tiles) + 1) * per_tile * PLACES_PER_SLICE - 1
    for records in log.writes_to("c"):
        rows = log.rows_of(records)
        own = np.flatnonzero(np.isin(rows, tiles))
        stores = _accesses(records, records.boxes.take(own), repeat(0))
        timeline += zip(ends[tiles.searchsorted(rows[own])].tolist(), stores, strict=True)
    sizes = list(zip(*((slices[name] % 2**16).tolist() for name in ("mmadM", "nRound", "mmadK")), strict=True))
    programs: list[list[Instruction]] = [[] for _ in tiles]
    sources: tuple[Access, ...] = ()
    for sequence, access in sorted(timeline, key=itemgetter(0)):
        if access.mode == "read":
            sources += (access,)
        else:
            row = sequence // PLACES_PER_SLICE
            programs[row // per_tile].append(Instruction(row, sources, access, sizes[row]))
            sources = ()
    return programs


def _timed(records: Records, slices: Table) -> Iterator[tuple[int, Access]]:
    index = _STAGE_INDICES.get(records.buffer.name)
    stages = slices[index][records.sequence // PLACES_PER_SLICE].tolist() if index else repeat(0)
    return zip(records.sequence.tolist(), _accesses(records, records.boxes, stages), strict=True)


def _accesses(records: Records, boxes: Boxes, stages: Iterable[int]) -> list[Access]:
    """Most slices repeat a few accesses, so each is made once."""
    columns = (column.tolist() for column in (boxes.offset, *boxes.extents, *boxes.strides))
    keys, split = list(zip(stages, *columns, strict=False)), 2 + len(boxes.extents)
    name, mode = records.buffer.name, records.mode
    made = {key: Access(name, key[0], mode, Box(key[1], key[2:split], key[split:])) for key in set(keys)}
    return [made[key] for key in keys]
