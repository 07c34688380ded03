"""Arguments and output, for the shared commands and for those that a kernel adds."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.basics.errors import CaseError, quoted
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def finish(ok: bool, as_json: bool, result: dict[str, Any], lines: list[object], failure: int = 1) -> None:
    print(json.dumps({"ok": ok, **result}, indent=2) if as_json else "\n".join(map(str, lines)))
    raise typer.Exit(0 if ok else failure)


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
