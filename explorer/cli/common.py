"""What the commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from explorer.analysis.variables import with_settings
from explorer.basics.command_line import named_values
from explorer.basics.messages import Message
from explorer.cli.help_text import Command, Program
from explorer.core.cases.document import Case, load_case
from explorer.core.running.machine import Progress

app = typer.Typer(cls=Program, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
command = app.command(cls=Command)
CaseFile = Annotated[Path, typer.Argument(metavar="CASE", help=Message("A case as a JSON file."))]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        "-s",
        metavar="NAME=VALUE",
        help=Message("Set a problem, tiling or hardware field. It replaces the value in the case."),
    ),
]


def case_with(path: Path, settings: list[str] | None) -> Case:
    return with_settings(load_case(path), named_values(settings or [], "--set"), "--set")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error, if that is a terminal."""
    with typer.progressbar(length=100, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda done: bar.update(int(100 * done) - bar.pos)
