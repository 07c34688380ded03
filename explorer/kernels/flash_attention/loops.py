"""The formulas that bound a task and its tiles: rows, key range, and the sub-cores' halves."""

from explorer.basics.arith import ceil_div
from explorer.basics.fields import INT32_MAX
from explorer.kernels.flash_attention import stored_mask as sparse
from explorer.kernels.flash_attention.blueprint import Blueprint

_ROW_STOP = "s1Offset + s1BaseSize"
LEAD = "(actualS2Size - actualS1Size)"
_UNBOUNDED = str(INT32_MAX)


def add_loops(blueprint: Blueprint) -> None:
    shape = blueprint.shape
    query_length = blueprint.per_batch("queryLengths", shape.queries) if (shape.queries != shape.s1).any() else "s1Size"
    key_length = blueprint.per_batch("keyLengths", shape.keys) if (shape.keys != shape.s2).any() else "s2Size"
    blueprint.define(
        **{blueprint.query_length: query_length}, actualS2Size=key_length, headIdx="n2oIdx * gSize + goIdx"
    )
    if shape.packed:
        blueprint.define(s1SizeAcc=blueprint.per_batch("queryStarts", shape.query_starts))
        blueprint.define(s2SizeAcc=blueprint.per_batch("keyStarts", shape.key_starts))
    if shape.training:
        blueprint.define(s1Offset="s1oIdx * s1BaseSize", s1RealSize="Min(s1BaseSize, actualS1Size - s1Offset)")
        _training_keys(blueprint)
    else:
        _inference_rows(blueprint)
        _inference_keys(blueprint)
    _tiles(blueprint)
    _halves(blueprint)
    order = "tasksBefore" if blueprint.tiling.splitCoreMode % 2 else "multiCoreInnerIdx"
    blueprint.define(taskIdMod2="step % 2", taskIdMod3="step % 3", multiCoreIdxMod3=f"{order} % 3")


def _training_keys(blueprint: Blueprint) -> None:
    shape, kind = blueprint.shape, (blueprint.tiling.sparseType or 0) % 256
    if (shape.has_mask and (shape.mode in (5, 6))) or kind == sparse.PREFIX or blueprint.tiling.compressMode % 16 == 4:
        blueprint.per_batch("prefix", shape.prefixes)
    diagonal, band_stop = f"{_ROW_STOP} + {LEAD}", f"{_ROW_STOP} + {LEAD} + nextTokens"
    prefix_stop = f"Max({diagonal}, prefix[boIdx])"
    start, stop, if_empty = {
        sparse.CAUSAL: ("0", _ROW_STOP, ""),
        sparse.BAND: ("Max(s1Offset - s1SparseValidSize, 0)", f"{_ROW_STOP} + s2SparseValidSize", "128"),
        sparse.PREFIX: ("0", prefix_stop if shape.packed else f"AlignUp({prefix_stop}, s2BaseSize)", "s2BaseSize"),
        sparse.BAND_COMPRESS: (
            f"Max(s1Offset - Min(preTokens - {LEAD}, actualS1Size), 0)",
            f"{_ROW_STOP} + Min(nextTokens + {LEAD}, actualS2Size)",
            "actualS2Size",
        ),
        sparse.RIGHT_DOWN: ("0", diagonal, ""),
        sparse.RIGHT_DOWN_BAND: ("0", f"{diagonal} + (boIdx == bandIndex ? nextTokens : 0)", ""),
        sparse.BAND_LEFT_UP: ("0", f"boIdx == bandIndex ? {band_stop} : {_ROW_STOP}", ""),
    }.get(kind, ("0", "", ""))
    stop = f"Min({stop}, actualS2Size)" if stop else "actualS2Size"
    if if_empty:
        blueprint.define(keptStart=start, keptEnd=stop)
        fallback = "actualS2Size" if shape.packed else f"Min({if_empty}, actualS2Size)"
        start, stop = "keptEnd > keptStart ? keptStart : 0", f"keptEnd > keptStart ? keptEnd : {fallback}"
    if shape.packed and shape.dropout:
        start, stop = f"AlignDown({start}, 16)", f"Min(AlignUp({stop}, 16), actualS2Size)"
    blueprint.define(s2StartIdx=start, s2EndIdx=stop)


def _all_keys(blueprint: Blueprint) -> str:
    return "actualS2Size" + " + kvPrefixSize" * bool(blueprint.shape.shared_keys)


def _inference_rows(blueprint: Blueprint) -> None:
    shape, problem = blueprint.shape, blueprint.shape.problem
    if problem.queryPaddingSize is not None:
        blueprint.define(queryLeftPaddingSize=blueprint.per_batch("queryLeftPaddings", shape.query_padding))
    if problem.kvPaddingSize is not None:
        blueprint.define(kvLeftPaddingSize=blueprint.per_batch("kvLeftPaddings", shape.key_padding))
    lead = f"{_all_keys(blueprint)} - queryLength"
    before, after = {
        0: ("preTokens", "nextTokens"),
        2: (_UNBOUNDED, "0"),
        3: (_UNBOUNDED, lead),
        4: (f"preTokens - ({lead})", f"nextTokens + {lead}"),
    }.get(-1 if shape.ignores_tokens else shape.mode, (_UNBOUNDED, _UNBOUNDED))
    if shape.mla:
        blueprint.define(actualSeqLengthOfMlaPerBatch="queryLength")
        blueprint.define(preTokensOfMlaPerBatch=before, nextTokensOfMlaPerBatch=after)
        before, after = (
            _UNBOUNDED if blueprint.layout == "BNSD" else f"(int64_t){name}TokensOfMlaPerBatch * gSize"
            for name in ("pre", "next")
        )
    blueprint.define(preTokensPerBatch=before, nextTokensPerBatch=after)
    if blueprint.merged:
        blueprint.define(
            actualS1Size="queryLength * gSize" if shape.mla else "queryLength", mergedRow="gS1Idx * s1BaseSize"
        )
        row, head = unmerged(blueprint, "mergedRow")
        blueprint.define(s1oIdx=row, goIdx=head, s1Offset="s1oIdx")
        blueprint.define(s1RealSize="Min(s1BaseSize, queryLength * gSize - mergedRow)")
    else:
        blueprint.define(
            cutRows="Max(-nextTokensPerBatch, 0)",
            actualS1Size=f"Max(Min(queryLength, {_all_keys(blueprint)} + preTokensPerBatch) - cutRows, 0)",
            s1Offset="cutRows + s1oIdx * s1BaseSize",
            s1RealSize="Min(s1BaseSize, actualS1Size - s1oIdx * s1BaseSize)",
        )


def unmerged(blueprint: Blueprint, row: str) -> tuple[str, str]:
    """Formulas for the query row and the head in its group that a merged row stands for."""
    return (
        (f"{row} % queryLength", f"{row} / queryLength")
        if blueprint.layout == "BNSD"
        else (f"{row} / gSize", f"{row} % gSize")
    )


def _inference_keys(blueprint: Blueprint) -> None:
    if blueprint.splits_keys:
        remaining = "actualS2Size - flashDecodeS2Idx * sInnerLoopSize"
        blueprint.define(s2StartIdx="0", s2EndIdx=f"Min(Max({remaining}, 0), sInnerLoopSize)")
        return
    start, stop = "s1Offset - preTokensPerBatch", "s1Offset + s1RealSize + nextTokensPerBatch"
    if blueprint.shape.mla and blueprint.layout != "BNSD":
        start = "(mergedRow - preTokensPerBatch) / gSize"
        stop = "CeilDiv(mergedRow + s1RealSize + nextTokensPerBatch, gSize)"
    start, stop = (f"Min(Max({edge}, 0), {_all_keys(blueprint)})" for edge in (start, stop))
    blueprint.define(s2StartIdx=f"AlignDown({start}, s2BaseSize)", s2EndIdx=stop)


def _tiles(blueprint: Blueprint) -> None:
    if blueprint.shape.shared_keys:
        blueprint.constants["prefixLoopCount"] = ceil_div(blueprint.shape.shared_keys, blueprint.tiling.s2BaseSize)
        blueprint.define(
            s2LoopLimit="prefixLoopCount + CeilDiv(s2EndIdx - kvPrefixSize, s2BaseSize) - s2StartIdx / s2BaseSize - 1",
            tileIdx="s2StartIdx / s2BaseSize + s2LoopCount",
            inPrefix="tileIdx < prefixLoopCount",
            keyRow="(inPrefix ? tileIdx : tileIdx - prefixLoopCount) * s2BaseSize",
            s2Offset="inPrefix ? keyRow : kvPrefixSize + keyRow",
            s2RealSize="Min(s2BaseSize, (inPrefix ? kvPrefixSize : s2EndIdx) - s2Offset)",
        )
    else:
        within = "s2StartIdx + s2LoopCount * s2BaseSize"
        blueprint.define(
            s2LoopLimit="CeilDiv(s2EndIdx - s2StartIdx, s2BaseSize) - 1",
            s2Offset=f"flashDecodeS2Idx * sInnerLoopSize + {within}" if blueprint.splits_keys else within,
            s2RealSize=f"Min(s2BaseSize, s2EndIdx - {f'({within})' if blueprint.splits_keys else 's2Offset'})",
        )
    blueprint.define(s2AlignedSize="AlignUp(s2RealSize, 16)")


def _halves(blueprint: Blueprint) -> None:
    half = "CeilDiv(s1RealSize, 2)"
    if unit := 32 if blueprint.tiling.optionalDn else 16 if blueprint.tiling.useDn else 0:
        half = f"s1RealSize <= {unit} ? s1RealSize : AlignUp(s1RealSize, {2 * unit}) / 2"
    if blueprint.merged and blueprint.layout != "BNSD" and blueprint.shape.s1 > 1:
        half = f"AlignUp({half}, gSize)"
    blueprint.define(firstHalfS1RealSize=half)
