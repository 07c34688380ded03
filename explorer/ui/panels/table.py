"""The table of all tiles, with its filter and its download. A folded plan is expanded a stretch at a time."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from explorer.basics.arith import Column
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, render, sentences, tr
from explorer.basics.quantities import row_count
from explorer.core.accesses.blocks import Blocks, FoldedBlocks
from explorer.core.accesses.buffers import Buffer
from explorer.core.formula.syntax import Expression, bare_name, formula_error, parse
from explorer.ui.page import Page
from explorer.ui.results import keep_result, result_for
from explorer.ui.work import heavy_work
from explorer.views.offsets import offset_buffers

_TABLE_ROWS = 500
MOST_FILTERED = 20_000_000
MOST_EXPANDED = 500_000
_ASSIGNMENT = re.compile(r"(?<![=!<>])=(?!=)")
_ORDERS = {"<", "<=", ">", ">="}

# Blocks by their place among all blocks of the plan.
Numbers = Column | range


def show_table(page: Page[Any]) -> None:
    blocks = page.log.blocks
    help = tr("A C condition on any formula, loop index or tiling field. Rows where it is 0 are hidden.")
    condition = page.text(tr("Filter the table"), "filter", help, placeholder="core == 3 && step < 2")
    numbers = _passing(page, _condition(condition)) if condition.strip() else range(blocks.count)
    position = bisect_left(numbers, _selected_number(page))
    start = max(min(position - _TABLE_ROWS // 2, len(numbers) - _TABLE_ROWS), 0)
    shown = numbers[start : start + _TABLE_ROWS]
    show_rows(page, _frame(blocks, shown), "blocks")
    passing = Message("The filter matches {count:,} of {rows}.", count=len(numbers), rows=row_count(blocks.count))
    part = Message(
        "The table shows rows {first:,} to {last:,}, around the selected row.", first=start, last=start + len(shown) - 1
    )
    download = Message("The download has all matching rows.")
    if too_many := blocks.is_folded and len(numbers) > MOST_EXPANDED:
        download = Message(
            "A download can have at most {limit:,} rows. Use a stricter filter, or run `tiling-explorer blocks`.",
            limit=MOST_EXPANDED,
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            tr("Download as CSV"),
            lambda: _frame(blocks, numbers).to_csv(index=False, lineterminator="\n"),
            "blocks.csv",
            "text/csv",
            on_click="ignore",
            disabled=too_many,
        )
        st.caption(sentences(passing, part if len(shown) < len(numbers) else None, download).render())


def _condition(text: str) -> Expression:
    """Refuses what C accepts, but reads as true for nearly every row."""
    condition = parse(text, "filter")
    if assignment := _ASSIGNMENT.search(condition.text):
        reason = Message("'=' assigns a value; write '==' to compare")
        raise formula_error("filter", condition.text, assignment.start(), reason)
    for node in condition.root.walk():
        if node.symbol in _ORDERS and node.operands[0].symbol in _ORDERS:
            reason = Message("C does not chain comparisons; write a < b && b < c")
            raise formula_error("filter", condition.text, node.start, reason)
    return condition


def _passing(page: Page[Any], condition: Expression) -> Column:
    blocks = page.log.blocks
    if not isinstance(blocks, FoldedBlocks) or not blocks.count:
        return np.flatnonzero(blocks.table.evaluate(condition.text, "filter"))
    if blocks.count > MOST_FILTERED:
        reason = Message(
            "this plan has {blocks}, but the filter can search at most {limit:,}; `tiling-explorer blocks` writes all "
            "of them",
            blocks=blocks.unit.counted(blocks.count),
            limit=MOST_FILTERED,
        )
        raise CaseError("filter", reason)
    inputs = page.plan.clean_case, condition.text
    if (numbers := result_for("filter", inputs)) is None:
        blocks.table.evaluate(condition.text, "filter")  # a wrong name is refused while all names are in scope
        names = {name for node in condition.names() for name in (node.symbol, bare_name(node.symbol))}
        parts, done = [], 0
        with heavy_work(tr("Filtering")) as progress:
            for table in blocks.loop.stretches(only=names):
                parts.append(done + np.flatnonzero(table.evaluate(condition.text, "filter")))
                done += table.rows
                progress(done / blocks.count)
        numbers = np.concatenate(parts)
        keep_result("filter", inputs, numbers, numbers.nbytes)
    return numbers


def _selected_number(page: Page[Any]) -> int:
    blocks, selection = page.log.blocks, page.selection
    if selection and isinstance(blocks, FoldedBlocks):
        return int(blocks.numbers(blocks.one(selection.core, selection.step))[0])
    return selection.row if selection else 0


def _frame(blocks: Blocks, numbers: Numbers) -> pd.DataFrame:
    wanted = np.asarray(numbers, np.int64)
    if not isinstance(blocks, FoldedBlocks) or not len(wanted):
        return blocks.table.frame(wanted)
    ends = np.cumsum(blocks.loop.counts)
    tasks = ends.searchsorted(wanted, "right")
    return blocks.loop.unfold(tasks, wanted - ends[tasks] + blocks.loop.counts[tasks]).frame()


def _in_bytes(elements: Iterable[int], bits: int) -> list[int] | list[str]:
    """As text where the browser could not hold a number exactly."""
    offsets = [int(element) * bits // 8 for element in elements]
    return offsets if max(map(abs, offsets), default=0) < 2**53 else list(map(str, offsets))


def _byte_column(formula: str, buffer: Buffer, names_buffer: bool) -> Any:
    label = tr("bytes in {buffer}", buffer=buffer.name) if names_buffer else tr("in bytes")
    help = tr(
        "The offset `{formula}` in bytes, for elements of {bits} bits. The download does not have this column.",
        formula=formula,
        bits=buffer.dtype.bits,
    )
    return st.column_config.Column(label, help=help)


def show_rows(page: Page[Any], frame: pd.DataFrame, name: str) -> None:
    """Rows of tiles. Clicking a cell selects its tile."""
    key = f"{page.state.kernel}-table-{name}"

    def select() -> None:
        for position, _ in st.session_state[key].selection.cells[:1]:
            page.select(*frame[["core", "step"]].iloc[position])

    core, step = page.selection[:2] if page.selection else (-1, -1)
    marked = frame.copy()
    marked.insert(0, " ", np.where((frame["core"] == core) & (frame["step"] == step), "▶", ""))
    meanings = page.plan.kernel.columns
    config: dict[str, Any] = {
        column: st.column_config.NumberColumn(help=render(meanings.get(column)), pinned=column in ("core", "step"))
        for column in frame.columns
    }
    for formula, buffers in offset_buffers(page.log).items():
        for buffer in reversed(buffers) if formula in frame else ():
            name = f"{formula} {buffer.name}"
            marked.insert(list(marked).index(formula) + 1, name, _in_bytes(frame[formula], buffer.dtype.bits))
            config[name] = _byte_column(formula, buffer, len(buffers) > 1)
    config[" "] = st.column_config.TextColumn(
        pinned=True, width=30, help=tr("Marks the selected {block}.", block=page.unit.singular)
    )
    st.dataframe(marked, key=key, hide_index=True, column_config=config, on_select=select, selection_mode="single-cell")
