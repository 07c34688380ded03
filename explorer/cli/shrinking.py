"""The commands that look for the cause in a case: shrink, probe and formulas."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from explorer.analysis.probe import DEFAULT_TRIALS as PROBE_TRIALS
from explorer.analysis.probe import probe as probe_case
from explorer.analysis.shrink import DEFAULT_TRIALS as SHRINK_TRIALS
from explorer.analysis.shrink import shrink as shrink_case
from explorer.basics.command_line import AsJson, described, finish, named_values, write_file
from explorer.basics.messages import Message
from explorer.cli.common import CaseFile, command, progress_bar
from explorer.core.cases.document import case_json
from explorer.planning.registry import plan


@command
@described(
    Message("Search for a small shape that has the same error as the case, and for a similar shape that passes.")
)
def shrink(
    case: CaseFile,
    ranges: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FIELD=LOW..HIGH...", help=Message("The fields to vary. By default, the problem's sizes.")
        ),
    ] = None,
    trials: Annotated[
        int, typer.Option(metavar="N", help=Message("The maximum number of shapes to try."))
    ] = SHRINK_TRIALS,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help=Message("Write failing.json and passing.json to this folder.")
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    named = named_values(ranges, "ranges") if ranges else None
    with progress_bar() as progress:
        found = shrink_case(case, named, trials=trials, progress=progress)
    for name, shape in (("failing", found.failing), ("passing", found.passing)):
        if output and shape:
            write_file(output / f"{name}.json", case_json(shape, indent=2).encode(), "--output")
    finish(not found.failing, as_json, asdict(found), [*found.summary()])


@command
@described(
    Message("Check sizes at which tilings often fail, and print the smallest failing shape for each cause of errors.")
)
def probe(
    case: CaseFile,
    ranges: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FIELD=LOW..HIGH...", help=Message("The fields to vary. By default, the problem's sizes.")
        ),
    ] = None,
    trials: Annotated[
        int, typer.Option(metavar="N", help=Message("The maximum number of shapes to try."))
    ] = PROBE_TRIALS,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help=Message("Write failing-N.json and passing-N.json to this folder.")
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    named = named_values(ranges, "ranges") if ranges else None
    with progress_bar() as progress:
        found = probe_case(case, named, trials=trials, progress=progress)
    lines: list[object] = [*found.summary()]
    for number, cause in enumerate(found, 1):
        lines += ["", *cause.shapes()]
        for name, shape in (("failing", cause.failing), ("passing", cause.passing)):
            if output and shape:
                write_file(output / f"{name}-{number}.json", case_json(shape, indent=2).encode(), "--output")
    result = {"trials": found.trials, "refused": found.refused, "summary": found.summary()}
    finish(not found, as_json, result | {"causes": [asdict(cause) for cause in found]}, lines)


@command
@described(Message("Print each formula as CSV, with the narrowest integer type that is safe at this shape."))
def formulas(case: CaseFile) -> None:
    frame = plan(case).formulas
    # A spreadsheet would evaluate a cell that starts with a sign.
    shown = frame.assign(formula=[f"({text})" if text[0] in "+-" else text for text in frame["formula"]])
    shown.to_csv(sys.stdout, lineterminator="\n")
