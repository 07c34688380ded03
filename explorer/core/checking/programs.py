"""Each core's accesses to one buffer in their order, as a program of a few repeated patterns."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.basics.arith import Column
from explorer.core.accesses.records import Records

# A record, as the number of its chunk and its position in it.
Place = tuple[int, int]


class Program(NamedTuple):
    """A turn is a whole step where all steps have the same sites, and otherwise a single record.

    Turns are sorted by core and then by time. A run is a stretch of equal turns of one core: `starts` holds each
    run's first turn, `cores` its core and `patterns` its number. `examples[pattern]` are the records of one such turn.
    """

    starts: Column
    lengths: Column
    cores: Column
    patterns: Column
    examples: list[list[Place]]
    # For each turn, its position in the joined chunks. None if turn i is record i of every chunk.
    order: Column | None


def _columns(records: Records) -> list[Column]:
    boxes = records.boxes
    return [boxes.offset, *boxes.extents, *boxes.strides, *([] if records.data is None else [records.data])]


def _varying(columns: Iterable[Column]) -> list[Column]:
    """Each column once, without those that only repeat one value."""
    distinct = {(column.ctypes.data, column.strides): column for column in columns if column.strides != (0,)}
    return list(distinct.values())


def _numbered(columns: Iterable[Column], rows: int) -> Column:
    """A number per row, counted from 0 and equal where the rows are equal."""
    numbers, count = np.zeros(rows, np.int64), 1
    for column in columns:
        low, high = int(column.min()), int(column.max())
        if low == high:
            continue
        codes, width = (column - low, high - low + 1) if high - low < 2**31 else (pd.factorize(column)[0], rows)
        if count * width >= 2**62:
            numbers, count = pd.factorize(numbers)[0], rows
        numbers, count = numbers * width + codes, count * width
    return pd.factorize(numbers)[0]


def _runs(cores: Column, columns: Sequence[Column]) -> tuple[Column, Column, Column, Column]:
    """The start, length and pattern of each run, and a turn that shows each pattern."""
    opens = np.append(True, cores[1:] != cores[:-1])
    for column in columns:
        opens[1:] |= column[1:] != column[:-1]
    starts = np.flatnonzero(opens)
    patterns = _numbered((column[starts] for column in columns), len(starts))
    examples = np.zeros(patterns.max() + 1, np.int64)
    examples[patterns] = starts
    return starts, np.diff(starts, append=len(cores)), patterns, examples


def _is_step_by_step(chunks: Sequence[Records]) -> bool:
    """Whether record i of every chunk belongs to turn i, as in a table of blocks."""
    core, step = chunks[0].core, chunks[0].step
    if not all(one.core is core and one.step is step and one.sequence.strides == (0,) for one in chunks):
        return False
    return bool(((core[1:] > core[:-1]) | ((core[1:] == core[:-1]) & (step[1:] > step[:-1]))).all())


def place_of(chunks: Sequence[Records], position: int) -> Place:
    for number, records in enumerate(chunks):
        if position < len(records):
            return number, position
        position -= len(records)
    raise IndexError(position)


def program_of(chunks: Sequence[Records]) -> Program:
    """`chunks` must hold at least one record."""
    if _is_step_by_step(chunks):
        cores = chunks[0].core
        starts, lengths, patterns, turns = _runs(cores, _varying(part for one in chunks for part in _columns(one)))
        in_order = sorted(range(len(chunks)), key=lambda number: chunks[number].sequence[0])
        examples = [[(number, turn) for number in in_order] for turn in turns.tolist()]
        return Program(starts, lengths, cores[starts], patterns, examples, None)
    core, step, sequence = (
        np.concatenate([getattr(one, name) for one in chunks]) for name in ("core", "step", "sequence")
    )
    order = np.lexsort((sequence, step, core))
    kinds = [_numbered(_varying(_columns(one)), len(one)) * len(chunks) + number for number, one in enumerate(chunks)]
    starts, lengths, patterns, turns = _runs(core[order], [np.concatenate(kinds)[order]])
    examples = [[place_of(chunks, position)] for position in order[turns].tolist()]
    return Program(starts, lengths, core[order[starts]], patterns, examples, order)
