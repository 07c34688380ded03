"""The Bug gallery: one known bug at a time, broken, hidden and fixed."""

from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural, tr
from explorer.learn.gallery.bugs import REFUSED, WRONG_RESULT, Bug, Variant, assignments, bug_kinds
from explorer.learn.gallery.figures import CAPTIONS, bug_picture, picture_name, struct_picture
from explorer.planning.plan import Plan
from explorer.readers.logs.tiling_words import decode_words, parse_words, select_struct
from explorer.ui.chart import show_chart
from explorer.ui.navigation import case_link
from explorer.ui.plans import cached_plan
from explorer.ui.state import state_of
from explorer.ui.widgets import address_choice, show_text

_TAB_OF_PICTURE = {"writes": "writes", "reach": "footprints", "footprint": "footprints", "run": "run"}
_LINKS = {
    "broken": Message("Open the broken case"),
    "hidden": Message("Open the hidden case"),
    "fixed": Message("Open the fixed case"),
}


def show_gallery() -> None:
    st.title(tr("Bug gallery"), anchor=False)
    kinds = bug_kinds()
    name = address_choice(tr("Kind of bug"), "kind", {name: kind.title for name, kind in kinds.items()})
    kind = kinds[name]
    bug = kind.bugs[address_choice(tr("Bug"), "bug", {name: bug.title for name, bug in kind.bugs.items()}, kind=name)]
    st.subheader(f"{kind.title}: {bug.title}", anchor=False)
    st.text(bug.explanation)
    lines = {
        "broken": (tr("**Broken.** The wrong line fails on this shape."), bug.wrong, bug.triggers),
        "hidden": (tr("**Hidden.** The same line passes on this one."), bug.wrong, bug.hides),
        "fixed": (tr("**Fixed.** The right line."), bug.right, bug.triggers),
    }
    for column, (state, (label, line, shape)) in zip(st.columns(3, gap="medium"), lines.items(), strict=True):
        with column, st.container(key=state):
            st.markdown(label)
            sizes = ", ".join(size for size in assignments(shape) if not size.startswith("words"))
            show_text("\n".join(assignments(line)), "c")
            st.text(tr("with {sizes}", sizes=sizes))
    variants = (bug.broken, bug.hidden, bug.fixed)
    for column, state, variant in zip(st.columns(3, gap="medium"), lines, variants, strict=True):
        with column, st.container(key=f"{state}-result"):
            _show_variant(bug, variant, state)
    st.caption(CAPTIONS[picture_name(bug)].render())
    _show_findings(bug)
    st.caption(tr("**How this kind looks on a device.** {symptom}", symptom=kind.symptom))
    st.caption(
        tr(
            "**Public fixes and reports of this kind:** {sources}. "
            "The small shapes are worked out here, and were not run on a device.",
            sources="; ".join(kind.sources),
        )
    )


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


def _show_variant(bug: Bug, variant: Variant, state: str) -> None:
    plan = cached_plan(variant.case)
    if faults := _faults(variant, plan):
        errors = Plural("{count:,} error", "{count:,} errors", len(faults))
        st.badge(errors.render(), icon=":material/close:", color="red")
    else:
        st.badge(tr("No findings"), icon=":material/check:", color="green")
    if variant.decode:
        struct = select_struct(plan.kernel.structs, 0, variant.decode["tilingKey"])
        figure = struct_picture(struct, len(parse_words(variant.decode["words"])) * struct.word_bytes)
    else:
        figure = bug_picture(bug, plan)
    show_chart(f"gallery.{state}", figure)
    view: dict[str, object] = {"view": tab} if (tab := _TAB_OF_PICTURE.get(picture_name(bug))) else {}
    if (findings := plan.check()) and findings[0].step is not None:
        view |= {"core": findings[0].core, "step": findings[0].step}
    state_of(plan.kernel.name).offer_example(plan.clean_case)
    case_link(plan.clean_case, tr("Open the host's tiling") if variant.decode else _LINKS[state].render(), **view)


def _show_findings(bug: Bug) -> None:
    with st.container(key="findings", border=True):
        st.markdown(tr("**What is found in the broken case**"))
        for kind, message in _faults(bug.broken, cached_plan(bug.broken.case)):
            badge, text = st.columns([1.4, 8], gap="xsmall")
            badge.badge(kind, color="red")
            text.text(message.render())
