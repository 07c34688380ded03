"""Compare my offsets: where the user's prints leave the plan, and why."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural, Series, tr, verbatim
from explorer.core.findings import errors_in
from explorer.offsets.causes import Cause, find_causes
from explorer.offsets.comparison import Comparison, compare
from explorer.ui.links import case_parameter
from explorer.ui.navigation import case_link, page_link
from explorer.ui.page import Page
from explorer.ui.results import keep_result, result_for
from explorer.ui.tools.offsets.inputs import frame_of, show_input, show_matching
from explorer.ui.tools.offsets.trial import show_causes
from explorer.ui.uploads import HeldFile
from explorer.ui.widgets import show_refusal, show_text
from explorer.views.diff import difference_map

_ALL = "all-columns"
_LISTED = 500


def show_diff(page: Page[Any]) -> None:
    prints = show_input(page)
    if prints is None:
        st.info(
            tr(
                "Set your kernel's shapes and tiling in the sidebar, then paste what the kernel printed. To see how "
                "it works, open the example."
            )
        )
        return
    verdict, details = st.container(key="diff-verdict"), st.container()
    st.subheader(tr("Your columns"), anchor=False)
    st.caption(tr("For each name in your prints, choose the column or field of the plan to compare it with."))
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
    elif errors_in(page.plan.check()):
        st.warning(tr("Your prints agree with the plan, but the plan itself has errors."), icon=":material/bug_report:")
    elif comparison.missing:
        st.success(tr("The tiles that you printed agree with the plan."), icon=":material/check:")
    else:
        st.success(tr("Your prints agree with the plan."), icon=":material/check:")
    st.text(Series("\n", [comparison.verdict(), *comparison.remarks()]).render())
    if page.log.blocks.formulas.replaced:
        st.text(
            tr("The expected values use your formulas for {names}.", names=", ".join(page.log.blocks.formulas.replaced))
        )
        for finding in errors_in(page.plan.check())[:3]:
            st.text(finding.headline.render())
        st.button(tr("Back to the built-in formulas"), on_click=page.state.edit, args=(("formulas",), None))
    if not comparison.differs:
        label = tr("If the results are still wrong, compare the output with its golden")
        page_link("tensors", label, ":material/data_array:", case=case_parameter(page.plan.clean_case))


def _show_picture(page: Page[Any], comparison: Comparison) -> None:
    table, first = comparison.table, int(comparison.wrong_rows.argmax())
    selection = page.selection if "core" in page.state.view else None
    core, step = selection[:2] if selection else table.block_at(first)
    picture, numbers = st.columns([5, 4])
    with picture:
        options = {_ALL: Message("all columns")} | {
            name: verbatim(name) for name in (*comparison.wrong, *comparison.printed)
        }
        column = page.choice(
            tr("Column"), "compared", options, tr("The picture shows the differences in this printed column.")
        )
        figure = difference_map(comparison, "" if column == _ALL else column, page.zoom("diff"), (core, step))
        page.chart("diff", figure)
        st.caption(tr("Δ is your value minus the expected value. Click a cell to select its tile. Drag a box to zoom."))
    rows = np.flatnonzero((table["core"] == core) & (table["step"] == step)).tolist()
    lines = list(dict.fromkeys(line.render() for row in rows[:20] for line in comparison.report(row)))
    with numbers, st.container(key="diff-block"):
        if selection and selection.remark:
            st.text(selection.remark.render())
        if lines and first in rows:
            heading = tr("First difference: core {core}, step {step}", core=core, step=step)
        else:
            heading = tr("Selected: core {core}, step {step}", core=core, step=step)
        st.markdown(f"**{heading}**")
        show_text("\n".join(lines) or (tr("Every printed value agrees.") if rows else tr("This tile was not printed.")))
        label = tr("Open this tile on the {kernel} page", kernel=page.plan.kernel.title)
        case_link(page.plan.clean_case, label, core=core, step=step)
        block = page.log.block(core, step)[0]
        names = [name for name in block.names if name in block.indices or name in block.upstream({*comparison.printed})]
        st.caption(tr("The plan's values for this tile:"))
        st.code("\n".join(_worked_out(name, block.explain(name, 0)) for name in names), "c", height=300)


def _worked_out(name: str, explained: str) -> str:
    return explained if explained.startswith(f"{name} = ") else f"{name} = {explained}"


def _show_differences(comparison: Comparison) -> None:
    found = comparison.differences
    if len(found):
        # As text, because the browser rounds numbers past 2^53.
        listed = found.head(_LISTED).astype("string").fillna(tr("not in the plan"))
        listed.columns = pd.Index([tr("core"), tr("step"), tr("printed name"), tr("expected"), tr("actual")])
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
