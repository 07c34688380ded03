"""Formula text to a syntax tree whose nodes remember their place in the text."""

import re
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from explorer.basics.errors import CaseError, InvalidValueError, quoted, unknown
from explorer.basics.limits import MAX_FORMULA_DEPTH, MAX_FORMULA_LENGTH
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text
from explorer.core.formula.ctypes import INT32, TYPE_PATTERN, UINT64, CType, named_type, read_literal
from explorer.core.formula.nodes import Expression, MisreadError, Node, bare_name
from explorer.core.formula.scopes import resolved
from explorer.hardware.dtypes import DTYPES, dtype_name

__all__ = ["Expression", "FormulaError", "Node", "bare_name", "formula_error", "parse", "read_statements"]

FUNCTIONS = ("Min", "Max", "CeilDiv", "AlignUp", "AlignDown")
_SPELLINGS = {name.lower(): name for name in FUNCTIONS} | {"ceilalign": "AlignUp", "flooralign": "AlignDown"}
_SPELLINGS |= {"ceil": "CeilDiv", "divceil": "CeilDiv", "ceildivision": "CeilDiv", "roundup": "AlignUp"}
_BUILT_IN_VALUES = {"GetBlockIdx": "core", "GetBlockNum": "GetBlockNum"}
_KEYWORDS = ("else", "return")
TIMES_SIGNS = str.maketrans("×·", "**")
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_LOOP = re.compile(r"\b(?:(?:for|while|switch)\s*\(|do\s*\{)")

_GRAMMAR = rf"""
start: statement* (simple | "return" choice ";"*)?
?statement: simple ";" | ";" -> empty | block | branch
!block: "{{" statement* "}}"
!branch: "if" "(" choice ")" statement ("else" statement)?
?simple: choice
    | NAME ASSIGN choice -> assign
    | (TYPE | AUTO) declarator ("," declarator)* -> declare
!declarator: NAME (ASSIGN choice)?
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
    | INCREMENT NAME -> increment | NAME INCREMENT -> increment
!?atom: NUMBER -> number
    | NAME -> name
    | NAME "[" choice "]" -> index
    | NAME "(" (choice ("," choice)*)? ")" -> call
    | "(" choice ")" -> group
    | "static_cast" "<" TYPE ">" "(" choice ")" -> call_cast
    | TYPE "(" choice ")" -> call_cast
    | "sizeof" "(" (TYPE | NAME) ")" -> size_of
ASSIGN.2: /([-+*\/%&|^]|<<|>>)?=(?!=)/
INCREMENT.2: /(\+\+|--)(?!\s*[\d(])/
AUTO: "auto"
TYPE.2: /{TYPE_PATTERN}/
NAME: /[A-Za-z_]\w*((\.|->|::)[A-Za-z_]\w*)*/
NUMBER: /\d[\w'.]*/
QUALIFIER.3: /\b(const|constexpr|static|volatile)\b/
%ignore QUALIFIER
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""


class FormulaError(CaseError):
    """A fault at one place in a formula. `line` and `column` count from 1, and `cause` is the reason without them."""

    def __init__(self, field: str, reason: Message, line: int, column: int, offset: int, cause: Message) -> None:
        super().__init__(field, reason)
        self.args = field, reason, line, column, offset, cause
        self.line, self.column, self.offset, self.cause = line, column, offset, cause


def formula_error(field: str, text: str, offset: int, reason: Message, always_with_line: bool = False) -> FormulaError:
    """The refusal of the character at `offset` in `text`."""
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    if line == 1 and not always_with_line:
        placed = Message("{reason} (at column {column})", reason=reason, column=column)
    else:
        placed = Message("{reason} (at line {line}, column {column})", reason=reason, line=line, column=column)
    return FormulaError(field, placed, line, column, offset, reason)


def _node(kind: Any, parts: tuple[Any, ...], symbol: str = "", **details: Any) -> Node:
    first, last = parts[0], parts[-1]
    start = first.start if isinstance(first, Node) else first.start_pos
    end = last.end if isinstance(last, Node) else last.end_pos
    operands = tuple(part for part in parts if isinstance(part, Node))
    depth = 1 + max((operand.depth for operand in operands), default=0)
    if kind == "binary":  # a chain such as a + b + c is flat
        depth = max(operands[0].depth, 1 + operands[1].depth)
    if depth > MAX_FORMULA_DEPTH:
        raise MisreadError(
            start, Message("the expression is nested more than {limit} levels deep", limit=MAX_FORMULA_DEPTH)
        )
    return Node(kind, start, end, symbol, operands, depth=depth, **details)


def _as_statement(node: Node) -> Node:
    """`a++` on its own is `a = a + 1`."""
    if node.kind != "increment":
        return node
    one = Node("number", node.end, node.end, value=1, ctype=INT32)
    changed = Node("binary", node.start, node.end, node.symbol[0], (node.operands[0], one))
    return Node("store", node.start, node.end, node.operands[0].symbol, (changed,))


def _statements(parts: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(_as_statement(part) if isinstance(part, Node) else part for part in parts if part is not None)


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    def start(self, *parts: Node | None) -> Node:
        if not (statements := _statements(parts)):
            raise MisreadError(0, Message("the expression is incomplete"))
        return _node("sequence", statements)

    def empty(self) -> None:
        return None

    def block(self, *parts: Any) -> Node:
        return _node("block", _statements(parts))

    def branch(self, keyword: Token, opening: Token, condition: Node, closing: Token, *rest: Any) -> Node:
        nothing = Node("block", closing.end_pos or 0, closing.end_pos or 0)
        return _node("if", (keyword, condition, *(_as_statement(body or nothing) for body in rest[::2])))

    def assign(self, name: Token, operator: Token, value: Node) -> Node:
        if operator != "=":
            value = _node("binary", (self.name(name), value), operator[:-1])
        return Node("store", name.start_pos or 0, value.end, name.replace("->", "."), (value,), depth=value.depth)

    def declarator(self, name: Token, operator: Token | None = None, value: Node | None = None) -> Node:
        if operator is None or value is None:
            return _node("store", (name,), str(name))
        return self.assign(name, operator, value)

    def declare(self, type_name: Token, *stores: Node) -> Node:
        if type_name != "auto":
            typed = [replace(store, typing="declared", ctype=named_type(type_name)) for store in stores]
        elif all(store.operands for store in stores):
            typed = [replace(store, typing="auto") for store in stores]
        else:
            raise MisreadError(
                type_name.start_pos or 0, Message("a variable that is declared auto needs an initial value")
            )
        typed[0] = replace(typed[0], start=type_name.start_pos or 0)
        return typed[0] if len(typed) == 1 else _node("sequence", tuple(typed))

    def increment(self, *parts: Token) -> Node:
        operator = next(part for part in parts if part.type == "INCREMENT")
        return _node("increment", tuple(part if part is operator else self.name(part) for part in parts), str(operator))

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
            raise MisreadError(token.start_pos or 0, fault.reason) from None
        return _node("number", (token,), value=value, ctype=ctype)

    def name(self, token: Token) -> Node:
        if token in _KEYWORDS:
            raise MisreadError(token.start_pos or 0, Message("unexpected {found}", found=quoted(token)))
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
            raise MisreadError(name.start_pos or 0, fault.reason) from None
        return _node("number", parts, value=max(bits // 8, 1), ctype=UINT64)

    def call(self, *parts: Any) -> Node:
        name = parts[0].rpartition("::")[2]
        arguments = sum(isinstance(part, Node) for part in parts)
        if name in _BUILT_IN_VALUES and not arguments:
            return _node("name", parts, _BUILT_IN_VALUES[name])
        function = _SPELLINGS.get(name.lower().replace("_", ""))
        if function is None:
            raise MisreadError(parts[0].start_pos, unknown(Message("function"), name, FUNCTIONS))
        if arguments != 2:
            reason = Message("{function} needs 2 arguments, not {count}", function=function, count=arguments)
            raise MisreadError(parts[0].start_pos, reason)
        return _node("call", parts, function)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder())


def read_statements(text: str) -> Node:
    """The sequence of statements, with no name tied to a variable yet. Raises `MisreadError`."""
    if loop := _LOOP.search(COMMENT.sub(lambda comment: " " * len(comment[0]), text)):
        reason = Message(
            "a formula cannot contain a loop or a switch; to check such code, paste it on the source page, /source"
        )
        raise MisreadError(loop.start(), reason)
    try:
        return _parser().parse(text)  # type: ignore[return-value]
    except UnexpectedInput as fault:
        if isinstance(fault, UnexpectedToken) and fault.token.type == "$END":
            raise MisreadError(len(text), Message("the expression is incomplete")) from None
        position = fault.pos_in_stream or 0
        found = fault.token if isinstance(fault, UnexpectedToken) else text[position]
        raise MisreadError(position, Message("unexpected {found}", found=quoted(found))) from None


@lru_cache(maxsize=2048)
def parse(formula: str, field: str, undeclared: CType | None = None) -> Expression:
    """A variable without a declaration has the type `undeclared`, or else that of each value that it is given."""
    if len(formula) > MAX_FORMULA_LENGTH:
        reason = Message(
            "is {length:,} characters long; the limit is {limit:,}", length=len(formula), limit=MAX_FORMULA_LENGTH
        )
        raise CaseError(field, reason)
    text = normalize_text(formula).translate(TIMES_SIGNS).strip()
    if not text:
        raise CaseError(field, Message("is empty"))
    try:
        return resolved(text, read_statements(text), field.rpartition(".")[2], undeclared)
    except MisreadError as fault:
        raise formula_error(field, text, fault.offset, fault.reason) from None
