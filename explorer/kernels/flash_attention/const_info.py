"""ConstInfo and RunInfo of util_regbase.h, as far as the plan determines them."""

import math
import re
from typing import NamedTuple

from explorer.basics.messages import Message, verbatim
from explorer.core.formula.table import Table
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.kernels.flash_attention.meanings import MEANINGS


class ConstField(NamedTuple):
    """A member of ConstInfo."""

    name: str
    value: int
    meaning: Message


class RunField(NamedTuple):
    """A member of RunInfo. `values` has one entry per vector sub-core; None where the plan does not model it."""

    name: str
    values: tuple[int, int | None]
    meaning: Message


_STRIDES = {
    "mm1Ka": Message("Row pitch of Q, in elements."),
    "mm1Kb": Message("Row pitch of K, in elements."),
    "mm2Kb": Message("Row pitch of V, in elements."),
    "attentionOutStride": Message("Gap between output rows, in bytes."),
    "mm1RopeKa": Message("Row pitch of queryRope, in elements."),
    "mm1RopeKb": Message("Row pitch of keyRope, in elements."),
}
# A product's name spells its factors. Longer spellings come first, so that s1Base is not read as s1.
_FACTORS = {
    "s1base": "s1BaseSize",
    "s2base": "s2BaseSize",
    "s1o": "s1OuterSize",
    "s1": "s1Size",
    "s2": "s2Size",
    "n2": "n2Size",
    "dv": "dSizeV",
    "dr": "dSizeRope",
    "d": "dSize",
    "g": "gSize",
    "b": "bSize",
}
_BY_WIDTH = ("s1", "gS1", "n2GS1", "s2", "n2S2", "g", "n2", "bN2", "n2G", "bN2G")
_BY_BLOCK = ("s1Base", "s1BaseN2G", "s1BaseBN2G", "s2Base", "s2BaseN2", "s2BaseBN2")

_RUN_INFO = (
    "taskId boIdx n2oIdx goIdx s1oIdx gS1Idx multiCoreInnerIdx flashDecodeS2Idx s2StartIdx s2EndIdx s2LoopCount "
    "s2LoopLimit s1RealSize s1RealSizeAlign32 s1RealSizeAlign64 halfS1RealSize firstHalfS1RealSize vecCoreOffset "
    "s2RealSize s2AlignedSize queryOffset keyOffset valueOffset qRopeOffset kRopeOffset attentionOutOffset "
    "softmaxLseOffset deScaleKvOffset s1SizeAcc s2SizeAcc actualS1Size actualS2Size preTokensPerBatch "
    "nextTokensPerBatch actualSeqLengthOfMlaPerBatch preTokensOfMlaPerBatch nextTokensOfMlaPerBatch "
    "queryLeftPaddingSize kvLeftPaddingSize s2InCurrentBatch taskIdMod2 taskIdMod3 multiCoreIdxMod3"
)
# Members that are no column of the plan, or that differ between the sub-cores: a formula for each, and the meaning.
_DERIVED = {
    "taskId": ("step", "step", Message("The index of the tile among all tiles of its core.")),
    "s1RealSizeAlign32": (
        "AlignUp(s1RealSize, 32)",
        "AlignUp(s1RealSize, 32)",
        Message("The number of query rows, rounded up to a multiple of 32."),
    ),
    "s1RealSizeAlign64": (
        "AlignUp(s1RealSize, 64)",
        "AlignUp(s1RealSize, 64)",
        Message("The number of query rows, rounded up to a multiple of 64."),
    ),
    "halfS1RealSize": (
        "Min(firstHalfS1RealSize, s1RealSize)",
        "Max(s1RealSize - firstHalfS1RealSize, 0)",
        Message("The number of query rows of this sub-core."),
    ),
    "vecCoreOffset": ("0", "firstHalfS1RealSize", Message("This sub-core's first row within the tile.")),
    "attentionOutOffset": (
        "attentionOutOffset",
        "attentionOutOffset1",
        Message("Offset of this sub-core's output rows, in elements."),
    ),
}
_TOKENS = {"preTokensPerBatch", "nextTokensPerBatch"}


def strides(definition: FlashAttention) -> list[ConstField]:
    fields = definition.tiling_fields()
    return [ConstField(name, fields[name], meaning) for name, meaning in _STRIDES.items() if name in fields]


def products(definition: FlashAttention) -> list[ConstField]:
    """Every product as its name spells it. The device sets only those that its path and layout use."""
    names = [stem + width for width in ("D", "Dv") for stem in (*_BY_WIDTH, *_BY_BLOCK)]
    names += ["s1S2", "gS1", "gS2", "n2G", *["gS1o", "n2GS1o"] * definition.shape.training]
    if definition.shape.rope_depth:
        names += [f"{stem}Dr" for stem in _BY_WIDTH] + [f"{stem}DR" for stem in (*_BY_WIDTH, *_BY_BLOCK)]
    return [_product(name, definition) for name in names]


def _product(name: str, definition: FlashAttention) -> ConstField:
    factors = [_FACTORS[spelling] for spelling in re.findall("|".join(_FACTORS), name.lower())]
    sizes = [size for factor in factors if isinstance(size := definition.constants[factor], int)]
    return ConstField(name, math.prod(sizes), verbatim(f"{' · '.join(factors)} = {' · '.join(map(str, sizes))}"))


def run_info(definition: FlashAttention, tile: Table) -> list[RunField]:
    """`tile` is a table of one row. Training takes its tokens from the tiling, so it lists none per batch."""
    fields = []
    for name in _RUN_INFO.split():
        if name in _DERIVED:
            first, second, meaning = _DERIVED[name]
            fields.append(RunField(name, (int(tile.evaluate(first)[0]), int(tile.evaluate(second)[0])), meaning))
        elif name in tile.names and not (definition.shape.training and name in _TOKENS):
            value = int(tile.exact(name)[0])
            values = value, None if name == "softmaxLseOffset" else value
            fields.append(RunField(name, values, MEANINGS.get(name, verbatim(""))))
    return fields
