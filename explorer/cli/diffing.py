"""The command that compares kernel prints with a case."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from explorer.basics.command_line import AsJson, described, finish
from explorer.basics.messages import Message, Series
from explorer.cli.common import CaseFile, command
from explorer.offsets.causes import find_causes
from explorer.offsets.columns import parse_renames
from explorer.offsets.comparison import compare
from explorer.planning.registry import plan
from explorer.readers.blocks.reading import read_blocks

_LISTED = 20


@command
@described(
    Message(
        "Compare the offsets that your kernel printed with those of a case, and find a likely cause of each difference."
    )
)
def diff(
    case: CaseFile,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help=Message("The text that your kernel printed, or a CSV file with a column named core.")
        ),
    ],
    rename: Annotated[
        list[str] | None,
        typer.Option(
            metavar="YOURS=OURS",
            help=Message("Compare your column YOURS with the case's column OURS. Write YOURS=- to ignore a column."),
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    renames = parse_renames(rename or [])
    comparison = compare(plan(case).log.blocks, read_blocks(file, renames), renames)
    causes, differences = find_causes(comparison), comparison.differences
    lines: list[object] = [comparison.verdict()]
    if comparison.wrong:
        first = int(comparison.wrong_rows.argmax())
        core, step = comparison.table.block_at(first)
        lines.append(Message("First difference at core {core}, step {step}:", core=core, step=step))
        lines += [Series("", ["  ", line]) for line in comparison.report(first)]
    lines += [*(cause.message for cause in causes), *comparison.remarks()]
    if len(differences):
        lines += ["", differences.head(_LISTED).to_string(index=False)]
    if len(differences) > _LISTED:
        lines.append(Message("… and {count:,} more; --json lists all", count=len(differences) - _LISTED))
    result = {
        "complete": not comparison.gaps,
        "compared": comparison.table.rows,
        "missing": comparison.missing,
        "extra": comparison.extra[0].size,
        "columns": comparison.matched,
        "unmatched": comparison.unmatched,
        "notes": comparison.remarks(),
        "causes": [asdict(cause) for cause in causes],
        "differences": differences.to_dict("records") if as_json else [],
    }
    finish(comparison.ok, as_json, result, lines)
