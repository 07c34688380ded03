"""Where the helpers of data_movers.h invite a bug. Arguments go by their short aliases here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from explorer.basics.arith import align_down, align_up, ceil_div
from explorer.basics.messages import Message, sentences
from explorer.core.findings import Finding, illegal
from explorer.hardware.layouts import elements_per_block
from explorer.instructions.call import Call
from explorer.instructions.helpers import HELPERS, STRIDE_LIMIT
from explorer.instructions.parameters import ARCH_950
from explorer.instructions.rules import ROW_PITCHES, call_findings


class _Argument(NamedTuple):
    """A helper's argument, under the name that its signature has."""

    name: str
    value: int


class _Traps:
    """The checks of one call of a helper."""

    def __init__(self, op: str, values: Mapping[str, int], call: Call) -> None:
        self.values, self.call = values, call
        names = {field.alias or field.name: field.name for field in HELPERS[op].parameters}
        self.arguments = {alias: _Argument(name, values[alias]) for alias, name in names.items()}

    def gm_to_l1(self) -> Iterator[Finding]:
        name, pitch = self.arguments["ld"]
        if pitch >= STRIDE_LIMIT:
            message = Message(
                "{name} is {pitch}, which does not fit a 16-bit pitch, so the helper issues one call per row. These "
                "calls pass dstNzNStride = 0 and srcDValue = {passed}. The values are wrong, but have no effect on a "
                "single row.",
                name=name,
                pitch=pitch,
                passed=self.call.fields["srcDValue"],
            )
            yield illegal(name, message, "warning")
        (rows_name, rows), (name, padded) = self.arguments["m"], self.arguments["mRound"]
        if padded < rows or padded % 16:
            message = Message(
                "{name} is {padded}. For an Nz tile of {rows} rows, it must be a multiple of 16 and at least {rows}.",
                name=name,
                padded=padded,
                rows=rows,
            )
            yield illegal(name, message)
        elif rows < padded:
            stale = Message(
                "{name} is {rows}. Columns are zero-filled but rows are not, so rows {rows}..{last} keep stale L1 "
                "data. If this matrix is B, pass the actual k to Mmad; otherwise 0 × a stale NaN puts NaN into C.",
                name=rows_name,
                rows=rows,
                last=padded - 1,
            )
            vector = Message(
                "If it is A, pass the rounded-up m to Mmad, because with m = 1 Mmad reads A as a plain vector."
            )
            yield illegal(rows_name, sentences(stale, vector if rows == 1 else None), "warning")
        yield from self.unused_width()

    def unused_width(self) -> Iterator[Finding]:
        name, value = self.arguments["nRound"]
        if value != (width := align_up(self.values["n"], 16)):
            message = Message(
                "{name} is {value}, but the helper ignores it. The width of the tile is always {width}.",
                name=name,
                value=value,
                width=width,
            )
            yield illegal(name, message, "warning")

    def l1_to_l0(self, down: str, across: str) -> Iterator[Finding]:
        bases = [f"base{alias[0].upper()}" for alias in (down, across)]
        for alias, base in ((down, bases[0]), (across, bases[1]), ("l1Rows", bases[0])):
            name, value = self.arguments[alias]
            if (kept := align_down(value, self.values[base])) != value:
                message = Message(
                    "{name} is {value}, which is not a whole number of fractals. The helper rounds it down to {kept}.",
                    name=name,
                    value=value,
                    kept=kept,
                )
                yield illegal(name, message)
        for name, value in (self.arguments[base] for base in bases):
            if value != 16:
                message = Message("{name} is {value}; a float16 fractal is 16 × 16.", name=name, value=value)
                order = Message("The signature has K before N, though its comment has N first.")
                yield illegal(name, sentences(message, order if down == "kRound" else None))
        name, height = self.arguments["l1Rows"]
        if height < self.values[down] and self.values[across] > 16:
            message = Message(
                "{name} is {height}, less than the height of the part that is loaded. It must be the height of the "
                "whole L1 tile.",
                name=name,
                height=height,
            )
            yield illegal(name, message)
        if down == "mRound" and self.call.arch == ARCH_950:
            yield illegal("chip", Message("This helper writes A as Zz, but Mmad on the 950 reads L0A as Nz."))

    def l0c_to_gm(self) -> Iterator[Finding]:
        if not self.values["ndFlagIsSet"]:
            message = Message(
                "The helper does not set the ND register. Its caller must run SetFixpipeNz2ndFlag with ndNum = 1. The "
                "picture assumes that the caller did."
            )
            yield illegal("ndFlagIsSet", message, "warning")
        rows, (name, padded) = self.values["m"], self.arguments["mRound"]
        if padded < rows or padded % 16:
            message = Message(
                "{name} is {padded}; Mmad pads {rows} rows to a multiple of 16.", name=name, padded=padded, rows=rows
            )
            yield illegal(name, message)
        yield from self.unused_width()

    def bursts(self) -> Iterator[Finding]:
        (name, pitch), (rows_name, rows), columns = self.arguments["ld"], self.arguments["m"], self.values["n"]
        if pitch < columns and rows > 1:
            message = Message(
                "{name} is {pitch}, less than the row length {columns}. The gap is unsigned, so it wraps around.",
                name=name,
                pitch=pitch,
                columns=columns,
            )
            yield illegal(name, message)
        if rows > 4095:
            message = Message(
                "{name} is {rows}, but one call moves at most 4095 rows, and the helper does not split the copy.",
                name=rows_name,
                rows=rows,
            )
            yield illegal(rows_name, message)

    def gm_to_ub(self) -> Iterator[Finding]:
        yield from self.bursts()
        columns, left, right = (self.values[alias] for alias in ("n", "left", "right"))
        if not left + right:
            return
        c0 = elements_per_block(self.call.dtype.bits)
        spilled = ceil_div(left + columns + right, c0) - ceil_div(columns, c0)
        name, value = self.arguments["left" if left else "right"]
        gap = self.values["ubGap"] + spilled
        message = sentences(
            Message(
                "{name} is {value}, but the helper always passes isPad = false, so the padding has arbitrary values, "
                "not zeros.",
                name=name,
                value=value,
            ),
            Message("The padded rows use more data blocks, so Ub2Gm needs a UB gap of {gap} data blocks.", gap=gap)
            if spilled
            else None,
            Message("Ub2Gm cannot skip padding on the left.") if left else None,
        )
        yield illegal(name, message, "warning")


_TRAPS: dict[str, Callable[[_Traps], Iterator[Finding]]] = {
    "Gm2L1_Nd2Nz": _Traps.gm_to_l1,
    "L12L0_Nz2Zz": lambda traps: traps.l1_to_l0("mRound", "kRound"),
    "L12L0_Nz2Zn": lambda traps: traps.l1_to_l0("kRound", "nRound"),
    "L0C2Gm_Nz2Nd": _Traps.l0c_to_gm,
    "Gm2Ub": _Traps.gm_to_ub,
    "Ub2Gm": _Traps.bursts,
}


def helper_findings(op: str, values: Mapping[str, int], call: Call) -> Iterator[Finding]:
    yield from _TRAPS[op](_Traps(op, values, call))
    is_fallback = op == "Gm2L1_Nd2Nz" and values["ld"] >= STRIDE_LIMIT
    # The helper's own finding has named the argument behind these fields.
    explained = ROW_PITCHES if is_fallback else ("srcStride",) if op == "L0C2Gm_Nz2Nd" else ()
    for finding in call_findings(call):
        if finding.field not in explained or (finding.severity == "error" and not is_fallback):
            yield replace(
                finding, message=Message("In the call that the helper issues: {fault}", fault=finding.message)
            )
