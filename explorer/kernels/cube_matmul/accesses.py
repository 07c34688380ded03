"""The buffers and sites of cube_matmul. A block's record of a or b sums up the copies in its loop over K."""

from collections.abc import Iterator
from dataclasses import replace

from explorer.basics.arith import align_up, ceil_div
from explorer.basics.messages import Message
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Mode
from explorer.core.accesses.sites import FormulaSite
from explorer.cube.operands import Operand
from explorer.cube.problem import FRACTAL_ROWS, CubeProblem
from explorer.cube.tiling import CubeTiling
from explorer.kernels.cube_matmul.formulas import COLUMNS, stored_sides

_ROWS = {"M": Message("row (M)"), "N": Message("row (N)"), "K": Message("row (K)")}
_COLUMNS = {"M": Message("column (M)"), "N": Message("column (N)"), "K": Message("column (K)")}


def batch_axis(problem: CubeProblem, name: str) -> tuple[int, ...]:
    return (problem.batch,) if problem.batch > 1 and not (name == "b" and problem.broadcastB) else ()


def buffers(problem: CubeProblem, tiling: CubeTiling, operands: tuple[Operand, Operand]) -> Iterator[Buffer]:
    yield from map(_stored, operands)
    if problem.hasBias:
        yield Buffer("bias", problem.biasDtype, (problem.N,), role="input")
    shape = (*batch_axis(problem, "c"), problem.M, problem.N)
    yield Buffer("c", problem.outDtype, shape, role="output", axes=(_ROWS["M"], _COLUMNS["N"]))
    for operand in operands:
        panel = operand.copy_pieces, *operand.piece_shape
        yield Buffer(f"{operand.name}L1", problem.dtype, panel, "L1", copies=operand.l1_copies)
    if problem.hasBias:
        yield Buffer("biasL1", problem.biasDtype, (tiling.baseN,), "L1")
    for operand in operands:
        yield Buffer(f"{operand.name}L0", problem.dtype, operand.piece_shape, operand.names.l0, copies=tiling.l0_copies)
    block = align_up(tiling.baseM, FRACTAL_ROWS), align_up(tiling.baseN, FRACTAL_ROWS)
    yield Buffer("cL0", "int32" if problem.is_int8 else "float32", block, "L0C", copies=tiling.dbL0C)


def _stored(operand: Operand) -> Buffer:
    problem, (rows, columns) = operand.problem, operand.stored_shape
    batch = batch_axis(problem, operand.name)
    if operand.is_nz:
        shape = (*batch, ceil_div(columns, problem.c0), ceil_div(rows, FRACTAL_ROWS), FRACTAL_ROWS, problem.c0)
        axes = Message("strip of C0 columns"), Message("offset within the strip")
        return Buffer(operand.name, problem.dtype, shape, role="input", column_axes=3, axes=axes)
    down, across = stored_sides(operand, operand.names.side, "K")
    axes = _ROWS[down], _COLUMNS[across]
    return Buffer(operand.name, problem.dtype, (*batch, rows, columns), role="input", axes=axes)


def block_sites(operands: tuple[Operand, Operand], *, pads_rows: bool = True) -> Iterator[FormulaSite]:
    """An NZ copy takes its rows in sixteens. Without `pads_rows`, the sites have only the rows that are used."""
    for operand in operands:
        kept = COLUMNS[operand.name].kept
        start = kept if _can_keep_a_part(operand) else None
        yield _fetch(operand, start, f"K - {kept}", pads_rows)
    if operands[0].problem.hasBias:
        yield FormulaSite("bias", "read", "offsetBias", ("nActual",))
    yield FormulaSite("c", "write", "offsetC", ("mActual", "nActual"), ("N", 1))


def _can_keep_a_part(operand: Operand) -> bool:
    """Otherwise a block finds all of K in L1, or none of it."""
    if operand.problem.template != "Norm":
        return False
    group = operand.step if operand.is_outer else 1
    return operand.cached_pieces < operand.slices * group and operand.cached_pieces % operand.slices > 0


def _fetch(operand: Operand, start: str | None, depth: str, pads_rows: bool) -> FormulaSite:
    """A read from GM of `depth` elements along K, from `start` on."""
    column = COLUMNS[operand.name]
    all_rows, all_columns = stored_sides(operand, operand.names.side, "K")
    rows, columns = stored_sides(operand, column.fetched, depth)
    site = FormulaSite(operand.name, "read", column.offset, (rows, columns), (all_columns, 1))
    skip = f"{start} * {all_columns}" if operand.has_k_rows else start
    if operand.is_nz:
        strip = f"C0 * AlignUp({all_rows}, 16)"
        skip = f"{start} * C0" if operand.has_k_rows else f"{start} / C0 * {strip}"
        if start and not operand.has_k_rows:
            columns = f"{depth} > 0 ? {start} % C0 + {depth} : 0"
        extents = f"CeilDiv({columns}, C0)", f"AlignUp({rows}, 16)" if pads_rows else rows, "C0"
        site = replace(site, extents=extents, strides=(strip, "C0", 1), payload=f"{column.fetched} * ({depth})")
    return replace(site, skip=skip) if start else site


def copy_sites(operand: Operand) -> tuple[FormulaSite, FormulaSite]:
    """The copy from GM to L1, in the slices that start one."""
    field, column = operand.names, COLUMNS[operand.name]
    step_k = operand.step_k if operand.problem.template == "MDL" else 1
    when = f"kOffset >= {column.kept} && slice % {step_k} == 0"
    depth, piece = f"Min({step_k} * baseK, K - kOffset)", _piece_elements(operand)
    pieces = f"CeilDiv({column.fetched}, {field.base})", f"CeilDiv({depth}, baseK)", piece
    return (
        replace(_fetch(operand, "kOffset", depth, pads_rows=True), when=when),
        FormulaSite(f"{operand.name}L1", "write", 0, pieces, (step_k * piece, piece, 1), when),
    )


def slice_sites(operands: tuple[Operand, Operand]) -> Iterator[FormulaSite]:
    """All that one slice does. On chip, a piece is one run of elements: its layout is not modelled."""
    for operand in operands:
        yield from copy_sites(operand)
    for operand in operands:
        field, column, piece = operand.names, COLUMNS[operand.name], _piece_elements(operand)
        place = f"({column.block} % {field.step} * {field.step_k} + slice % {field.step_k}) * {piece}"
        offset = place if operand.problem.template == "MDL" else 0
        yield _piece(operand, f"{operand.name}L1", "read", offset)
        yield _piece(operand, f"{operand.name}L0", "write")
    yield from (_piece(operand, f"{operand.name}L0", "read") for operand in operands)
    block = FormulaSite(
        "cL0", "write", 0, ("AlignUp(mActual, 16) * AlignUp(nActual, 16)",), payload="mActual * nActual"
    )
    yield replace(block, when="slice == 0")
    yield replace(block, mode="accumulate", when="slice != 0")
    yield replace(block, mode="read", when="slice == slicesPerBlock - 1")


def _piece_elements(operand: Operand) -> int:
    return operand.piece_shape[0] * operand.piece_shape[1]


def _piece(operand: Operand, buffer: str, mode: Mode, offset: str | int = 0) -> FormulaSite:
    actual = COLUMNS[operand.name].actual
    padded = f"AlignUp({actual}, {operand.side_unit}) * AlignUp(kActual, {operand.k_unit})"
    return FormulaSite(buffer, mode, offset, (padded,), payload=f"{actual} * kActual")
