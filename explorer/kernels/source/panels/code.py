"""The source with its marks, and what the selected line does."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from explorer.basics.arith import Column
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural, Series, tr
from explorer.kernels.source.building.diagnostics import SourceError
from explorer.kernels.source.building.sandbox import Frame
from explorer.kernels.source.listing import access_columns
from explorer.kernels.source.panels.component import show_component
from explorer.kernels.source.panels.linking import Focus, SourcePage, files_of, linked_number
from explorer.kernels.source.tracing.trace import Trace
from explorer.ui.results import keep_result, result_for
from explorer.ui.state import PageState
from explorer.ui.work import turn

_LISTED_ACCESSES = 300
_OUTER_COLUMNS = (("count", "stride"), ("outerCount", "outerStride"))


class Mark(NamedTuple):
    file: str
    line: int
    severity: str
    text: Message


def _show_editor(
    state: PageState,
    files: Mapping[str, str],
    focus: Focus,
    marks: Iterable[Mark],
    traced: Iterable[int] = (),
    stack: Iterable[Frame] = (),
    on_line: Callable[[Focus], None] | None = None,
) -> None:
    """`traced` are the lines of the open file that made records."""

    def pick(place: dict[str, Any]) -> None:
        state.show(file=place["file"], line=place.get("line"), at=None, first=None)
        if on_line:
            on_line(Focus(place["file"], place.get("line")))

    def edit(change: dict[str, Any]) -> None:
        state.edit(("problem", "files", change["file"]), change["text"])
        st.session_state.pop("source-shown-error", None)
        state.show(file=change["file"], line=change["line"], at=None, first=None)

    data = {
        "files": list(files),
        "file": focus.file,
        "text": files[focus.file],
        "line": focus.line,
        "marks": [mark._asdict() | {"text": mark.text.render()} for mark in marks],
        "traced": sorted(traced),
        "stack": [frame._asdict() for frame in stack],
        "words": {
            "file": tr("File"),
            "source": tr("Source code"),
            "apply": tr("Check the changes (Ctrl+Enter)"),
            "hint": tr("Click a line, or type to edit"),
            "save": tr("Download"),
            "stack": tr("Call stack:"),
        },
    }
    show_component("editor", "source-editor", data, pick=pick, edit=edit)


def show_refused_code(state: PageState, refusal: CaseError) -> None:
    """A new compile error takes the focus once. After that the visitor can open any file."""
    if not (files := files_of(state)):
        return
    marks = []
    if isinstance(refusal, SourceError) and refusal.file in files and refusal.line:
        marks.append(Mark(refusal.file, refusal.line, "error", refusal.cause))
        if st.session_state.get("source-shown-error") != marks[0] or "file" not in state.view:
            st.session_state["source-shown-error"] = marks[0]
            state.view |= {"file": refusal.file, "line": str(refusal.line)}
    if (file := state.view.get("file", "")) in files:
        focus = Focus(file, linked_number(state, "line"))
    else:
        focus = Focus(next((path for path, text in files.items() if "__global__" in text), next(iter(files))))
    _show_editor(state, files, focus, marks)


def _positions_of(trace: Trace, focus: Focus) -> Column:
    sites = [site for site, place in enumerate(trace.places) if (place.file, place.line) == focus[:2]]
    return np.flatnonzero((np.isin(trace.shapes["site"], sites) & trace.is_access)[trace.stream])


def _call_stack(page: SourcePage, position: int | None) -> list[Frame]:
    if position is None or not 0 <= position < len(page.definition.trace.stream):
        return []
    inputs = page.plan.clean_case, position
    if (stack := result_for("call-stack", inputs)) is None:
        with turn():
            stack = page.definition.call_stack(int(position))
        keep_result("call-stack", inputs, stack)
    return stack


def _earlier_ends_of_races(trace: Trace) -> Iterator[Mark]:
    for race in (report for report in trace.reports if report.event == "Race"):
        text = Message("This line races with {call} at {place}.", call=race.place.call, place=race.place.label)
        yield Mark(race.other.file or "", race.other.line, "partner", text)


def show_code(page: SourcePage) -> None:
    traced, focus = page.definition, page.focus
    trace, files = traced.trace, traced.problem.files
    marks = [
        Mark(finding.file, finding.line, finding.severity, Series(": ", [finding.kind, finding.message]))
        for finding in page.plan.check()
        if finding.file in files and finding.line
    ]
    marks += _earlier_ends_of_races(trace)
    places = (trace.places[site] for site in np.unique(trace.shapes["site"][trace.is_access]))
    lines = {place.line for place in places if place.file == focus.file}
    # The replay for a call stack can take as long as a core's trace, so it waits for a finding or a click.
    is_marked = any(mark[:2] == focus[:2] for mark in marks)
    position = focus.position if is_marked and focus.position is not None else linked_number(page.state, "at")
    stack = _call_stack(page, position)
    callers = {(frame.file, frame.line) for frame in stack}

    def follow(picked: Focus) -> None:
        """A caller keeps the call stack. Another line selects its next access, from the selected block on."""
        if picked[:2] in callers:
            page.select_line(picked.file, picked.line, position)
        elif page.selection and len(found := _positions_of(trace, picked)):
            start = traced.log.index.span_of(page.selection.row).start
            page.select_record(int(found[min(int(found.searchsorted(start)), len(found) - 1)]))

    is_in_stack = focus.position is not None or focus[:2] in callers
    _show_editor(page.state, files, focus, marks, lines, stack if is_in_stack else (), follow)
    if focus.line:
        with st.container(key="line-accesses"):
            _show_accesses(page, focus, _positions_of(trace, focus))


def _show_accesses(page: SourcePage, focus: Focus, positions: Column) -> None:
    trace, place = page.definition.trace, f"{posixpath.basename(focus.file)}:{focus.line}"
    if not len(positions):
        st.text(tr("{place} does not access memory. A dot marks each line that does.", place=place))
        return
    anchor = trace.core_starts[page.selection.core if page.selection else 0]
    middle = int(positions.searchsorted(anchor if focus.position is None else focus.position))
    start = max(min(middle, len(positions) - 1) - 2, 0) if len(positions) > _LISTED_ACCESSES else 0
    listed = positions[start : start + _LISTED_ACCESSES]
    table = access_columns(page.definition.log.index, listed)
    count = Plural("{count:,} access", "{count:,} accesses", len(positions))
    if len(listed) < len(positions):
        st.text(
            tr(
                "{place} makes {accesses}. {listed:,} are listed.",
                place=place,
                accesses=count,
                listed=len(listed),
            )
        )
    else:
        st.text(tr("{place} makes {accesses}. Click one to select its tile.", place=place, accesses=count))
    strided = [name for pair in _OUTER_COLUMNS if table[pair[0]].max() > 1 for name in pair]
    names = ["core", "step", "mode", "buffer", "offset", "length", *strided, "dtype", "call", "pipe"]
    shown = pd.DataFrame({" ": np.where(listed == focus.position, "▶", "")} | {name: table[name] for name in names})
    key = "source-accesses"

    def select() -> None:
        for row, _ in st.session_state[key].selection.cells[:1]:
            page.select_record(int(listed[row]))

    height = min(35 * len(shown) + 38, 250)
    st.dataframe(shown, key=key, hide_index=True, height=height, on_select=select, selection_mode="single-cell")
