"""One record on the page "Read logs": its values, what it lacks, its faults, and the way to its kernel's page."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.fields import FormHint
from explorer.basics.messages import Message, Plural, render, sentences, tr
from explorer.basics.quantities import finding_count
from explorer.core.cases.document import case_json
from explorer.planning.plan import Plan
from explorer.planning.registry import NAMES, kernel_named
from explorer.readers.logs.comparison import (
    against_host,
    core_count_warning,
    device_tiling,
    dtype_clue,
    explain_fault,
)
from explorer.readers.logs.record import Record
from explorer.ui.navigation import case_link
from explorer.ui.panels.device_tiling import show_device_tiling
from explorer.ui.plans import cached_plan
from explorer.ui.state import state_of
from explorer.ui.tools.logs.found import MAX_LAUNCHES, Found
from explorer.ui.tools.logs.handover import hand_over
from explorer.ui.widgets import bound, show_refusal, show_text

MAX_FAULTS = 12
_CURRENT_CASE, _TYPED = "My current case on the kernel's page", "A shape that I type here"


def show_record(chosen: Found, found: list[Found]) -> None:
    record = chosen.record
    has_data = record.faults or record.tiling_bytes or record.printed
    own = _own_case(chosen) if has_data and (record.is_guessed or not record.kernel) else None
    if tiling := own and device_tiling(record, own):
        record = record.without_struct()
    elif own and (record.kernel or not record.faults):
        st.text(tr("A case of {kernel} has no struct of its own, so it is not used here.", kernel=own.kernel.title))
        own = None
    st.subheader(kernel_named(record.kernel).title if record.kernel else "What this is", anchor=False)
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
        if record.faults:
            _show_faults(record, planned)
        if tiling:
            show_device_tiling(tiling)
        if planned:
            _show_way_on(record, planned, is_own_code=bool(tiling))
        if planned and not own and launch and launch.record.logged_tiling:
            _show_against_host(planned, bool(launch.record.unread))


def _show_values(record: Record) -> None:
    st.markdown(tr("**In the file**"))
    words = {name: record.values[name] for name in ("int32", "int64") if name in record.values}
    named = {name: str(value) for name, value in record.values.items() if name not in words}
    if named:
        st.dataframe(pd.DataFrame({"field": list(named), "value": list(named.values())}), hide_index=True)
    for ctype, column in words.items():
        width = int(ctype.removeprefix("int")) // 8
        offsets = range(0, width * len(column), width)
        st.dataframe(pd.DataFrame({"byte offset": offsets, ctype: map(str, column)}), hide_index=True, height=240)


def _launch_for(chosen: Found, found: list[Found]) -> Found | None:
    """Where a report's shape comes from. None is the visitor's current case."""
    record = chosen.record
    if record.has_shape:
        return chosen
    others = [entry for entry in found if entry.record.kernel == record.kernel and not entry.record.faults]
    choices: dict[str, Found | None] = {entry.label: entry for entry in others[:MAX_LAUNCHES]}
    choices |= {_CURRENT_CASE: None, _TYPED: chosen}
    picked = st.selectbox(
        tr("The report has no shape. Compare it with"),
        choices,
        key=f"read-against-{chosen.key}-{len(choices)}",
        help=tr("Paste or drop the host log of the same run too, and its launches appear here."),
    )
    return choices[picked]


def _own_case(chosen: Found) -> Plan[Any] | None:
    """The plan for a report of an operator that is not modelled, such as the visitor's own."""
    kernel = st.selectbox(
        "Compare the faults with my current case on the page"
        if chosen.record.faults
        else "Decode it with my current case on the page",
        NAMES,
        index=None,
        format_func=lambda name: kernel_named(name).title,
        key=f"read-own-{chosen.key}",
        help=tr(
            "Describe the kernel on that page first, with the values of this launch. "
            "An operator's source also decodes the tiling."
        ),
    )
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
            st.info(tr("Give {fields} to go on.", fields=", ".join(absent)), icon=":material/edit:")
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
        answers |= {name: value for name, value in st.query_params.items() if name in fields}

    def answer(name: str, value: str | None) -> None:
        answers.pop(name, None)
        st.query_params.pop(name, None)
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
        placeholder = tr("needed") if required else tr("{default} unless given", default=default)
        shown = {"help": info.description, "placeholder": placeholder}
        value = answers.get(name, "")
        menu = bool(options) and value in (*options, "")
        binding = bound(f"read-{name}-{menu}", (value or None) if menu else value, partial(answer, name))
        if menu:
            column.selectbox(name, options, index=None, **shown, **binding)  # type: ignore[call-overload]
        else:
            column.text_input(name, **shown, **binding)  # type: ignore[call-overload]
    if "dtype" in questions and (clue := dtype_clue(record)):
        st.caption(clue.render())
    given = {name: value for name, value in answers.items() if name in questions}
    if in_address and any(st.query_params.get(name) != value for name, value in given.items()):
        st.query_params.update(given)
    return given


def _show_way_on(record: Record, planned: Plan[Any], is_own_code: bool) -> None:
    clues = (clue for fault in record.faults[:MAX_FAULTS] for clue in explain_fault(fault, planned))
    faulting = next((clue for clue in clues if clue.core is not None), None)
    title = planned.kernel.title
    with st.container(key="read-open", border=True):
        findings = planned.check()
        unit = planned.log.blocks.unit
        counts = {"blocks": unit.counted(planned.log.blocks.count), "findings": finding_count(len(findings))}
        if is_own_code:
            summary = Message("With the case's own tiling, your operator has {blocks} and {findings}.", **counts)
        else:
            summary = Message("The modelled kernel has {blocks} and {findings}.", **counts)
        cause = Message("So look for the fault in the kernel's code, not in its tiling.")
        is_sure = not (is_own_code or findings or record.unread or core_count_warning(record, planned))
        st.text(sentences(summary, cause if record.faults and is_sure else None).render())
        if findings:
            show_text("\n".join(finding.headline.render() for finding in findings[:MAX_FAULTS]))
        with st.container(horizontal=True, vertical_alignment="center"):
            if faulting:
                label = tr("Open it on the {kernel} page, with core {core} selected", kernel=title, core=faulting.core)
                case_link(planned.clean_case, label, core=faulting.core, step=faulting.step or 0)
            else:
                case_link(planned.clean_case, tr("Open it on the {kernel} page", kernel=title))
            text = case_json(planned.clean_case, indent=2)
            st.download_button(tr("Download the case"), text, f"{planned.kernel.name}.json", "application/json")


def _show_faults(record: Record, planned: Plan[Any] | None) -> None:
    with st.container(key="read-faults"):
        st.markdown("**Faults**, and the numbers of the plan that fit them" if planned else "**Faults**")
        for fault in record.faults[:MAX_FAULTS]:
            clues = explain_fault(fault, planned) if planned else []
            show_text("\n".join([fault.message.render(), *(f"→ {clue.text.render()}" for clue in clues)]))
            if planned and (block := next((clue for clue in clues if clue.core is not None), None)):
                label = tr("Show core {core}, step {step}", core=block.core, step=block.step or 0)
                case_link(planned.clean_case, label, core=block.core, step=block.step or 0)
        if len(record.faults) > MAX_FAULTS:
            with st.expander(tr("{count:,} more", count=len(record.faults) - MAX_FAULTS)):
                st.dataframe(
                    pd.DataFrame({"fault": [fault.message.render() for fault in record.faults[MAX_FAULTS:]]}),
                    hide_index=True,
                )


def _show_against_host(planned: Plan[Any], has_unread: bool) -> None:
    with st.container(key="read-host"):
        st.markdown(tr("**Logged tiling against the host tiler's**"))
        try:
            compared = sorted(against_host(planned.clean_case), key=lambda field: not field.differs)
        except CaseError as refusal:
            show_refusal(refusal, tr("The host tiler refuses this problem."))
            return
        count, chip = sum(field.differs for field in compared), planned.hardware.chip
        fields = Plural("{count:,} field", "{count:,} fields", len(compared))
        if count:
            st.text(
                tr(
                    "{count} of {fields} differ from the host tiler's choice on {chip}. "
                    "Another chip, element type or release can be the reason.",
                    count=count,
                    fields=fields,
                    chip=chip,
                )
            )
        elif has_unread:
            st.text(
                tr(
                    "Some lines were not read. The others hold {fields}, as the host tiler chooses on {chip}.",
                    fields=fields,
                    chip=chip,
                )
            )
        else:
            st.text(tr("All {fields} are what the host tiler chooses on {chip}.", fields=fields, chip=chip))
        rows = [
            (field.field, str(field.logged), str(field.host), tr("differs") if field.differs else "")
            for field in compared
        ]
        with st.container() if count else st.expander(tr("The fields")):
            st.dataframe(pd.DataFrame(rows, columns=["field", "logged", "host tiler", "verdict"]), hide_index=True)
