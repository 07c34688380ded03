"""A trace as an access log.

Every access to GM is a record. An on-chip access that repeats is one record with a count, at its first occurrence.
A block ends with a write to an output, and the accesses since the last such write belong to it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explorer.basics.arith import Array, Column, Mask
from explorer.basics.messages import Message
from explorer.core.accesses.blocks import Blocks
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.records import Cause, Mode, Origin, Records, Site
from explorer.core.formula.table import Table
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.source.abi import ACCUMULATE, GM, READ, SPACES, TYPES, WRITE
from explorer.kernels.source.launch import GmBuffer
from explorer.kernels.source.naming import pool_names
from explorer.kernels.source.tracing.trace import Place, Trace

_MODES: dict[int, Mode] = {READ: "read", ACCUMULATE: "accumulate"}
_BYTE_COLUMNS = ("start", "bytes", "pitch", "outerPitch")
_MOST_COLUMN_BUFFERS = 8


@dataclass(frozen=True)
class SourceLine(Origin):
    """The call that makes a site's accesses."""

    place: Place

    def cause(self, record: int, axis: int | None = None) -> Cause:
        return Cause(file=self.place.file, line=self.place.line, call=self.place.call)


def _used_dtype(shapes: Array) -> str:
    """The type that most accesses have. Scalar loads through raw pointers show only the width."""
    names = [TYPES[code] for code in shapes["type"][np.argsort(-shapes["uses"], kind="stable")[:1]]]
    return names[0] if names and names[0] in DTYPES else "uint8"


def _in_whole_elements(dtype: str, size: int, shapes: Array, offsets: Column) -> bool:
    width = DTYPES[dtype].size
    columns = [shapes[name] for name in _BYTE_COLUMNS] + [offsets, np.array([size])]
    return DTYPES[dtype].bits >= 8 and not any(np.bitwise_or.reduce(column) % width for column in columns)


def _gm_buffer(declared: GmBuffer, shapes: Array, offsets: Column) -> Buffer:
    """A tensor that is accessed in parts of elements is held as bytes."""
    dtype = declared.dtype or _used_dtype(shapes)
    role: Any = declared.role or ("output" if (shapes["mode"] != READ).any() else "input")
    shape = declared.shape if declared.shape is not None else (declared.byte_size // DTYPES[dtype].size,)
    shape = shape or (1,)
    if _in_whole_elements(dtype, declared.byte_size, shapes, offsets):
        return Buffer(declared.name, dtype, shape, role=role, has_slack=True)
    rows = int(np.prod(shape[:-1], dtype=object))
    in_bytes = (
        (*shape[:-1], declared.byte_size // rows) if rows and declared.byte_size % rows == 0 else (declared.byte_size,)
    )
    return Buffer(declared.name, "uint8", in_bytes, role=role, axes=(Message("row"), Message("byte")), has_slack=True)


def _chip_buffer(name: str, pool: np.void, shapes: Array) -> Buffer:
    dtype, size = _used_dtype(shapes), int(pool["bytes"])
    if len(set(shapes["type"].tolist())) > 1 or not _in_whole_elements(dtype, size, shapes, shapes["start"]):
        dtype = "uint8"
    return Buffer(
        name,
        dtype,
        (size // DTYPES[dtype].size,),
        SPACES[pool["space"]],
        copies=int(pool["copies"]),
        start=int(pool["start"]),
    )


def _groups(keys: Array) -> Iterator[tuple[int, Column]]:
    """Each key with the positions that have it, in their order."""
    order = np.argsort(keys, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ():
        yield int(keys[members[0]]), members


class TraceIndex:
    """Finds the buffer, the block and the site of any record of a trace."""

    def __init__(self, trace: Trace, declared: Sequence[GmBuffer], files: Mapping[str, str]) -> None:
        self.trace = trace
        shapes = trace.shapes
        self.gm_shapes = trace.stream[trace.gm_positions]
        by_buffer = dict(_groups(shapes["pool"].astype(np.int16)[self.gm_shapes]))
        none = np.zeros(0, np.int64)
        self.gm_buffers = [
            _gm_buffer(
                buffer, shapes[trace.in_gm & (shapes["pool"] == number)], trace.offsets[by_buffer.get(number, none)]
            )
            for number, buffer in enumerate(declared)
        ]
        on_chip = np.flatnonzero(trace.is_access & ~trace.in_gm)
        by_pool = dict(_groups(shapes["pool"][on_chip]))
        names = pool_names(trace, files, {buffer.name for buffer in declared})
        self.chip_buffers = [
            _chip_buffer(name, pool, shapes[on_chip[by_pool.get(number, none)]])
            for number, (name, pool) in enumerate(zip(names, trace.pools, strict=True))
        ]
        # One site of the log: a call, with its mode and its buffer.
        keys = (shapes["site"] << 32) + (shapes["pool"] << 8) + (shapes["space"] << 4) + shapes["mode"]
        self.site_numbers = pd.factorize(keys)[0].astype(np.int32)
        self._sites: dict[int, Site] = {}
        self.block_starts = self._block_starts()
        self.block_cores = trace.cores_at(self.block_starts)
        first_blocks = self.block_cores.searchsorted(self.block_cores)
        self.block_steps = np.arange(len(first_blocks)) - first_blocks

    def buffer_of(self, space: int, pool: int) -> Buffer:
        return (self.gm_buffers if space == GM else self.chip_buffers)[pool]

    @cached_property
    def writes_output(self) -> Mask:
        """By shape."""
        shapes = self.trace.shapes
        outputs = [number for number, buffer in enumerate(self.gm_buffers) if buffer.role == "output"]
        return self.trace.in_gm & np.isin(shapes["mode"], (WRITE, ACCUMULATE)) & np.isin(shapes["pool"], outputs)

    def _block_starts(self) -> Column:
        trace = self.trace
        busy_cores = trace.core_starts[:-1][np.diff(trace.core_starts) > 0]
        after_writes = trace.gm_positions[self.writes_output[self.gm_shapes]] + 1
        after_writes = after_writes[after_writes < len(trace.stream)]
        after_writes = after_writes[trace.shapes["operand"][trace.stream[after_writes]] == 0]
        # What follows a core's last write is a block of its own only if it touches GM.
        next_in_gm = np.append(trace.gm_positions, len(trace.stream))[trace.gm_positions.searchsorted(after_writes)]
        stays = trace.cores_at(next_in_gm) == trace.cores_at(after_writes - 1)
        return np.sort(np.concatenate([busy_cores, after_writes[stays]]), kind="stable")

    def blocks_at(self, positions: Column) -> Column:
        return self.block_starts.searchsorted(positions, "right") - 1

    def block_of(self, core: int, position: int) -> tuple[int, int | None]:
        """The core and step of an event. The position may be the end of that core's records."""
        start, stop = self.trace.core_starts[core : core + 2]
        return core, int(
            self.block_steps[self.blocks_at(np.array([min(position, stop - 1)]))[0]]
        ) if stop > start else None

    def span_of(self, row: int) -> range:
        """The positions of one block."""
        return range(self.block_starts[row], np.append(self.block_starts, len(self.trace.stream))[row + 1])

    def _site(self, shape: int) -> Site:
        if (number := int(self.site_numbers[shape])) not in self._sites:
            row = self.trace.shapes[shape]
            place, buffer = self.trace.places[row["site"]], self.buffer_of(row["space"], row["pool"])
            self._sites[number] = Site(
                buffer, _MODES.get(row["mode"], "write"), SourceLine(place), f"{place.call}, {place.label}"
            )
        return self._sites[number]

    def chunks(self, positions: Column, shapes: Array, starts: Column, repeats: Column | None = None) -> list[Records]:
        """Records by site. `shapes` are rows of `trace.shapes`, and `starts` count bytes."""
        table, chunks, rows = self.trace.shapes, [], self.blocks_at(positions)
        keys = self.site_numbers[shapes]
        for _, members in _groups(keys.astype(np.int16) if keys.max(initial=0) < 2**15 else keys):
            own, blocks = shapes[members], rows[members]
            site, is_uniform = self._site(int(own[0])), own.min() == own.max()
            distinct, which = (
                (own[:1], None)
                if is_uniform
                else np.unique(own, return_inverse=True)
                if len(own) < 1000
                else pd.factorize(own)[::-1]
            )
            shown, width = table[distinct], site.buffer.dtype.size

            def column(values: Column, which: Column | None = which, count: int = len(own)) -> Column:
                return (
                    np.broadcast_to(values[0], count)
                    if which is None or values.min() == values.max()
                    else values[which]
                )

            axes = [
                (shown[count], shown[pitch] // width)
                for count, pitch in (("outerCount", "outerPitch"), ("count", "pitch"))
                if shown[count].max() > 1
            ]
            axes.append((shown["bytes"] // width, np.ones(len(shown), np.int64)))
            extents, strides = (tuple(map(column, side)) for side in zip(*axes, strict=True))
            boxes = Boxes(np.arange(len(own)), starts[members] // width, extents, strides)
            times = None if repeats is None else repeats[members]
            chunks.append(
                Records(
                    site, self.block_cores[blocks], self.block_steps[blocks], positions[members], boxes, repeats=times
                )
            )
        return chunks

    def chunks_at(self, positions: Column) -> list[Records]:
        positions = positions[self.trace.is_access[self.trace.stream[positions]]]
        return self.chunks(positions, self.trace.stream[positions], self.trace.starts_at(positions))


@dataclass(frozen=True, eq=False, kw_only=True)
class SourceLog(AccessLog):
    """The access log of a trace. The `sequence` of a record is its position in the trace."""

    index: TraceIndex

    def block(self, core: int, step: int) -> tuple[Table, list[Records]]:
        span = self.index.span_of(self.blocks.row_of(core, step))
        return self.blocks.one(core, step), self.index.chunks_at(np.arange(span.start, span.stop))

    def positions_touching(self, buffer: str, element: int) -> Column:
        """The records that hold a flat element, with every occurrence of those that repeat."""
        super().rows_touching(buffer, element)
        found = [records.sequence[records.boxes.rows_holding(int(element))] for records in self.of_buffer(buffer)]
        positions, stream = np.sort(np.concatenate([np.zeros(0, np.int64), *found])), self.index.trace.stream
        return positions if self.buffers[buffer].space == "GM" else np.flatnonzero(np.isin(stream, stream[positions]))

    def rows_touching(self, buffer: str, index: int) -> Column:
        return np.unique(self.index.blocks_at(self.positions_touching(buffer, index)))


def _block_columns(index: TraceIndex, chunks: Sequence[Records]) -> dict[str, Column]:
    """For each tensor, where a block's first access starts (-1 if it has none) and how many elements it moves."""
    count = len(index.block_starts)
    columns = {"core": index.block_cores, "step": index.block_steps, "line": np.zeros(count, np.int64)}
    written = np.zeros(count, np.int64)
    for buffer in [one for one in index.gm_buffers if one.role != "scratch"][:_MOST_COLUMN_BUFFERS]:
        offsets, counts, firsts = np.full(count, -1), np.zeros(count, np.int64), np.full(count, len(index.trace.stream))
        for records in (one for one in chunks if one.buffer is buffer):
            rows = index.blocks_at(records.sequence)
            sizes = np.bincount(rows, records.boxes.sizes(), count).astype(np.int64)
            counts += sizes
            opens = np.flatnonzero((np.diff(rows, prepend=-1) > 0) & (records.sequence < firsts[rows]))
            firsts[rows[opens]], offsets[rows[opens]] = records.sequence[opens], records.boxes.offset[opens]
            if buffer.role == "output" and records.mode != "read":
                columns["line"][rows], written = records.cause(0).line or 0, written + sizes
        columns |= {f"{buffer.name}Offset": offsets, f"{buffer.name}Count": counts}
    return columns | {"isTail": ((written > 0) & (written < written.max(initial=0))).astype(np.int64)}


def build_log(trace: Trace, declared: Sequence[GmBuffer], files: Mapping[str, str]) -> SourceLog:
    index = TraceIndex(trace, declared, files)
    chunks = index.chunks(trace.gm_positions, index.gm_shapes, trace.offsets)
    blocks = Blocks(Table({}, _block_columns(index, chunks), {}), tail="isTail")
    on_chip = np.flatnonzero(trace.is_access & ~trace.in_gm)
    folded = trace.shapes[on_chip]
    chunks += index.chunks(folded["first"], on_chip, folded["start"], folded["uses"])
    buffers = {buffer.name: buffer for buffer in (*index.gm_buffers, *index.chip_buffers)}
    return SourceLog(buffers=buffers, blocks=blocks, records=chunks, index=index)
