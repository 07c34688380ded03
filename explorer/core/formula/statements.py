"""Several named formulas as one piece of C text, and back."""

import re
from collections.abc import Mapping

from explorer.basics.parsing import normalize_text

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_OPENING = re.compile(
    r"(?:^|(?<=;))[ \t]*(?P<type>(?:\w+[ \t]+){0,4})(?P<name>\w+)[ \t]*(?P<operator>[-+*/%]?=)(?!=)", re.M
)


def split_statements(text: str) -> dict[str, str]:
    """A formula per name. A statement ends at a semicolon, or where the next line opens one.

    Text that opens no statement stays in a formula, so that its error is shown and nothing typed is lost.
    """
    text = normalize_text(text).replace("\r\n", "\n")
    code = _COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), text)
    openings = list(_OPENING.finditer(code))
    if not openings:
        return {"unnamed": text.strip()} if code.strip() else {}
    formulas: dict[str, str] = {}
    whole: dict[str, str] = {}
    starts = [0, *(opening.start() for opening in openings[1:]), len(text)]
    for opening, start, end in zip(openings, starts, starts[1:], strict=False):
        name, statement = opening["name"], text[start:end].strip()
        has_preamble = text[start : opening.start()].strip()
        is_bare = opening["operator"] == "=" and not opening["type"] and not has_preamble
        if name in whole:
            formulas[name] = whole[name] = f"{_terminated(whole[name])}\n{statement}"
        else:
            value = text[opening.end() : end].strip().removesuffix(";")
            whole[name], formulas[name] = statement, value if is_bare else statement
    return formulas


def _terminated(statement: str) -> str:
    if _COMMENT.sub("", statement).rstrip().endswith(";"):
        return statement
    return statement + ("\n;" if "//" in statement.rpartition("\n")[2] else ";")


def join_statements(formulas: Mapping[str, object]) -> str:
    lines = []
    for name, formula in formulas.items():
        code = _COMMENT.sub("", text := str(formula))
        declares_itself = any(opening["name"] == name for opening in _OPENING.finditer(code))
        lines.append(text if declares_itself else f"{name} = {text}" + ";" * (code == text and ";" not in text))
    return "\n".join(lines)
