"""The Learn page: one lesson at a time."""

from itertools import pairwise
from typing import Any

import streamlit as st

from explorer.basics.errors import InvalidValueError
from explorer.basics.messages import tr
from explorer.basics.parsing import parse_int
from explorer.learn.lessons.content import Lesson, answer, figures, lessons
from explorer.planning.plan import Plan
from explorer.ui.chart import show_chart
from explorer.ui.navigation import case_link
from explorer.ui.plans import cached_plan
from explorer.ui.state import state_of
from explorer.ui.widgets import address_choice, bound, show_text


def show_learn() -> None:
    st.title(tr("Learn"), anchor=False)
    titles = {name: f"{number}. {lesson.title}" for number, (name, lesson) in enumerate(lessons().items(), 1)}
    name = address_choice(tr("Lesson"), "lesson", titles)
    lesson = lessons()[name]
    words, exercise = st.columns([3, 2], gap="large")
    with words:
        st.subheader(titles[name], anchor=False)
        st.markdown(lesson.text)
        setting = _choose_setting(name, lesson)
    plan = cached_plan(lesson.settings[setting])
    state_of(plan.kernel.name).offer_example(plan.clean_case)
    with exercise, st.container(border=True, key="question"):
        _show_question(lesson, plan, f"{name}-{setting}")
    for side, (column, figure) in enumerate(zip(st.columns(2), figures(plan), strict=True)):
        with column:
            show_chart(f"lesson.{side}", figure)
    with st.container(horizontal=True, vertical_alignment="center"):
        if following := dict(pairwise(titles)).get(name):
            label = tr("Next: {title}", title=lessons()[following].title)
            st.button(label, type="primary", on_click=_open, args=(following,))
        case_link(plan.clean_case, tr("Open this case on the {title} page", title=plan.kernel.title))
        if lesson.onward:
            case = {key: value for key, value in lesson.onward.items() if key != "view"}
            case_link(case, tr("Step through a whole matmul"), view=lesson.onward["view"])


def _open(name: str) -> None:
    st.query_params.from_dict({"lesson": name})


def _remembered(key: str, default: str) -> tuple[str, dict[str, Any]]:
    """A widget's value and binding. Streamlit forgets a widget that is not drawn, as in another lesson."""
    entries = st.session_state.setdefault("lesson-entries", {})
    value = entries.get(key, default)
    return value, bound(key, value, lambda new: entries.update({key: new}))


def _choose_setting(name: str, lesson: Lesson) -> str:
    setting, binding = _remembered(f"knob-{name}", lesson.first_setting)
    help = lesson.knob.get("meaning", "The stage of the trip to draw.")
    st.segmented_control(lesson.knob_name, lesson.settings, help=help, required=True, **binding)
    return setting


def _show_question(lesson: Lesson, plan: Plan[Any], key: str) -> None:
    st.markdown(tr("**Predict, then check.** {question}", question=lesson.question))
    help = "A whole number. The question is about the picture as it is set now."
    guess, binding = _remembered(f"guess-{key}", "")
    st.text_input(tr("Your answer"), help=help, placeholder="Type a number and press Enter", **binding)
    if not guess.strip():
        return
    try:
        number = parse_int(guess)
    except InvalidValueError as fault:
        st.text(tr("Your answer: {reason}.", reason=fault.reason))
        return
    right = answer(lesson.ask, plan)
    if number == right.value:
        st.success(tr("Right: {value}.", value=right.value), icon=":material/check:")
    else:
        st.error(tr("Not {guess}, but {value}.", guess=number, value=right.value), icon=":material/close:")
    show_text(right.working.render())
