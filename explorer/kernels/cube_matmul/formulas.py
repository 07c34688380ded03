"""The formulas of one block: its place, its offsets, and what it finds in L1. They depend on formats and template."""

from typing import NamedTuple

from explorer.basics.messages import Message
from explorer.cube.operands import Operand


class Columns(NamedTuple):
    """The columns of `blocks` that describe one operand."""

    share_index: str
    block: str
    share: str
    start: str
    actual: str
    offset: str
    kept: str
    fetched: str
    load: str


COLUMNS = {
    "a": Columns("mCoreIndex", "mBlock", "mShare", "mOffset", "mActual", "offsetA", "keptA", "mFetched", "loadA"),
    "b": Columns("nCoreIndex", "nBlock", "nShare", "nOffset", "nActual", "offsetB", "keptB", "nFetched", "loadB"),
}

MEANINGS = {
    "batchIndex": Message("The index of the matrix product within the batch."),
    "mCoreIndex": Message("The row of the share in the grid of shares."),
    "nCoreIndex": Message("The column of the share in the grid of shares."),
    "mBlock": Message("The row of the base block within its share."),
    "nBlock": Message("The column of the base block within its share."),
    "mShare": Message("Rows in this share: the first argument of SetTail."),
    "nShare": Message("Columns in this share: the second argument of SetTail."),
    "mOffset": Message("The first row of the base block in c."),
    "nOffset": Message("The first column of the base block in c."),
    "mActual": Message("Rows in this base block."),
    "nActual": Message("Columns in this base block."),
    "offsetA": Message("Offset in a, in elements."),
    "offsetB": Message("Offset in b, in elements."),
    "offsetC": Message("Offset in c, in elements."),
    "offsetBias": Message("Offset in the bias, in elements."),
    "keptA": Message(
        "The length along K of the data of a that is already in L1, in elements. The rest is loaded from GM."
    ),
    "keptB": Message(
        "The length along K of the data of b that is already in L1, in elements. The rest is loaded from GM."
    ),
    "mFetched": Message("The extent along M of a load of a. It covers this base block or its whole group."),
    "nFetched": Message("The extent along N of a load of b. It covers this base block or its whole group."),
    "loadA": Message("Elements of a that this base block loads from GM."),
    "loadB": Message("Elements of b that this base block loads from GM."),
    "mCnt": Message("The number of shares along M."),
    "nCnt": Message("The number of shares along N."),
    "slicesPerBlock": Message("The number of L0 steps, and so of Mmad calls, in one base block."),
}


def block_formulas(a: Operand, b: Operand) -> dict[str, str]:
    problem = a.problem
    in_batch = problem.batch > 1
    offsets = {
        "offsetA": _offset(a, in_batch),
        "offsetB": _offset(b, in_batch and not problem.broadcastB),
        "offsetC": ("batchIndex * M * N + " if in_batch else "") + "mOffset * N + nOffset",
        "offsetBias": "nOffset",
    }
    return _place(a) | _place(b) | offsets | _fetch(a, b) | _fetch(b, a)


def stored_sides(operand: Operand, side: str, depth: str) -> tuple[str, str]:
    """Two formulas, for the operand's own side and for K, as stored rows and columns."""
    return (depth, side) if operand.has_k_rows else (side, depth)


def holds_groups(operand: Operand) -> bool:
    """Whether L1 takes a whole group over all of K in one copy."""
    return operand.problem.template == "MDL" and operand.step_k >= operand.slices


def _place(operand: Operand) -> dict[str, str]:
    field, column = operand.names, COLUMNS[operand.name]
    return {
        column.share: f"Min({field.share}, {field.side} - {column.share_index} * {field.share})",
        column.start: f"{column.share_index} * {field.share} + {column.block} * {field.base}",
        column.actual: f"Min({field.base}, {column.share} - {column.block} * {field.base})",
    }


def _offset(operand: Operand, has_batches: bool) -> str:
    start = COLUMNS[operand.name].start
    rows, columns = stored_sides(operand, operand.names.side, "K")
    if operand.is_nz:
        inside = f"{start} * AlignUp(K, 16)" if operand.has_k_rows else f"{start} * C0"
        size = f"AlignUp({rows}, 16) * AlignUp({columns}, C0)"
    else:
        inside, size = start if operand.has_k_rows else f"{start} * K", f"{rows} * {columns}"
    return f"batchIndex * {size} + {inside}" if has_batches else inside


def _fetch(operand: Operand, other: Operand) -> dict[str, str]:
    field, column = operand.names, COLUMNS[operand.name]
    group = f"Min({field.step} * {field.base}, {column.share} - {column.block} * {field.base})"
    return {
        column.kept: _kept(operand, other),
        column.fetched: group if holds_groups(operand) else column.actual,
        column.load: f"{column.fetched} * (K - {column.kept})",
    }


def _kept(operand: Operand, other: Operand) -> str:
    field, column, across = operand.names, COLUMNS[operand.name], COLUMNS[other.name].block
    member = f"{column.block} % {field.step}"
    # The first turn of the loop that runs over the other side while this operand's blocks stay the same.
    first_turn = f"{across} == 0" if operand.is_outer else f"{across} % {other.names.step} == 0"
    if operand.problem.template == "Norm":
        cache = f"cached{operand.name.upper()}"
        slices = f"Max({cache} - {member} * slicesPerBlock, 0)" if operand.is_outer else cache
        return f"{first_turn} ? 0 : Min({slices} * baseK, K)"
    if not holds_groups(operand):
        return "0"
    if operand.is_outer:
        return f"{member} == 0 && {first_turn} ? 0 : K"
    # A share with one group fetches it only once.
    group_changes = f"({across} == 0 || {column.share} > {field.step} * {field.base})"
    return f"{member} == 0 && {first_turn} && {group_changes} ? 0 : K"
