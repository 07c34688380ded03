"""The Bug gallery: one known bug at a time, broken, hidden and fixed."""

from itertools import pairwise
from typing import Any, NamedTuple

import plotly.graph_objects as go
import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, sentences, tr
from explorer.learn import STYLE
from explorer.learn.gallery.bugs import REFUSED, WRONG_RESULT, Bug, Changes, Variant, assignments, bug_kinds
from explorer.learn.gallery.figures import CAPTIONS, bug_picture, picture_name, struct_picture
from explorer.learn.verdicts import verdict_badge
from explorer.planning.plan import Plan
from explorer.readers.logs.tiling_words import decode_words, parse_words, select_struct
from explorer.ui.address import set_parameters
from explorer.ui.chart import show_chart
from explorer.ui.navigation import case_link
from explorer.ui.plans import cached_plan
from explorer.ui.state import state_of
from explorer.ui.widgets import address_choice, show_formula

_TAB_OF_PICTURE = {"writes": "writes", "reach": "footprints", "footprint": "footprints", "run": "run"}


class _Card(NamedTuple):
    heading: Message
    link: Message


_CARDS = {
    "broken": _Card(Message("**Broken.** The wrong line fails with this shape."), Message("Open the broken case")),
    "hidden": _Card(
        Message("**Hidden.** The same wrong line passes with another shape."), Message("Open the hidden case")
    ),
    "fixed": _Card(Message("**Fixed.** The correct line passes with the first shape."), Message("Open the fixed case")),
}


def show_gallery() -> None:
    st.html(STYLE)
    st.title(tr("Bug gallery"), anchor=False)
    kinds = bug_kinds()
    name = address_choice(tr("Kind of bug"), "kind", {name: kind.title.render() for name, kind in kinds.items()})
    kind = kinds[name]
    titles = {name: bug.title.render() for name, bug in kind.bugs.items()}
    bug = kind.bugs[chosen := address_choice(tr("Bug"), "bug", titles, kind=name)]
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.subheader(tr("{kind}: {bug}", kind=kind.title, bug=bug.title), anchor=False, width="content")
        _offer_next(name, chosen)
    st.text(bug.explanation.render())
    st.caption(CAPTIONS[picture_name(bug)].render())
    _show_card(bug, "broken", bug.broken, bug.wrong, bug.triggers)
    _show_card(bug, "hidden", bug.hidden, bug.wrong, bug.hides)
    _show_card(bug, "fixed", bug.fixed, bug.right, bug.triggers)
    st.caption(tr("**Symptoms on a device.** {symptom}", symptom=kind.symptom))
    credit = sentences(
        Message("**Public fixes and reports of this kind:** {sources}.", sources="; ".join(kind.sources)),
        kind.note,
        Message("The small shapes were chosen for this gallery, and were not run on a device."),
    )
    st.caption(credit.render())


def _offer_next(kind: str, bug: str) -> None:
    """On a narrow screen the lists are hidden in the sidebar."""
    kinds = bug_kinds()
    order = [(name, member) for name in kinds for member in kinds[name].bugs]
    if following := dict(pairwise(order)).get((kind, bug)):
        kind, bug = following
        st.button(tr("Next bug"), on_click=set_parameters, args=({"kind": kind, "bug": bug},))


def _faults(variant: Variant, plan: Plan[Any]) -> list[tuple[str, Message]]:
    """(kind, message) from the checker, from decoding, and from a run where the kernel has arithmetic."""
    faults: list[tuple[str, Message]] = [(finding.kind, finding.message) for finding in plan.check()]
    if variant.decode:
        try:
            decode_words(plan.kernel.name, variant.decode["words"], variant.decode["tilingKey"])
        except CaseError as refusal:
            faults.append((REFUSED, refusal.message))
    elif plan.runner and not (run := plan.run()).ok:
        faults.append((WRONG_RESULT, run.summary()[0]))
    return faults


def _show_card(bug: Bug, state: str, variant: Variant, line: Changes, shape: Changes) -> None:
    """One container holds all of a case, so that its parts stay together when the page is narrow."""
    plan = cached_plan(variant.case)
    faults = _faults(variant, plan)
    with st.container(key=state, border=True), st.container(key=f"side-by-side-{state}"):
        with st.container(key=f"{state}-result"):
            st.markdown(f"{verdict_badge(len(faults))} {_CARDS[state].heading.render()}")
            show_formula("\n".join(assignments(line)))
            sizes = ", ".join(size for size in assignments(shape) if not size.startswith("words"))
            st.text(tr("Shape: {sizes}", sizes=sizes))
            if state == "broken":
                _show_findings(faults)
            _show_link(bug, plan, tr("Open the host's tiling") if variant.decode else _CARDS[state].link.render())
        show_chart(f"gallery.{state}", _picture(bug, variant, plan))


def _picture(bug: Bug, variant: Variant, plan: Plan[Any]) -> go.Figure:
    if not variant.decode:
        return bug_picture(bug, plan)
    struct = select_struct(plan.kernel.structs, 0, variant.decode["tilingKey"])
    return struct_picture(struct, len(parse_words(variant.decode["words"])) * struct.word_bytes)


def _show_link(bug: Bug, plan: Plan[Any], label: str) -> None:
    view: dict[str, object] = {"view": tab} if (tab := _TAB_OF_PICTURE.get(picture_name(bug))) else {}
    if (findings := plan.check()) and findings[0].step is not None:
        view |= {"core": findings[0].core, "step": findings[0].step}
    state_of(plan.kernel.name).offer_example(plan.clean_case)
    case_link(plan.clean_case, label, **view)


def _show_findings(faults: list[tuple[str, Message]]) -> None:
    with st.container(key="findings", gap="xsmall"):
        for kind, message in faults:
            st.badge(kind, color="red")
            st.text(message.render())
