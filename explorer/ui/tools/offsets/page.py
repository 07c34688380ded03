"""Compare my offsets: where the user's prints leave the plan, and why."""

from typing import Any

import numpy as np
import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import Plural, Series, tr
from explorer.offsets.causes import Cause, find_causes
from explorer.offsets.comparison import Comparison, compare
from explorer.ui.page import Page
from explorer.ui.results import keep_result, result_for
from explorer.ui.tools.offsets.inputs import frame_of, show_input, show_matching
from explorer.ui.tools.offsets.trial import show_causes
from explorer.ui.uploads import HeldFile
from explorer.ui.widgets import show_refusal, show_text
from explorer.views.diff import difference_map

_ALL = "all columns"
_LISTED = 500


def show_diff(page: Page[Any]) -> None:
    prints = show_input(page)
    if prints is None:
        st.info(
            tr(
                "Set your kernel's shapes and tiling on the left, then paste what it printed. Or start with the "
                "example."
            )
        )
        return
    verdict, details = st.container(key="diff-verdict"), st.container()
    st.subheader(tr("Your columns"), anchor=False)
    st.caption(tr("Each of your names, and the plan's column or field that it is compared with."))
    try:
        renames = show_matching(page, prints)
        comparison, causes = _compared(page, prints, renames)
    except CaseError as refusal:
        with verdict:
            show_refusal(refusal, tr("Nothing was compared."))
        return
    with verdict:
        _show_verdict(page, comparison)
        show_causes(page, causes, prints, renames)
    with details:
        _show_picture(page, comparison)
        _show_differences(comparison)


def _compared(page: Page[Any], prints: HeldFile, renames: dict[str, str]) -> tuple[Comparison, list[Cause]]:
    inputs = page.plan.clean_case, prints.digest, renames
    if (result := result_for("diff", inputs)) is None:
        comparison = compare(page.log.blocks, frame_of(prints, renames), renames)
        result = comparison, find_causes(comparison)
        columns = len(comparison.table.names) + len(comparison.printed)
        keep_result("diff", inputs, result, 8 * comparison.table.rows * columns)
    return result


def _show_verdict(page: Page[Any], comparison: Comparison) -> None:
    if comparison.differs:
        st.error(tr("Your prints differ from the plan."), icon=":material/difference:")
    elif any(finding.kind == "differs" for finding in page.plan.check()):
        st.warning(
            tr("Your prints agree with the changed formulas, not with the built-in ones."), icon=":material/bug_report:"
        )
    elif comparison.gaps:
        st.warning(tr("No difference was found, but not everything was compared."), icon=":material/warning:")
    elif any(finding.severity == "error" for finding in page.plan.check()):
        st.warning(tr("Your prints agree with the plan, but the plan itself has errors."), icon=":material/bug_report:")
    elif comparison.missing:
        st.success(tr("The blocks that you printed agree with the plan."), icon=":material/check:")
    else:
        st.success(tr("Your prints agree with the plan."), icon=":material/check:")
    st.text(Series("\n", [comparison.verdict(), *comparison.remarks()]).render())
    if page.log.blocks.formulas.replaced:
        st.text(
            tr("The expected values use your formulas for {names}.", names=", ".join(page.log.blocks.formulas.replaced))
        )
        for finding in [finding for finding in page.plan.check() if finding.severity == "error"][:3]:
            st.text(str(finding))
        st.button(tr("Back to the built-in formulas"), on_click=page.state.edit, args=(("formulas",), None))


def _show_picture(page: Page[Any], comparison: Comparison) -> None:
    table, first = comparison.table, int(comparison.wrong_rows.argmax())
    selection = page.selection if "core" in page.state.view else None
    core, step = selection[:2] if selection else table.block_at(first)
    picture, numbers = st.columns([5, 4])
    with picture:
        options = list(dict.fromkeys([_ALL, *comparison.wrong, *comparison.printed]))
        column = page.choice(tr("Column"), "compared", options, tr("The printed column whose differences are drawn."))
        figure = difference_map(comparison, "" if column == _ALL else column, page.zoom("diff"), (core, step))
        page.chart("diff", figure)
        st.caption(tr("Δ is your value minus the expected one. Click a cell; drag a box to zoom."))
    rows = np.flatnonzero((table["core"] == core) & (table["step"] == step)).tolist()
    lines = list(dict.fromkeys(line.render() for row in rows[:20] for line in comparison.report(row)))
    with numbers, st.container(key="diff-block"):
        if selection and selection.remark:
            st.text(tr("Note: {remark}.", remark=selection.remark))
        if lines and first in rows:
            heading = tr("First difference: core {core}, step {step}", core=core, step=step)
        else:
            heading = tr("Selected: core {core}, step {step}", core=core, step=step)
        st.markdown(f"**{heading}**")
        show_text("\n".join(lines) or ("Every printed value agrees." if rows else "This block was not printed."))
        block = page.log.block(core, step)[0]
        names = [name for name in block.names if name in block.indices or name in block.upstream({*comparison.printed})]
        st.caption(tr("The plan's values there:"))
        show_text("\n".join(_worked_out(name, block.explain(name, 0)) for name in names), "c", height=300)


def _worked_out(name: str, explained: str) -> str:
    return explained if explained.startswith(f"{name} = ") else f"{name} = {explained}"


def _show_differences(comparison: Comparison) -> None:
    found = comparison.differences
    if len(found):
        # As text, because the browser rounds numbers past 2^53.
        listed = found.head(_LISTED).astype("string").fillna("not in the plan")
        st.dataframe(listed, hide_index=True, height=min(38 + 35 * len(listed), 260))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.download_button(
                tr("Download as CSV"),
                lambda: found.to_csv(index=False, lineterminator="\n"),
                "differences.csv",
                "text/csv",
                on_click="ignore",
            )
            if len(found) > _LISTED:
                st.caption(tr("{count:,} differences; the first {listed} are listed", count=len(found), listed=_LISTED))
            else:
                st.caption(Plural("{count:,} difference", "{count:,} differences", len(found)).render())
