"""The frame of the Masks page: the mask's fields on the left, the rule in words, then one tab at a time."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural, sentences, tr
from explorer.basics.quantities import row_count
from explorer.core.cases.document import Case
from explorer.core.cases.overrides import overrides_in
from explorer.core.findings import errors_in
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.kernels.flash_attention.fields import MODE_NAMES, Problem, Tiling
from explorer.kernels.flash_attention.figures.masks.words import key_count, rule_sentence
from explorer.kernels.flash_attention.heads import Heads, count_heads
from explorer.kernels.flash_attention.panels.form import name_the_modes, pair_the_heads
from explorer.kernels.flash_attention.panels.masks import compare, own, tiles, window
from explorer.kernels.flash_attention.panels.masks.scene import Scene
from explorer.kernels.flash_attention.shape import Shape
from explorer.planning.plan import Plan
from explorer.planning.registry import kernel_named
from explorer.ui.form import Form, as_text
from explorer.ui.navigation import case_link
from explorer.ui.options import Tab, show_tabs
from explorer.ui.overrides import show_overrides
from explorer.ui.plans import cached_plan
from explorer.ui.sidebar import preset_menu
from explorer.ui.state import PageState, state_of
from explorer.ui.widgets import show_refusal

_PROBLEM_FIELDS = (
    *("s1Size", "s2Size", "sparseMode", "bSize", "preTokens", "nextTokens", "path", "layout", *Heads._fields),
    *("prefix", "hasAttenMask", "attenMaskShapeType", "actualSeqQlen", "actualSeqKvlen"),
)
_TILING_FIELDS = "s1BaseSize", "s2BaseSize", "preTokens", "nextTokens", "s1SparseValidSize", "s2SparseValidSize"
TABS = [
    Tab("mask-and-tiles", Message("Mask and tiles"), tiles.show_mask_and_tiles),
    Tab("two-settings", Message("Two settings"), compare.show_two_settings),
    Tab("mask-window", Message("Mask window"), window.show_mask_window),
    Tab("your-mask", Message("Your mask"), own.show_own_mask),
]


def show_masks_page() -> None:
    state = state_of("masks")
    state.follow_address()
    st.title(tr("Attention masks"), anchor=False)
    if state.link_error:
        show_refusal(state.link_error, tr("This link cannot be opened, so no case is shown."))
        st.button(tr("Start from a preset"), on_click=state.show)
        return
    scene, refusal = _scene_of(state)
    plan = scene.plan if scene else None
    case = plan.clean_case if plan else state.draft
    _show_sidebar(state, plan, refusal, case)
    st.caption(_summary(state, plan).render())
    show_overrides(state, plan.all_overrides if plan else overrides_in(state.draft))
    if refusal:
        drawn = tr(
            "This setting is refused. Its mask is still drawn, with the fewest tiles that cover the kept scores."
        )
        show_refusal(refusal, drawn if scene else tr("This case cannot be drawn. Your entries are kept."))
    if scene:
        try:
            _show_rule(scene)
            scene.show_choosers()
            _show_tabs(scene)
        except CaseError as fault:
            show_refusal(fault)
    state.publish(case)


def _summary(state: PageState, plan: Plan[FlashAttention] | None) -> Message:
    upstream = kernel_named(state.draft["kernel"]).upstream
    if plan:
        model = Message("Models {upstream} on Ascend {chip}.", upstream=upstream, chip=plan.hardware.chip)
    else:
        model = Message("Models {upstream}.", upstream=upstream)
    return sentences(Message("See which keys each query row sees, and which tiles FlashAttention visits."), model)


def _scene_of(state: PageState) -> tuple[Scene | None, CaseError | None]:
    try:
        case = Case.parse(state.draft, "")
        shape, tiling = Shape(Problem.parse(case.problem, "problem")), Tiling.parse(case.tiling, "tiling")
    except CaseError as refusal:
        return None, refusal
    try:
        return Scene(state=state, shape=shape, tiling=tiling, plan=cached_plan(state.draft)), None
    except CaseError as refusal:
        return Scene(state=state, shape=shape, tiling=tiling, plan=None), refusal


def _show_sidebar(
    state: PageState, plan: Plan[FlashAttention] | None, refusal: CaseError | None, case: Mapping[str, Any]
) -> None:
    form = Form(state, refusal)
    name_the_modes(form)
    pair_the_heads(form)
    with st.sidebar:
        preset_menu(state)
        st.subheader(tr("Mask"))
        form.section(("problem",), Problem, count_heads(plan.problem)._asdict() if plan else {}, _PROBLEM_FIELDS)
        st.subheader(tr("Tiles"))
        st.caption(tr("Grey values are chosen by the host tiler. Enter a value to override one."))
        form.section(("tiling",), Tiling, plan.tiling if plan else {}, _TILING_FIELDS)
        st.subheader(tr("The whole case"))
        shown = {"problem": _PROBLEM_FIELDS, "tiling": _TILING_FIELDS, "hardware": (), "formulas": ()}
        others = [
            f"{name} = {as_text(value)[:40]}"
            for section, names in shown.items()
            for name, value in case.get(section, {}).items()
            if name not in names
        ]
        if others:
            st.text(tr("Also set: {entries}", entries="; ".join(others)))
        case_link(case, tr("Open it on the FlashAttention page"))


def _show_rule(scene: Scene) -> None:
    shape, rule = scene.shape, scene.rule
    notes = [tr("{field} is ignored: {reason}.", field=name, reason=reason) for name, reason in shape.ignored.items()]
    if not shape.has_mask:
        notes.append(tr("No mask tensor is passed, so nothing is masked."))
    elif shape.mode == 1:
        notes.append(
            tr("In mode 1, only the mask tensor decides which scores are kept. Upload it in the tab Your mask.")
        )
    findings = scene.plan.check() if scene.plan else []
    notes += [finding.message.render() for finding in findings if finding.kind in ("host-refuses", "not-modelled")]
    if errors := len(errors_in(findings)):
        count = Plural("{count:,} error", "{count:,} errors", errors)
        notes.append(tr("The plan has {errors}: see the FlashAttention page.", errors=count))
    setting = tr(
        "Mode {mode}, {name}; {rows} × {keys}.",
        mode=shape.mode,
        name=MODE_NAMES[shape.mode],
        rows=row_count(int(rule.rows)),
        keys=key_count(int(rule.keys)),
    )
    with st.container(key="rule"):
        st.markdown(f"**{rule_sentence(rule).render()}** {setting}")
        if notes:
            st.text(" ".join(notes))


def _show_tabs(scene: Scene) -> None:
    if not (scene.rule.rows and scene.rule.keys):
        st.info(tr("Batch {batch} has no scores. Choose another batch.", batch=scene.batch))
        return
    show_tabs(TABS, scene, scene.state)
