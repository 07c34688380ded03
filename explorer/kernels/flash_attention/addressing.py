"""Where a row of a tensor lies: each layout's axes, as a shape, a pitch and the text of a formula."""

from typing import Literal, NamedTuple

from explorer.basics.messages import Message
from explorer.core.accesses.buffers import Buffer
from explorer.kernels.flash_attention.shape import Shape


class Side(NamedTuple):
    """The formula texts that address the query side or the key side of a layout."""

    heads: str
    length: str
    head: str
    row: str
    total: str
    batch: str = "boIdx"


def position(layout: str, side: Side, width: str) -> str:
    """The formula for the first element of a row. A side without a batch addresses a tensor of one batch."""
    row = f"({side.row})" if " " in side.row else side.row
    if layout == "BNSD":
        head = f"({side.batch} * {side.heads} + {side.head})" if side.batch else side.head
        place = f"{head} * {side.length} + {side.row}"
    else:
        rows = {"SBH": f"({row} * bSize + boIdx)", "TND": f"({side.total} + {side.row})"}
        row = rows.get(layout, f"({side.batch} * {side.length} + {side.row})" if side.batch else row)
        place = f"{row} * {side.heads} + {side.head}"
    return f"({place}) * {width}" if width != "1" else place


def row_pitch(shape: Shape, heads: int, width: int) -> int:
    layout = shape.problem.layout
    return width * (1 if layout == "BNSD" else heads * shape.batches if layout == "SBH" else heads)


def tensor(
    name: str, dtype: str, layout: str, sizes: tuple[int, int, int, int], role: Literal["input", "output"] = "input"
) -> Buffer:
    """`sizes` are batches, heads, rows and width; in TND the rows are those of all batches."""
    batches, heads, rows, width = sizes
    storage, column_axes, axes = {
        "BNSD": ((batches, heads, rows, width), 1, (Message("batch, head and row"), Message("width"))),
        "BSND": ((batches, rows, heads, width), 2, (Message("batch and row"), Message("head and width"))),
        "BSH": ((batches, rows, heads * width), 1, (Message("batch and row"), Message("head and width"))),
        "SBH": ((rows, batches, heads * width), 2, (Message("row"), Message("batch, head and width"))),
        "TND": ((rows, heads, width), 2, (Message("row of all batches"), Message("head and width"))),
    }[layout]
    return Buffer(name, dtype, storage, role=role, column_axes=column_axes, axes=axes)


def page_count(shape: Shape) -> int:
    return shape.problem.paBlockNumSum or max(int(shape.page_table.max()) + 1, 1)


def paged_cache(name: str, shape: Shape, width: int) -> Buffer:
    pages, rows, heads, line = page_count(shape), shape.problem.blockSize or 1, shape.key_heads, 32 // shape.dtype.size
    storage, column_axes, axes = (
        ((pages, heads, rows, width), 1, (Message("page, head and row"), Message("width"))),
        ((pages, rows, heads * width), 1, (Message("page and row"), Message("head and width"))),
        (
            (pages, heads, width // line, rows, line),
            2,
            (Message("page, head and strip"), Message("row and offset within the strip")),
        ),
    )[shape.problem.paLayoutType]
    return Buffer(name, shape.dtype.name, storage, role="input", column_axes=column_axes, axes=axes)


def within_page(shape: Shape, row: str, width: str) -> str:
    """The formula for the start of a row of head n2oIdx in its page."""
    return (
        f"(n2oIdx * blockSize + {row}) * {width}",
        f"({row} * n2Size + n2oIdx) * {width}",
        f"n2oIdx * blockSize * {width} + {row} * {32 // shape.dtype.size}",
    )[shape.problem.paLayoutType]
