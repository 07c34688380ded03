"""The commands that explore and share a case: sweep, find and report."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from explorer.analysis import sweep as sweeping
from explorer.analysis.search import DEFAULT_COUNT, DEFAULT_TRIALS, find_tilings, listed
from explorer.basics.command_line import AsJson, described, finish, named_values, write_file
from explorer.basics.messages import Message, tr
from explorer.cli.common import CaseFile, Settings, case_with, command, progress_bar
from explorer.core.cases.document import case_json
from explorer.core.findings import errors_in
from explorer.planning.registry import plan

Times = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help=Message("A table from the profiler. Its measured times are added to the rows.")),
]
Repeats = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help=Message(
            "With --times: how many times each legal row was launched. Needed if several rows have the same shapes."
        ),
    ),
]
Operator = Annotated[
    str | None,
    typer.Option(
        metavar="TYPE",
        help=Message("With --times: the OP Type to use, if several operators in the table have these shapes."),
    ),
]


@command
@described(Message("Print the metrics of every combination of values as CSV. They are counts, not device time."))
def sweep(
    case: CaseFile,
    fields: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FIELD=VALUES...",
            help=Message("One or two fields with their values, such as baseM=64,128 or M=16..256:16."),
        ),
    ] = None,
    shapes: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help=Message("A table of shapes: one line of field names, then one line for each shape.")
        ),
    ] = None,
    settings: Settings = None,
    times: Times = None,
    repeats: Repeats = None,
    operator: Operator = None,
    as_json: AsJson = False,
) -> None:
    with progress_bar() as progress:
        cells = sweeping.sweep(
            case_with(case, settings).as_dict(),
            named_values(fields or [], "fields"),
            shapes=shapes,
            times=times,
            repeats=repeats,
            operator=operator,
            progress=progress,
        )
    sys.stdout.write(cells.to_json(orient="records", indent=2) + "\n" if as_json else sweeping.as_csv(cells))
    for note in filter(None, [cells.attrs["advice"], *cells.attrs.get("notes", ())]):
        print(note.render(), file=sys.stderr)
    raise typer.Exit(0 if sweeping.every_shape_has_a_legal_cell(cells) else 1)


@command
@described(
    Message(
        "Search for better legal tilings. For each one, list what is better and what is worse than in the host tiler's."
    )
)
def find(
    case: CaseFile,
    settings: Settings = None,
    trials: Annotated[
        int, typer.Option(metavar="N", help=Message("The maximum number of tilings to try."))
    ] = DEFAULT_TRIALS,
    count: Annotated[
        int, typer.Option(metavar="N", help=Message("The maximum number of tilings to list."))
    ] = DEFAULT_COUNT,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            help=Message("Write the cases to this folder, as tiling-1.json, tiling-2.json and so on."),
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    with progress_bar() as progress:
        found = find_tilings(case_with(case, settings).as_dict(), trials=trials, count=count, progress=progress)
    lines: list[object] = [found.attrs["summary"]]
    if not found["legal"].iloc[0]:
        lines.append(tr("The tiling used for comparison has errors, so any legal tiling can be listed."))
    for number, row in enumerate(found.to_dict("records")[1:], 1):
        lines.append(f"{number}. {listed(row['tiling'])}")
        gains = tr("Gains: {changes}", changes=row["gains"]) if row["gains"] else tr("Gains nothing.")
        losses = tr("Loses: {changes}", changes=row["losses"]) if row["losses"] else tr("Loses nothing.")
        lines += [f"  {gains}", f"  {losses}"]
        if output:
            write_file(output / f"tiling-{number}.json", case_json(row["case"], 2).encode(), "--output")
    result = {"summary": lines[0], "tilings": json.loads(found.to_json(orient="records"))}
    finish(bool(found["legal"].any()), as_json, result, lines)


@command
@described(Message("Write one offline HTML file with the case, its findings and its pictures."))
def report(
    case: CaseFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=Message("The file to write."))] = Path(
        "report.html"
    ),
) -> None:
    from explorer import views  # Plotly takes a while to load, and only this command draws.

    planned = plan(case)
    write_file(output, views.report(planned).encode(), "--output")
    print(output)
    raise typer.Exit(1 if errors_in(planned.check()) else 0)
