"""What only the matmul must satisfy: its tile sizes, and the instructions of its loop over K."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from explorer.core.accesses.sites import FormulaSite
from explorer.core.checking.formulas import at_block
from explorer.core.findings import Finding, Kind, illegal
from explorer.core.formula.table import Table
from explorer.instructions.rules import ROW_PITCHES, call_findings
from explorer.kernels.matmul import program
from explorer.kernels.matmul.fields import Problem

_MMAD_LIMIT = 4095
_SIZES = ("mActual", "nActual", "mRound", "nRound", "kActual", "kRound", "kPartRound", "mmadM", "mmadK")


def _fractal_rows(buffer: str, offset: str, rows: str, columns: str, l1_rows: str, data: str) -> FormulaSite:
    return FormulaSite(
        buffer,
        "read",
        offset,
        (f"{columns} / 16", f"{rows} / 16 * 256"),
        (f"{l1_rows} * 16", 1),
        payload=data,
        alignment=32,
    )


def _nz_write(buffer: str, rows: str, columns: str, l1_rows: str) -> FormulaSite:
    return FormulaSite(
        buffer, "write", 0, (f"CeilDiv({columns}, 16)", f"{rows} * 16"), (f"{l1_rows} * 16", 1), "slice == 0"
    )


SLAB_SITES = (
    FormulaSite("a", "read", "gmOffsetA", ("mActual", "kActual"), ("K", 1), "slice == 0"),
    FormulaSite("b", "read", "gmOffsetB", ("kActual", "nActual"), ("N", 1), "slice == 0"),
)
ON_CHIP_SITES = (
    _nz_write("aL1", "mActual", "kActual", "mRound"),
    _nz_write("bL1", "kActual", "nActual", "kRound"),
    _fractal_rows("aL1", "l1OffsetA", "mRound", "kPartRound", "mRound", "mActual * kPartActual"),
    _fractal_rows("bL1", "l1OffsetB", "kPartRound", "nRound", "kRound", "kPartActual * nActual"),
    FormulaSite("aL0", "write", 0, ("mRound * kPartRound",)),
    FormulaSite("bL0", "write", 0, ("kPartRound * nRound",)),
    FormulaSite("cL0", "write", 0, ("AlignUp(mmadM, 16) * nRound",)),
)

# The field to blame, when it applies, the kind, and the message.
_SLICE_RULES: tuple[tuple[str, str, Kind, str], ...] = (
    (
        "mmadK",
        "kPartOffset + mmadK > kActual",
        "uninitialised-read",
        "Mmad gets k = {mmadK} where the slice holds {kPartActual}. Nd2Nz pads columns but not rows, so the extra rows "
        "of b are stale L1 data. a's zero fill does not help: 0 × inf and 0 × NaN are NaN.",
    ),
    (
        "mmadM",
        "mmadM == 1 && mmadK > 16",
        "illegal-tiling",
        "m = 1 switches Mmad to GEMV, which reads a as {mmadK} consecutive elements, but L0A holds fractals. "
        "Pass mRound.",
    ),
    (
        "mmadM",
        "mmadM < mActual || AlignUp(mmadM, 16) != AlignUp(mRound, 16)",
        "illegal-tiling",
        "Mmad gets m = {mmadM} for a tile of {mActual} rows that is packed for {mRound}. It has no strides.",
    ),
    *(
        (
            padded,
            f"{padded} % 16 || {padded} < {true}",
            "illegal-tiling",
            f"{padded} is {{{padded}}} for {{{true}}} elements. The loads into L0 move whole fractals of 16, and "
            "drop the rest.",
        )
        for padded, true in (("mRound", "mActual"), ("nRound", "nActual"), ("kRound", "kActual"))
    ),
)


def tile_sizes(tiling: Mapping[str, int]) -> Iterator[Finding]:
    for name in ("l1M", "l1N", "l1K", "l0K"):
        if tiling[name] % 16:
            yield illegal(name, f"{name} is {tiling[name]}; it must be a multiple of 16, the side of a fractal.")
    if tiling["l0K"] > tiling["l1K"]:
        yield illegal("l0K", f"l0K ({tiling['l0K']}) is above l1K ({tiling['l1K']}); a slice is part of a slab.")


def operands(slices: Table) -> Iterator[Finding]:
    for field, condition, kind, message in _SLICE_RULES:
        faulty = np.flatnonzero(slices.evaluate(condition))
        if faulty.size:
            row = int(faulty[0])
            at = {name: slices.values[name].at(row) for name in slices.names}
            where = " First at core {core}, step {step}, slab {slab}, slice {slice}."
            buffer = "bL0" if kind == "uninitialised-read" else None
            text = (message + where).format(**at)
            yield at_block(kind, slices, row, text, count=faulty.size, field=field, buffer=buffer)


def field_ranges(slices: Table, problem: Problem, arch: int) -> Iterator[Finding]:
    """Every field grows with one of the sizes, so the slices where a size is extreme stand for all."""
    rows = {int(extreme(slices[name])) for name in _SIZES for extreme in (np.argmin, np.argmax)}
    found: dict[tuple[str, str | None], Finding] = {}
    seen = []
    for row in sorted(rows):
        (at,) = program.slice_values(slices, slice(row, row + 1))
        issued = *program.slab_loads(row, at, problem, arch), *program.slice_product(row, at, arch)
        for _, operation, _, target in (*issued, program.store(row, at, problem, arch)):
            if operation in seen:
                continue
            seen.append(operation)
            for finding in _operation_findings(operation, target.buffer):
                core, step = slices.block_at(row)
                cause = ("", "srcDValue") if finding.severity == "warning" else (target.buffer, finding.field)
                found.setdefault(cause, replace(finding, core=core, step=step, buffer=target.buffer))
    yield from found.values()


def _operation_findings(operation: program.Call | program.Mmad, target: str) -> Iterator[Finding]:
    if isinstance(operation, program.Mmad):
        for name, given, narrowed in zip("mnk", operation, operation.narrowed, strict=False):
            if not 0 <= given <= _MMAD_LIMIT:
                message = f"Mmad's {name} is {given}, outside 0..{_MMAD_LIMIT}; its uint16_t holds {narrowed}."
                yield Finding("field-range", message, field=name)
        return
    for finding in call_findings(operation):
        if finding.field in ROW_PITCHES and operation.fields["nValue"] == 1:
            message = (
                f"Rows lie {operation.source_step} elements apart in GM, more than srcDValue holds, so Gm2L1_Nd2Nz "
                "issues one Nd2Nz per row. Its row pitches are then out of range, which cannot matter with one row."
            )
            yield Finding("field-range", message, "warning", field="srcDValue")
        else:
            yield replace(finding, message=f"Writing {target}: {finding.message}")
