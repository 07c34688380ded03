"""C's printf, for the text that user code prints."""

import re
import struct
from collections.abc import Callable

_CONVERSION = re.compile(r"%([-+ #0]*)(\*|\d{1,3})?(?:\.(\*|\d{0,3}))?(hh|h|ll|l|z|j|t|L)?([diuxXoscfFeEgGp%])")


def format_text(
    template: str, read: Callable[[int, int], bytes], string_at: Callable[[int], str], arguments: int
) -> str:
    """`arguments` is the address of a va_list, in which each value is aligned to its size."""

    def take(code: str) -> int:
        nonlocal arguments
        size = struct.calcsize(code)
        arguments += -arguments % size + size
        return struct.unpack(f"<{code}", read(arguments - size, size))[0]

    def convert(found: re.Match[str]) -> str:
        flags, width, precision, length, kind = found.groups()
        if kind == "%":
            return "%"
        width, precision = (str(min(abs(take("i")), 999)) if part == "*" else part for part in (width, precision))
        spec = f"%{flags}{width or ''}{'' if precision is None else f'.{precision}'}"
        if kind in "fFeEgG":
            return (spec + kind) % take("d")
        if kind == "s":
            return (spec + kind) % string_at(take("Q"))
        if kind == "p":
            return hex(take("Q"))
        code = "q" if length and length[0] in "lzjt" else "i"
        number = take(code if kind in "di" else code.upper())
        return (spec + kind) % (number % 256 if kind == "c" else number)

    return _CONVERSION.sub(convert, template)
