"""Compare my tensors: the verdict, the picture, and the block behind any element."""

import re
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from explorer.analysis.tensors.blame import line_name, line_of
from explorer.analysis.tensors.comparison import Comparison, compare_tensors
from explorer.analysis.tensors.pair import patches
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Series, tr
from explorer.planning.registry import all_kernels
from explorer.readers.tensors.files import Upload
from explorer.ui.links import case_parameter
from explorer.ui.navigation import case_link, page_link
from explorer.ui.options import linked_option
from explorer.ui.page import Page
from explorer.ui.panels.comparison import show_comparison
from explorer.ui.panels.footprints import element_index
from explorer.ui.panels.selection import show_block
from explorer.ui.results import keep_result, result_for
from explorer.ui.state import state_of
from explorer.ui.tools.tensors.inputs import show_files, show_options
from explorer.ui.uploads import HeldFile
from explorer.ui.widgets import bound, show_refusal
from explorer.views.tensors import mismatch_map
from explorer.views.values import shared_range, value_map

_MAX_DRAWN_VALUES = 2**24
_LISTED_BLOCKS = 1000
_PICTURES = {"mismatches": Message("Mismatches"), "values": Message("Values")}
_INDEX = Message("data index")
_IN_DUMP = "the-dump"
_COUNTED_IN = {"the-matrix": Message("the matrix"), _IN_DUMP: Message("the dump")}


def show_tensors(page: Page[Any]) -> None:
    files = show_files(page)
    options = show_options(page, files)
    if len(files) < 2:
        _show_how_to_start(page)
        return
    found = _comparison(page, files, options)
    show_comparison(found)
    _show_next_steps(page, found)
    help = tr("Mismatches shows where the two files differ. Values shows both tensors side by side.")
    shown = page.choice(tr("Picture"), "picture", _PICTURES, help, buttons=True)
    picture = st.container()
    selected = _show_element(page, found)
    with picture:
        if shown == "values":
            _show_values(page, found)
        else:
            _show_mismatches(page, found, selected)
        st.caption(tr("Click an element to see its values and the tile that wrote it. Drag a box to zoom."))
    _show_blocks(page, found)


def _show_how_to_start(page: Page[Any]) -> None:
    st.info(tr("Set your kernel's shapes and tiling in the sidebar, then upload both files."))
    for kernel in all_kernels():
        if kernel.bare_matrix and not page.plan.kernel.bare_matrix:
            label = tr("Compare a matrix without a kernel, such as an L1 dump")
            page_link("tensors", label, ":material/grid_on:", case=case_parameter(state_of(kernel.name).draft))


def _show_next_steps(page: Page[Any], found: Comparison) -> None:
    if found.explanations:
        st.caption(tr('If the files really are stored that way, set it under "Tolerances, types and layouts".'))
    if found.blocks.empty:
        return
    case, (core, step) = page.plan.clean_case, found.blocks[["core", "step"]].iloc[0].tolist()
    with st.container(key="tensor-next", horizontal=True, vertical_alignment="center"):
        label = tr("Open the first wrong tile: core {core}, step {step}", core=core, step=step)
        case_link(case, label, core=core, step=step)
        page_link(
            "diff", tr("Compare my kernel's prints with this case"), ":material/difference:", case=case_parameter(case)
        )


def _show_mismatches(page: Page[Any], found: Comparison, selected: int | None) -> None:
    log = None if page.plan.kernel.bare_matrix else page.log
    drawn: dict[str, Any] = {"absent": found.absent, "selected": selected, "zoom": page.zoom("tensors")}
    fractal = found.pair.output.reading.layout.fractal_shape
    figure = mismatch_map(log, found.buffer, found.mismatches, fractal=fractal, **drawn)
    page.chart("mismatches", figure, zoom="tensors", on_pick=partial(_pick, page, found))


def _comparison(page: Page[Any], files: dict[str, HeldFile], options: dict[str, str]) -> Comparison:
    pair = files["output"], files["golden"]
    inputs = page.plan.clean_case, [(file.name, file.digest) for file in pair], options
    if (found := result_for("tensors", inputs)) is None:
        output, golden = (Upload(file.name, file.data) for file in pair)
        with st.spinner(tr("Comparing")):
            found = compare_tensors(page.plan, output, golden, **options)
        size = sum(stored.values.flat.nbytes for stored in (found.pair.output, found.pair.golden))
        keep_result("tensors", inputs, found, size + found.mismatches.nbytes)
    return found


def _pick(page: Page[Any], found: Comparison, numbers: list[int]) -> None:
    page.state.show(element=numbers[0], counts=None)
    page.select_among(found.buffer.name, numbers[0])


def _element(page: Page[Any], found: Comparison, text: str) -> int:
    """A number, coordinates, or the checker's whole line."""
    buffer, reading = found.buffer, found.pair.output.reading
    pasted = re.search(r"index\s*[:=：]?\s*(\d+)", text, re.I)
    index = element_index(buffer, pasted[1] if pasted else text, "")
    if linked_option(page.state.view.get("counts", ""), _COUNTED_IN) == _IN_DUMP and not reading.is_row_major:
        for rows, columns in patches(*found.pair.shape) if 0 <= index < reading.size else ():
            offsets = reading.offset(np.arange(rows.start, rows.stop)[:, None], np.arange(columns.start, columns.stop))
            for row, column in np.argwhere(offsets == index):
                return int((rows.start + row) * buffer.columns + columns.start + column)
        raise CaseError(
            _INDEX,
            Message(
                "offset {index} is padding, or is outside the {size:,} elements of the dump",
                index=index,
                size=reading.size,
            ),
        )
    if not 0 <= index < buffer.size:
        raise CaseError(
            _INDEX,
            Message(
                "{index} is outside the {size:,} elements of {name}", index=index, size=buffer.size, name=buffer.name
            ),
        )
    return index


def _show_element(page: Page[Any], found: Comparison) -> int | None:
    def look_up(text: str) -> None:
        page.state.show(element=text.strip() or None)
        try:
            page.select_among(found.buffer.name, _element(page, found, text))
        except CaseError:
            return  # shown below, once the page is drawn

    text = page.state.view.get("element", "")
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    left.text_input(
        tr("Data index"),
        placeholder=tr("An index, coordinates, or a line from the accuracy checker: data index: 001024, expected: …"),
        help=tr("A flat index in elements, as the accuracy checker prints it, or one coordinate for each axis."),
        **bound("tensor-element", text, look_up),
    )
    if not found.pair.output.reading.is_row_major:
        with right:
            help = tr("The index can count the matrix row by row, or the dump in the order in which it is stored.")
            page.choice(tr("Index refers to"), "counts", _COUNTED_IN, help, buttons=True)
    if not text:
        return None
    with st.container(key="tensor-element-report"):
        try:
            index = _element(page, found, text)
            st.text(
                Series("\n", [_verdict(found, index), _origin(page, found, index), _lines(page, found, index)]).render()
            )
        except CaseError as refusal:
            show_refusal(refusal)
            return None
    return index


def _verdict(found: Comparison, index: int) -> Message:
    element = found.describe(index)
    if found.absent is not None and found.absent.flat[index]:
        return Message("Not compared: {element}.", element=element)
    if found.mismatches.flat[index]:
        return Message("Wrong: {element}.", element=element)
    return Message("Correct: {element}.", element=element)


def _block_name(core: int, step: int, *, is_tail: bool) -> Message:
    if is_tail:
        return Message("core {core}, step {step} (a tail)", core=core, step=step)
    return Message("core {core}, step {step}", core=core, step=step)


def _origin(page: Page[Any], found: Comparison, index: int) -> Message | None:
    plan = page.plan
    if plan.kernel.bare_matrix:
        height, width = found.pair.output.reading.layout.fractal_shape
        row, column = divmod(index, found.buffer.columns)
        if height * width == 1:
            return None
        return Message(
            "It is in the fractal at row {row}, column {column} of the grid of fractals.",
            row=row // height,
            column=column // width,
        )
    writes = [plan.log.boxes_by_row([records]) for records in plan.log.writes_to(found.buffer.name)]
    touching = plan.log.rows_touching(found.buffer.name, index).size
    rows = sorted({int(row) for boxes in writes for row in boxes.rows_holding(index)}) if touching else []
    tails = plan.log.blocks.tails()
    if not rows:
        return Message("No {unit} of this plan writes it.", unit=page.unit.singular)
    blocks = Series(
        "; ", [_block_name(*plan.log.blocks.table.block_at(row), is_tail=bool(tails[row])) for row in rows[:4]]
    )
    if len(rows) > 4:
        return Message("Written by {blocks} and {count:,} more.", blocks=blocks, count=len(rows) - 4)
    return Message("Written by {blocks}.", blocks=blocks)


def _lines(page: Page[Any], found: Comparison, index: int) -> Message | None:
    writes = () if page.plan.kernel.bare_matrix else page.log.writes_to(found.buffer.name)
    lines = [line for records in writes if (line := line_of(records)) and len(records.boxes.rows_holding(index))]
    return (
        Message("In the source: {lines}.", lines=Series("; ", map(line_name, dict.fromkeys(lines)))) if lines else None
    )


def _show_values(page: Page[Any], found: Comparison) -> None:
    if found.buffer.size > _MAX_DRAWN_VALUES:
        st.caption(tr("Values are drawn only for tensors of up to {limit:,} elements.", limit=_MAX_DRAWN_VALUES))
        return
    matrices = {"output": found.pair.output.matrix(), "golden": found.pair.golden.matrix()}
    titles = {"output": tr("Output"), "golden": tr("Golden")}
    limits = shared_range(matrices["golden"])
    for column, (role, matrix) in zip(st.columns(2), matrices.items(), strict=True):
        with column:
            figure = value_map(found.buffer, matrix, titles[role], limits, page.zoom("tensors"))
            page.chart(role, figure, zoom="tensors", on_pick=partial(_pick, page, found))
    if found.absent is not None:
        st.caption(tr("A value that is missing from its file is drawn as 0."))


def _show_blocks(page: Page[Any], found: Comparison) -> None:
    if found.blocks.empty:
        return
    left, right = st.columns(2)
    with left:
        if len(found.blocks) > _LISTED_BLOCKS:
            st.caption(
                tr(
                    "The first {limit:,} tiles with wrong elements:",
                    limit=_LISTED_BLOCKS,
                )
            )
        else:
            st.caption(tr("Tiles with wrong elements:"))
        headers = {
            "core": tr("core"),
            "step": tr("step"),
            "tail": tr("tail"),
            "written": tr("elements written"),
            "wrong": tr("wrong elements"),
        }
        st.dataframe(found.blocks[:_LISTED_BLOCKS], hide_index=True, column_config=headers)
        st.download_button(
            tr("Download the tiles (.csv)"),
            lambda: found.blocks.to_csv(index=False),
            "wrong-blocks.csv",
            on_click="ignore",
        )
    with right:
        if "core" in page.state.view:
            show_block(page, height=300)
