"""What a tile reads of the mask tensor: its own part of a full mask, or windows of the compressed one."""

from explorer.basics.messages import Message
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import FormulaSite
from explorer.kernels.flash_attention.blueprint import Blueprint, Pitches
from explorer.kernels.flash_attention.loops import LEAD
from explorer.kernels.flash_attention.masks import COMPRESSED_SIDE as SIDE

LEFT_UP, RIGHT_DOWN, BAND, PREFIX, RIGHT_DOWN_BAND, BAND_LEFT_UP = range(1, 7)


def add_mask(blueprint: Blueprint) -> None:
    shape, code = blueprint.shape, blueprint.tiling.compressMode % 16
    if not shape.has_mask:
        return
    blueprint.buffers.append(Buffer("attenMask", "bool", shape.mask_shape, role="input"))
    if not LEFT_UP <= code <= BAND_LEFT_UP:
        _full(blueprint)
    elif blueprint.tiling.optionalDn:
        _transposed(blueprint, code)
    elif code == PREFIX and shape.training:
        _prefix(blueprint)
    else:
        _windows(blueprint, code)


def _full(blueprint: Blueprint) -> None:
    blueprint.constants["attenMaskS2Size"] = blueprint.shape.mask_shape[-1]
    shape_type = blueprint.shape.problem.attenMaskShapeType
    matrix = ("(boIdx * n1Size + headIdx) * s1Size + ", "boIdx * s1Size + ", "")[shape_type]
    offset = f"({matrix}{blueprint.padded_row('s1Offset')}) * attenMaskS2Size + {blueprint.padded_key('s2Offset')}"
    blueprint.define(attenMaskOffset=offset, attenMaskOffsetPre="-1")
    pitches = Pitches("0" if shape_type else "s1Size * attenMaskS2Size", "attenMaskS2Size")
    blueprint.moves["attenMask"] = blueprint.row_sites("attenMask", "read", "attenMaskOffset", "s2RealSize", pitches)


def _window(diagonal: str) -> str:
    """Where the window starts that keeps column − row ≤ diagonal."""
    return f"{diagonal} <= 0 ? Min(-{diagonal}, s1BaseSize) : {SIDE} * Min({diagonal}, s2BaseSize)"


def _tokens(blueprint: Blueprint, code: int) -> tuple[str, str]:
    """The names of the batch's top-left preTokens and nextTokens."""
    if blueprint.shape.mla:
        return "preTokensOfMlaPerBatch", "nextTokensOfMlaPerBatch"
    if blueprint.shape.training:
        before, after = "preTokens", "nextTokens"
        if blueprint.shape.packed:
            before, after = f"Min(preTokens - {LEAD}, actualS1Size)", f"Min(nextTokens + {LEAD}, actualS2Size)"
        causal = "0" if code in (LEFT_UP, BAND_LEFT_UP) else LEAD[1:-1]
        one_band = f"boIdx == bandIndex ? {after} : {causal}"
        blueprint.define(nextTokensPerBatch=after if code == BAND else one_band if code > PREFIX else causal)
        if code == BAND or code > PREFIX:
            blueprint.define(preTokensPerBatch=before)
    return "preTokensPerBatch", "nextTokensPerBatch"


def _windows(blueprint: Blueprint, code: int) -> None:
    before, after = _tokens(blueprint, code)
    is_band = code == BAND or (code > PREFIX and blueprint.shape.training)
    # Rows merged head by head go back to query row 0 inside a task, which needs windows of its own.
    restarts = blueprint.merged and blueprint.layout == "BNSD" and blueprint.shape.s1 > 1
    for suffix, row in (("", "s1Offset"), ("Restart", "0"))[: 1 + restarts]:
        upper, lower = f"maskDiagonal{suffix}", f"maskDiagonalPre{suffix}"
        blueprint.define(**{upper: f"{row} - s2Offset + {after}", f"attenMaskOffset{suffix}": _window(upper)})
        second = "-1"
        if is_band:
            blueprint.define(**{lower: f"{row} - s2Offset - {before} - 1"})
            second = "boIdx == bandIndex && " * (code > PREFIX) + f"{lower} + s1BaseSize >= 0 ? ({_window(lower)}) : -1"
        blueprint.define(**{f"attenMaskOffsetPre{suffix}": second})
    _add_reads(blueprint, is_band, restarts)


def _add_reads(blueprint: Blueprint, twice: bool, restarts: bool = False) -> None:
    reads = (("attenMask", "attenMaskOffset", ""), ("attenMaskPre", "attenMaskOffsetPre", Message("second window")))
    for move, offset, label in reads[: 1 + twice]:
        restart = (f"{offset}Restart", f"{offset}Restart != -1") if restarts else None
        blueprint.moves[move] = blueprint.row_sites(
            "attenMask",
            "read",
            offset,
            "s2RealSize",
            Pitches("0", str(SIDE)),
            when=f"{offset} != -1",
            label=label,
            restart=restart,
        )


def _prefix(blueprint: Blueprint) -> None:
    nothing_masked = "maskDiagonal >= s2BaseSize || prefixKeys >= s2BaseSize"
    above_the_diagonal = "s1Offset + s1BaseSize <= prefixRows"
    blueprint.define(
        maskDiagonal=f"s1Offset - s2Offset + {LEAD}",
        prefixRows=f"prefix[boIdx] - {LEAD}",
        prefixKeys="prefixRows > 0 ? prefix[boIdx] - s2Offset : 0",
        prefixWindow=f"{SIDE} * {SIDE} + {SIDE // 2} - Max(prefixKeys, 0)",
        attenMaskOffset=(
            f"{nothing_masked} ? {SIDE} * {SIDE} : {above_the_diagonal} ? prefixWindow : ({_window('maskDiagonal')})"
        ),
        attenMaskOffsetPre=f"{nothing_masked} || s1Offset >= prefixRows || {above_the_diagonal} ? -1 : prefixWindow",
    )
    _add_reads(blueprint, twice=True)


def _transposed(blueprint: Blueprint, code: int) -> None:
    """The window's rows are keys, and 1 means keep."""
    near_the_end = "s2LoopCount >= s2LoopLimit - 1 || s2EndIdx < s1BaseSize + s2BaseSize"
    start = f"1 + (maskDiagonal >= 0 ? maskDiagonal : {SIDE} * Min(-maskDiagonal, s1BaseSize))"
    blueprint.define(
        maskDiagonal=f"s1Offset - s2Offset + {_tokens(blueprint, code)[1]}",
        attenMaskOffset=f"maskDiagonal < s2BaseSize && ({near_the_end}) ? {start} : -1",
        attenMaskOffsetPre="-1",
    )
    extents, when = ("s1RealSize", "s2RealSize"), "attenMaskOffset != -1"
    blueprint.moves["attenMask"] = [FormulaSite("attenMask", "read", "attenMaskOffset", extents, (1, SIDE), when)]
