"""The Learn page: one lesson at a time."""

from itertools import pairwise
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError, InvalidValueError
from explorer.basics.messages import Message, tr
from explorer.basics.parsing import parse_int
from explorer.learn import STYLE
from explorer.learn.lessons.answers import answer
from explorer.learn.lessons.content import Case, Lesson, Setting, lessons
from explorer.learn.lessons.figures import figures
from explorer.learn.lessons.listings import Listing, listings
from explorer.learn.verdicts import verdict_badge
from explorer.planning.plan import Plan
from explorer.planning.registry import kernel_named
from explorer.ui.address import set_parameters
from explorer.ui.chart import show_chart
from explorer.ui.navigation import case_link
from explorer.ui.plans import cached_plan
from explorer.ui.state import state_of
from explorer.ui.user_code import is_allowed
from explorer.ui.widgets import address_choice, bound, show_formula, show_refusal, show_text

_VERSIONS = {
    "broken": (Message("**Broken**"), Message("Open the broken code")),
    "fixed": (Message("**Fixed**"), Message("Open the fixed code")),
}


def show_learn() -> None:
    st.html(STYLE)
    st.title(tr("Learn"), anchor=False)
    titles = {name: f"{number}. {lesson.title.render()}" for number, (name, lesson) in enumerate(lessons().items(), 1)}
    name = address_choice(tr("Lesson"), "lesson", titles)
    lesson = lessons()[name]
    st.subheader(titles[name], anchor=False)
    with st.container(key="side-by-side-text"):
        st.markdown(lesson.text.render())
        with st.container():
            chosen = _choose_setting(name, lesson)
            exercise = st.container()
    setting = lesson.settings[chosen]
    plan = _plan_or_reason(setting.case)
    if plan:
        with exercise, st.container(border=True, key="question"):
            _show_question(lesson, setting, f"{name}-{chosen}")
    with st.container(key="side-by-side-pictures"):
        if setting.fixed:
            cases = setting.case, setting.fixed
            for version, case, listing in zip(_VERSIONS, cases, listings(*cases), strict=True):
                _show_version(lesson, setting, version, listing, cached_plan(case) if plan else None)
        elif plan:
            for side, figure in enumerate(figures(lesson, setting, plan)):
                show_chart(f"lesson.{side}", figure)
    with st.container(horizontal=True, vertical_alignment="center"):
        if following := dict(pairwise(titles)).get(name):
            label = tr("Next: {title}", title=lessons()[following].title)
            st.button(label, type="primary", on_click=set_parameters, args=({"lesson": following},))
        if plan and not setting.fixed:
            _show_link(plan.clean_case, tr("Open this case on the {title} page", title=plan.kernel.title), lesson.view)
        if lesson.onward:
            case = {key: value for key, value in lesson.onward.items() if key != "view"}
            case_link(case, tr("Step through a whole matmul"), view=lesson.onward["view"])


def _plan_or_reason(case: Case) -> Plan[Any] | None:
    """Only a source example can fail: the server may not compile code, or may lack the compiler."""
    kernel = kernel_named(case["kernel"])
    if not kernel.runs_user_code:
        return cached_plan(case)
    if not is_allowed(kernel):
        reason = tr(
            "Source code is turned off on this server, so this lesson shows the code without its findings and "
            "pictures. To see them, run `tiling-explorer` on your own machine."
        )
        st.info(reason, icon=":material/code_off:")
        return None
    try:
        with st.spinner(tr("Compiling the example…")):
            return cached_plan(case)
    except CaseError as refusal:
        show_refusal(refusal, tr("The example could not be compiled."))
        return None


def _show_version(lesson: Lesson, setting: Setting, version: str, listing: Listing, plan: Plan[Any] | None) -> None:
    """The broken or the fixed code of a source example, and what its check finds."""
    heading, link = _VERSIONS[version]
    with st.container(key=version, border=True):
        st.markdown(f"{heading.render()} · `{listing.file}`")
        show_formula(listing.text)
        if not plan:
            return
        st.markdown(verdict_badge(len(plan.check())))
        for finding in plan.check():
            st.text(finding.headline.render())
        show_chart(f"lesson.{version}", figures(lesson, setting, plan)[0])
        _show_link(plan.clean_case, link.render(), lesson.view)


def _show_link(case: Case, label: str, view: str) -> None:
    state_of(case["kernel"]).offer_example(case)
    case_link(case, label, **({"view": view} if view else {}))


def _remembered(key: str, default: str) -> tuple[str, dict[str, Any]]:
    """A widget's value and binding. Streamlit forgets a widget that is not drawn, as in another lesson."""
    entries = st.session_state.setdefault("lesson-entries", {})
    value = entries.get(key, default)
    return value, bound(key, value, lambda new: entries.update({key: new}))


def _choose_setting(name: str, lesson: Lesson) -> str:
    chosen, binding = _remembered(f"knob-{name}", lesson.first_setting)
    help = lesson.knob["meaning"].render()
    st.segmented_control(lesson.knob_label, list(lesson.settings), help=help, required=True, **binding)
    return chosen


def _show_question(lesson: Lesson, setting: Setting, key: str) -> None:
    st.markdown(tr("**Question.** {question}", question=lesson.question))
    help = tr("A whole number. The question is about the current setting.")
    guess, binding = _remembered(f"guess-{key}", "")
    st.text_input(tr("Your answer"), help=help, placeholder=tr("Type a number and press Enter"), **binding)
    if not guess.strip():
        return
    try:
        number = parse_int(guess)
    except InvalidValueError as fault:
        st.text(tr("Your answer: {reason}.", reason=fault.reason))
        return
    right = answer(lesson, setting, cached_plan)
    if number == right.value:
        st.success(tr("Correct: {value}.", value=right.value), icon=":material/check:")
    else:
        st.error(tr("The answer is {value}, not {guess}.", guess=number, value=right.value), icon=":material/close:")
    show_text(right.working.render())
