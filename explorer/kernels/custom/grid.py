"""A grid of programs, as Triton and TileLang launch it. The programs are assumed to go to the cores in turn."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from explorer.basics.arith import Column, expand
from explorer.basics.messages import Message, Series, sentences
from explorer.core.accesses.blocks import Blocks
from explorer.core.accesses.log import AccessLog
from explorer.core.checking.budget import WorkBudget
from explorer.core.checking.initialised import REPLAY_BUDGET, uninitialised_reads
from explorer.core.findings import Finding, program_name
from explorer.core.formula.table import PROGRAM_IDS

_SIZES = "numPrograms0", "numPrograms1", "numPrograms2"
GRID_INDICES = "program", *PROGRAM_IDS, "programStep", "programSteps"
GRID_NAMES = *GRID_INDICES, "programs", *_SIZES


@dataclass(frozen=True)
class ProgramGrid:
    """The number of programs along each axis. Axis 0 counts fastest."""

    sizes: tuple[int, ...]

    @property
    def count(self) -> int:
        return math.prod(self.sizes)

    def constants(self) -> dict[str, int]:
        """An axis that the grid lacks has one program, whose id is 0."""
        sizes = dict(zip(_SIZES, (*self.sizes, 1, 1), strict=False))
        return {"programs": self.count, **sizes, **dict.fromkeys(PROGRAM_IDS[len(self.sizes) :], 0)}

    def assigned(self, cores: int) -> dict[str, Column]:
        """A row per program, in the order of the cores."""
        core, turn = expand((self.count - np.arange(cores) + cores - 1) // cores)
        program = turn * cores + core
        ids = np.unravel_index(program, self.sizes, order="F")
        return {"core": core, "program": program, **dict(zip(PROGRAM_IDS, ids, strict=False))}

    def assumption(self, cores: int) -> Message:
        return Message(
            "Grid {sizes}. Assumed: programs are numbered with axis 0 fastest, and program p runs on core p % "
            "{cores}. A device may assign them differently.",
            sizes=" × ".join(map(str, self.sizes)),
            cores=cores,
        )


def blocks_of(programs: dict[str, Column], counts: Column) -> dict[str, Column]:
    """The loop indices, if each of the assigned programs runs `counts` blocks."""
    owner, within = expand(counts)
    indices = {name: column[owner] for name, column in programs.items()}
    core = indices.pop("core")
    step = np.arange(len(core)) - core.searchsorted(core)
    return {"core": core, "step": step, **indices, "programStep": within, "programSteps": counts[owner]}


def with_programs(finding: Finding, blocks: Blocks) -> Finding:
    """The finding, followed by the program of each block that it names."""
    places = list(_blocks_in(finding.message))
    if finding.core is not None and finding.step is not None:
        places.append((finding.core, finding.step))
    notes = [
        Message("Core {core}, step {step} is in {program}.", core=core, step=step, program=_program(blocks, core, step))
        for core, step in dict.fromkeys(places)
    ]
    return replace(finding, message=sentences(finding.message, *notes)) if notes else finding


def _program(blocks: Blocks, core: int, step: int) -> Message:
    row = blocks.row_of(core, step)
    return program_name([int(ids[row]) for ids in blocks.table.program_ids])


def _blocks_in(text: object) -> Iterator[tuple[int, int]]:
    if isinstance(text, Series):
        for part in text.parts:
            yield from _blocks_in(part)
    elif isinstance(text, Message):
        if {"core", "step"} <= text.values.keys():
            yield text.values["core"], text.values["step"]
        for value in text.values.values():
            yield from _blocks_in(value)


def reads_of_other_programs(log: AccessLog, reported: set[str | None]) -> Iterator[Finding]:
    """On-chip reads that work only because of which program ran before. Buffers in `reported` are left out."""
    table, budget = log.blocks.table, WorkBudget(REPLAY_BUDGET)
    program = table["program"]
    for name, buffer in log.buffers.items():
        if buffer.space == "GM" or name in reported:
            continue
        # Replayed as if each program had a core of its own.
        alone = [replace(one, core=program[log.blocks.rows_of(one.core, one.step)]) for one in log.of_buffer(name)]
        for found in uninitialised_reads(alone, budget=budget):
            if found.core is None or found.address is None:
                yield found
                continue
            message = Message(
                "A program reads {element} of {buffer}, which only an earlier program on the same core has written. "
                "This is unsafe, because programs may run on any core and in any order.",
                element=buffer.element(found.address),
                buffer=name,
            )
            yield replace(found, message=message, core=int(table["core"][(program == found.core).argmax()]))
