"""Repeat a run with the runtime's journal on, and read what cpp/runtime/journal.h kept."""

from dataclasses import dataclass

import numpy as np

from explorer.basics.arith import Array
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.running.machine import Progress
from explorer.core.running.result import Tensors
from explorer.kernels.source.abi import GM
from explorer.kernels.source.building.sandbox import Sandbox
from explorer.kernels.source.limits import MAX_COPIED_BYTES, MAX_JOURNAL_PIECES, MAX_WATCHED_BYTES
from explorer.kernels.source.naming import pool_names
from explorer.kernels.source.running.runner import SourceRunner
from explorer.kernels.source.running.schedule import run_cores
from explorer.kernels.source.tracing.trace import Place, Tables, Trace

LANEWISE, FOLD, WHOLE, CUSTOM, BYTEWISE, PADDING, LOAD = range(7)
_TABLES = (
    "core site record flow group scalarType scalarBits copyStart copyBytes",
    "entry operand mode type space pool address bytes",
    "site mode type space pool bytes",
    "operand offset before stateBefore after stateAfter",
)


@dataclass(frozen=True, eq=False)
class Journal:
    """The tables of journal.h. Entries are in the order of execution, across all cores."""

    entries: Array
    pieces: Array
    seen_operands: Array
    seen_bytes: Array
    copies: Array
    places: list[Place]
    gm_names: list[str]
    chip_names: list[str]

    @property
    def nbytes(self) -> int:
        return self.entries.nbytes + self.pieces.nbytes + self.copies.nbytes

    def buffer_name(self, space: int, pool: int) -> str:
        return (self.gm_names if space == GM else self.chip_names)[pool]


def _table(sandbox: Sandbox, number: int, row: np.dtype) -> Array:
    place = sandbox.runtime("journal_table", number)
    address, count = sandbox.runtime_memory[place:][:16].view(np.int64).tolist()
    return sandbox.runtime_memory[address:][: count * row.itemsize].view(row).copy()


def _repeat(runner: SourceRunner, inputs: Tensors, progress: Progress | None, request: str, *numbers: int) -> Journal:
    cores = runner.start(inputs)
    sandbox = cores.sandbox
    sandbox.runtime(request, *numbers)
    ending = run_cores(cores, progress)
    if sandbox.runtime("journal_is_full"):
        reason = Message(
            "this run accesses more than {limit:,} separate ranges of data, which is too many to trace a value. Use a "
            "smaller shape",
            limit=MAX_JOURNAL_PIECES,
        )
        raise CaseError("problem", reason)
    if any(halt.cause == "time" for halt in ending.halts.values()):
        raise CaseError("problem", Message("this run does not end within the time limit, so a value cannot be traced"))
    tables, gm_names = Tables(sandbox), [buffer.name for buffer in cores.launch.buffers]
    allocations = Trace(places=tables.places, pools=tables.pools())
    chip_names = pool_names(allocations, runner.definition.problem.files, set(gm_names))
    rows = [np.dtype([(name, np.int64) for name in names.split()]) for names in _TABLES] + [np.dtype(np.uint8)]
    entries, pieces, operands, seen, copies = (_table(sandbox, number, row) for number, row in enumerate(rows))
    return Journal(entries, pieces, operands, seen, copies, tables.places, gm_names, chip_names)


def journal_of(runner: SourceRunner, inputs: Tensors, progress: Progress | None = None) -> Journal:
    return _repeat(runner, inputs, progress, "keep_journal", MAX_JOURNAL_PIECES, MAX_COPIED_BYTES)


def watch(runner: SourceRunner, inputs: Tensors, core: int, record: int, progress: Progress | None = None) -> Journal:
    """Only the operands of the instruction that makes that record of the core."""
    return _repeat(runner, inputs, progress, "watch", core, record, MAX_WATCHED_BYTES)
