"""A tiling .bin, a log or a fault report, decoded with the user's struct."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Series, tr
from explorer.kernels.source.definition import TracedOperator
from explorer.readers.logs.comparison import core_count_warning, device_tiling, explain_fault
from explorer.readers.logs.reading import MAX_FILE_BYTES, read_data
from explorer.readers.logs.record import Record
from explorer.ui.page import Page
from explorer.ui.panels.device_tiling import show_device_tiling
from explorer.ui.results import keep_result, result_for
from explorer.ui.uploads import HeldFile, hold_file, upload_field
from explorer.ui.widgets import bound, show_refusal, show_text

_FILE, _TEXT, _SHOWN = "device-file", "device-kept-text", "device-shown"
_MOST_RECORDS, _MOST_FAULTS = 200, 12


def show_device_data(page: Page[TracedOperator]) -> None:
    st.caption(
        tr(
            "Provide a tiling .bin file, a log that contains the tiling, or an AI Core error report. It is decoded "
            "with your own tiling struct."
        )
    )
    if not (file := _input()):
        return
    try:
        records = _records_in(file)
    except CaseError as refusal:
        show_refusal(refusal, tr("This data could not be read."))
        return
    number = _choose(records, file)
    record = records[number]
    warnings = [*record.warnings, *filter(None, [core_count_warning(record, page.plan)])]
    st.text(Series("\n", [Message("From {source}.", source=record.source), *record.notes, *warnings]).render())
    _show_faults(page, record, f"{file.digest}-{number}")
    if tiling := device_tiling(record, page.plan):
        show_device_tiling(tiling)
        st.button(
            tr("Use the device's values"),
            key="device-apply",
            on_click=_apply,
            args=(page, tiling.overrides),
            disabled=not tiling.overrides,
            help=tr("Override the tiling with the device's values, and trace the kernel again."),
        )


def _input() -> HeldFile | None:
    """The file or the text, whichever was given last."""

    def keep_text(text: str) -> None:
        st.session_state[_TEXT] = text
        hold_file(_FILE, None)

    left, right = st.columns([3, 2])
    text = st.session_state.get(_TEXT, "")
    left.text_area(tr("Paste log lines"), height=130, **bound("device-text", text, keep_text))
    with right:
        file = upload_field(
            tr("Or drop a file"),
            _FILE,
            lambda: st.session_state.update({_TEXT: ""}),
            max_upload_size=MAX_FILE_BYTES >> 20,
        )
    return file or (HeldFile("", text.encode(errors="replace")) if text.strip() else None)


def _records_in(file: HeldFile) -> list[Record]:
    inputs = file.name, file.digest
    if (records := result_for("device-data", inputs)) is None:
        records = [record.without_struct() for record in read_data(file.data, file.name) if not record.page]
        keep_result("device-data", inputs, records, len(file.data))
    if not records:
        raise CaseError("file", Message("contains kernel prints or a tensor, but no tiling data and no error report"))
    return records


def _choose(records: list[Record], file: HeldFile) -> int:
    """Those with a fault come first."""
    if len(records) == 1:
        return 0
    numbers = sorted(range(len(records)), key=lambda number: not records[number].faults)[:_MOST_RECORDS]
    return st.selectbox(
        tr("Launch ({listed:,} of {count:,} are listed)", listed=len(numbers), count=len(records)),
        numbers,
        format_func=lambda number: f"{number + 1}. {records[number].source.render()}",
        key=f"device-record-{file.digest}",
    )


def _show_faults(page: Page[TracedOperator], record: Record, identity: str) -> None:
    blocks = []
    for number, fault in enumerate(record.faults[:_MOST_FAULTS]):
        clues = explain_fault(fault, page.plan)
        show_text("\n".join([fault.message.render(), *(f"→ {clue.text.render()}" for clue in clues)]))
        if block := next(((clue.core, clue.step or 0) for clue in clues if clue.core is not None), None):
            blocks.append(block)
            label = tr("Select core {core}, step {step}", core=block[0], step=block[1])
            st.button(label, key=f"device-fault-{number}", on_click=page.select, args=block)
    if (more := len(record.faults) - _MOST_FAULTS) > 0:
        st.text(tr("Faults that are not listed: {count:,}.", count=more))
    # Only once for each report, so that the visitor can select another block afterwards.
    if blocks and st.session_state.get(_SHOWN) != identity:
        st.session_state[_SHOWN] = identity
        page.select(*blocks[0])
        st.rerun()


def _apply(page: Page[TracedOperator], values: Mapping[str, Any], path: tuple[str, ...] = ("tiling",)) -> None:
    for name, value in values.items():
        if isinstance(value, Mapping):
            _apply(page, value, (*path, name))
        else:
            page.state.edit((*path, name), value)
    # With the device's values, the fault can lie in another step.
    st.session_state.pop(_SHOWN, None)
