"""Choose the struct behind nameless tiling data, from its operator, key and size, and decode it."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from explorer.basics.arith import align_up
from explorer.basics.errors import CaseError, counted
from explorer.hardware.structs import TilingStruct, Values
from explorer.planning.registry import kernel_named
from explorer.readers.logs.parsed_launch import OPERATORS, ParsedLaunch
from explorer.readers.logs.tiling_words import MAX_WORDS, decode_words, pack_words

PADDING_BYTES = 32


@cache
def structs_of(kernel: str | None) -> tuple[TilingStruct, ...]:
    return kernel_named(kernel).structs if kernel else ()


def _all_structs() -> list[tuple[str, TilingStruct]]:
    return [(kernel, struct) for kernel in dict.fromkeys(OPERATORS.values()) for struct in structs_of(kernel)]


def _fitting(structs: Sequence[TilingStruct], data: bytes) -> list[TilingStruct]:
    exact = [struct for struct in structs if struct.size == len(data)]
    return exact or [struct for struct in structs if _holds(struct, data)]


def _holds(struct: TilingStruct, data: bytes) -> bool:
    return struct.size <= len(data) <= align_up(struct.size, PADDING_BYTES) and not any(data[struct.size :])


def _keyed(structs: Sequence[TilingStruct], key: int | None) -> TilingStruct | None:
    # The matmul's keys pick template arguments, never another struct.
    if len(structs) == 1 and (key is None or structs[0].keys == (0,)):
        return structs[0]
    return next((struct for struct in structs if key in struct.keys), None)


def decode_bytes(
    evidence: ParsedLaunch, data: bytes, key: int | None, size: int | None = None, loose: bool = False
) -> None:
    """`size` is the announced length, of which `data` may be only the start. A `loose` end says nothing of the size."""
    structs = structs_of(evidence.kernel)
    data = data[:size]
    whole = data.ljust(min(size or 0, 8 * MAX_WORDS), b"\0")
    struct, fitting = _keyed(structs, key), [] if loose else _fitting(structs, whole)
    if struct and not loose and not _holds(struct, whole):
        wanted = struct.name if key is None else f"key {key}"
        remark = f"{len(whole)} bytes given; {wanted} needs {struct.size}"
        if fitting:
            struct = fitting[0]
            remark += f"; the size fits key {struct.keys[0]}, so they are decoded as its {struct.name}"
        evidence.warnings.append(remark + ".")
    elif not struct and key is None and len(fitting) == 1:
        struct = fitting[0]

    if struct:
        if len(data) < (struct.size if loose else min(struct.size, len(whole))):
            evidence.warnings.append(f"The tiling data stops after {len(data)} of {struct.size} bytes.")
        evidence.decoded |= _fields_present(struct, data)
    else:
        evidence.warnings.append(_why_undecoded(evidence.kernel, key, len(whole), fitting))
        evidence.decoded |= plain_words(data)
    if key is not None:
        evidence.decoded["tilingKey"] = key


def _fields_present(struct: TilingStruct, data: bytes) -> Values:
    """A field that the data does not reach is one whose value depends on the filling."""
    values = struct.decode(data)
    if len(data) >= struct.size:
        return values
    filled = struct.decode(data.ljust(struct.size, b"\xff"))
    return {name: value for name, value in values.items() if filled.get(name) == value}


def _why_undecoded(kernel: str | None, key: int | None, size: int, fitting: Sequence[TilingStruct]) -> str:
    fits = " and ".join(f"key {struct.keys[0]}" for struct in fitting)
    if not structs_of(kernel):
        reason = "No struct is known for this tiling data"
    elif key is not None:
        reason = f"No struct of {kernel} is known for key {key}" + (f" (the size fits {fits})" if fits else "")
    else:
        reason = f"{size} bytes fit {fits or 'no struct'} of {kernel}, and no tiling key is given"
    return f"{reason}, so it is shown as plain int32 and int64 words."


def plain_words(data: bytes) -> Values:
    return {f"int{8 * width}": np.frombuffer(data, f"<i{width}", len(data) // width).tolist() for width in (4, 8)}


def decode_binary(evidence: ParsedLaunch, data: bytes, key: int | None) -> None:
    if evidence.kernel is None:
        fitting = _fitting([struct for _, struct in _all_structs()], data)
        _guess_kernel(evidence, key, fitting, [struct for _, struct in _all_structs() if key and key in struct.keys])
    decode_bytes(evidence, data, key)


def decode_string(evidence: ParsedLaunch, words: list[int], key: int | None) -> None:
    """A unit test's words. A count that is slightly off is decoded as it stands."""
    if len(words) > MAX_WORDS:
        raise CaseError("tilingData", f"has {len(words):,} words; the limit is {MAX_WORDS:,}")
    if evidence.kernel is None:
        off = [(struct, abs(struct.size // struct.word_bytes - len(words))) for _, struct in _all_structs()]
        exact = [struct for struct, distance in off if not distance]
        _guess_kernel(
            evidence, key, exact, [struct for struct, distance in off if distance <= 2 and key in struct.keys]
        )
    structs = structs_of(evidence.kernel)
    width = structs[0].word_bytes if structs else 8
    if any(struct.size == 8 * len(words) for struct in structs) or any(abs(word) >= 2**32 for word in words):
        width = 8
    data, struct = pack_words(words, width), _keyed(structs, key)
    if (
        struct
        and width == struct.word_bytes
        and not _fitting(structs, data)
        and abs(len(data) - struct.size) <= 2 * width
    ):
        evidence.decoded, remarks = decode_words(evidence.kernel or "", words, struct.keys[0])
        evidence.decoded |= {} if key is None else {"tilingKey": key}
        evidence.warnings += remarks
        return
    decode_bytes(evidence, data, key)
    if struct and not _fitting(structs, data):
        evidence.warnings.append(f"{counted(len(words), 'word')} given; {struct.name} has {struct.size // width}.")
    elif not structs:
        evidence.notes.append("Each number was taken as an int64 word, as the shared test executor prints them.")


def _guess_kernel(
    evidence: ParsedLaunch, key: int | None, by_size: Sequence[TilingStruct], by_key: Sequence[TilingStruct]
) -> None:
    def owners(structs: Sequence[TilingStruct]) -> set[str]:
        return {kernel for kernel, struct in _all_structs() if struct in structs}

    kernels = {kernel for kernel in owners(by_size) if _keyed(structs_of(kernel), key) or key is None} or owners(by_key)
    if len(kernels) == 1:
        evidence.kernel = kernels.pop()
        clue = "size" if key is None else "size and key"
        evidence.notes.append(f"The data names no operator; its {clue} led to {evidence.kernel}.")
