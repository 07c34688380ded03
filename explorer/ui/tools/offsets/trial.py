"""The likely causes, and a trial of their formulas on a copy of the case."""

from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Series, tr
from explorer.offsets.causes import Cause
from explorer.offsets.comparison import compare
from explorer.ui.navigation import case_link
from explorer.ui.page import Page
from explorer.ui.plans import cached_plan
from explorer.ui.results import keep_result, result_for
from explorer.ui.tools.offsets.inputs import frame_of
from explorer.ui.uploads import HeldFile
from explorer.ui.widgets import show_formula, show_refusal, show_text

_LISTED_FINDINGS = 3


def show_causes(page: Page[Any], causes: list[Cause], prints: HeldFile, renames: dict[str, str]) -> None:
    inputs = page.plan.clean_case, prints.digest, renames
    tried: dict[str, str] = result_for("diff-trial", inputs) or {}

    def try_out(formulas: dict[str, str]) -> None:
        keep_result("diff-trial", inputs, formulas)

    if causes:
        st.subheader(tr("Likely cause"), anchor=False)
    for number, cause in enumerate(causes):
        text, action = st.columns([7, 1], vertical_alignment="center")
        with text:
            show_text(cause.message.render())
        if cause.formulas:
            help = tr("Applies this formula to a copy of the case, and shows the errors that it causes.")
            action.button(
                tr("Try it"), key=f"diff-try-{number}", on_click=try_out, args=(tried | cause.formulas,), help=help
            )
    if tried:
        with st.container(key="diff-trial", border=True):
            st.markdown(
                tr(
                    "**Trial.** These formulas are applied to a copy of your case. The result above is still for your "
                    "unchanged case."
                )
            )
            show_formula("\n".join(f"{name}: {text}" for name, text in tried.items()))
            try:
                _show_outcome(page, tried, prints, renames)
            except CaseError as refusal:
                show_refusal(refusal, tr("The case cannot be planned with these formulas."))
            st.button(tr("Undo the trial"), on_click=try_out, args=({},), icon=":material/undo:")


def _show_outcome(page: Page[Any], tried: dict[str, str], prints: HeldFile, renames: dict[str, str]) -> None:
    own = page.plan.case.formulas
    plan = cached_plan(page.plan.clean_case | {"formulas": {**own, **tried}})
    inputs = plan.clean_case, prints.digest, renames
    if (verdict := result_for("diff-trial-verdict", inputs)) is None:
        verdict = compare(plan.log.blocks, frame_of(prints, renames), renames).verdict()
        keep_result("diff-trial-verdict", inputs, verdict)
    findings = [finding.headline for finding in plan.check()[:_LISTED_FINDINGS]]
    outcome = Message("With these formulas: {verdict}", verdict=verdict)
    st.text(
        Series(
            "\n", [outcome, *(findings or [Message("The checks find no errors with these formulas at this shape.")])]
        ).render()
    )
    # Opening a case replaces the visitor's current one, which must not cost a formula of their own.
    if not own.keys() & tried.keys():
        case_link(plan.clean_case, tr("Open the trial on the {kernel} page", kernel=plan.kernel.title))
