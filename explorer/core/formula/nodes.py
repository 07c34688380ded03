"""The syntax tree of a formula. Its nodes remember their place in the text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from explorer.basics.messages import Message
from explorer.core.formula.ctypes import BOOL, CType

ExpressionKind = Literal["number", "name", "local", "index", "call", "group", "cast", "unary", "binary", "choose"]
StatementKind = Literal["sequence", "block", "if", "store", "increment"]
# How a `store` types its variable: by a declaration, with the type that it already has, or not at all.
Typing = Literal["declared", "auto", "kept", "none"]


@dataclass(frozen=True)
class Node:
    """One part of a formula.

    A `sequence` of statements has the value of its last. A `block` is a sequence with a scope of its own. `store`
    sets a variable, or only declares it if it has no operand, and `local` reads one.
    """

    kind: ExpressionKind | StatementKind
    start: int
    end: int
    symbol: str = ""
    operands: tuple["Node", ...] = ()
    value: int = 0
    ctype: CType = BOOL
    depth: int = 1
    typing: Typing = "none"

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.operands)

    def chain(self) -> tuple["Node", list["Node"]]:
        """`a + b - c` as `a` and the two operations, in order. A long chain is too deep for recursion."""
        first, operations = self, []
        while first.kind == "binary":
            operations.append(first)
            first = first.operands[0]
        return first, operations[::-1]


@dataclass(frozen=True)
class Expression:
    """A parsed formula. `is_typed` says that its value is that of a declared variable."""

    text: str
    root: Node
    is_typed: bool = False

    def names(self) -> list[Node]:
        return [node for node in self.root.walk() if node.kind in ("name", "index")]

    def source(self, node: Node) -> str:
        return " ".join(self.text[node.start : node.end].split())


class MisreadError(Exception):
    """A fault found by code that knows neither the field nor the whole text."""

    def __init__(self, offset: int, reason: Message) -> None:
        super().__init__(offset, reason)
        self.offset, self.reason = offset, reason


def bare_name(symbol: str) -> str:
    """`params_.offsetA_` as offsetA."""
    return symbol.rpartition(".")[2].rstrip("_")
