"""Cut a piece of C into its outermost statements. Outside braces, the end of a line may stand for a semicolon."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from explorer.basics.errors import InvalidValueError
from explorer.basics.parsing import normalize_text, parse_int
from explorer.core.formula.ctypes import TYPE_PATTERN
from explorer.core.formula.nodes import MisreadError
from explorer.core.formula.scopes import Scopes
from explorer.core.formula.syntax import COMMENT, TIMES_SIGNS, read_statements

_MARK = re.compile(r"[()\[\]{};,\n]|\belse\b|(?<![=!<>])=(?!=)")
_OPENING = re.compile(
    r"[ \t]*(?:(?:\w+[ \t]+){0,5}[\w.>-]+[ \t]*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)|(?:if|for|while|do|switch)\b|#)"
)
_COMPOUND = re.compile(r"(?:if|for|while|do|switch)\b|\{")
_ELSE = re.compile(r"\s*else\b")
_TYPE = re.compile(rf"(?:(?:const|constexpr|static|volatile)\s+)*(?:{TYPE_PATTERN}|auto\b)\s+(?:const\s+)?")
_PLAIN = re.compile(r"([^\W\d]\w*)\s*=(?!=)\s*")
_GAP = re.compile(r"[\s;]*")
_CLOSING_COMMENT = re.compile(r"[ \t]*//[^\r\n]*")


@dataclass(frozen=True)
class Statement:
    """One outermost statement, at `start`..`end` of the whole text and without its semicolon.

    `shared_type` is the type in front of it, for the `b = 2` of `int a = 1, b = 2`. `value` is what a plain
    `name = value` assigns. `reads` gives the place of each name that is read before the statement sets it.
    """

    start: int
    end: int
    shared_type: str
    source: str
    writes: tuple[str, ...]
    reads: dict[str, int]
    value: slice | None = None
    only_declares: bool = False


def aligned_ascii(text: str) -> str:
    """Like `normalize_text`, but each character keeps its place."""
    return text if text.isascii() else "".join(normalize_text(character)[:1] or " " for character in text)


def without_comments(text: str) -> str:
    return COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), text)


def terminated(statement: str) -> str:
    if without_comments(statement).rstrip().endswith((";", "}")):
        return statement
    return statement + ("\n;" if "//" in statement.rpartition("\n")[2] else ";")


def statements_of(text: str) -> Iterator[Statement]:
    """Raises `MisreadError` at the first place that is not understood."""
    code, position = without_comments(text), 0
    while (start := _GAP.match(code, position).end()) < len(code):  # type: ignore[union-attr]
        position, commas = _end_of_statement(code, start)
        declared = _TYPE.match(code, start)
        edges = [start - 1, *(commas if declared else ()), position]
        for number, (before, stop) in enumerate(pairwise(edges)):
            part = code[before + 1 : stop]
            first, end = stop - len(part.lstrip()), before + 1 + len(part.rstrip())
            # A comment that no semicolon sets apart stays, since it may be meant as a division.
            if comment := _CLOSING_COMMENT.match(text, end):
                end = comment.end()
            yield _statement(text, code, first, max(end, first), declared[0] if declared and number else "")


def _end_of_statement(code: str, start: int) -> tuple[int, list[int]]:
    """Also gives the commas outside all brackets."""
    is_compound, is_declaration = _COMPOUND.match(code, start), _TYPE.match(code, start)
    depth, awaits_body, commas = 0, bool(is_compound), list[int]()
    for mark in _MARK.finditer(code, start):
        symbol, at = mark[0], mark.start()
        depth += (symbol in "([{") - (symbol in ")]}")
        if depth > 0:
            continue
        if symbol in ("=", "else"):
            awaits_body = symbol == "else"
        elif symbol == ",":
            commas.append(at)
        elif symbol == "\n":
            goes_on = awaits_body or (is_declaration and commas and not code[commas[-1] + 1 : at].strip())
            if not goes_on and _OPENING.match(code, at + 1) and not _ELSE.match(code, at + 1):
                return at, commas
        elif (symbol == ";" or (symbol == "}" and is_compound)) and not _ELSE.match(code, at + 1):
            return at + (symbol == "}"), commas
    return len(code), commas


def _statement(text: str, code: str, start: int, end: int, shared_type: str) -> Statement:
    source, shift = shared_type + text[start:end], start - len(shared_type)
    plain = None if shared_type else _PLAIN.match(code, start, end)
    if plain:
        value = code[plain.end() : end].rstrip()
        stop = plain.end() + len(value)
        if value.startswith("({") and value.endswith("})"):
            return Statement(start, end, "", source, (plain[1],), {}, slice(plain.end() + 2, stop - 2))
        if _is_data(value):
            is_list = value.startswith(("[", "{"))
            return Statement(start, end, "", source, (plain[1],), {}, slice(plain.end(), stop if is_list else end))
    scopes, whole = Scopes(), terminated(source) if _COMPOUND.match(source) else source
    try:
        tree = scopes.statement(read_statements(whole.translate(TIMES_SIGNS)))
    except MisreadError as fault:
        raise MisreadError(min(fault.offset + shift, end), fault.reason) from None
    reads = {node.symbol: node.start + shift for node in reversed([*tree.walk()]) if node.kind in ("name", "index")}
    only_declares = all(node.kind == "store" and not node.operands for node in tree.operands)
    value_place = slice(plain.end(), end) if plain else None
    return Statement(start, end, shared_type, source, tuple(scopes.variables), reads, value_place, only_declares)


def _is_data(value: str) -> bool:
    """Whether this is a list, or a number as people type it, such as 4,096."""
    try:
        parse_int(value)
    except InvalidValueError:
        return value.startswith(("[", "{"))
    return True
