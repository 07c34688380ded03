"""Tiling structs printed as a string of integer words, as unit tests and logs do."""

import re
import warnings
from collections.abc import Sequence

from explorer.basics.errors import CaseError, quoted
from explorer.basics.parsing import normalize_text, parse_int_list
from explorer.hardware.structs import TilingStruct, Values
from explorer.planning.registry import kernel_named

FIELD = "tilingData"
MAX_WORDS = 4096


def decode_tiling(kernel: str, words: str | Sequence[int], tiling_key: int | None = None) -> Values:
    """The fields of one unit-test string. Without `tiling_key`, the number of words selects the struct."""
    values, remarks = decode_words(kernel, words, tiling_key)
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)
    return values


def decode_words(kernel: str, words: str | Sequence[int], tiling_key: int | None = None) -> tuple[Values, list[str]]:
    structs = kernel_named(kernel).structs
    if not structs:
        raise CaseError("kernel", f"{kernel} has no tiling struct to decode")
    data = pack_words(parse_words(words), structs[0].word_bytes)
    struct = select_struct(structs, len(data), tiling_key)
    given, expected = len(data) // struct.word_bytes, struct.size // struct.word_bytes
    if given == expected:
        return struct.decode(data), []
    if not expected - 2 <= given <= expected + 8:
        raise CaseError(FIELD, f"{given} words given; {struct.name} has {expected}")
    treatment = "missing ones count as 0" if given < expected else "the extra ones are ignored"
    return struct.decode(data), [
        f"{given} words given; {struct.name} has {expected}. They are decoded as they stand, and {treatment}."
    ]


def parse_words(words: str | Sequence[int]) -> list[int]:
    if len(words) > 32 * MAX_WORDS:
        raise CaseError(FIELD, f"is too long; the limit is {MAX_WORDS:,} words")
    try:
        # Adjacent C++ literals join without a space.
        return parse_int_list(
            re.sub(r'"\s*"', "", normalize_text(words)).strip().rstrip(";") if isinstance(words, str) else words
        )
    except ValueError as fault:
        raise CaseError(FIELD, str(fault)) from None


def pack_words(words: Sequence[int], word_bytes: int) -> bytes:
    """Little-endian bytes. A word may be printed signed or unsigned."""
    bits = 8 * word_bytes
    for position, word in enumerate(words):
        if not -(2 ** (bits - 1)) <= word < 2**bits:
            raise CaseError(FIELD, f"word {position}, {quoted(word)}, does not fit {bits} bits")
    return b"".join((word % 2**bits).to_bytes(word_bytes, "little") for word in words)


def select_struct(structs: Sequence[TilingStruct], size: int, tiling_key: int | None) -> TilingStruct:
    keyed = [struct for struct in structs if tiling_key is None or tiling_key in struct.keys]
    if not keyed:
        known = ", ".join(str(key) for struct in structs for key in struct.keys)
        raise CaseError("tilingKey", f"unknown tiling key {tiling_key}; known: {known}")
    if len(keyed) == 1:
        return keyed[0]
    for struct in keyed:
        if struct.size == size:
            return struct
    sizes = ", ".join(f"{struct.size} for key {struct.keys[0]}" for struct in keyed)
    raise CaseError(FIELD, f"{size} bytes fit no struct ({sizes}); give the tiling key")
