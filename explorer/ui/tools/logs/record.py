"""One record on the page "Read logs": its values, what it lacks, its faults, and the way to its kernel's page."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.fields import FormHint
from explorer.basics.messages import Plural, render, tr
from explorer.planning.plan import Plan
from explorer.planning.registry import NAMES, kernel_named
from explorer.readers.logs.comparison import (
    Clue,
    against_host,
    core_count_warning,
    device_tiling,
    dtype_clue,
    explain_fault,
)
from explorer.readers.logs.record import Record
from explorer.ui import address
from explorer.ui.navigation import case_link
from explorer.ui.panels.device_tiling import show_device_tiling
from explorer.ui.plans import cached_plan
from explorer.ui.results import keep_result, result_for
from explorer.ui.state import state_of
from explorer.ui.tools.logs.found import MAX_LAUNCHES, Found
from explorer.ui.tools.logs.handover import hand_over
from explorer.ui.tools.logs.menus import lasting_choice, optional_choice
from explorer.ui.tools.logs.next_steps import offer_own_kernel, show_next_steps
from explorer.ui.widgets import bound, show_refusal, show_text

MAX_FAULTS = 12
ResultT = TypeVar("ResultT")


def show_record(chosen: Found, found: list[Found]) -> None:
    record = chosen.record
    has_data = record.faults or record.tiling_bytes or record.printed
    own = _own_case(chosen) if has_data and (record.is_guessed or not record.kernel) else None
    if tiling := own and device_tiling(record, own):
        record = record.without_struct()
    elif own and (record.kernel or not record.faults):
        st.text(
            tr(
                "A {kernel} case does not define its own tiling struct, so it cannot decode this data.",
                kernel=own.kernel.title,
            )
        )
        own = None
    st.subheader(kernel_named(record.kernel).title.render() if record.kernel else tr("File contents"), anchor=False)
    st.text("\n".join([tr("From {source}.", source=record.source), *map(render, record.notes)]))
    if record.warnings:
        heading = Plural("Read with {count:,} warning.", "Read with {count:,} warnings.", len(record.warnings))
        st.warning(heading.render(), icon=":material/warning:")
        show_text("\n".join(map(render, record.warnings)))
    if record.page:
        hand_over(chosen, found, lambda launch: _planned(launch.record, launch))
        return
    left, right = st.columns([3, 2], gap="large")
    with right:
        _show_values(record)
    with left:
        launch = _launch_for(chosen, found) if record.faults and record.kernel else chosen
        planned = own or _planned(record, launch)
        if planned and (warning := core_count_warning(record, planned)):
            st.warning(warning.render(), icon=":material/warning:")
        clues = [explain_fault(fault, planned) if planned else [] for fault in record.faults[:MAX_FAULTS]]
        if record.faults:
            _show_faults(record, planned, clues)
        if tiling:
            show_device_tiling(tiling)
        if planned:
            show_next_steps(record, planned, _first_tile(chain(*clues)), is_own_code=bool(tiling))
        elif has_data and not record.kernel:
            offer_own_kernel()
        if planned and not own and launch and launch.record.logged_tiling:
            _show_against_host(planned, bool(launch.record.unread))


def _kept(name: str, inputs: object, work: Callable[[], ResultT]) -> ResultT:
    """For work that runs the host tiler, which is too slow to repeat in every rerun."""
    if (kept := result_for(name, inputs)) is None:
        kept = (work(),)
        keep_result(name, inputs, kept)
    return kept[0]


def _show_values(record: Record) -> None:
    st.markdown(tr("**In the file**"))
    words = {name: record.values[name] for name in ("int32", "int64") if name in record.values}
    named = {name: str(value) for name, value in record.values.items() if name not in words}
    if named:
        st.dataframe(pd.DataFrame({tr("field"): list(named), tr("value"): list(named.values())}), hide_index=True)
    for ctype, column in words.items():
        width = int(ctype.removeprefix("int")) // 8
        offsets = range(0, width * len(column), width)
        st.dataframe(pd.DataFrame({tr("byte offset"): offsets, ctype: map(str, column)}), hide_index=True, height=240)


def _launch_for(chosen: Found, found: list[Found]) -> Found | None:
    """Where a report's shape comes from. None is the visitor's current case."""
    record = chosen.record
    if record.has_shape:
        return chosen
    others = [entry for entry in found if entry.record.kernel == record.kernel and not entry.record.faults]
    launches = {entry.key: entry for entry in others[:MAX_LAUNCHES]}
    titles = {key: entry.label for key, entry in launches.items()}
    titles |= {"current": tr("My current case on the kernel's page"), "typed": tr("A shape that I enter here")}
    label = tr("The report has no shape. Compare it with")
    help = tr("If you also paste or upload the host log of the same run, its launches appear in this list.")
    picked = lasting_choice(label, f"against-{chosen.key}-{len(titles)}", titles, help)
    return chosen if picked == "typed" else launches.get(picked)


def _own_case(chosen: Found) -> Plan[Any] | None:
    """The plan for a report of an operator that is not modelled, such as the visitor's own."""
    if chosen.record.faults:
        label = tr("Compare the faults with my current case on the page")
    else:
        label = tr("Decode it with my current case on the page")
    help = tr(
        "First enter your kernel on that page, with the values of this launch. If you upload the operator's source, "
        "the tiling data is decoded with its struct."
    )
    titles = {name: kernel_named(name).title.render() for name in NAMES}
    kernel = optional_choice(label, f"own-{chosen.key}", titles, tr("Choose a page"), help)
    try:
        return cached_plan(state_of(kernel).draft) if kernel else None
    except CaseError as refusal:
        show_refusal(refusal, tr("The case on that page cannot be planned."))
        return None


def _planned(record: Record, launch: Found | None) -> Plan[Any] | None:
    if record.kernel is None:
        return None
    try:
        if launch is None:
            return cached_plan(state_of(record.kernel).draft)
        answers = _ask(launch)
        wanted = [name for name, required in launch.record.questions(answers).items() if required]
        if absent := [name for name in wanted if name not in answers]:
            st.info(tr("Enter {fields} to continue.", fields=", ".join(absent)), icon=":material/edit:")
            return None
        return cached_plan(launch.record.case(**answers))
    except CaseError as refusal:
        show_refusal(refusal, tr("This launch cannot be planned. Your entries are kept."))
        return None


def _ask(launch: Found) -> dict[str, str]:
    """An example's answers are kept in the address too, so that its link reproduces the view."""
    record, fields = launch.record, launch.record.fields()
    answers: dict[str, str] = st.session_state.setdefault(f"read-answers-{launch.key}", {})
    in_address = "example" in st.query_params
    if in_address:
        answers |= {name: value for name, value in address.parameters().items() if name in fields}

    def answer(name: str, value: str | None) -> None:
        answers.pop(name, None)
        address.set_parameters({other: text for other, text in address.parameters().items() if other != name})
        answers.update({name: value} if value and value.strip() else {})

    questions = record.questions(answers)
    if record.logged_tiling and "chip" not in record.values:
        questions["chip"] = False
    if questions:
        st.markdown(tr("**Not in the file**"))
    columns = st.columns(3)
    for position, (name, required) in enumerate(questions.items()):
        info, column = fields[name][1], columns[position % 3]
        default = kernel_named(record.kernel or "").default_chip if name == "chip" else info.default
        options = next((hint.options for hint in info.metadata if isinstance(hint, FormHint)), ())
        placeholder = tr("required") if required else tr("default: {default}", default=default)
        shown = {"help": render(info.description), "placeholder": placeholder}
        value = answers.get(name, "")
        menu = bool(options) and value in (*options, "")
        binding = bound(f"read-{name}-{menu}", (value or None) if menu else value, partial(answer, name))
        if menu:
            column.selectbox(name, options, index=None, **shown, **binding)
        else:
            column.text_input(name, **shown, **binding)
    if "dtype" in questions and (clue := _kept("read-dtype-clue", launch.key, lambda: dtype_clue(record))):
        st.caption(clue.render())
    given = {name: value for name, value in answers.items() if name in questions}
    if in_address:
        address.set_parameters(address.parameters() | given)
    return given


def _first_tile(clues: Iterable[Clue]) -> Clue | None:
    return next((clue for clue in clues if clue.core is not None), None)


def _show_faults(record: Record, planned: Plan[Any] | None, clues_by_fault: list[list[Clue]]) -> None:
    with st.container(key="read-faults"):
        st.markdown(tr("**Faults**, with possible causes from the plan") if planned else tr("**Faults**"))
        for fault, clues in zip(record.faults, clues_by_fault, strict=False):
            show_text("\n".join([fault.message.render(), *(f"→ {clue.text.render()}" for clue in clues)]))
            if planned and (block := _first_tile(clues)):
                label = tr("Show core {core}, step {step}", core=block.core, step=block.step or 0)
                case_link(planned.clean_case, label, core=block.core, step=block.step or 0)
        if len(record.faults) > MAX_FAULTS:
            with st.expander(tr("{count:,} more", count=len(record.faults) - MAX_FAULTS)):
                st.dataframe(
                    pd.DataFrame({tr("fault"): [fault.message.render() for fault in record.faults[MAX_FAULTS:]]}),
                    hide_index=True,
                )


def _show_against_host(planned: Plan[Any], has_unread: bool) -> None:
    with st.container(key="read-host"):
        st.markdown(tr("**Logged tiling compared with the host tiler's**"))
        try:
            compared = _kept("read-host", planned.clean_case, lambda: against_host(planned.clean_case))
        except CaseError as refusal:
            show_refusal(refusal, tr("The host tiler refuses this problem."))
            return
        count, chip = sum(field.differs for field in compared), planned.hardware.chip
        fields = Plural("{count:,} field", "{count:,} fields", len(compared))
        if count:
            st.text(
                tr(
                    "{count} of {fields} differ from what the host tiler chooses on {chip}. Possible reasons are a "
                    "different chip, element type or CANN release.",
                    count=count,
                    fields=fields,
                    chip=chip,
                )
            )
        elif has_unread:
            st.text(
                tr(
                    "Some lines were not read. The other lines contain {fields}, with the values that the host tiler "
                    "chooses on {chip}.",
                    fields=fields,
                    chip=chip,
                )
            )
        else:
            st.text(tr("All {fields} are what the host tiler chooses on {chip}.", fields=fields, chip=chip))
        rows = [
            (field.field, str(field.logged), str(field.host), tr("differs") if field.differs else "")
            for field in sorted(compared, key=lambda field: not field.differs)
        ]
        with st.container() if count else st.expander(tr("All fields")):
            st.dataframe(
                pd.DataFrame(rows, columns=[tr("field"), tr("logged"), tr("host tiler"), tr("result")]), hide_index=True
            )
