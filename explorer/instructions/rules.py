"""What an instruction's fields must satisfy. A device checks this in debug builds only."""

from collections.abc import Iterator

from explorer.basics.messages import Message, sentences
from explorer.core.findings import Finding, illegal
from explorer.hardware.layouts import elements_per_block
from explorer.instructions.call import Call
from explorer.instructions.parameters import ARCH_950, CASTS

_ARCH_310P = 2002
ROW_PITCHES = ("srcDValue", "dstNzNStride")


def call_findings(call: Call) -> Iterator[Finding]:
    yield from _ranges(call)
    if call.arch == _ARCH_310P and call.op in ("Fixpipe", "DataCopyPadIn", "DataCopyPadOut"):
        yield illegal("chip", Message("The 310P has no {op}.", op=call.op))
    rules = {"Nd2Nz": _nd2nz, "LoadData2D": _load_2d, "Fixpipe": _fixpipe, "DataCopyPadIn": _pad_in}
    yield from (rules | {"DataCopyPadOut": _pad_out}).get(call.op, lambda call: ())(call)


def _limits(call: Call) -> dict[str, tuple[int, int]]:
    """The legal range of each integer field. Some depend on other fields."""
    fields, limits = call.fields, {field.name: field.range for field in call.parameters if field.range}
    if call.op == "Fixpipe" and fields["nz2ndEn"]:
        limits["mSize"] = 0, 8192
        if fields["ndNum"] > 1:
            limits |= {"srcNdStride": (1, 65535 if call.arch == ARCH_950 else 512), "dstNdStride": (1, 65535)}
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
            effect = Message("Its {ctype} narrows it to {narrowed}.", ctype=types[name], narrowed=narrowed)
        else:
            effect = Message("Its {ctype} holds that, but only a debug build would complain.", ctype=types[name])
        is_harmless = name in ROW_PITCHES and given == 0 and call.fields["nValue"] == 1
        message = sentences(outside, effect, Message("With one row it cannot matter.") if is_harmless else None)
        yield Finding("field-range", message, "warning" if is_harmless else "error", field=name)


def _nd2nz(call: Call) -> Iterator[Finding]:
    pitch, c0 = call.fields["dstNzMatrixStride"], elements_per_block(call.dtype.bits)
    if call.fields["ndNum"] > 1 and pitch % c0:
        message = Message(
            "dstNzMatrixStride is {pitch} elements, not a multiple of C0 = {c0}; the 950 rounds it down.",
            pitch=pitch,
            c0=c0,
        )
        yield Finding("misaligned", message, "warning", field="dstNzMatrixStride")


def _load_2d(call: Call) -> Iterator[Finding]:
    if call.fields["ifTranspose"] and call.dtype.bits != 16:
        message = Message(
            "ifTranspose works on 2-byte types only, not on {dtype}; the picture is not transposed.",
            dtype=call.dtype.name,
        )
        yield illegal("ifTranspose", message)
    if call.fields["addrMode"] == 1:
        message = Message(
            "addrMode 1 is honoured from GM to L1 only. The picture walks backwards; a load into L0 would not."
        )
        yield illegal("addrMode", message, "warning")
    if call.fields["dstGap"] and call.arch == ARCH_950:
        yield illegal("dstGap", Message("dstGap has no effect on the 950: the fractals land back to back."), "warning")


def _fixpipe(call: Call) -> Iterator[Finding]:
    fields = call.fields
    if fields["nSize"] % 16 and not fields["nz2ndEn"]:
        message = Message("nSize is {size}; without nz2ndEn it must be a multiple of 16.", size=fields["nSize"])
        yield illegal("nSize", message)
    if (produced := CASTS[fields["quantPre"]]) != call.dtype.name:
        message = Message(
            "quantPre {cast} writes {produced}, but the destination is {dtype}. "
            "The cast is never deduced from the types.",
            cast=fields["quantPre"],
            produced=produced,
            dtype=call.dtype.name,
        )
        yield illegal("quantPre", message)


def _whole_elements(call: Call, *names: str) -> Iterator[Finding]:
    for name in names:
        if call.fields[name] % call.dtype.size:
            message = Message(
                "{name} is {length} bytes, not a whole number of {size}-byte elements. The picture rounds it down.",
                name=name,
                length=call.fields[name],
                size=call.dtype.size,
            )
            yield Finding("misaligned", message, field=name)


def _pad_in(call: Call) -> Iterator[Finding]:
    fields = call.fields
    yield from _whole_elements(call, "blockLen", "srcStride")
    if fields["paddingValue"] and call.dtype.size == 8:
        yield illegal("paddingValue", Message("paddingValue must be 0 for an 8-byte type."))
    if fields["isPad"] and not fields["leftPadding"] + fields["rightPadding"] and fields["blockLen"] % 32:
        message = Message(
            "With both paddings 0, isPad does not fix what fills the last block: the manual and a sample disagree."
        )
        yield illegal("isPad", message, "warning")


def _pad_out(call: Call) -> Iterator[Finding]:
    yield from _whole_elements(call, "blockLen", "dstStride")
