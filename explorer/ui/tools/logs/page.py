"""The page "Read logs": the box, the examples, and the list of what was found."""

import itertools
from functools import cache
from typing import NamedTuple

import streamlit as st

from explorer.basics.data_files import read_data_file
from explorer.basics.decoding import decode_text
from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import Message, Plural, tr
from explorer.basics.paths import DATA
from explorer.planning.registry import kernel_named
from explorer.readers.logs.kernel_formats import operator_kernels
from explorer.readers.logs.reading import MAX_FILE_BYTES, read_data, understood
from explorer.readers.logs.record import Record
from explorer.ui import address
from explorer.ui.tools.logs.found import Found
from explorer.ui.tools.logs.menus import optional_choice
from explorer.ui.tools.logs.record import show_record
from explorer.ui.widgets import bound, show_refusal

MAX_LISTED = 500
_PASTED = Message("pasted text")


class Example(NamedTuple):
    title: Message
    note: Message
    files: list[str]


@cache
def examples() -> dict[str, Example]:
    listed = read_data_file(DATA / "samples" / "logs.toml")
    return {name: Example(**fields) for name, fields in listed.items()}


def show_read() -> None:
    st.title(tr("Read logs"), anchor=False)
    st.caption(
        tr(
            "Paste or upload a host log, an AI Core error, a sanitizer report, a unit test, a tiling .bin or a "
            "profiler table. Each launch in it becomes a case that you can open on its kernel's page. Your files are "
            "not stored, and are not part of the link."
        )
    )
    files = _inputs()
    if not files:
        st.markdown("\n".join([tr("**Supported formats**"), "", *(f"- {kind.render()}" for kind in understood())]))
        return
    found = _read(files, *_hints())
    if found:
        show_record(_choose(found), found)


def _inputs() -> list[tuple[str, bytes]]:
    def forget_example() -> None:
        address.set_parameters({})

    def keep_text(text: str) -> None:
        st.session_state["read-kept-text"] = text
        forget_example()

    def keep_files() -> None:
        st.session_state["read-kept-files"] = [(file.name, file.getvalue()) for file in st.session_state["read-upload"]]
        forget_example()

    def choose_example(name: str | None) -> None:
        address.set_parameters({"example": name} if name else {})

    with st.container(border=True):
        left, right = st.columns([3, 2])
        text = left.text_area(
            tr("Paste"),
            height=130,
            placeholder=tr(
                "Paste log lines unchanged, with any prefix. Then click outside the box, or press Ctrl+Enter."
            ),
            help=tr("Other text around the relevant lines is ignored. You can paste several logs one after another."),
            **bound("read-text", st.session_state.get("read-kept-text", ""), keep_text),
        )
        uploads = right.file_uploader(
            tr("Or drop files"),
            key="read-upload",
            accept_multiple_files=True,
            max_upload_size=MAX_FILE_BYTES >> 20,
            on_change=keep_files,
            help=tr(
                "Files and pasted text are read together, so you can compare a fault report with the host log of the "
                "same run."
            ),
        )
        # Streamlit empties the uploader when the visitor comes back from another page.
        dropped = st.session_state.get("read-kept-files", [])
        if dropped and not uploads:
            right.text(tr("In use: {files}", files=", ".join(name for name, _ in dropped)))
            right.button(tr("Remove these files"), on_click=keep_files)
        chosen = st.query_params.get("example")
        st.pills(
            tr("Or try an example"),
            examples(),
            format_func=lambda name: examples()[name].title.render(),
            help=tr("The examples have the real formats, but their values do not come from a device."),
            **bound("read-example", chosen if chosen in examples() else None, choose_example),
        )
    if chosen is None:
        pasted: list[tuple[str, bytes]] = [(_PASTED, text.encode(errors="replace"))] if text and text.strip() else []
        return pasted + dropped
    if chosen not in examples():
        show_refusal(
            CaseError("link", unknown(Message("example"), chosen, examples())), tr("This link cannot be opened.")
        )
        return []
    files = [(name, (DATA / "samples" / name).read_bytes()) for name in examples()[chosen].files]
    st.caption(examples()[chosen].note.render())
    with st.expander(tr("The example's text")):
        for _, data in files:
            st.code(decode_text(data), None)
    return files


def _hints() -> tuple[str | None, str | None]:
    with st.expander(tr("If the data does not name its operator or tiling key")):
        left, right = st.columns(2)
        with left:
            titles = {name: kernel_named(name).title.render() for name in operator_kernels()}
            help = tr("The kernel whose tiling struct is in the .bin file or the string of words.")
            kernel = optional_choice(tr("Kernel"), "kernel", titles, tr("Detect from the name or the size"), help)
        help = tr("Selects one of the kernel's tiling structs. For example, Slice has the keys 100 and 150.")
        key = right.text_input(tr("Tiling key"), key="read-tiling-key", help=help)
    return kernel, key.strip() or None


def _read(files: list[tuple[str, bytes]], kernel: str | None, key: str | None) -> list[Found]:
    """A visitor's files are read once, and kept only in that visitor's session."""
    earlier = st.session_state.get("read-results", {})
    results: dict[int, list[Record] | CaseError] = {}
    found = []
    for name, data in files:
        identity = hash((name, data, kernel, key))
        try:
            with st.spinner(tr("Reading")):
                results[identity] = earlier.get(identity) or read_data(data, name, kernel, key)
        except CaseError as refusal:
            results[identity] = CaseError(name if refusal.field == "file" else refusal.field, refusal.reason)
        if isinstance(result := results[identity], CaseError):
            show_refusal(result, tr("This could not be read."))
        else:
            found += [Found(record, f"{identity}-{number}", name, data) for number, record in enumerate(result)]
    st.session_state["read-results"] = results
    return found


def _choose(found: list[Found]) -> Found:
    if len(found) == 1:
        return found[0]
    wanted = ""
    if len(found) > MAX_LISTED:
        help = tr("The list shows the first {limit} records that contain this text.", limit=MAX_LISTED)
        wanted = st.text_input(tr("Filter"), key="read-filter", help=help).strip().lower()
    # A large log has many thousands of records, so only the listed ones get a label.
    numbered = ((number, f"{number}. {entry.label}") for number, entry in enumerate(found, 1))
    labels = dict(itertools.islice((pair for pair in numbered if wanted in pair[1].lower()), MAX_LISTED))
    if not labels:
        st.caption(tr("No record contains this text, so the first record is shown."))
        labels = {1: f"1. {found[0].label}"}
    linked = st.query_params.get("record", "1")
    current = next((number for number in labels if str(number) == linked), next(iter(labels)))

    def choose(number: int) -> None:
        example = {name: value for name, value in address.parameters().items() if name == "example"}
        address.set_parameters({**example, "record": number})

    st.selectbox(
        Plural("Found {count:,} record", "Found {count:,} records", len(found)).render(),
        labels,
        format_func=labels.__getitem__,
        help=tr("There is one record for each launch, test case or report."),
        **bound("read-record", current, choose),
    )
    return found[current - 1]
