"""The lines in which a broken source example differs from its fixed version."""

from difflib import SequenceMatcher
from itertools import takewhile
from textwrap import dedent
from typing import NamedTuple

from explorer.learn.lessons.content import Case

_BEFORE, _AFTER = 2, 4


class Listing(NamedTuple):
    """Lines with their numbers in the file. '>' marks those that the other version lacks."""

    file: str
    text: str


def listings(broken: Case, fixed: Case) -> tuple[Listing, Listing]:
    files = broken["problem"]["files"], fixed["problem"]["files"]
    file = next(name for name in files[0] if files[0][name] != files[1][name])
    before, after = (version[file].splitlines() for version in files)
    opcodes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    _, start, stop, fixed_start, fixed_stop = next(opcode for opcode in opcodes if opcode[0] != "equal")
    return Listing(file, _around(before, range(start, stop))), Listing(
        file, _around(after, range(fixed_start, fixed_stop))
    )


def _around(lines: list[str], changed: range) -> str:
    first = max(changed.start - _BEFORE, 0)
    # The context ends with the enclosing block.
    after = takewhile(lambda line: not line.lstrip().startswith("}"), lines[changed.stop : changed.stop + _AFTER])
    shown = dedent("\n".join([*lines[first : changed.stop], *after])).splitlines()
    return "\n".join(
        f"{'>' if at in changed else ' '} {at + 1} {line}".rstrip() for at, line in enumerate(shown, first)
    )
