"""The line that opens every kernel page, and the findings under it."""

from typing import Any

import streamlit as st

from explorer.basics.errors import counted
from explorer.core.findings import Finding
from explorer.planning.plan import Plan
from explorer.ui.page import Page

_SHOWN_AT_ONCE = 2


def verdict_line(plan: Plan[Any]) -> str:
    """As Markdown. It holds no text of the user's."""
    findings = plan.check()
    errors = sum(finding.severity == "error" for finding in findings)
    parts = [f":red-badge[:material/close: {counted(errors, 'error')}]"] if errors else []
    if warnings := len(findings) - errors:
        parts.append(f":orange-badge[:material/warning: {counted(warnings, 'warning')}]")
    parts = parts or [":green-badge[:material/check: No findings]"]
    if plan.kernel.is_tiled:
        figures, blocks = plan.usage, plan.log.blocks.unit.counted(plan.log.blocks.count)
        parts += [f"**{figures.cores_used}** of {figures.cores_available} cores", blocks]
        parts += [f"balance **{figures.balance:.0%}**"]
        parts += [f"{space} **{'<1%' if 0 < fill < 0.01 else f'{fill:.0%}'}**" for space, fill in figures.fill.items()]
    return " · ".join(parts)


def show_verdict(page: Page[Any], with_buttons: bool = True) -> None:
    plan, findings = page.plan, page.plan.check()
    explanation = (
        f"Balance is the mean load of all cores over the heaviest load, counted in {plan.kernel.work_unit}. "
        "The other percentages say how full each on-chip memory is."
    )
    with st.container(key="verdict"):
        st.markdown(verdict_line(plan), help=explanation if plan.kernel.is_tiled else None)
        for number, finding in enumerate(findings[:_SHOWN_AT_ONCE]):
            _show_finding(page, finding, number, with_buttons)
        if len(findings) > _SHOWN_AT_ONCE:
            with st.expander(counted(len(findings) - _SHOWN_AT_ONCE, "more finding")):
                for number, finding in enumerate(findings[_SHOWN_AT_ONCE:], _SHOWN_AT_ONCE):
                    _show_finding(page, finding, number, with_buttons)


def _show_finding(page: Page[Any], finding: Finding, number: int, with_button: bool) -> None:
    def show() -> None:
        if finding.buffer and finding.address is not None:
            page.state.show(buffer=finding.buffer, index=finding.address, unit=None)
        if finding.core is not None and finding.step is not None:
            page.select(finding.core, finding.step)
        is_count = finding.kind in ("written-twice", "never-written")
        page.state.show(view="writes" if is_count else "footprints", output=finding.buffer if is_count else None)

    kind, message, action = st.columns([1.3, 8, 0.8], vertical_alignment="top", gap="xsmall")
    kind.badge(finding.kind, color="red" if finding.severity == "error" else "orange")
    message.text(finding.message)
    if with_button and (finding.core is not None or finding.kind in ("written-twice", "never-written")):
        action.button("Show", key=f"finding-{number}", on_click=show, help="Go to the place in the pictures.")
