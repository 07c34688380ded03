"""CVSharedParams, the struct that a vector core hands to its cube core, laid out by the C rules for bit-fields."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from explorer.basics.arith import align_up
from explorer.basics.messages import Plural
from explorer.core.findings import Finding
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.tiling import AttentionTiling

CACHE_LINE_BYTES = 128


class Member(NamedTuple):
    """A member of the struct, and the bits that it takes."""

    name: str
    ctype: str
    first_bit: int
    bits: int

    def narrowed(self, value: int) -> int:
        lowest = -(2 ** (self.bits - 1)) if self.ctype.startswith("int") else 0
        return (value - lowest) % 2**self.bits + lowest


class Struct(NamedTuple):
    """One variant of CVSharedParams. `size` counts bytes."""

    members: tuple[Member, ...]
    size: int


_TYPE_BITS = {"uint32_t": 32, "int32_t": 32, "int64_t": 64, "float": 32, "bool": 8}
_COMMON = (
    ("uint32_t", "bSize"),
    ("int64_t", "t1Size t2Size"),
    ("uint32_t", "n2Size gSize s1Size s2Size dSize:16 dSizeV:16"),
    ("int64_t", "preTokens nextTokens"),
    ("uint32_t", "attenMaskS1Size attenMaskS2Size"),
    ("int64_t", "s1SparseValidSize s2SparseValidSize multiCoreInnerOffset multiCoreInnerLimit"),
    ("uint32_t", "s1OuterSize bandIndex compressMode:4 implMode:4 layoutType:4 sparseType:8 dSizeRope:11"),
    ("uint32_t", "splitCoreMode:1 coreNum"),
)
_INFERENCE = (
    ("uint32_t", "fromFused:1 isGqa:1 isPfaGS1Merge:1 isKvContinuous:1 isRowInvalid:1 isActualSeqLengthsNull:1"),
    ("uint32_t", "isActualSeqLengthsKVNull:1 isQHasLeftPadding:1 isKVHasLeftPadding:1 needInit:1"),
    ("uint32_t", "isPostQuantPerChnl:1 isPostQuantBF16:1 headNumRatio:20 transposeLayout actualSeqLengthsSize"),
    ("uint32_t", "actualSeqLengthsKVSize splitKVNum bnStartIdx bnEndIdx queryRightPaddingSize kvRightPaddingSize"),
)
_PAGES = (("int32_t", "blockSize blockTableDim2 paBlockNumSum"), ("uint32_t", "paLayoutType"))
_PREFIX = (("bool", "isActualSharedPrefixLenNull"), ("int64_t", "kvPrefixSize totalSize"))


def _laid_out(*declarations: tuple[str, str]) -> Struct:
    """A member follows the last one, unless it would then cross a border of its type's size."""
    members, used = [], 0
    for ctype, names in declarations:
        unit = _TYPE_BITS[ctype]
        for declared in names.split():
            name, _, width = declared.partition(":")
            bits = int(width or unit)
            first_bit = used if used % unit + bits <= unit else align_up(used, unit)
            members.append(Member(name, ctype, first_bit, bits))
            used = first_bit + bits
    return Struct(tuple(members), align_up(used, 64) // 8)


STRUCTS = {
    "training": _laid_out(*_COMMON, ("int64_t", "firstFullLoadS1OuterIdx totalSize"), ("float", "scaleValue")),
    "inference": _laid_out(*_COMMON, *_INFERENCE, *_PREFIX),
    "paged inference": _laid_out(*_COMMON, *_INFERENCE, *_PAGES, *_PREFIX),
}


def struct_name(shape: Shape) -> str:
    return "training" if shape.training else "paged inference" if shape.paged else "inference"


def member_values(shape: Shape, tiling: AttentionTiling, constants: Mapping[str, object]) -> dict[str, int | float]:
    """The members that the case determines. Those that differ from core to core are left out.

    `constants` are those of the formulas, so they hold the integer fields of the tiling.
    """
    problem = shape.problem
    known = {
        **constants,
        "scaleValue": tiling.scaleValue,
        "isKvContinuous": not shape.listed,
        "isRowInvalid": tiling.implMode == 2,
        "isActualSeqLengthsNull": not problem.actualSeqQlen,
        "isActualSeqLengthsKVNull": not problem.actualSeqKvlen,
        "actualSeqLengthsSize": len(problem.actualSeqQlen or ()),
        "actualSeqLengthsKVSize": len(problem.actualSeqKvlen or ()),
        "isQHasLeftPadding": problem.queryPaddingSize is not None,
        "isKVHasLeftPadding": problem.kvPaddingSize is not None,
        "queryRightPaddingSize": max(problem.queryPaddingSize or 0, 0),
        "kvRightPaddingSize": max(problem.kvPaddingSize or 0, 0),
        "isPostQuantPerChnl": problem.postQuant == "perChannel",
    }
    if shape.has_mask:
        known["attenMaskS1Size"], known["attenMaskS2Size"] = shape.mask_shape[-2:]
    names = (member.name for member in STRUCTS[struct_name(shape)].members)
    return {name: value + 0 for name in names if isinstance(value := known.get(name), int | float)}


def misfits(shape: Shape, values: Mapping[str, int | float]) -> Iterator[Finding]:
    for member in STRUCTS[struct_name(shape)].members:
        value = values.get(member.name)
        if isinstance(value, int) and member.narrowed(value) != value:
            message = Plural(
                "{name} is {value}, but CVSharedParams stores it in {count} bit, so the cube core reads {read}.",
                "{name} is {value}, but CVSharedParams stores it in {count} bits, so the cube core reads {read}.",
                member.bits,
                name=member.name,
                value=value,
                read=member.narrowed(value),
            )
            yield Finding("field-range", message, field=member.name)
