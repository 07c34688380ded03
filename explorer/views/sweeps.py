"""A sweep as a heatmap of one metric."""

import html
import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from explorer.analysis.advice import cells_by_label
from explorer.analysis.metrics import METRICS
from explorer.analysis.sweep import LEGAL, swept_fields
from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import Message, render, tr
from explorer.views import canvas, palette

_LABELLED_CELLS = 200
_RULE_BUDGET = 200_000


def _wrapped(text: str, letters: int) -> list[str]:
    """Cut by letters and not by words, since Chinese has no spaces."""
    shown = render(text)
    return textwrap.wrap(shown if len(shown) <= letters else shown[:letters] + "…", 70)


def sweep_map(sweep: pd.DataFrame, figure: str = "balance", current: Mapping[str, int] | None = None) -> go.Figure:
    """`sweep` is the result of `explorer.sweep`. `current` marks the cell with those values."""
    if figure not in METRICS:
        raise CaseError("figure", unknown(Message("metric"), figure, METRICS))
    metric, fields = METRICS[figure], swept_fields(sweep)
    if len(fields) > 2:
        raise CaseError(
            "sweep", Message("varies {count} fields, but a heatmap can show only one or two", count=len(fields))
        )
    x, across = pd.factorize(sweep[fields[0]], sort=True)
    y, down = pd.factorize(sweep[fields[1]], sort=True) if len(fields) > 1 else (0 * x, pd.Index([""]))
    legal = (sweep["status"] == LEGAL).to_numpy()
    values = sweep[figure].map(metric.rounded).to_numpy(float)
    letters = max(_RULE_BUDGET // len(sweep), 60)
    hovers = [
        "<br>".join(map(html.escape, [", ".join(f"{field} = {row[field]}" for field in fields), *lines]))
        for row in cells_by_label(sweep).values()
        for lines in [
            _wrapped(row["rule"], letters) or [metric.text(row[figure]).render(), *_wrapped(row["warning"], letters)]
        ]
    ]
    drawn = canvas.blank(
        fields[0], "".join(fields[1:]), min(190 + 42 * len(down), 520), metric.title.render(), pick="cell"
    )

    def layer(shown: np.ndarray, **style: object) -> None:
        grids = np.full((len(down), len(across)), np.nan), np.full((len(down), len(across)), "", object)
        numbers = np.zeros((len(down), len(across), 1), np.int64)
        grids[0][y, x], grids[1][y, x], numbers[y, x, 0] = (
            shown,
            np.where(np.isnan(shown), "", hovers),
            np.arange(len(sweep)),
        )
        cells = {"z": grids[0], "hovertext": grids[1].tolist(), "customdata": numbers, "xgap": 1, "ygap": 1}
        canvas.add_trace(drawn, "heatmap", hoverinfo="text", hoverongaps=False, **cells, **style)

    better = tr("lighter is better") if metric.better else ""
    bar = canvas.colour_bar(better, tickformat=metric.style)
    layer(np.where(legal, values, np.nan), colorscale=palette.SEQUENTIAL, reversescale=metric.better < 0, colorbar=bar)
    layer(np.where(legal & ~np.isnan(values), np.nan, 0), showscale=False, **canvas.flat_colours([palette.EMPTY]))
    counted = legal & ~np.isnan(values)
    if counted.any() and len(sweep) <= _LABELLED_CELLS and len(across) <= 16:
        low, high = values[counted].min(), values[counted].max()
        light = (values[counted] - (low + high) / 2) * (metric.better or 1) >= 0
        texts = [metric.text(value).render() for value in values[counted]]
        canvas.add_labels(drawn, x[counted], y[counted], texts, np.where(light, palette.INK, "#ffffff").tolist())

    def mark(which: object, name: str, right: float, up: float, **marker: object) -> None:
        if (chosen := np.asarray(which)).any():
            points = {"x": x[chosen] + right, "y": y[chosen] + up}
            canvas.add_trace(drawn, "scatter", **points, mode="markers", marker=marker, name=name, hoverinfo="skip")

    ink = {"width": 1, "color": palette.INK}
    mark(~legal, tr("illegal"), 0, 0, symbol="x-thin", size=9, line={"width": 1.5, "color": palette.MISSING})
    warned = legal & (sweep["warning"] != "").to_numpy()
    mark(warned, tr("has a warning"), 0.36, -0.25, symbol="triangle-up", size=8, color=palette.WRITE, line=ink)
    mark(sweep["unbeaten"], tr("Pareto-optimal"), 0.36, 0.25, symbol="diamond", size=9, color="#ffffff", line=ink)
    mark(
        sweep["host"],
        tr("host tiler's choice, or default"),
        -0.36,
        0.25,
        symbol="star",
        size=14,
        color="#ff9900",
        line=ink,
    )
    for cell in np.flatnonzero((sweep[fields] == pd.Series(current)[fields]).all(axis=1)) if current else ():
        xs, ys = (
            np.add(centre[cell], steps)[:, None] for centre, steps in ((x, [0, 1, 1, 0, 0]), (y, [0, 0, 1, 1, 0]))
        )
        canvas.add_paths(drawn, list(xs), list(ys), tr("current case"), line={"color": palette.SELECTED, "width": 3})
    for axis, ticks in (("xaxis", across), ("yaxis", down)):
        every = slice(None, None, 1 + len(ticks) // 26)
        labels = {"tickvals": np.arange(len(ticks))[every], "ticktext": [str(tick) for tick in ticks[every]]}
        canvas.set_layout(drawn, **{axis: labels | {"range": [-0.5, len(ticks) - 0.5], "fixedrange": True}})
    return drawn
