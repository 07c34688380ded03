"""What an instruction's fields must satisfy. A device checks this in debug builds only."""

from collections.abc import Callable, Iterator

import numpy as np

from explorer.basics.arith import align_up
from explorer.basics.messages import Message, Plural, Series, sentences
from explorer.core.findings import Finding, illegal, not_modelled
from explorer.hardware.layouts import elements_per_block
from explorer.instructions.call import Call
from explorer.instructions.moves import writes_nd
from explorer.instructions.parameters import ARCH_310P, ARCH_950, CASTS
from explorer.instructions.paths import listed_types

ROW_PITCHES = ("srcDValue", "dstNzNStride")
_MANUAL_MATRIX_PITCH = 16384


def call_findings(call: Call) -> Iterator[Finding]:
    yield from _ranges(call)
    yield from _support(call)
    yield from _RULES[call.op](call)


def _support(call: Call) -> Iterator[Finding]:
    types = listed_types(call.op, call.path, call.arch)
    if not types:
        yield illegal("chip", Message("The 310P has no {op}.", op=call.op))
    elif call.dtype.name not in types:
        message = Message(
            "The manual does not list {dtype} for {op} on this chip. It lists {types}.",
            dtype=call.dtype.name,
            op=call.op,
            types=Series(", ", types),
        )
        # The headers have a branch for int4, which the manual does not mention.
        is_in_headers = call.op in ("DataCopy", "DataCopyCount") and call.dtype.name == "int4"
        yield illegal("dtype", message, "warning" if is_in_headers else "error")


def _limits(call: Call) -> dict[str, tuple[int, int]]:
    """The legal range of each integer field. Some depend on other fields."""
    fields, limits = call.fields, {field.name: field.range for field in call.parameters if field.range}
    if call.op == "Fixpipe" and writes_nd(fields):
        limits |= {"mSize": (0, 8192), "ndNum": (1, 65535)}
        if fields["ndNum"] > 1:
            limits["srcNdStride"] = (0, 65535) if call.arch == ARCH_950 else (1, 512)
            limits["dstNdStride"] = 1, limits["dstNdStride"][1]
    if call.op == "FixpipeV220" and writes_nd(fields):
        limits["mSize"] = 0, 8192
        if fields["ndNum"] > 1:
            limits["srcNdStride"] = 0, 512
    if call.op == "DataCopyPadIn":
        limits |= dict.fromkeys(("leftPadding", "rightPadding"), (0, elements_per_block(call.dtype.bits)))
        if call.arch == ARCH_950:
            limits["srcStride"] = -fields["blockLen"], limits["srcStride"][1]
    return limits


def _ranges(call: Call) -> Iterator[Finding]:
    types = {field.name: field.ctype for field in call.parameters}
    for name, (low, high) in _limits(call).items():
        given, narrowed = call.given[name], call.fields[name]
        if low <= given <= high:
            continue
        outside = Message(
            "{op}'s {name} is {given}, outside {low}..{high}.", op=call.op, name=name, given=given, low=low, high=high
        )
        if narrowed != given:
            effect = Message(
                "The field's type, {ctype}, narrows it to {narrowed}.", ctype=types[name], narrowed=narrowed
            )
        else:
            effect = Message(
                "The value fits the field's type, {ctype}, so only a debug build reports it.", ctype=types[name]
            )
        is_harmless = name in ROW_PITCHES and given == 0 and call.fields["nValue"] == 1
        message = sentences(
            outside, effect, Message("This has no effect, because there is only one row.") if is_harmless else None
        )
        yield Finding("field-range", message, "warning" if is_harmless else "error", field=name)


def _data_copy(call: Call) -> Iterator[Finding]:
    if call.arch == ARCH_310P and call.path != "GM->L1":
        for name in ("blockCount", "blockLen"):
            if not call.fields[name]:
                message = Message(
                    "{name} is 0. On the 310P, the manual does not guarantee that nothing is copied in this case.",
                    name=name,
                )
                yield illegal(name, message, "warning")


def _data_copy_count(call: Call) -> Iterator[Finding]:
    count = call.fields["count"]
    blocks, lost = divmod(count, elements_per_block(call.dtype.bits))
    if lost:
        rounded = Message(
            "count is {length}, which is {size:.17g} bytes. DataCopy rounds that down to a multiple of 32.",
            length=count,
            size=count * call.dtype.bits / 8,
        )
        effect = Plural("The last element is not copied.", "The last {count} elements are not copied.", lost)
        advice = None if call.arch == ARCH_310P else Message("DataCopyPad can copy any length.")
        yield Finding("misaligned", sentences(rounded, effect, advice), field="count")
    if blocks >= 2**16:
        message = Message(
            "count is {length}, which is {blocks} data blocks. The uint16_t blockLen narrows that to {narrowed}.",
            length=count,
            blocks=blocks,
            narrowed=blocks % 2**16,
        )
        yield Finding("field-range", message, field="count")


def _nd2nz(call: Call) -> Iterator[Finding]:
    pitch, c0 = call.fields["dstNzMatrixStride"], elements_per_block(call.dtype.bits)
    if call.fields["ndNum"] > 1 and pitch % c0:
        message = Message(
            "dstNzMatrixStride is {pitch} elements, not a multiple of C0 = {c0}; the 950 rounds it down.",
            pitch=pitch,
            c0=c0,
        )
        yield Finding("misaligned", message, "warning", field="dstNzMatrixStride")
    if call.fields["ndNum"] > 1 and pitch > _MANUAL_MATRIX_PITCH and call.arch != ARCH_950:
        message = Message(
            "dstNzMatrixStride is {pitch}. The manual allows at most {limit}, although a debug build allows 65535.",
            pitch=pitch,
            limit=_MANUAL_MATRIX_PITCH,
        )
        yield Finding("field-range", message, "warning", field="dstNzMatrixStride")


def _load_2d(call: Call) -> Iterator[Finding]:
    if call.fields["ifTranspose"] and (call.dtype.name, call.arch, call.path) == ("int4", ARCH_310P, "L1->L0B"):
        message = Message("The 310P transposes int4 in squares of 64 × 64. The picture is not transposed.")
        yield not_modelled("ifTranspose", message)
    elif call.fields["ifTranspose"] and call.dtype.bits != 16:
        message = Message(
            "ifTranspose works on 2-byte types only, not on {dtype}; the picture is not transposed.",
            dtype=call.dtype.name,
        )
        yield illegal("ifTranspose", message)
    if call.fields["addrMode"] == 1:
        message = Message(
            "addrMode 1 works only from GM to L1. The picture shows decreasing source addresses, but a load into L0 "
            "ignores this mode."
        )
        yield illegal("addrMode", message, "warning")
    if call.fields["dstGap"] and call.arch == ARCH_950:
        yield illegal(
            "dstGap", Message("dstGap has no effect on the 950: the fractals are written contiguously."), "warning"
        )


def _out_of_l0c(call: Call) -> Iterator[Finding]:
    fields = call.fields
    if fields["nSize"] % 16 and not writes_nd(fields):
        message = Message(
            "nSize is {size}; unless the output is ND, it must be a multiple of 16.", size=fields["nSize"]
        )
        yield illegal("nSize", message)
    if fields["srcStride"] < (padded := align_up(fields["mSize"], 16)):
        message = Message(
            "srcStride is {pitch}, less than mSize rounded up to 16. Mmad puts the strips {padded} rows apart.",
            pitch=fields["srcStride"],
            padded=padded,
        )
        one_strip = Message("This has no effect, because there is only one strip.") if fields["nSize"] <= 16 else None
        yield illegal("srcStride", sentences(message, one_strip), "warning")
    if call.dtype.name not in CASTS[fields["quantPre"]]:
        message = Message(
            "quantPre {cast} writes {produced}, but the destination is {dtype}. The conversion is not deduced from "
            "the types.",
            cast=fields["quantPre"],
            produced=Series(" / ", CASTS[fields["quantPre"]]),
            dtype=call.dtype.name,
        )
        yield illegal("quantPre", message)


def _fixpipe_v220(call: Call) -> Iterator[Finding]:
    yield from _out_of_l0c(call)
    fields = call.fields
    if not fields["ndNum"]:
        yield illegal("ndNum", Message("ndNum is 0, so nothing is copied."), "warning")
    if call.arch == ARCH_950 and (fields["ndNum"] > 1 or not writes_nd(fields)):
        name = "srcNdStride" if writes_nd(fields) else "dstStride"
        message = Message(
            "On the 950, Fixpipe() passes {name} unchanged to FixpipeParamsArch3510, where its unit is smaller. "
            "The picture uses the manual's unit for FixpipeParamsV220.",
            name=name,
        )
        yield not_modelled(name, message)


def _burst_length(call: Call) -> Iterator[Finding]:
    if call.fields["blockLen"] % call.dtype.size:
        message = Message(
            "blockLen is {length} bytes, not a whole number of {size}-byte elements. The picture rounds it down.",
            length=call.fields["blockLen"],
            size=call.dtype.size,
        )
        yield Finding("misaligned", message, field="blockLen")


def _pad_in(call: Call) -> Iterator[Finding]:
    fields = call.fields
    yield from _burst_length(call)
    value, held = fields["paddingValue"], call.padding[0]
    if value and call.dtype.size == 8:
        yield illegal("paddingValue", Message("paddingValue must be 0 for an 8-byte type."))
    # A float may be rounded, but it must stay finite.
    elif value and not (np.isfinite(held) if call.dtype.is_float else int(held) == value):
        message = Message(
            "paddingValue is {value}, which {dtype} cannot hold. It becomes {held}.",
            value=value,
            dtype=call.dtype.name,
            held=str(held),
        )
        yield Finding("field-range", message, field="paddingValue")
    if fields["isPad"] and not fields["leftPadding"] + fields["rightPadding"] and fields["blockLen"] % 32:
        message = Message(
            "When both paddings are 0, it is unclear whether isPad sets the values that fill the last data block. The "
            "manual and one of the vendor's samples disagree."
        )
        yield illegal("isPad", message, "warning")


_RULES: dict[str, Callable[[Call], Iterator[Finding]]] = {
    "DataCopy": _data_copy,
    "DataCopyCount": _data_copy_count,
    "Nd2Nz": _nd2nz,
    "LoadData2D": _load_2d,
    "Fixpipe": _out_of_l0c,
    "FixpipeV220": _fixpipe_v220,
    "DataCopyPadIn": _pad_in,
    "DataCopyPadOut": _burst_length,
}
