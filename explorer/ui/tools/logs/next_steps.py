"""Where a record leads: to its case on the kernel's page, and to the comparisons of that case."""

from typing import Any

import streamlit as st

from explorer.basics.messages import Message, sentences, tr
from explorer.basics.quantities import finding_count
from explorer.core.cases.document import case_json
from explorer.planning.plan import Plan
from explorer.planning.registry import all_kernels
from explorer.readers.logs.comparison import Clue, core_count_warning
from explorer.readers.logs.record import Record
from explorer.ui.links import case_parameter
from explorer.ui.navigation import case_link, page_link
from explorer.ui.user_code import is_allowed
from explorer.ui.widgets import show_text

_LISTED_FINDINGS = 12


def show_next_steps(record: Record, planned: Plan[Any], faulting: Clue | None, is_own_code: bool) -> None:
    """`faulting` is the first tile that may explain a fault."""
    title, case = planned.kernel.title, planned.clean_case
    with st.container(key="read-open", border=True):
        _show_findings(record, planned, is_own_code)
        with st.container(horizontal=True, vertical_alignment="center"):
            if faulting:
                label = tr("Open it on the {kernel} page, with core {core} selected", kernel=title, core=faulting.core)
                case_link(case, label, core=faulting.core, step=faulting.step or 0)
            else:
                case_link(case, tr("Open it on the {kernel} page", kernel=title))
            text, name = case_json(case, indent=2), f"{planned.kernel.name}.json"
            st.download_button(tr("Download the case"), text, name, "application/json", on_click="ignore")
        if planned.kernel.is_tiled:
            link = case_parameter(case)
            page_link("diff", tr("Compare my kernel's prints with this case"), ":material/difference:", case=link)
            page_link("tensors", tr("Compare my output with its golden"), ":material/data_array:", case=link)


def _show_findings(record: Record, planned: Plan[Any], is_own_code: bool) -> None:
    findings, blocks = planned.check(), planned.log.blocks
    counts = {"blocks": blocks.unit.counted(blocks.count), "findings": finding_count(len(findings))}
    if is_own_code:
        summary = Message("With the tiling of the current case, your operator has {blocks} and {findings}.", **counts)
    else:
        summary = Message("The built-in kernel has {blocks} and {findings} for this case.", **counts)
    cause = Message("The tiling passes the checks, so look for the fault in the kernel's code.")
    is_sure = not (is_own_code or findings or record.unread or core_count_warning(record, planned))
    st.text(sentences(summary, cause if record.faults and is_sure else None).render())
    if findings:
        show_text("\n".join(finding.headline.render() for finding in findings[:_LISTED_FINDINGS]))


def offer_own_kernel() -> None:
    """For a launch that no built-in kernel models."""
    for kernel in all_kernels():
        if kernel.runs_user_code and is_allowed(kernel):
            with st.container(key="read-own-kernel", border=True):
                st.text(
                    tr(
                        "No built-in kernel was recognised. If this is your own operator, open its source first. Then "
                        "come back and choose its page in the list above."
                    )
                )
                page_link(kernel.name, kernel.title.render(), ":material/arrow_forward:")
