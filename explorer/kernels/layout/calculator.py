"""One element's address worked out in both directions, with the numbers substituted."""

from explorer.basics.messages import Message, Series, verbatim
from explorer.hardware.layouts import FORMATS, Layout


def offset_in_both_units(offset: int, layout: Layout) -> Message:
    """C0 elements are 32 bytes. A 4-bit element may start at half a byte."""
    return Message("{offset:,} (byte {byte:,.17g})", offset=offset, byte=offset * 32 / layout.c0)


def _bytes_line(offset: int, bits: int) -> Message:
    byte = offset * bits // 8
    if bits >= 8:
        return verbatim(f"byte   = offset * {bits // 8} = {byte} ({byte:#x})")
    if offset % 2:
        return Message("byte   = offset / 2 = {byte} ({byte:#x}), high nibble", byte=byte)
    return Message("byte   = offset / 2 = {byte} ({byte:#x}), low nibble", byte=byte)


def _content(layout: Layout, row: int, column: int) -> Message:
    if row >= layout.rows or column >= layout.columns:
        return Message("({row}, {column}) is padding", row=row, column=column)
    index = row * layout.columns + column
    return Message("({row}, {column}) is element {index} of the matrix", row=row, column=column, index=index)


def explain_offset(layout: Layout, row: int, column: int, bits: int) -> Message:
    """From (row, column) to the offset. Division rounds down, as in C."""
    (height, width), form, offset = layout.fractal_shape, FORMATS[layout.name], layout.offset(row, column)
    values = {"row": row, "col": column, "rows": layout.rows, "cols": layout.columns}
    if (height, width) == (1, 1):
        lines, formula = [], "row * cols + col" if form.fractals_by_row else "col * rows + row"
    else:
        values |= {"paddedRows": layout.padded_shape[0], "paddedCols": layout.padded_shape[1]}
        values |= {"fractalRow": row // height, "fractalCol": column // width}
        values |= {"innerRow": row % height, "innerCol": column % width}
        lines = [
            f"fractalRow = {row} / {height} = {row // height}, innerRow = {row} % {height} = {row % height}",
            f"fractalCol = {column} / {width} = {column // width}, innerCol = {column} % {width} = {column % width}",
        ]
        outer = (
            f"fractalRow * paddedCols * {height} + fractalCol * {height * width}"
            if form.fractals_by_row
            else f"fractalCol * paddedRows * {width} + fractalRow * {height * width}"
        )
        inner = f"innerRow * {width} + innerCol" if form.inside_by_row else f"innerCol * {height} + innerRow"
        formula = f"{outer} + {inner}"
    substituted = " ".join(str(values.get(word, word)) for word in formula.split())
    lines += [f"offset = {formula}", f"       = {substituted} = {offset}", _bytes_line(offset, bits)]
    return Series("\n", [_content(layout, row, column), *lines])


def explain_place(layout: Layout, offset: int, bits: int) -> Message:
    """From an offset back to (row, column)."""
    (row, column), (down, across), form = layout.place(offset), layout.axes, FORMATS[layout.name]
    area = down.fractal * across.fractal
    fractal, inside = divmod(offset, area)

    def split(names: tuple[str, str], number: int, by_row: bool, lengths: tuple[int, int]) -> str:
        slow, fast, length = (*names, lengths[1]) if by_row else (names[1], names[0], lengths[0])
        return f"{slow} = {number} / {length} = {number // length}, {fast} = {number} % {length} = {number % length}"

    if area == 1:
        lines = [split(("row", "col"), offset, form.fractals_by_row, layout.padded_shape)]
    else:
        lines = [
            f"fractal = {offset} / {area} = {fractal}, inside = {offset} % {area} = {inside}",
            split(("fractalRow", "fractalCol"), fractal, form.fractals_by_row, (down.count, across.count)),
            split(("innerRow", "innerCol"), inside, form.inside_by_row, layout.fractal_shape),
            f"row = {row // down.fractal} * {down.fractal} + {row % down.fractal} = {row}",
            f"col = {column // across.fractal} * {across.fractal} + {column % across.fractal} = {column}",
        ]
    return Series("\n", [_bytes_line(offset, bits), *lines, _content(layout, row, column)])
