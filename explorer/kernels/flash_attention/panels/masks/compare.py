"""The case's mask beside another setting of the same size, and the scores in which they differ."""

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import render, sentences, tr
from explorer.kernels.flash_attention.fields import Problem
from explorer.kernels.flash_attention.figures.masks.difference import difference_map, differing_rows, exclusive
from explorer.kernels.flash_attention.figures.masks.maps import element_map
from explorer.kernels.flash_attention.figures.masks.words import (
    keys_seen,
    listed_rows,
    row_sentence,
    rule_sentence,
)
from explorer.kernels.flash_attention.panels.masks.scene import Scene
from explorer.kernels.flash_attention.shape import Shape
from explorer.ui.form import as_text
from explorer.ui.plans import cached_plan
from explorer.ui.widgets import show_refusal

_FIELDS = "sparseMode", "preTokens", "nextTokens", "prefix"


def show_two_settings(scene: Scene) -> None:
    st.caption(
        tr(
            "Setting A is the case in the sidebar. Setting B has the same lengths and the values below. A grey value "
            "applies until you enter another one."
        )
    )
    shape = _other_shape(scene)
    one, other, row = scene.rule, shape.rules.take(scene.batch), scene.score[0]
    only_one, only_other = map(int, exclusive(one, other, 0, one.rows, 0, one.keys))
    with st.container(key="difference"):
        if rows := differing_rows(one, other):
            st.markdown(
                tr(
                    "**A and B differ in {rows}.** Scores that only A keeps: {only_a:,}. Scores that only B keeps: "
                    "{only_b:,}.",
                    rows=listed_rows(rows),
                    only_a=only_one,
                    only_b=only_other,
                )
            )
        else:
            st.markdown(tr("**A and B keep the same scores** at these lengths."))
        for name, rule in (("A", one), ("B", other)):
            said = sentences(rule_sentence(rule), row_sentence(row, keys_seen(rule, row)))
            st.text(f"{name}: {said.render()}")
    figures = {
        "a": element_map(one, scene.window, tr("A: mode {mode}", mode=scene.shape.mode)),
        "b": element_map(other, scene.window, tr("B: mode {mode}", mode=shape.mode)),
        "difference": difference_map(one, other, scene.window),
    }
    for column, (name, figure) in zip(st.columns(3), figures.items(), strict=True):
        with column:
            scene.show_scores(name, figure.update_layout(height=460, margin_b=130))


def _other_shape(scene: Scene) -> Shape:
    """B starts as plain causal, the setting that is most often taken for another."""
    own = scene.shape.problem
    problem = scene.state.draft["problem"] | {"sparseMode": 2 if own.sparseMode == 3 else 3, "hasAttenMask": None}
    for column, name in zip(st.columns(len(_FIELDS)), _FIELDS, strict=True):
        with column:
            meaning = render(Problem.model_fields[name].description or "")
            blank = as_text(problem.get(name, getattr(own, name)))
            if typed := scene.text(tr("{field} of B", field=name), f"b.{name}", meaning, placeholder=blank).strip():
                problem[name] = typed
    shape = Shape(Problem.parse(problem, "B"))
    try:
        cached_plan(scene.state.draft | {"problem": problem, "tiling": {}, "formulas": {}})
    except CaseError as refusal:
        show_refusal(refusal, tr("Setting B is refused. Its mask is still drawn."))
    return shape
