"""The text of `--help`, in the reader's language.

Typer keeps only the English of a help text, has no translation of its own words, and takes every character for one
column. So the help is laid out here, from the messages in each command's declaration.
"""

import inspect
import re
import shutil
import unicodedata
from collections.abc import Iterator
from typing import Any

from typer.core import TyperCommand, TyperGroup

from explorer.basics.messages import Message, Series, render, sentences, tr

_WIDEST_LABEL = 30
_WIDE = "\u2e80-\u9fff\uff00-\uffef"
_CLOSING = "\u3001\u3002\uff09\uff0c\uff1a\uff1b\uff1f"
# A line can break at a space and beside a wide character, but not before a closing mark or after an opening one.
_WORD = re.compile(rf" *[\[\uff08]?(?:[{_WIDE}]|[^ {_WIDE}]+)[{_CLOSING}]*")


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write(_help(ctx))


class Program(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # `--lang` can also follow the name of a command.
        for command in self.commands.values():
            command.params += [parameter for parameter in self.params if parameter.name == "lang"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write(_help(ctx))


def usage(context: Any) -> str:
    pieces = [context.command_path, *context.command.collect_usage_pieces(context)]
    return tr("Usage: {command}", command=" ".join(pieces))


def _help(context: Any) -> str:
    command, width = context.command, min(max(shutil.get_terminal_size().columns, 60), 100) - 2
    declared = _declarations(context.find_root().command) | _declarations(command)
    rows: dict[str, list[tuple[str, str]]] = {"argument": [], "option": []}
    for parameter in command.get_params(context):
        if record := parameter.get_help_record(context):
            label = parameter.metavar if parameter.param_type_name == "argument" else record[0]
            rows[parameter.param_type_name].append(
                (label or record[0], _meaning(parameter, declared.get(parameter.name)))
            )
    sections = {
        tr("Arguments:"): rows["argument"],
        tr("Options:"): rows["option"],
        tr("Commands:"): [(name, _purpose(one)) for name, one in getattr(command, "commands", {}).items()],
    }
    lines = ["\n    ".join(_wrapped(usage(context), width - 4)), ""]
    lines += [f"  {line}" for line in _wrapped(_purpose(command), width - 2)]
    for heading, entries in sections.items():
        lines += ["", heading, *_table(entries, width)] if entries else []
    return "\n".join(lines)


def _purpose(command: Any) -> str:
    return render(command.callback.__doc__)


def _declarations(command: Any) -> dict[str, Any]:
    """The `typer.Option` or `typer.Argument` of each parameter."""
    annotations = inspect.get_annotations(inspect.unwrap(command.callback))
    return {name: hint.__metadata__[0] for name, hint in annotations.items() if hasattr(hint, "__metadata__")}


def _meaning(parameter: Any, declared: Any) -> str:
    if parameter.name == "help":
        return tr("Show this help and exit.")
    has_default = parameter.default is not None and parameter.default is not False
    facts = [
        Message("environment variable: {name}", name=declared.envvar) if declared.envvar else None,
        Message("default: {value}", value=str(parameter.default)) if has_default else None,
        Message("minimum: {value}", value=declared.min) if declared.min is not None else None,
        Message("maximum: {value}", value=declared.max) if declared.max is not None else None,
        Message("required") if parameter.required else None,
    ]
    return sentences(declared.help, Series("", ["[", Series("; ", facts), "]"]) if any(facts) else None).render()


def _table(entries: list[tuple[str, str]], width: int) -> Iterator[str]:
    indent = 4 + min(max(len(label) for label, _ in entries), _WIDEST_LABEL)
    for label, text in entries:
        if len(label) > _WIDEST_LABEL:
            yield f"  {label}"
            label = ""
        for number, line in enumerate(_wrapped(text, width - indent)):
            yield ("" if number else f"  {label}").ljust(indent) + line


def _wrapped(text: str, width: int) -> list[str]:
    lines = [""]
    for word in _WORD.findall(text):
        if lines[-1] and _columns(lines[-1] + word) > width:
            lines.append(word.lstrip())
        else:
            lines[-1] += word
    return lines


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
