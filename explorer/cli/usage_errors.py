"""Typer's errors for a wrong command line, as messages. Typer gives them only as English text."""

import re
from collections.abc import Callable
from typing import Any

import typer

from explorer.basics.messages import Message, sentences, tr, verbatim
from explorer.cli.help_text import usage

# The class of all these errors. Typer exports only this subclass of it.
UsageError: Any = typer.BadParameter.__base__
_WORDINGS: dict[str, Callable[..., Message]] = {
    r"Missing argument (.+)\.": lambda name: Message("The argument {name} is missing.", name=name),
    r"Option (.+) requires an argument\.": lambda name: Message("The option {name} needs a value.", name=name),
    r"Option (.+) does not take a value\.": lambda name: Message("The option {name} accepts no value.", name=name),
    r"No such option: (.+?)(?: \(Possible options: (.+)\))?": lambda name, similar: sentences(
        Message("There is no option {name}.", name=name), _suggestion(similar)
    ),
    r"No such command (.+?)\.(?: Did you mean (.+)\?)?": lambda name, similar: sentences(
        Message("There is no command {name}.", name=name), _suggestion(similar)
    ),
    r"Got unexpected extra argument\S* \((.*)\)": lambda extra: Message("Too many arguments: {extra}", extra=extra),
    r"Invalid value for (.+?): .*valid integer.*": lambda name: Message(
        "The value of {name} must be an integer.", name=name
    ),
    r"Invalid value for (.+?): .*greater than or equal to (\S+)": lambda name, low: Message(
        "The value of {name} must be at least {low}.", name=name, low=low
    ),
    r"Invalid value for (.+?): .*less than or equal to (\S+)": lambda name, high: Message(
        "The value of {name} must be at most {high}.", name=name, high=high
    ),
    r"Invalid value for (.+?): (.*)": lambda name, cause: Message(
        "The value of {name} is not valid: {cause}", name=name, cause=cause
    ),
}


def usage_error(error: Any) -> str:
    """The usage of the command, and then what is wrong."""
    problem = tr("Error: {problem}", problem=_reworded(error.format_message()))
    if not (context := error.ctx):
        return problem
    hint = tr("For help, run '{command} --help'.", command=context.command_path)
    return "\n".join([usage(context), hint, "", problem])


def _reworded(text: str) -> Message:
    for pattern, wording in _WORDINGS.items():
        if match := re.fullmatch(pattern, text, re.DOTALL):
            return wording(*match.groups())
    return verbatim(text)


def _suggestion(similar: str | None) -> Message | None:
    return Message("Did you mean {names}?", names=similar) if similar else None
