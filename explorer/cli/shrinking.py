"""The commands that look for the cause in a case: shrink and formulas."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from explorer.analysis import shrink as shrinking
from explorer.cli.common import AsJson, CaseFile, app, finish, named_values, progress_bar, write_file
from explorer.core.cases.document import case_json
from explorer.planning.registry import plan


@app.command()
def shrink(
    case: CaseFile,
    ranges: Annotated[
        list[str] | None,
        typer.Argument(metavar="FIELD=LOW..HIGH...", help="The fields to vary. By default, the problem's sizes."),
    ] = None,
    trials: Annotated[int, typer.Option(help="The most shapes to try.")] = shrinking.DEFAULT_TRIALS,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write failing.json and passing.json here.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Search for a small shape that fails as the case does, and a passing neighbour."""
    named = named_values(ranges, "ranges") if ranges else None
    with progress_bar() as progress:
        found = shrinking.shrink(case, named, trials=trials, progress=progress)
    for name, shape in (("failing", found.failing), ("passing", found.passing)):
        if output and shape:
            write_file(output / f"{name}.json", case_json(shape, indent=2).encode(), "--output")
    finish(not found.failing, as_json, asdict(found), [*found.summary()])


@app.command()
def formulas(case: CaseFile) -> None:
    """Print each formula as CSV, with the narrowest integer type that is safe at this shape."""
    frame = plan(case).formulas
    # A spreadsheet would evaluate a cell that starts with a sign.
    shown = frame.assign(formula=[f"({text})" if text[0] in "+-" else text for text in frame["formula"]])
    shown.to_csv(sys.stdout, lineterminator="\n")
