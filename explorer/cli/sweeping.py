"""The commands that explore and share a case: sweep and report."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from explorer.analysis import sweep as sweeping
from explorer.basics.command_line import AsJson, named_values, write_file
from explorer.cli.common import CaseFile, app, has_error, progress_bar
from explorer.planning.registry import plan


@app.command()
def sweep(
    case: CaseFile,
    fields: Annotated[
        list[str], typer.Argument(metavar="FIELD=VALUES...", help="One or two, such as baseM=64,128 or M=16..256:16.")
    ],
    as_json: AsJson = False,
) -> None:
    """Print the figures of every combination as CSV. They are counts, not device time."""
    with progress_bar() as progress:
        cells = sweeping.sweep(case, named_values(fields, "fields"), progress=progress)
    sys.stdout.write(cells.to_json(orient="records", indent=2) + "\n" if as_json else sweeping.as_csv(cells))
    raise typer.Exit(0 if (cells["status"] == sweeping.LEGAL).any() else 1)


@app.command()
def report(
    case: CaseFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")] = Path(
        "report.html"
    ),
) -> None:
    """Write one offline HTML file with the case, its findings and its pictures."""
    from explorer import views  # Plotly takes a while to load, and only this command draws.

    planned = plan(case)
    write_file(output, views.report(planned).encode(), "--output")
    print(output)
    raise typer.Exit(int(has_error(planned.check())))
