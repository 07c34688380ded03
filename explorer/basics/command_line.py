"""Arguments and output, for the shared commands and for those that a kernel adds.

A command gives its help as messages: `@described(Message(…))` on the function, and `help=Message(…)` on each parameter.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Protocol, TypeVar, runtime_checkable

import typer

from explorer.basics.errors import CaseError, quoted, system_reason
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text

AsJson = Annotated[bool, typer.Option("--json", help=Message("Print the result as JSON."))]
_Function = TypeVar("_Function", bound=Callable[..., None])


@runtime_checkable
class _Translatable(Protocol):
    """A message or a finding."""

    def render(self) -> str: ...


def described(purpose: Message) -> Callable[[_Function], _Function]:
    """Give a command its help text. A docstring could not be translated."""

    def describe(function: _Function) -> _Function:
        function.__doc__ = purpose
        return function

    return describe


def finish(ok: bool, as_json: bool, result: dict[str, Any], lines: list[object], failure: int = 1) -> None:
    """Print `result` as JSON, or `lines` in the reader's language, and exit."""
    if as_json:
        print(json.dumps({"ok": ok, **result}, indent=2))
    else:
        print("\n".join(line.render() if isinstance(line, _Translatable) else str(line) for line in lines))
    raise typer.Exit(0 if ok else failure)


def write_file(path: Path, data: bytes, option: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as fault:
        raise CaseError(
            option, Message("cannot write {path}: {cause}", path=quoted(path, 200), cause=system_reason(fault))
        ) from None


def named_values(arguments: list[str], field: str) -> dict[str, str]:
    """NAME=VALUE arguments."""
    pairs = [normalize_text(argument).partition("=") for argument in arguments]
    for name, equals, _ in pairs:
        if not equals:
            raise CaseError(field, Message("{name} has no '='; write it as NAME=VALUE", name=quoted(name)))
    return {name.strip(): value for name, _, value in pairs}
