"""Choose the struct behind nameless tiling data, from its operator, key and size, and decode it."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from explorer.basics.arith import align_up
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Series, sentences
from explorer.hardware.structs import TilingStruct, Values
from explorer.planning.registry import kernel_named
from explorer.readers.logs.kernel_formats import operator_kernels
from explorer.readers.logs.parsed_launch import ParsedLaunch
from explorer.readers.logs.tiling_words import MAX_WORDS, decode_words, pack_words, word_counts

PADDING_BYTES = 32


@cache
def structs_of(kernel: str | None) -> tuple[TilingStruct, ...]:
    return kernel_named(kernel).structs if kernel else ()


def _all_structs() -> list[tuple[str, TilingStruct]]:
    return [(kernel, struct) for kernel in operator_kernels() for struct in structs_of(kernel)]


def _fitting(structs: Sequence[TilingStruct], data: bytes) -> list[TilingStruct]:
    exact = [struct for struct in structs if struct.size == len(data)]
    return exact or [struct for struct in structs if _holds(struct, data)]


def _holds(struct: TilingStruct, data: bytes) -> bool:
    return struct.size <= len(data) <= align_up(struct.size, PADDING_BYTES) and not any(data[struct.size :])


def _keyed(structs: Sequence[TilingStruct], key: int | None) -> TilingStruct | None:
    # A lone struct with key 0 serves every key: the keys pick template arguments.
    if len(structs) == 1 and (key is None or structs[0].keys == (0,)):
        return structs[0]
    return next((struct for struct in structs if key in struct.keys), None)


def decode_bytes(
    launch: ParsedLaunch, data: bytes, key: int | None, size: int | None = None, loose: bool = False
) -> None:
    """`size` is the announced length, of which `data` may be only the start. A `loose` end says nothing of the size."""
    structs = structs_of(launch.kernel)
    data = launch.tiling_bytes = data[:size]
    whole = data.ljust(min(size or 0, 8 * MAX_WORDS), b"\0")
    struct, fitting = _keyed(structs, key), [] if loose else _fitting(structs, whole)
    if struct and not loose and not _holds(struct, whole):
        launch.warn_of_struct(_wrong_size(len(whole), struct, key, fitting))
        struct = fitting[0] if fitting else struct
    elif not struct and key is None and len(fitting) == 1:
        struct = fitting[0]

    if struct:
        if len(data) < (struct.size if loose else min(struct.size, len(whole))):
            launch.warn_of_struct(
                Message(
                    "The tiling data is incomplete: it has {given} of {size} bytes.", given=len(data), size=struct.size
                )
            )
        launch.decoded |= _fields_present(struct, data)
        launch.is_key_from_struct = key is None
    else:
        launch.warn_of_struct(_why_undecoded(launch.kernel, key, len(whole), fitting))
        launch.decoded |= plain_words(data)
    if key is not None:
        launch.decoded["tilingKey"] = key


def _fields_present(struct: TilingStruct, data: bytes) -> Values:
    """A field that the data does not reach is one whose value depends on the filling."""
    values = struct.decode(data)
    if len(data) >= struct.size:
        return values
    filled = struct.decode(data.ljust(struct.size, b"\xff"))
    return {name: value for name, value in values.items() if filled.get(name) == value}


def _wrong_size(size: int, struct: TilingStruct, key: int | None, fitting: Sequence[TilingStruct]) -> Message:
    wanted = struct.name if key is None else Message("key {key}", key=key)
    if not fitting:
        return Message(
            "The tiling data has {size} bytes, but {wanted} needs {needed}.",
            size=size,
            wanted=wanted,
            needed=struct.size,
        )
    return Message(
        "The tiling data has {size} bytes, but {wanted} needs {needed}. The size fits key {key}, so the data is "
        "decoded as {struct}.",
        size=size,
        wanted=wanted,
        needed=struct.size,
        key=fitting[0].keys[0],
        struct=fitting[0].name,
    )


def _why_undecoded(kernel: str | None, key: int | None, size: int, fitting: Sequence[TilingStruct]) -> Message:
    keys = Series(", ", (Message("key {key}", key=struct.keys[0]) for struct in fitting))
    if not structs_of(kernel):
        reason = Message("No struct is known for this tiling data.")
    elif key is not None and fitting:
        reason = Message(
            "No struct of {kernel} is known for key {key} (the size fits {keys}).", kernel=kernel, key=key, keys=keys
        )
    elif key is not None:
        reason = Message("No struct of {kernel} is known for key {key}.", kernel=kernel, key=key)
    elif fitting:
        reason = Message(
            "{size} bytes fit {keys} of {kernel}. Give the tiling key to select one.",
            size=size,
            keys=keys,
            kernel=kernel,
        )
    else:
        reason = Message(
            "{size} bytes fit no struct of {kernel}, and no tiling key is given.", size=size, kernel=kernel
        )
    return sentences(reason, Message("The data is shown as plain int32 and int64 words."))


def plain_words(data: bytes) -> Values:
    return {f"int{8 * width}": np.frombuffer(data, f"<i{width}", len(data) // width).tolist() for width in (4, 8)}


def decode_binary(launch: ParsedLaunch, data: bytes, key: int | None) -> None:
    if launch.kernel is None:
        fitting = _fitting([struct for _, struct in _all_structs()], data)
        _guess_kernel(launch, key, fitting, [struct for _, struct in _all_structs() if key and key in struct.keys])
    decode_bytes(launch, data, key)


def decode_string(launch: ParsedLaunch, words: list[int], key: int | None) -> None:
    """A unit test's words. A count that is slightly off is decoded as it stands."""
    if len(words) > MAX_WORDS:
        raise CaseError(
            "tilingData", Message("has {count:,} words; the limit is {limit:,}", count=len(words), limit=MAX_WORDS)
        )
    if launch.kernel is None:
        off = [(struct, abs(struct.size // struct.word_bytes - len(words))) for _, struct in _all_structs()]
        exact = [struct for struct, distance in off if not distance]
        _guess_kernel(launch, key, exact, [struct for struct, distance in off if distance <= 2 and key in struct.keys])
    structs = structs_of(launch.kernel)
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
        launch.decoded, remarks = decode_words(launch.kernel or "", words, struct.keys[0])
        launch.decoded |= {} if key is None else {"tilingKey": key}
        launch.warnings += remarks
        launch.struct_remarks += remarks
        launch.tiling_bytes, launch.is_key_from_struct = data, key is None
        return
    decode_bytes(launch, data, key)
    if struct and not _fitting(structs, data):
        launch.warn_of_struct(Message("{counts}.", counts=word_counts(len(words), struct.name, struct.size // width)))
    elif not structs:
        launch.notes.append(
            Message(
                "Each number is read as an int64 word, which is how the common unit-test executor prints tiling data."
            )
        )


def _guess_kernel(
    launch: ParsedLaunch, key: int | None, by_size: Sequence[TilingStruct], by_key: Sequence[TilingStruct]
) -> None:
    def owners(structs: Sequence[TilingStruct]) -> set[str]:
        return {kernel for kernel, struct in _all_structs() if struct in structs}

    kernels = {kernel for kernel in owners(by_size) if _keyed(structs_of(kernel), key) or key is None} or owners(by_key)
    if len(kernels) == 1:
        launch.kernel, launch.is_guessed = kernels.pop(), True
        if key is None:
            note = Message(
                "The data does not name its operator. Its size fits {kernel}, so that is assumed.", kernel=launch.kernel
            )
        else:
            note = Message(
                "The data does not name its operator. Its size and key fit {kernel}, so that is assumed.",
                kernel=launch.kernel,
            )
        launch.notes.append(note)
        launch.struct_remarks.append(note)
