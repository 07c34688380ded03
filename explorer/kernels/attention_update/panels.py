"""The tab that only the attention update has."""

import re

import numpy as np
import streamlit as st

from explorer.basics.arith import Array
from explorer.basics.errors import CaseError, quoted
from explorer.basics.messages import Message, sentences, tr
from explorer.basics.parsing import normalize_text
from explorer.basics.quantities import row_count
from explorer.kernels.attention_update.definition import AttentionUpdate
from explorer.kernels.attention_update.execution import merge_weights, without_positive_infinity
from explorer.kernels.attention_update.fields import MAX_PARTS
from explorer.kernels.attention_update.figures import row_figure, weights_figure
from explorer.kernels.attention_update.runner import AttentionUpdateRunner
from explorer.ui.kernel_page import KernelPage, common_tabs
from explorer.ui.options import Tab
from explorer.ui.page import Page, Selection
from explorer.ui.panels.run import last_run
from explorer.ui.panels.selection import show_picker
from explorer.ui.widgets import show_formula

_EXAMPLE = "2, 3.5, inf, 1"
_MAX_ROWS = 2048
_FIELD = Message("lse of one row")


def show_weights(page: Page[AttentionUpdate]) -> None:
    st.caption(
        tr(
            "Each row of out is a weighted sum of the go rows of all parts. A part's weight is its fraction of the "
            "softmax, so the weights of a row add up to 1. Click a cell to see the calculation for its row below."
        )
    )
    if page.selection:
        _show_block(page, page.selection)
    help = tr(
        "One value per part, up to {limit}. Both inf and -inf mean that the part has no valid key.", limit=MAX_PARTS
    )
    lse = _parse_lse(page.text(tr("lse of one row (you can type your own values)"), "lse", help, default=_EXAMPLE))
    with np.errstate(all="ignore"):
        weights, merged = (result[..., 0] for result in merge_weights(lse[:, None]))
        working, remarks = _working(lse, weights, merged), _remarks(lse, weights, merged)
    left, right = st.columns([3, 2])
    with left:
        show_formula(working)
        if remarks:
            st.text("\n".join(remarks))
    with right:
        page.chart("row-weights", row_figure(weights))


def _show_block(page: Page[AttentionUpdate], selection: Selection) -> None:
    with st.columns([3, 5])[0]:
        show_picker(page, selection)
    update = page.definition
    first, count = (int(update.table[name][selection.row]) for name in ("firstRow", "bshInLoopNum"))
    rows = range(max(first, 0), min(first + count, update.problem.bsh))[:_MAX_ROWS]
    if not rows:
        st.text(
            tr(
                "This tile has no row inside the tensors: firstRow is {first} and bshInLoopNum is {count}.",
                first=first,
                count=count,
            )
        )
        return
    run = last_run(page)
    lse = run.inputs["lse"][:, rows.start : rows.stop] if run else AttentionUpdateRunner(update).seeded_lse(rows)

    def work_through(numbers: list[int]) -> None:
        if numbers[0] in rows:
            page.state.show(lse=", ".join(map(str, lse[:, numbers[0] - rows.start])))

    page.chart("weights", weights_figure(lse, rows.start), on_pick=work_through)
    shown = f"{rows[0]}..{rows[-1]}"
    if run:
        remarks = [Message("Weights of rows {rows}, from the lse of your last run.", rows=shown)]
    else:
        remarks = [Message("Weights of rows {rows}, from the random lse that a run uses by default.", rows=shown)]
    if len(rows) < count:
        remarks.append(
            Message(
                "The tile has {rows}. Only rows inside the tensors are drawn, and at most {limit}.",
                rows=row_count(count),
                limit=_MAX_ROWS,
            )
        )
    if update.formulas.replaced:
        remarks.append(
            Message("With a replaced formula, the tile may use other weights. The Run tab shows the effect.")
        )
    st.caption(sentences(*remarks).render())


def _parse_lse(text: str) -> Array:
    words = re.findall(r"[^\s,;\[\](){}]+", normalize_text(text).replace("∞", "inf"))
    if not 0 < len(words) <= MAX_PARTS:
        raise CaseError(_FIELD, Message("give 1 to {limit} values, not {count}", limit=MAX_PARTS, count=len(words)))
    values = np.empty(len(words), np.float32)
    for part, word in enumerate(words):
        try:
            with np.errstate(over="ignore"):
                values[part] = float(word)
        except ValueError:
            raise CaseError(_FIELD, Message("{word} is not a number, inf, -inf or nan", word=quoted(word))) from None
        if np.isinf(values[part]) and "inf" not in word.lower():
            raise CaseError(_FIELD, Message("{word} does not fit float32", word=quoted(word)))
    return values


def _working(lse: Array, weights: Array, merged: Array) -> str:
    cleaned = without_positive_infinity(lse)
    peak = cleaned.max()
    terms = " + ".join(f"{term:.7g}" for term in np.exp(cleaned - peak))
    lines = [
        f"M = max(lse) = {peak:.7g}",
        f"lseOut = M + ln Σ exp(lse[i] - M)\n       = {peak:.7g} + ln({terms}) = {merged:.7g}",
        "weight[i] = exp(lse[i] - lseOut)",
    ]
    subtracted = f"({merged:.7g})" if merged < 0 else f"{merged:.7g}"
    lines += [
        f"weight[{part}] = exp({value:.7g} - {subtracted}) = {weight:.7g}"
        for part, (value, weight) in enumerate(zip(cleaned, weights, strict=True))
    ]
    return "\n".join(lines)


def _remarks(lse: Array, weights: Array, merged: Array) -> list[str]:
    lines = [
        tr("lse[{part}] = inf is treated as -inf: this part has no valid key.", part=part)
        for part in np.flatnonzero(lse == np.inf)
    ]
    if np.isnan(lse).any():
        lines.append(tr("An lse is NaN, so lseOut and this whole row of out are NaN."))
    elif np.isnan(merged):
        lines.append(
            tr("No part has a valid key, and -inf - (-inf) is NaN, so lseOut and this whole row of out are NaN.")
        )
    elif abs((total := weights.sum()) - 1) > 1e-3:
        lines.append(
            tr(
                "The weights add up to {total:.7g}, not 1, because float32 is not precise enough for such a large "
                "lseOut.",
                total=total,
            )
        )
    return lines


PAGE = KernelPage(
    Message("Merges attention outputs from sp parts of the keys, weighting each part by its log-sum-exp."),
    common_tabs(Tab("merge-weights", Message("Merge weights"), show_weights)),
    groups={Message("outer pass border"): "core * Max(perCoreLoops, lastCoreLoops) + bshUbLoopNum"},
)
