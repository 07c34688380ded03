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
from explorer.ui.widgets import address_choice, show_text


def show_learn() -> None:
    st.title("Learn", anchor=False)
    titles = {name: f"{number}. {lesson.title}" for number, (name, lesson) in enumerate(lessons().items(), 1)}
    with st.sidebar:
        name = address_choice("Lesson", "lesson", titles)
    lesson = lessons()[name]
    words, exercise = st.columns([3, 2], gap="large")
    with words:
        st.subheader(titles[name], anchor=False)
        st.markdown(lesson.text)
        setting = st.segmented_control(
            lesson.knob_name,
            lesson.settings,
            help=lesson.knob.get("meaning", "The stage of the trip to draw."),
            default=lesson.first_setting,
            required=True,
            key=f"knob-{name}",
        )
    plan = cached_plan(lesson.settings[setting])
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
            case_link(case, "Step through a whole matmul", view=lesson.onward["view"])


def _open(name: str) -> None:
    st.query_params["lesson"] = name


def _show_question(lesson: Lesson, plan: Plan[Any], key: str) -> None:
    st.markdown(tr("**Predict, then check.** {question}", question=lesson.question))
    help = "A whole number. The question is about the picture as it is set now."
    guess = st.text_input("Your answer", key=f"guess-{key}", help=help, placeholder="Type a number and press Enter")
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
