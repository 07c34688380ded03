"""A CVSharedParams struct as a byte map, eight bytes to a row."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from explorer.basics.messages import Message, tr
from explorer.kernels.flash_attention.figures import colours
from explorer.kernels.flash_attention.shared_params import CACHE_LINE_BYTES, Member, Struct
from explorer.views import canvas, palette
from explorer.views.grid import Grid, Window

_ROW_BITS = 64
_LETTERS_PER_BIT = 2
_PADDING, _WHOLE, _BIT_FIELD, _MISFIT = range(4)
_CATEGORIES = (
    canvas.Category(Message("padding"), palette.PADDING),
    canvas.Category(Message("member"), colours.BLUE),
    canvas.Category(Message("bit-field"), palette.FINE),
    canvas.Category(Message("value does not fit (!)"), colours.RED),
)

Values = Mapping[str, int | float]


def is_bit_field(member: Member) -> bool:
    return member.ctype != "bool" and member.bits < 32


def _misfits(member: Member, values: Values) -> bool:
    value = values.get(member.name)
    return isinstance(value, int) and member.narrowed(value) != value


def value_text(member: Member, values: Values) -> str:
    value = values.get(member.name)
    if isinstance(value, int) and _misfits(member, values):
        return tr("{value}, read as {narrowed} (!)", value=value, narrowed=member.narrowed(value))
    return "" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)


def byte_map(struct: Struct, values: Values) -> go.Figure:
    window = Window(0, struct.size * 8 // _ROW_BITS, 0, _ROW_BITS)
    figure = canvas.picture(window, (tr("byte offset"), tr("bit within the row")), 110 + 23 * window.height, zoom=False)
    owners, codes = np.zeros(struct.size * 8, int), np.full(struct.size * 8, _PADDING)
    hovers, labels = [tr("padding")], []
    for number, member in enumerate(struct.members, 1):
        value, bits = value_text(member, values), slice(member.first_bit, member.first_bit + member.bits)
        owners[bits] = number
        misfits = _misfits(member, values)
        codes[bits] = _MISFIT if misfits else _BIT_FIELD if is_bit_field(member) else _WHOLE
        stated = f"{member.name} = {value}" if value else member.name
        place = tr("bits {first} to {last}", first=bits.start, last=bits.stop - 1)
        hovers.append(f"{member.ctype} {stated}<br>{place}")
        fitting = (text for text in (stated, value, member.name) if len(text) <= member.bits * _LETTERS_PER_BIT)
        row, column = divmod(member.first_bit, _ROW_BITS)
        labels.append((column + (member.bits - 1) / 2, row, next(fitting, "!" if misfits else "")))
    for start, stop in np.flatnonzero(np.diff(owners == 0, prepend=False, append=False)).reshape(-1, 2).tolist():
        labels.append((start % _ROW_BITS + (stop - start - 1) / 2, start // _ROW_BITS, f"<i>{hovers[0]}</i>"))
    grid = Grid.even(window)
    owners, codes = owners.reshape(grid.shape), codes.reshape(grid.shape)
    text = np.array(hovers)[owners].tolist()
    canvas.add_categories(figure, grid, codes, _CATEGORIES, text=text, hovertemplate="%{text}")
    canvas.add_borders(figure, grid, owners, color=palette.UNKNOWN, width=1)
    across, down, texts = zip(*labels, strict=True)
    canvas.add_labels(figure, np.array(across), np.array(down), texts, palette.INK)
    line = np.array([CACHE_LINE_BYTES * 8 // _ROW_BITS])
    style = {"color": palette.MISSING, "width": 4}
    name = tr("end of the {size}-byte cache line", size=CACHE_LINE_BYTES)
    canvas.add_paths(figure, [0 * line, 0 * line + _ROW_BITS], [line, line], name, line=style)
    rows = np.arange(window.height)
    figure.layout.yaxis.update(tickmode="array", tickvals=rows, ticktext=list(map(str, rows * 8)), fixedrange=True)
    figure.layout.xaxis.update(fixedrange=True)
    return figure
