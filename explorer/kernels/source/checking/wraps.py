"""Integer operations that wrapped, and conversions that lost bits."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from explorer.basics.messages import Message, sentences
from explorer.core.findings import Finding
from explorer.kernels.source.abi import OPERATIONS
from explorer.kernels.source.tracing.trace import Report

_SIGNS = {"Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/"}


class Wrap(NamedTuple):
    """`text` is the operation with its operands, or None for a conversion."""

    text: str | None
    true_value: int
    result: int
    ctype: str


def _number(bits: int, info: int) -> int:
    """`info` is clang's description of a type: its lowest bit is the sign."""
    return bits if info & 1 else bits % 2**64


def wrap_of(report: Report) -> Wrap:
    *operands, result, code, types = report.values
    source, target, operation = types >> 8, types & 255, OPERATIONS[code % len(OPERATIONS)]
    left, right = (_number(bits, source) for bits in operands)
    true_values = {"Add": left + right, "Subtract": left - right, "Multiply": left * right, "Convert": left}
    text = (
        f"{left} {_SIGNS[operation]} {right}"
        if operation in _SIGNS
        else f"-({left})"
        if operation == "Negate"
        else None
    )
    ctype = f"{'' if target & 1 else 'u'}int{1 << (target >> 1)}_t"
    return Wrap(text, true_values.get(operation, -left), _number(result, target), ctype)


def numbers_in(value: Any) -> Iterator[Any]:
    """Of nested dicts and lists."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(item)
    else:
        yield value


def wrap_finding(
    report: Report, core: int | None, step: int | None, harmed: bool, largest_bytes: int, tiling: Collection[Any] = ()
) -> Finding:
    """A wrap is an error if it reaches an address, a length or the tiling. Nothing follows each value, so it counts
    as reaching them in three cases.

    Its result is handed to an instruction or stored in the tiling. Or its true value is too large for 32 bits and
    could be an offset into the largest tensor. Or the addresses of its core are wrong (`harmed`).
    """
    wrap = wrap_of(report)
    could_be_offset = 2**31 <= wrap.true_value <= largest_bytes
    is_error = report.reached or wrap.result in tiling or could_be_offset or harmed
    if wrap.text:
        fact = Message(
            "{operation} = {true} does not fit {type}, and becomes {result}.",
            operation=wrap.text,
            true=wrap.true_value,
            type=wrap.ctype,
            result=wrap.result,
        )
    else:
        fact = Message(
            "{true} does not fit {type}, and becomes {result}.",
            true=wrap.true_value,
            type=wrap.ctype,
            result=wrap.result,
        )
    where = (
        Message("This happens in the tiling function.")
        if core is None
        else Message("This happens first on core {core}.", core=core)
    )
    harmless = None if is_error else Message("No wrong address or length was found to result from it.")
    severity: Any = "error" if is_error else "warning"
    return Finding(
        "overflow",
        sentences(fact, where, harmless),
        severity,
        None,
        None,
        core,
        step,
        None,
        report.times,
        report.place.file,
        report.place.line,
    )
