"""What only the matmul must satisfy: its tile sizes, and the instructions of its loop over K."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from explorer.basics.messages import Message, sentences
from explorer.core.checking.formulas import at_block
from explorer.core.findings import Finding, Kind, illegal
from explorer.core.formula.table import Table
from explorer.instructions.call import Call
from explorer.instructions.rules import ROW_PITCHES, call_findings
from explorer.kernels.matmul.calls import SIZES, Mmad, operation_of
from explorer.kernels.matmul.fields import Problem, TilingValues

_MMAD_LIMIT = 4095
SIZE_NAMES = {name for names in SIZES.values() for name in names}


class _SliceRule(NamedTuple):
    """A fault of the slices where `condition` is not 0. `describe` gets the values of the first one."""

    field: str
    condition: str
    describe: Callable[[Mapping[str, int]], Message]
    kind: Kind = "illegal-tiling"
    buffer: str | None = None


def _stale_rows(at: Mapping[str, int]) -> Message:
    return Message(
        "Mmad gets k = {k}, but the L0 step has only {depth}. Nd2Nz pads columns but not rows, so the extra rows of b "
        "are stale L1 data. The zero fill of a does not help, because 0 × inf and 0 × NaN are NaN.",
        k=at["mmadK"],
        depth=at["kPartActual"],
    )


def _gemv(at: Mapping[str, int]) -> Message:
    return Message(
        "m = 1 switches Mmad to GEMV, which reads a as {k} contiguous elements, but L0A holds fractals. Pass mRound "
        "as m.",
        k=at["mmadK"],
    )


def _other_height(at: Mapping[str, int]) -> Message:
    return Message(
        "Mmad gets m = {m}, but the tile has {rows} rows and is stored with a height of {padded}. Mmad has no stride "
        "parameters, so it derives the layout from m.",
        m=at["mmadM"],
        rows=at["mActual"],
        padded=at["mRound"],
    )


def _partial_fractals(padded: str, true: str, at: Mapping[str, int]) -> Message:
    return Message(
        "{name} is {padded} for {true} elements. The loads into L0 move only whole fractals of 16, so the remaining "
        "elements are lost.",
        name=padded,
        padded=at[padded],
        true=at[true],
    )


_SLICE_RULES = (
    # The shared check cannot see this one: the load into L0B does write those rows, with what L1 held.
    _SliceRule("mmadK", "kPartOffset + mmadK > kActual", _stale_rows, "uninitialised-read", "bL0"),
    _SliceRule("mmadM", "mmadM == 1 && mmadK > 16", _gemv),
    _SliceRule("mmadM", "mmadM < mActual || AlignUp(mmadM, 16) != AlignUp(mRound, 16)", _other_height),
    *(
        _SliceRule(padded, f"{padded} % 16 || {padded} < {true}", partial(_partial_fractals, padded, true))
        for padded, true in (("mRound", "mActual"), ("nRound", "nActual"), ("kRound", "kActual"))
    ),
)


def has_ordinary_sizes(tiling: TilingValues) -> bool:
    """Whether the sizes are legal, and too small for any field of an instruction to be narrowed."""
    return max(tiling.l1M, tiling.l1N, tiling.l1K) <= _MMAD_LIMIT and not any(tile_sizes(tiling))


def tile_sizes(tiling: TilingValues) -> Iterator[Finding]:
    for name, size in (("l1M", tiling.l1M), ("l1N", tiling.l1N), ("l1K", tiling.l1K), ("l0K", tiling.l0K)):
        if size % 16:
            message = Message(
                "{name} is {size}; it must be a multiple of 16, the side of a fractal.", name=name, size=size
            )
            yield illegal(name, message)
    if tiling.l0K > tiling.l1K:
        message = Message(
            "l0K ({l0K}) is greater than l1K ({l1K}), but an L0 step must be part of an L1 step.",
            l0K=tiling.l0K,
            l1K=tiling.l1K,
        )
        yield illegal("l0K", message)


def operands(slices: Table) -> Iterator[Finding]:
    for rule in _SLICE_RULES:
        faulty = np.flatnonzero(slices.evaluate(rule.condition))
        if faulty.size:
            row = int(faulty[0])
            at = {name: slices.values[name].at(row) for name in slices.names}
            where = Message(
                "First at core {core}, step {step}, L1 step {slab}, L0 step {slice}.",
                core=at["core"],
                step=at["step"],
                slab=at["slab"],
                slice=at["slice"],
            )
            message = sentences(rule.describe(at), where)
            yield at_block(rule.kind, slices, row, message, count=faulty.size, field=rule.field, buffer=rule.buffer)


def field_ranges(slices: Table, problem: Problem, arch: int) -> Iterator[Finding]:
    """Every field grows with one of the sizes, so the slices where a size is extreme stand for all."""
    columns = {name: slices[name] for name in SIZE_NAMES}
    sizes = (column for name, column in columns.items() if name != "initC")
    rows = {int(row) for column in sizes for row in (column.argmin(), column.argmax())}
    found: dict[tuple[str, str | None], Finding] = {}
    seen = []
    for row in sorted(rows):
        at = {name: int(column[row]) for name, column in columns.items()}
        for target in SIZES:
            if (operation := operation_of(target, at, problem, arch)) in seen:
                continue
            seen.append(operation)
            for finding in (
                _mmad_findings(operation) if isinstance(operation, Mmad) else _move_findings(operation, target)
            ):
                core, step = slices.block_at(row)
                cause = ("", "srcDValue") if finding.severity == "warning" else (target, finding.field)
                found.setdefault(cause, replace(finding, core=core, step=step, buffer=target))
    yield from found.values()


def _mmad_findings(mmad: Mmad) -> Iterator[Finding]:
    for name, given, narrowed in zip("mnk", mmad, mmad.narrowed, strict=False):
        if not 0 <= given <= _MMAD_LIMIT:
            message = Message(
                "Mmad's {name} is {given}, outside 0..{limit}. As a uint16_t it is {narrowed}.",
                name=name,
                given=given,
                limit=_MMAD_LIMIT,
                narrowed=narrowed,
            )
            yield Finding("field-range", message, field=name)


def _move_findings(call: Call, target: str) -> Iterator[Finding]:
    for finding in call_findings(call):
        if finding.field in ROW_PITCHES and call.fields["nValue"] == 1:
            message = Message(
                "The row pitch in GM is {pitch} elements, which does not fit srcDValue, so Gm2L1_Nd2Nz issues one "
                "Nd2Nz per row. The row pitches of these calls are out of range, but have no effect on a single row.",
                pitch=call.source_step,
            )
            yield Finding("field-range", message, "warning", field="srcDValue")
        else:
            yield replace(finding, message=Message("Writing {buffer}: {fault}", buffer=target, fault=finding.message))
