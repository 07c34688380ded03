"""One HTML file with a case, its findings and its pictures. It needs no network and no server."""

import math
from collections.abc import Iterable
from html import escape
from importlib.metadata import version
from typing import Any

import plotly.offline

from explorer.analysis.metrics import METRICS, figures_of
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Series, catalogue, render, tr
from explorer.basics.quantities import finding_count
from explorer.core.cases.document import case_json, to_link
from explorer.core.findings import Finding
from explorer.core.formula.table import Table
from explorer.planning.plan import Plan
from explorer.views.explanations import formula_lines
from explorer.views.overview import pictures

_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse } td, th { border-bottom: 1px solid #ddd; padding: .25rem .8rem .25rem 0; text-align: left; vertical-align: top }
pre { background: #f4f4f2; padding: .7rem; white-space: pre-wrap; overflow-wrap: anywhere }
pre.formulas { white-space: pre; overflow-x: auto }
"""  # noqa: E501
_EXPLAINED_BLOCKS = 3
_SEVERITIES = {"error": Message("error"), "warning": Message("warning")}


def _placed(finding: Finding) -> Message:
    return Series(" ", [f"{finding.file}:{finding.line}:" if finding.file else None, finding.message])


def _table(heading: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = ["".join(f"<th>{escape(cell)}</th>" for cell in heading)]
    lines += ["".join(f"<td>{escape(str(render(cell)))}</td>" for cell in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _text(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def _language() -> str:
    """The current catalogue's language as a tag such as 'zh-CN'. English has no catalogue."""
    return catalogue.get().info().get("language", "en").replace("_", "-")


def _formulas(table: Table) -> str:
    lines = "\n".join(line for name in table.formulas for line in formula_lines(name, table.explain(name, 0)))
    return f'<pre class="formulas">{escape(lines)}</pre>'


def _figures(plan: Plan[Any]) -> str:
    try:
        scores = [(METRICS[name], value) for name, value in figures_of(plan).items() if not math.isnan(value)]
    except CaseError as refusal:
        return _text(refusal.message.render())
    rows = ((score.title, score.text(value), score.meaning) for score, value in scores)
    return _table((tr("metric"), tr("value"), ""), rows)


def report(plan: Plan[Any]) -> str:
    """The text of the HTML file, in the current language."""
    kernel, findings, case = plan.kernel, plan.traced_findings(), plan.clean_case
    title = escape(tr("{kernel}: {findings}", kernel=kernel.title, findings=finding_count(len(findings))))
    sections = {}
    if findings:
        rows = ((_SEVERITIES[finding.severity], finding.kind, _placed(finding)) for finding in findings)
        sections[tr("Findings")] = _table((tr("severity"), tr("kind"), ""), rows)
    for name, figure in pictures(plan).items():
        figure.update_layout(title_text="" if figure.layout.title.text == name else figure.layout.title.text)
        sections[name] = figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})
    blamed = dict.fromkeys((f.core, f.step) for f in findings if f.core is not None and f.step is not None)
    for core, step in list(blamed)[:_EXPLAINED_BLOCKS]:
        table = plan.log.block(core, step)[0]
        sections[tr("Core {core}, step {step}", core=core, step=step)] = _formulas(table)
    if kernel.hardware_fields:
        sections[tr("Metrics (counts, not device time)")] = _figures(plan)
    fields = (
        (name, value, tr("set by the case") if name in plan.overrides else "") for name, value in plan.tiling.items()
    )
    sections[tr("Tiling")] = _table((tr("field"), tr("value"), ""), fields)
    advice, link = (
        tr("To open this case, add the following to the app's address:"),
        f"/{kernel.name}?case={to_link(case)}",
    )
    sections[tr("The case")] = f"{_text(case_json(case, indent=2))}<p>{escape(advice)}</p>{_text(link)}"
    origin = escape(
        tr(
            "Tiling Explorer {version}. Models {upstream} on Ascend {chip}.",
            version=version("tiling-explorer"),
            upstream=kernel.upstream,
            chip=plan.hardware.chip,
        )
    )
    return (
        f'<!DOCTYPE HTML><html lang="{_language()}"><head><meta charset="utf-8"><title>{title}</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><style>{_STYLE}</style>'
        f"<script>{plotly.offline.get_plotlyjs()}</script></head><body><h1>{title}</h1><p>{origin}</p>"
        + "".join(f"<h2>{escape(name)}</h2>{body}" for name, body in sections.items())
        + "</body></html>"
    )
