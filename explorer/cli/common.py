"""What the commands share."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.basics.errors import CaseError, quoted
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text
from explorer.core.findings import Finding
from explorer.core.running.machine import Progress

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
CaseFile = Annotated[Path, typer.Argument(metavar="CASE", help="A case as a JSON file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def has_error(findings: list[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def finish(ok: bool, as_json: bool, result: dict[str, Any], lines: list[object]) -> None:
    print(json.dumps({"ok": ok, **result}, indent=2) if as_json else "\n".join(map(str, lines)))
    raise typer.Exit(0 if ok else 1)


def write_file(path: Path, data: bytes, option: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as fault:
        raise CaseError(
            option, Message("cannot write {path}: {cause}", path=quoted(path, 200), cause=fault.strerror)
        ) from None


def named_values(arguments: list[str], field: str) -> dict[str, str]:
    """NAME=VALUE arguments."""
    pairs = [normalize_text(argument).partition("=") for argument in arguments]
    for name, equals, _ in pairs:
        if not equals:
            raise CaseError(field, Message("{name} has no '='; write FIELD=VALUES", name=quoted(name)))
    return {name.strip(): value for name, _, value in pairs}


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error, if that is a terminal."""
    with typer.progressbar(length=100, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda done: bar.update(int(100 * done) - bar.pos)
