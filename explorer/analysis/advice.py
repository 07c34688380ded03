"""Which tiling of a sweep to try first, and why."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from explorer.analysis.metrics import METRICS
from explorer.analysis.ranking import LOADING_STAGES, TIE_BREAKERS, Figures, deciding, gains, lead
from explorer.basics.messages import Message, Series, sentences

Cell = Mapping[Any, Any]


def cells_by_label(cells: pd.DataFrame) -> dict[Hashable, Cell]:
    """The rows of a sweep. Several times as fast as `to_dict`, which copies the frame's `attrs` for each column."""
    names = list(cells.columns)
    rows = (dict(zip(names, row, strict=True)) for row in cells.to_numpy(object))
    return dict(zip(cells.index, rows, strict=True))


def best_first(cells: Mapping[Hashable, Cell], settings: Sequence[str] = ()) -> list[Hashable]:
    """The labels of the Pareto-optimal cells. Cells compete only if they agree in the columns `settings`."""
    groups: dict[tuple[int, ...], dict[Hashable, Cell]] = {}
    for label, cell in cells.items():
        if cell["unbeaten"]:
            groups.setdefault(tuple(cell[name] for name in settings), {})[label] = cell
    return [label for group in groups.values() for label in _in_order(group)]


def _in_order(cells: Mapping[Hashable, Cell]) -> list[Hashable]:
    """Of equal cells, the host's comes first."""
    anchor = next(iter(cells.values()))
    return sorted(cells, key=lambda label: (-round(lead(cells[label], anchor), 9), not cells[label]["host"]))


def advice(cells: Mapping[Hashable, Cell], fields: Sequence[str], has_host_tiler: bool) -> list[Message]:
    """The choice, then the reasons, a line each. `cells` are the legal cells of one problem, and `fields` name them."""
    first, *others = (cells[label] for label in best_first(cells))
    host = next((cell for cell in cells.values() if cell["host"]), None)

    def named(cell: Cell) -> str:
        return ", ".join(f"{name} = {cell[name]}" for name in fields)

    choice = Message("Try first: {tiling}.", tiling=named(first))
    if first is host:
        own = (
            Message("The host tiler chooses the same values for these fields.")
            if has_host_tiler
            else Message("It is the default tiling.")
        )
        choice = sentences(choice, own)
    if first["warning"]:
        choice = sentences(choice, Message("It has a warning: {warning}", warning=first["warning"]))
    if others:
        reason = Message(
            "Of the {count:,} Pareto-optimal tilings, it has the best combination of the deciding metrics, among "
            "which the work of the busiest core counts most.",
            count=len(others) + 1,
        )
    else:
        reason = Message("It is the only Pareto-optimal tiling in this sweep.")
    if host and host is not first:
        rival = host
        if has_host_tiler:
            heading = Message("Compared with the host tiler's values for these fields, {tiling}:", tiling=named(host))
        else:
            heading = Message("Compared with the default tiling, {tiling}:", tiling=named(host))
    elif rest := {
        label: cell for label, cell in cells.items() if cell is not first and (others or not cell["warning"])
    }:
        rival = others[0] if others else rest[_in_order(rest)[0]]
        heading = Message("Compared with the next best tiling, {tiling}:", tiling=named(rival))
    else:
        return [choice, reason]
    return [choice, reason, heading, *comparison(first, rival)]


def comparison(own: Figures, rival: Figures) -> list[Message]:
    """How the deciding metrics differ from the rival's, a line each."""
    names = [*LOADING_STAGES, *deciding([own, rival])]
    better, worse = gains(own, rival, names), gains(rival, own, names)
    lines = [Message("Better: {changes}", changes=described(own, rival, better))] if better else []
    if worse:
        return [*lines, Message("Worse: {changes}", changes=described(own, rival, worse))]
    if better:
        return [*lines, Message("No deciding metric is worse.")]
    if winning := gains(own, rival, TIE_BREAKERS)[:1]:
        reason = Message(
            "The deciding metrics are equal. This breaks the tie: {changes}", changes=described(own, rival, winning)
        )
        return [reason]
    return [Message("The deciding metrics are equal. Measure both to choose.")]


def described(new: Figures, old: Figures, names: Sequence[str]) -> Message:
    """'Work (busiest core) 32.8k → 24.6k (-25%); …'"""

    def change(name: str) -> Message:
        metric = METRICS[name]
        values = {"metric": metric.title, "old": metric.text(old[name]), "new": metric.text(new[name])}
        if metric.style.endswith("%") or not (metric.rounded(new[name]) > 0 and metric.rounded(old[name]) > 0):
            return Message("{metric} {old} → {new}", **values)
        ratio = metric.rounded(new[name]) / metric.rounded(old[name]) - 1
        percent = format(ratio, "+.0%" if abs(ratio) >= 0.1 else "+.1%").replace("-", "−")
        return Message("{metric} {old} → {new} ({percent})", percent=percent, **values)

    return Series("; ", map(change, names))
