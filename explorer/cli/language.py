"""The option `--lang`. It is read before the other arguments, because their errors and their help depend on it."""

import sys
from itertools import pairwise, takewhile
from typing import Annotated

import typer

from explorer.basics.errors import CaseError, quoted
from explorer.basics.languages import language_of
from explorer.basics.messages import Message, tr
from explorer.basics.parsing import normalize_text

Language = Annotated[
    str,
    typer.Option(
        "--lang",
        metavar="zh|en",
        expose_value=False,
        help=Message("The language of the printed text. JSON and CSV are always in English."),
    ),
]


def chosen_language(arguments: list[str]) -> str:
    """That of the last `--lang`. The locale has no effect, so a script gets the same output on every machine."""
    tag = "en"
    for before, argument in pairwise(["", *takewhile(lambda argument: argument != "--", arguments)]):
        if before == "--lang" or argument.startswith("--lang="):
            tag = argument.removeprefix("--lang=")
    if language := language_of(normalize_text(tag)):
        return language
    raise CaseError("--lang", Message("must be zh (Chinese) or en (English), not {value}", value=quoted(tag)))


def warn_if_unprintable() -> None:
    """The warning is in English, as the console cannot show its translation."""
    try:
        tr("Options:").encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:
        warning = Message(
            "The output encoding, {encoding}, has no Chinese characters. Set PYTHONIOENCODING=utf-8 to see them.",
            encoding=sys.stdout.encoding,
        )
        print(warning, file=sys.stderr)
