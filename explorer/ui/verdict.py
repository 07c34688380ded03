"""The line that opens every kernel page, and the findings under it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from explorer.basics.messages import Message, Plural, Series, tr
from explorer.core.findings import Finding, errors_in
from explorer.planning.plan import Plan
from explorer.ui.links import case_parameter
from explorer.ui.navigation import page_link
from explorer.ui.page import Page

_SHOWN_AT_ONCE = 2


def _badge(colour: str, icon: str, text: Message) -> str:
    return f":{colour}-badge[:material/{icon}: {text.render()}]"


def verdict_line(plan: Plan[Any]) -> str:
    """As Markdown. It holds no text of the user's."""
    findings = plan.check()
    errors = len(errors_in(findings))
    parts = []
    if errors:
        parts.append(_badge("red", "close", Plural("{count:,} error", "{count:,} errors", errors)))
    if warnings := len(findings) - errors:
        parts.append(_badge("orange", "warning", Plural("{count:,} warning", "{count:,} warnings", warnings)))
    parts = parts or [_badge("green", "check", Message("No findings"))]
    if plan.kernel.is_tiled and plan.log.blocks.count:
        usage, blocks = plan.usage, plan.log.blocks
        parts.append(tr("**{used}** of {available} cores", used=usage.cores_used, available=usage.cores_available))
        parts += [blocks.unit.counted(blocks.count).render(), tr("balance **{balance:.0%}**", balance=usage.balance)]
        parts += [f"{space} **{'<1%' if 0 < fill < 0.01 else f'{fill:.0%}'}**" for space, fill in usage.fill.items()]
    return " · ".join(parts)


def show_verdict(
    page: Page[Any], with_buttons: bool = True, show_finding: Callable[[Finding, int], None] | None = None
) -> None:
    """`show_finding` draws a finding and its number in place of the usual row."""
    plan, findings = page.plan, page.plan.traced_findings()
    show_finding = show_finding or (lambda finding, number: _show_finding(page, finding, number, with_buttons))
    explanation = tr(
        "Balance is the mean load of all cores divided by the largest load. The load is counted in {unit}. "
        "The other percentages say how full each on-chip memory is.",
        unit=plan.kernel.work_unit,
    )
    with st.container(key="verdict"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(verdict_line(plan), help=explanation if plan.kernel.is_tiled else None)
            if with_buttons and plan.kernel.has_shape and errors_in(plan.check()):
                label = tr("Find the smallest failing shape")
                page_link("shrink", label, ":material/compress:", case=case_parameter(plan.clean_case))
        if judged := plan.kernel.judged(plan.definition):
            with st.container(key="judged"):
                st.text(judged.render())
        for number, finding in enumerate(findings[:_SHOWN_AT_ONCE]):
            show_finding(finding, number)
        if len(findings) > _SHOWN_AT_ONCE:
            with st.expander(
                Plural("{count:,} more finding", "{count:,} more findings", len(findings) - _SHOWN_AT_ONCE).render()
            ):
                for number, finding in enumerate(findings[_SHOWN_AT_ONCE:], _SHOWN_AT_ONCE):
                    show_finding(finding, number)


def _tab_of(finding: Finding) -> str:
    return "writes" if finding.kind in ("written-twice", "never-written") else "footprints"


def go_to_finding(page: Page[Any], finding: Finding) -> None:
    if finding.buffer and finding.address is not None:
        page.state.show(buffer=finding.buffer, index=finding.address, unit=None)
    if finding.core is not None and finding.step is not None:
        page.select(finding.core, finding.step)
    tab = _tab_of(finding)
    page.state.show(view=tab, output=finding.buffer if tab == "writes" else None)


def _show_finding(page: Page[Any], finding: Finding, number: int, with_button: bool) -> None:
    tab = _tab_of(finding)
    kind, message, action = st.columns([1.3, 8, 0.8], vertical_alignment="top", gap="xsmall")
    kind.badge(finding.kind, color="red" if finding.severity == "error" else "orange")
    place = f"{finding.file}:{finding.line}:" if finding.file else None
    message.text(Series(" ", [place, finding.message]).render())
    if with_button and tab in page.tabs and (finding.core is not None or tab == "writes"):
        action.button(
            tr("Show"),
            key=f"finding-{number}",
            on_click=go_to_finding,
            args=(page, finding),
            help=tr("Show this finding in the pictures."),
        )
