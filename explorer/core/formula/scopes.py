"""Tie the names in a formula's statements to the variables above them, by C's rules of scope."""

from collections import ChainMap
from dataclasses import replace
from typing import NamedTuple

from explorer.basics.messages import Message
from explorer.core.formula.ctypes import CType
from explorer.core.formula.nodes import Expression, MisreadError, Node, Typing, bare_name

_STATEMENTS = ("store", "if", "block", "sequence")


class _Variable(NamedTuple):
    """`symbol` differs from the name where a block declares the variable."""

    symbol: str
    typing: Typing
    ctype: CType


class Scopes:
    """The variables of one text. `undeclared` is the type of those without a declaration, if they have one."""

    def __init__(self, undeclared: CType | None = None) -> None:
        self.undeclared = undeclared
        self.variables: ChainMap[str, _Variable] = ChainMap()
        self.read_from_outside: dict[str, Node] = {}
        # A name from outside that is changed only under a condition keeps its value elsewhere.
        self.copied_from_outside: list[Node] = []

    def statement(self, node: Node) -> Node:
        if node.kind == "store":
            return self._store(node)
        if node.kind == "if":
            condition = self.value(node.operands[0])
            return replace(node, operands=(condition, *map(self._in_own_scope, node.operands[1:])))
        if node.kind == "block":
            return self._in_own_scope(replace(node, kind="sequence"))
        if node.kind == "sequence":
            return replace(node, operands=tuple(map(self.statement, node.operands)))
        raise MisreadError(node.start, Message("this statement has no effect; write name = value"))

    def value(self, node: Node) -> Node:
        first, operations = node.chain()
        if first.kind == "increment":
            reason = Message(
                "{operator} can be used only as a separate statement, not inside an expression", operator=first.symbol
            )
            raise MisreadError(first.start, reason)
        if first.kind == "name" and first.symbol in self.variables:
            tied = replace(first, kind="local", symbol=self.variables[first.symbol].symbol)
        else:
            if first.kind == "name":
                self.read_from_outside.setdefault(first.symbol, first)
            tied = replace(first, operands=tuple(map(self.value, first.operands)))
        for operation in operations:
            tied = replace(operation, operands=(tied, self.value(operation.operands[1])))
        return tied

    def _in_own_scope(self, node: Node) -> Node:
        self.variables = self.variables.new_child()
        tied = self.statement(node)
        self.variables = self.variables.parents
        return tied

    def _store(self, node: Node) -> Node:
        name, operands = node.symbol, tuple(map(self.value, node.operands))
        in_block = len(self.variables.maps) > 1
        if node.typing != "none":
            symbol = f"{name} {node.start}" if in_block else name
            self.variables[name] = variable = _Variable(symbol, node.typing, node.ctype)
            return self._converted(replace(node, operands=operands), variable, node.typing)
        if name not in self.variables:
            self.variables.maps[-1][name] = _Variable(name, "none", node.ctype)
            if in_block and (outside := self.read_from_outside.get(name)):
                self.copied_from_outside.append(Node("store", outside.start, outside.end, name, (outside,)))
        variable = self.variables[name]
        return self._converted(
            replace(node, operands=operands), variable, "none" if variable.typing == "none" else "kept"
        )

    def _converted(self, store: Node, variable: _Variable, typing: Typing) -> Node:
        ctype = {"declared": variable.ctype, "none": self.undeclared}.get(variable.typing)
        operands = tuple(
            Node("cast", value.start, value.end, operands=(value,), ctype=ctype) if ctype else value
            for value in store.operands
        )
        return replace(store, symbol=variable.symbol, operands=operands, typing=typing)


def resolved(text: str, sequence: Node, result: str, undeclared: CType | None) -> Expression:
    """The value is that of a closing expression, or else of the variable `result`, or else of the last one set."""
    *earlier, last = sequence.operands
    scopes = Scopes(undeclared if earlier or last.kind != "store" else None)
    statements = [*map(scopes.statement, earlier)]
    statements.append(scopes.statement(last) if last.kind in _STATEMENTS else scopes.value(last))
    is_typed = False
    if last.kind in _STATEMENTS:
        stores = {node.symbol: node for one in statements for node in one.walk() if node.kind == "store"}
        by_age = sorted(scopes.variables, key=lambda name: -stores[name].start)
        if not by_age:
            raise MisreadError(last.start, Message("these statements do not assign any value"))
        name = min(by_age, key=lambda name: (name != result, bare_name(name) != bare_name(result)))
        is_typed = scopes.variables[name].typing != "none"
        if not earlier and last.kind == "store" and last.operands:
            return Expression(text, statements[0].operands[0], is_typed)
        statements.append(Node("local", stores[name].start, stores[name].start, name))
    if len(statements) == 1:
        return Expression(text, statements[0])
    return Expression(text, replace(sequence, operands=(*scopes.copied_from_outside, *statements)), is_typed)
