"""What a formula's text says before it is evaluated."""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from explorer.basics.errors import CaseError, quoted
from explorer.basics.messages import Message
from explorer.core.findings import Finding
from explorer.core.formula.syntax import COMMENT, parse
from explorer.core.formula.table import Table


class FreeValue(NamedTuple):
    """A number that depends on nothing, such as `8 * 1023`, with the declaration `before` and `after` it."""

    before: str
    source: str
    after: str
    number: int


def free_value(formula: str) -> FreeValue | None:
    """None for a formula that uses a name, a cast or `sizeof`, has several statements, or cannot be evaluated."""
    with contextlib.suppress(CaseError):
        expression = parse(formula, "formula")
        root, text = expression.root, expression.text
        if root.kind == "cast" and root.start == root.operands[0].start:
            root = root.operands[0]
        source = text[root.start : root.end]
        if "sizeof" not in source and not any(
            node.kind in ("name", "index", "cast", "sequence") for node in root.walk()
        ):
            return FreeValue(text[: root.start], source, text[root.end :], int(Table({}, {}, {}).evaluate(source)[0]))
    return None


def ambiguous_comments(formula: str, field: str, is_known: Callable[[str], bool]) -> Iterator[Finding]:
    """A `//` between a value and an expression of known names starts a comment in C, and divides in Python."""
    if "//" not in formula:
        return
    expression = parse(formula, field)
    own = {node.symbol for node in expression.root.walk() if node.kind == "store"}
    for comment in COMMENT.finditer(expression.text):
        before = expression.text[: comment.start()].rpartition("\n")[2]
        if not comment[0].startswith("//") or not re.search(r"[\w)\]]\s*$", before):
            continue
        try:
            divisor = parse(comment[0][2:].partition("#")[0], field)
        except CaseError:
            continue
        if divisor.root.start == 0 and all(node.symbol in own or is_known(node.symbol) for node in divisor.names()):
            message = Message(
                "In {field}, {line} is ambiguous: // starts a comment in C, so {rest} was ignored. To divide, write "
                "/. If it is a comment, put ; before it.",
                field=field,
                line=quoted((before + comment[0]).strip()),
                rest=quoted(divisor.text),
            )
            yield Finding("not-checked", message, "warning", field=field)
