"""A finding under the verdict, with the way to its line."""

import streamlit as st

from explorer.basics.messages import Series, tr
from explorer.core.findings import Finding
from explorer.kernels.source.panels.linking import SourcePage
from explorer.ui.verdict import go_to_finding

# These are about the order of instructions or about allocations, and not about the elements of a tile.
_OWN_TABS = {"race": "pipes", "deadlock": "pipes", "misuse": "pipes", "capacity": "memory"}


def _go_to(page: SourcePage, finding: Finding, number: int) -> None:
    position = page.definition.position_of(page.plan.check()[number])
    buffer = page.log.buffers.get(finding.buffer or "")
    is_between_cores = finding.kind == "race" and buffer and buffer.space == "GM" and finding.address is not None
    if finding.core is not None or buffer:
        go_to_finding(page, finding)
    if finding.kind in _OWN_TABS and not is_between_cores:
        page.state.show(view=_OWN_TABS[finding.kind])
    page.select_line(finding.file, finding.line, position)


def show_finding(page: SourcePage, finding: Finding, number: int) -> None:
    kind, message, action = st.columns([1.3, 8, 0.8], vertical_alignment="top", gap="xsmall")
    kind.badge(finding.kind, color="red" if finding.severity == "error" else "orange")
    place = f"{finding.file}:{finding.line}:" if finding.file else None
    message.text(Series(" ", [place, finding.message]).render())
    if finding.file or finding.core is not None:
        help = tr("Show this finding in the source code and in the pictures.")
        action.button(tr("Show"), key=f"finding-{number}", on_click=_go_to, args=(page, finding, number), help=help)
