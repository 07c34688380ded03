"""The optional tensors: sink, pse, dropout, descale and post-quant."""

import numpy as np

from explorer.basics.arith import align_up, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import FormulaSite
from explorer.kernels.flash_attention.blueprint import Blueprint, Pitches
from explorer.kernels.flash_attention.shape import Shape

QUERY_SCALE_ROWS = 128


def scale_rows(shape: Shape) -> dict[str, int]:
    """How many rows share one descale factor."""
    return {"dScaleQ": QUERY_SCALE_ROWS, "dScaleK": 256, "dScaleV": 512 if shape.dtype.name == "hifloat8" else 256}


def add_extras(blueprint: Blueprint, finishing: str) -> None:
    """`finishing` is the condition of the tiles that write the output."""
    shape, problem = blueprint.shape, blueprint.shape.problem
    if problem.hasSink:
        _by_row(blueprint, Buffer("sink", "float32", (shape.heads,)), "headIdx", "1", Pitches("1", "0"), finishing)
    if problem.pseType is not None:
        _position_bias(blueprint)
    if shape.dropout:
        _dropout(blueprint)
    if shape.descaled:
        _descale(blueprint)
    for name in ("quantScale2", "quantOffset2") if shape.post_quant else ():
        dtype = "bfloat16" if problem.isPostQuantBF16 else "float32"
        if problem.postQuant == "perChannel":
            buffer = Buffer(name, dtype, (shape.heads, shape.value_depth))
            _by_row(blueprint, buffer, "headIdx * dSizeV", "dSizeV", Pitches("dSizeV", "0"), finishing)
        else:
            _by_row(blueprint, Buffer(name, dtype, (1,)), "0", "1", Pitches("0", "0"), finishing)


def _by_row(blueprint: Blueprint, buffer: Buffer, offset: str, columns: str, pitches: Pitches, when: str = "1") -> None:
    """An input of which a tile reads a row for each of its query rows."""
    blueprint.buffers.append(Buffer(buffer.name, buffer.dtype_name, buffer.shape, role="input"))
    blueprint.moves[buffer.name] = blueprint.row_sites(buffer.name, "read", offset, columns, pitches, when=when)


def _position_bias(blueprint: Blueprint) -> None:
    shape, problem = blueprint.shape, blueprint.shape.problem
    batches, head = (shape.batches, "(boIdx * n1Size + headIdx)") if problem.psePerBatch else (1, "headIdx")
    if problem.pseType in (2, 3):
        blueprint.define(pseOffset=head)
        slopes = (batches, shape.heads) if problem.psePerBatch else (shape.heads,)
        _by_row(blueprint, Buffer("pse", "float32", slopes), "pseOffset", "1", Pitches("1", "0"))
        return
    rows, keys = 1 if problem.pseOneRow else shape.s1, shape.s2 + shape.shared_keys
    blueprint.constants |= {"pseS1": rows, "pseS2": keys}
    row = head if problem.pseOneRow else f"({head} * pseS1 + {blueprint.padded_row('s1Offset')})"
    blueprint.define(pseOffset=f"{row} * pseS2 + {blueprint.padded_key('s2Offset')}")
    buffer = Buffer("pse", "bfloat16" if shape.descaled else shape.dtype.name, (batches, shape.heads, rows, keys))
    _by_row(
        blueprint, buffer, "pseOffset", "s2RealSize", Pitches("pseS1 * pseS2", "0" if problem.pseOneRow else "pseS2")
    )


def _dropout(blueprint: Blueprint) -> None:
    shape = blueprint.shape
    sizes, pitch = shape.queries * align_up(shape.keys, 16), "AlignUp(actualS2Size, 16)"
    blueprint.define(
        b1SSOffsetAlign=blueprint.per_batch("alignedScoreStarts", np.cumsum(sizes) - sizes),
        dropOffset=f"n1Size * b1SSOffsetAlign + (headIdx * actualS1Size + s1Offset) * {pitch} + s2Offset",
    )
    buffer = Buffer("keepMask", "bool", (shape.heads * sum(sizes.tolist()),))
    _by_row(blueprint, buffer, "dropOffset", "s2RealSize", Pitches("0", pitch))


def _descale(blueprint: Blueprint) -> None:
    """A tile reads every factor that its rows fall under."""
    shape = blueprint.shape
    if blueprint.merged and shape.s1 > QUERY_SCALE_ROWS:
        reason = Message("8-bit inputs with merged heads are modelled for at most {rows} rows", rows=QUERY_SCALE_ROWS)
        raise CaseError("problem.s1Size", reason)
    query = "n1Size", "headIdx", "s1Size", blueprint.padded_row("s1Offset"), "s1RealSize"
    key = "n2Size", "n2oIdx", "s2Size", blueprint.padded_key("s2Offset"), "s2RealSize"
    offsets = {"dScaleQ": "deScaleQOffset", "dScaleK": "deScaleKvOffset", "dScaleV": "deScaleVOffset"}
    for name, rows in scale_rows(shape).items():
        is_query = name == "dScaleQ"
        heads, head, length, first, count = query if is_query else key
        offset = offsets[name]
        blueprint.define(**{offset: f"(boIdx * {heads} + {head}) * CeilDiv({length}, {rows}) + ({first}) / {rows}"})
        storage = (shape.heads, ceil_div(shape.s1, rows)) if is_query else (shape.key_heads, ceil_div(shape.s2, rows))
        buffer = Buffer(name, "float32", (shape.batches, *storage), role="input")
        if is_query and blueprint.merged:
            _by_row(blueprint, buffer, offset, "1", Pitches("1", "0"))
        else:
            blueprint.buffers.append(buffer)
            factors = f"CeilDiv(({first}) % {rows} + {count}, {rows})"
            blueprint.moves[name] = [FormulaSite(name, "read", offset, (factors, 1), (1, 1))]
