"""Formula text to a syntax tree whose nodes remember their place in the text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, Literal

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from explorer.basics.errors import CaseError, InvalidValueError, quoted, unknown
from explorer.basics.limits import MAX_FORMULA_DEPTH, MAX_FORMULA_LENGTH
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text
from explorer.core.formula.ctypes import BOOL, TYPE_PATTERN, UINT64, CType, named_type, read_literal
from explorer.hardware.dtypes import DTYPES, dtype_name

FUNCTIONS = ("Min", "Max", "CeilDiv", "AlignUp", "AlignDown")
_SPELLINGS = {name.lower(): name for name in FUNCTIONS} | {"ceilalign": "AlignUp", "flooralign": "AlignDown"}
_SPELLINGS |= {"ceil": "CeilDiv", "divceil": "CeilDiv", "ceildivision": "CeilDiv", "roundup": "AlignUp"}
_BUILT_IN_VALUES = {"GetBlockIdx": "core", "GetBlockNum": "GetBlockNum"}

_GRAMMAR = rf"""
start: (statement ";"+)* statement ";"*
?statement: choice | "return" choice
    | NAME ASSIGN choice -> assign
    | TYPE NAME ASSIGN choice -> assign
    | "auto" NAME ASSIGN choice -> assign
?choice: either | either "?" choice ":" choice -> choose
!?either: both | either "||" both -> binary
!?both: bit_or | both "&&" bit_or -> binary
!?bit_or: bit_xor | bit_or "|" bit_xor -> binary
!?bit_xor: bit_and | bit_xor "^" bit_and -> binary
!?bit_and: equality | bit_and "&" equality -> binary
!?equality: order | equality ("==" | "!=") order -> binary
!?order: shift | order ("<" | "<=" | ">" | ">=") shift -> binary
!?shift: sum | shift ("<<" | ">>") sum -> binary
!?sum: product | sum ("+" | "-") product -> binary
!?product: prefixed | product ("*" | "/" | "%") prefixed -> binary
!?prefixed: atom | ("-" | "+" | "!" | "~") prefixed -> unary | "(" TYPE ")" prefixed -> prefix_cast
!?atom: NUMBER -> number
    | NAME -> name
    | NAME "[" choice "]" -> index
    | NAME "(" (choice ("," choice)*)? ")" -> call
    | "(" choice ")" -> group
    | "static_cast" "<" TYPE ">" "(" choice ")" -> call_cast
    | TYPE "(" choice ")" -> call_cast
    | "sizeof" "(" (TYPE | NAME) ")" -> size_of
ASSIGN: /[-+*\/%]?=(?!=)/
TYPE.2: /{TYPE_PATTERN}/
NAME: /[A-Za-z_]\w*((\.|->|::)[A-Za-z_]\w*)*/
NUMBER: /\d[\w'.]*/
QUALIFIER.3: /\b(const|constexpr|static|volatile)\b/
%ignore QUALIFIER
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""


@dataclass(frozen=True)
class Node:
    """A `sequence` of statements has the value of its last. `store` sets a variable, and `local` reads one."""

    kind: Literal[
        "number", "name", "index", "call", "group", "cast", "unary", "binary", "choose", "store", "local", "sequence"
    ]
    start: int
    end: int
    symbol: str = ""
    operands: tuple["Node", ...] = ()
    value: int = 0
    ctype: CType = BOOL
    depth: int = 1
    declared: CType | None = None

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()


@dataclass(frozen=True)
class Expression:
    text: str
    root: Node

    def names(self) -> list[Node]:
        return [node for node in self.root.walk() if node.kind in ("name", "index")]

    def source(self, node: Node) -> str:
        return " ".join(self.text[node.start : node.end].split())


class FormulaError(CaseError):
    """A fault at one place in a formula. `line` and `column` count from 1."""

    def __init__(self, field: str, reason: Message, line: int, column: int) -> None:
        super().__init__(field, reason)
        self.args = field, reason, line, column
        self.line, self.column = line, column


def formula_error(field: str, text: str, offset: int, reason: Message) -> FormulaError:
    """The refusal of the character at `offset` in `text`."""
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    if line == 1:
        placed = Message("{reason} (at column {column})", reason=reason, column=column)
    else:
        placed = Message("{reason} (at line {line}, column {column})", reason=reason, line=line, column=column)
    return FormulaError(field, placed, line, column)


class _MisreadError(Exception):
    """A fault found by code that knows neither the field nor the whole text."""

    def __init__(self, offset: int, reason: Message) -> None:
        super().__init__(offset, reason)
        self.offset, self.reason = offset, reason


def _node(kind: Any, parts: tuple[Any, ...], symbol: str = "", **details: Any) -> Node:
    first, last = parts[0], parts[-1]
    start = first.start if isinstance(first, Node) else first.start_pos
    end = last.end if isinstance(last, Node) else last.end_pos
    operands = tuple(part for part in parts if isinstance(part, Node))
    depth = 1 + max((operand.depth for operand in operands), default=0)
    if depth > MAX_FORMULA_DEPTH:
        raise _MisreadError(start, Message("nested more than {limit} deep", limit=MAX_FORMULA_DEPTH))
    return Node(kind, start, end, symbol, operands, depth=depth, **details)


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    def start(self, *statements: Node) -> Node:
        return _node("sequence", statements)

    def assign(self, *parts: Any) -> Node:
        *_, name, operator, value = parts
        if operator != "=":
            value = _node("binary", (self.name(name), value), operator[0])
        ctype = named_type(parts[0]) if len(parts) == 4 else None
        return Node("store", parts[0].start_pos, value.end, name.replace("->", "."), (value,), declared=ctype)

    def choose(self, *parts: Node) -> Node:
        return _node("choose", parts)

    def binary(self, left: Node, operator: Token, right: Node) -> Node:
        return _node("binary", (left, right), str(operator))

    def unary(self, operator: Token, operand: Node) -> Node:
        return _node("unary", (operator, operand), str(operator))

    def group(self, *parts: Any) -> Node:
        return _node("group", parts)

    def call_cast(self, *parts: Any) -> Node:
        type_name = next(part for part in parts if isinstance(part, Token) and part.type == "TYPE")
        return _node("cast", parts, ctype=named_type(type_name))

    prefix_cast = call_cast

    def number(self, token: Token) -> Node:
        try:
            value, ctype = read_literal(token)
        except InvalidValueError as fault:
            raise _MisreadError(token.start_pos or 0, fault.reason) from None
        return _node("number", (token,), value=value, ctype=ctype)

    def name(self, token: Token) -> Node:
        if token in ("true", "false"):
            return _node("number", (token,), value=int(token == "true"))
        return _node("name", (token,), token.replace("->", "."))

    def index(self, *parts: Any) -> Node:
        return _node("index", parts, parts[0].replace("->", "."))

    def size_of(self, *parts: Token) -> Node:
        name = parts[2]
        try:
            bits = named_type(name).bits if name.type == "TYPE" else DTYPES[dtype_name(name)].bits
        except InvalidValueError as fault:
            raise _MisreadError(name.start_pos or 0, fault.reason) from None
        return _node("number", parts, value=max(bits // 8, 1), ctype=UINT64)

    def call(self, *parts: Any) -> Node:
        name = parts[0].rpartition("::")[2]
        arguments = sum(isinstance(part, Node) for part in parts)
        if name in _BUILT_IN_VALUES and not arguments:
            return _node("name", parts, _BUILT_IN_VALUES[name])
        function = _SPELLINGS.get(name.lower().replace("_", ""))
        if function is None:
            raise _MisreadError(parts[0].start_pos, unknown(Message("function"), name, FUNCTIONS))
        if arguments != 2:
            reason = Message("{function} takes 2 arguments, not {count}", function=function, count=arguments)
            raise _MisreadError(parts[0].start_pos, reason)
        return _node("call", parts, function)


def bare_name(symbol: str) -> str:
    """`params_.offsetA_` as offsetA."""
    return symbol.rpartition(".")[2].rstrip("_")


def _resolved(sequence: Node, result: str) -> Node:
    """Tie names to the variables declared above them. The value is that of `result` if it is set, else the last."""
    types: dict[str, CType | None] = {}

    def tied(node: Node) -> Node:
        if node.kind == "name" and node.symbol in types:
            return replace(node, kind="local")
        return replace(node, operands=tuple(map(tied, node.operands)))

    statements: list[Node] = []
    for statement in map(tied, sequence.operands):
        if statement.kind == "store":
            types[statement.symbol] = ctype = statement.declared or types.get(statement.symbol)
            value = statement.operands[0]
            converted = Node("cast", value.start, value.end, operands=(value,), ctype=ctype) if ctype else value
            statement = replace(statement, operands=(converted,))
        elif len(statements) < len(sequence.operands) - 1:
            raise _MisreadError(statement.start, Message("this statement has no effect; write name = value"))
        statements.append(statement)
    if len(statements) == 1:
        return statements[0].operands[0] if statements[0].kind == "store" else statements[0]
    wanted = [Node("local", sequence.end, sequence.end, symbol) for symbol in types if bare_name(symbol) == result]
    return replace(sequence, operands=(*statements, *wanted[:1] * (statements[-1].kind == "store")))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder())


@lru_cache(maxsize=2048)
def parse(formula: str, field: str) -> Expression:
    if len(formula) > MAX_FORMULA_LENGTH:
        reason = Message(
            "is {length:,} characters long; the limit is {limit:,}", length=len(formula), limit=MAX_FORMULA_LENGTH
        )
        raise CaseError(field, reason)
    text = normalize_text(formula).replace("×", "*").replace("·", "*").strip()
    if not text:
        raise CaseError(field, Message("is empty"))
    try:
        root = _resolved(_parser().parse(text), bare_name(field))  # type: ignore[arg-type]
    except _MisreadError as fault:
        raise formula_error(field, text, fault.offset, fault.reason) from None
    except UnexpectedInput as fault:
        if isinstance(fault, UnexpectedToken) and fault.token.type == "$END":
            raise formula_error(field, text, len(text), Message("ends before the expression is complete")) from None
        position = fault.pos_in_stream or 0
        found = fault.token if isinstance(fault, UnexpectedToken) else text[position]
        raise formula_error(field, text, position, Message("unexpected {found}", found=quoted(found))) from None
    return Expression(text, root)
