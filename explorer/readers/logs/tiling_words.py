"""Tiling structs printed as a string of integer words, as unit tests and logs do."""

import re
import warnings
from collections.abc import Sequence

from explorer.basics.errors import CaseError, in_field, quoted
from explorer.basics.messages import Message, Plural, Series
from explorer.basics.parsing import normalize_text, parse_int_list
from explorer.hardware.structs import TilingStruct, Values
from explorer.planning.registry import kernel_named

FIELD = "tilingData"
MAX_WORDS = 4096


def decode_tiling(kernel: str, words: str | Sequence[int], tiling_key: int | None = None) -> Values:
    """The fields of one unit-test string. Without `tiling_key`, the number of words selects the struct."""
    values, remarks = decode_words(kernel, words, tiling_key)
    for remark in remarks:
        warnings.warn(str(remark), stacklevel=2)
    return values


def decode_words(
    kernel: str, words: str | Sequence[int], tiling_key: int | None = None
) -> tuple[Values, list[Message]]:
    structs = kernel_named(kernel).structs
    if not structs:
        raise CaseError("kernel", Message("{kernel} has no tiling struct to decode", kernel=kernel))
    data = pack_words(parse_words(words), structs[0].word_bytes)
    struct = select_struct(structs, len(data), tiling_key)
    given, expected = len(data) // struct.word_bytes, struct.size // struct.word_bytes
    if given == expected:
        return struct.decode(data), []
    counts = word_counts(given, struct.name, expected)
    if not expected - 2 <= given <= expected + 8:
        raise CaseError(FIELD, counts)
    if given < expected:
        remark = Message("{counts}. The words are decoded in order, and missing words count as 0.", counts=counts)
    else:
        remark = Message("{counts}. The words are decoded in order, and the extra words are ignored.", counts=counts)
    return struct.decode(data), [remark]


def word_counts(given: int, struct: str, expected: int) -> Message:
    return Plural(
        "{count:,} word is given, but {struct} has {expected}",
        "{count:,} words are given, but {struct} has {expected}",
        given,
        struct=struct,
        expected=expected,
    )


def parse_words(words: str | Sequence[int]) -> list[int]:
    if len(words) > 32 * MAX_WORDS:
        raise CaseError(FIELD, Message("is too long; the limit is {limit:,} words", limit=MAX_WORDS))
    with in_field(FIELD):
        # Adjacent C++ literals join without a space.
        return parse_int_list(
            re.sub(r'"\s*"', "", normalize_text(words)).strip().rstrip(";") if isinstance(words, str) else words
        )


def pack_words(words: Sequence[int], word_bytes: int) -> bytes:
    """Little-endian bytes. A word may be printed signed or unsigned."""
    bits = 8 * word_bytes
    lowest, limit = -(2 ** (bits - 1)), 2**bits
    for position, word in enumerate(words):
        if not lowest <= word < limit:
            raise CaseError(
                FIELD,
                Message(
                    "word {position} is {word}, which does not fit in {bits} bits",
                    position=position,
                    word=quoted(word),
                    bits=bits,
                ),
            )
    return b"".join((word % limit).to_bytes(word_bytes, "little") for word in words)


def select_struct(structs: Sequence[TilingStruct], size: int, tiling_key: int | None) -> TilingStruct:
    keyed = [struct for struct in structs if tiling_key is None or tiling_key in struct.keys]
    if not keyed:
        known = ", ".join(str(key) for struct in structs for key in struct.keys)
        raise CaseError("tilingKey", Message("unknown tiling key {key}; known: {known}", key=tiling_key, known=known))
    if len(keyed) == 1:
        return keyed[0]
    for struct in keyed:
        if struct.size == size:
            return struct
    sizes = Series(", ", (Message("{size} for key {key}", size=struct.size, key=struct.keys[0]) for struct in keyed))
    raise CaseError(FIELD, Message("{size} bytes fit no struct ({sizes}); give the tiling key", size=size, sizes=sizes))
