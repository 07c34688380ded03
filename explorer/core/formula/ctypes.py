"""C's integer types on an LP64 machine."""

import re
from dataclasses import dataclass

from explorer.basics.errors import InvalidValueError
from explorer.basics.messages import Message


@dataclass(frozen=True)
class CType:
    bits: int
    signed: bool

    @property
    def low(self) -> int:
        return -(2 ** (self.bits - 1)) if self.signed else 0

    @property
    def high(self) -> int:
        return 2 ** (self.bits - self.signed) - 1

    def holds(self, low: int, high: int) -> bool:
        return self.low <= low and high <= self.high

    def promoted(self) -> "CType":
        return INT32 if self.bits < 32 else self

    def __str__(self) -> str:
        return "bool" if self.bits == 1 else f"{'' if self.signed else 'u'}int{self.bits}_t"


BOOL = CType(1, False)
INT32, UINT32 = CType(32, True), CType(32, False)
INT64, UINT64 = CType(64, True), CType(64, False)
TYPE_PATTERN = (
    r"(?:u?int(?:8|16|32|64)_t|s?size_t|ptrdiff_t|bool"
    r"|(?:unsigned|signed|short|long|int|char)(?:\s+(?:short|long|int|char)){0,3})\b"
)


def common_type(left: CType, right: CType) -> CType:
    """The usual arithmetic conversions: the wider type wins, and at equal width the unsigned one."""
    return max(left.promoted(), right.promoted(), key=lambda ctype: (ctype.bits, not ctype.signed))


def named_type(name: str) -> CType:
    if sized := re.fullmatch(r"(u?)int(\d+)_t", name):
        return CType(int(sized[2]), not sized[1])
    special = {"bool": BOOL, "size_t": UINT64, "ssize_t": INT64, "ptrdiff_t": INT64}
    if name in special:
        return special[name]
    words = name.split()
    bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
    return CType(bits, "unsigned" not in words)


def read_literal(text: str) -> tuple[int, CType]:
    """A literal's value, and the first type that its base and suffix allow and that holds it."""
    lower = text.lower().replace("'", "")
    digits = lower.rstrip("ul")
    suffix = lower[len(digits) :]
    base = {"0x": 16, "0b": 2}.get(digits[:2], 8 if digits.startswith("0") else 10)
    try:
        value = int(digits, base)
    except ValueError:
        if base == 8:
            reason = Message(
                "'{text}' is not an integer literal; in C, a number that starts with 0 is octal", text=text[:40]
            )
        else:
            reason = Message("'{text}' is not an integer literal", text=text[:40])
        raise InvalidValueError(reason) from None
    for ctype in (INT32, UINT32, INT64, UINT64):
        too_narrow = "l" in suffix and ctype.bits == 32
        wrong_sign = ctype.signed if "u" in suffix else (base == 10 and ctype == UINT32)
        if not too_narrow and not wrong_sign and value <= ctype.high:
            return value, ctype
    raise InvalidValueError(Message("the literal '{text}' does not fit in 64 bits", text=text[:40]))


def narrowest_type(low: int, high: int) -> CType | None:
    """The signed type if both of a width will do. None if 64 bits are too few."""
    types = (CType(bits, signed) for bits in (8, 16, 32, 64) for signed in (True, False))
    return next((ctype for ctype in types if ctype.holds(low, high)), None)
