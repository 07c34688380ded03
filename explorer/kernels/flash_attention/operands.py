"""Q, K and V with their rope tensors: contiguous, in a tensor list, in pages, or behind a shared prefix."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from explorer.basics.arith import ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.accesses.sites import FormulaSite
from explorer.kernels.flash_attention.addressing import Side, paged_cache, position, tensor, within_page
from explorer.kernels.flash_attention.blueprint import Blueprint, Pitches
from explorer.kernels.flash_attention.list_sites import BatchSite

MAX_PAGES_PER_TILE = 128


class Operand(NamedTuple):
    """An input tensor of the matrix products. `width`, `offset` and `pitch` are names in formulas."""

    name: str
    elements: int
    width: str
    offset: str
    pitch: str


def query_rows(blueprint: Blueprint) -> int:
    return int(blueprint.shape.queries.sum()) if blueprint.shape.packed else blueprint.shape.s1


def add_operands(blueprint: Blueprint) -> None:
    shape = blueprint.shape
    queries = [Operand("query", shape.depth, "dSize", "queryOffset", "mm1Ka")]
    keys = [
        Operand("key", shape.depth, "dSize", "keyOffset", "mm1Kb"),
        Operand("value", shape.value_depth, "dSizeV", "valueOffset", "mm2Kb"),
    ]
    if shape.rope_depth:
        queries.append(Operand("queryRope", shape.rope_depth, "dSizeRope", "qRopeOffset", "mm1RopeKa"))
        keys.append(Operand("keyRope", shape.rope_depth, "dSizeRope", "kRopeOffset", "mm1RopeKb"))
    for operand in queries:
        _query(blueprint, operand)
    for operand in keys:
        _key(blueprint, operand)


def _query(blueprint: Blueprint, operand: Operand) -> None:
    shape, (name, elements, width, offset, pitch) = blueprint.shape, operand
    sizes = shape.batches, shape.heads, query_rows(blueprint), elements
    blueprint.buffers.append(tensor(name, shape.dtype.name, blueprint.layout, sizes))
    blueprint.define(**{offset: position(blueprint.layout, blueprint.query_side(), width)})
    pitches = Pitches(f"s1Size * {width}", pitch)
    if blueprint.merged and blueprint.layout != "BNSD":
        pitches = Pitches(pitch, f"n1Size * {width}")
    blueprint.moves[name] = blueprint.row_sites(name, "read", offset, width, pitches)


def _key(blueprint: Blueprint, operand: Operand) -> None:
    shape, (name, elements, width, offset, pitch) = blueprint.shape, operand
    row = blueprint.padded_key("keyRow" if shape.shared_keys else "s2Offset")
    own = "!inPrefix" if shape.shared_keys else "1"
    side = Side("n2Size", "s2Size", "n2oIdx", row, "s2SizeAcc")

    def contiguous(
        buffer: str, batches: int, rows: int, when: str, site: Callable[..., FormulaSite] = FormulaSite
    ) -> FormulaSite:
        blueprint.buffers.append(
            tensor(buffer, shape.dtype.name, blueprint.layout, (batches, shape.key_heads, rows, elements))
        )
        return site(buffer, "read", offset, ("s2RealSize", width), (pitch, 1), when)

    if shape.paged:
        formula, sites = _paged(blueprint, operand, row, own)
    elif lengths := shape.problem.kvListSeqLens:
        blueprint.define(s2InCurrentBatch="kvListSeqLens[boIdx]")
        formula = position(blueprint.layout, side._replace(length="s2InCurrentBatch", batch=""), width)
        sites = [contiguous(f"{name}{n}", 1, rows, own, partial(BatchSite, batch=n)) for n, rows in enumerate(lengths)]
    else:
        formula = position(blueprint.layout, side, width)
        sites = [contiguous(name, shape.batches, int(shape.keys.sum()) if shape.packed else shape.s2, own)]
    if shape.shared_keys:
        shared = position(blueprint.layout, Side("n2Size", "kvPrefixSize", "n2oIdx", "keyRow", "", batch=""), width)
        formula = f"inPrefix ? {shared} : {formula}"
        sites.append(contiguous(f"{name}SharedPrefix", 1, shape.shared_keys, "inPrefix"))
    blueprint.define(**{offset: formula})
    blueprint.moves[name] = sites


def _paged(blueprint: Blueprint, operand: Operand, row: str, own: str) -> tuple[str, list[FormulaSite]]:
    """A tile is fetched in pieces that end at page borders. The named offset is the first piece's."""
    shape, (name, elements, width, offset, _) = blueprint.shape, operand
    page_rows, tile_rows = shape.problem.blockSize or 1, blueprint.tiling.s2BaseSize
    blueprint.buffers.append(paged_cache(name, shape, elements))
    blueprint.constants |= {
        "blockTable": shape.page_table.ravel().tolist(),
        "blockTableDim2": shape.page_table.shape[1],
    }
    blueprint.define(
        blockTableIdx=f"boIdx * blockTableDim2 + ({row}) / blockSize",
        rowInPage=f"({row}) % blockSize",
        firstPieceRows="Min(s2RealSize, blockSize - rowInPage)",
    )
    starts_on_a_border = not (tile_rows % page_rows or blueprint.splits_keys or shape.key_padding.any())
    count = ceil_div(tile_rows + (0 if starts_on_a_border else page_rows - 1), page_rows)
    if count > MAX_PAGES_PER_TILE + 1:
        reason = Message(
            "a tile of {keys} keys would span {pages} pages; the limit is {limit}",
            keys=tile_rows,
            pages=count,
            limit=MAX_PAGES_PER_TILE,
        )
        raise CaseError("problem.blockSize", reason)
    line = 32 // shape.dtype.size
    extents, strides = (
        ((width,), (width, 1)),
        ((width,), (f"n2Size * {width}", 1)),
        ((f"{width} / {line}", line), (line, f"blockSize * {line}", 1)),
    )[shape.problem.paLayoutType]
    page = f"blockSize * n2Size * {width}"
    sites = [FormulaSite(name, "read", offset, ("firstPieceRows", *extents), strides, own)]
    for piece in range(1, count):
        remaining = f"s2RealSize - firstPieceRows - {piece - 1} * blockSize"
        when = f"{own} && {remaining} > 0"
        start = f"{when} ? blockTable[blockTableIdx + {piece}] * {page} + {within_page(shape, '0', width)} : 0"
        rows = f"Min({remaining}, blockSize)"
        label = Message("piece {number}", number=piece + 1)
        sites.append(FormulaSite(name, "read", start, (rows, *extents), strides, when, label=label))
    return f"blockTable[blockTableIdx] * {page} + {within_page(shape, 'rowInPage', width)}", sites
