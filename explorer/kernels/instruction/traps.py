"""Where the helpers of data_movers.h invite a bug. Arguments go by their short aliases here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from explorer.basics.arith import align_down, align_up, ceil_div
from explorer.core.findings import Finding, illegal
from explorer.hardware.layouts import elements_per_block
from explorer.instructions.call import Call
from explorer.instructions.helpers import HELPERS, STRIDE_LIMIT
from explorer.instructions.parameters import ARCH_950
from explorer.instructions.rules import ROW_PITCHES, call_findings


class _Traps:
    def __init__(self, op: str, values: Mapping[str, int], call: Call) -> None:
        self.values, self.call = values, call
        self.names = {field.alias or field.name: field.name for field in HELPERS[op].parameters}

    def say(self, alias: str, consequence: str, is_error: bool = False) -> Finding:
        name = self.names[alias]
        return illegal(name, f"{name} is {self.values[alias]}{consequence}", "error" if is_error else "warning")

    def gm_to_l1(self) -> Iterator[Finding]:
        rows, padded = self.values["m"], self.values["mRound"]
        if self.values["ld"] >= STRIDE_LIMIT:
            yield self.say(
                "ld",
                ", too much for a 16-bit pitch, so each row gets a call of its own. Those calls pass dstNzNStride = 0 "
                f"and srcDValue = {self.call.fields['srcDValue']}: wrong, but harmless with one row.",
            )
        if padded < rows or padded % 16:
            yield self.say("mRound", f"; an Nz tile of {rows} rows needs a multiple of 16 that holds them.", True)
        elif rows < padded:
            yield self.say(
                "m",
                f". Columns are zero-filled but rows are not: rows {rows}..{padded - 1} keep stale L1 data. "
                "If this is B, give Mmad the true k, or 0 × a stale NaN ruins C."
                + (" If it is A, give Mmad the rounded m: m = 1 reads A as a plain vector." if rows == 1 else ""),
            )
        yield from self.unused_width()

    def unused_width(self) -> Iterator[Finding]:
        if self.values["nRound"] != (width := align_up(self.values["n"], 16)):
            yield self.say("nRound", f", but the helper ignores it: the tile is {width} wide whatever is passed.")

    def l1_to_l0(self, down: str, across: str) -> Iterator[Finding]:
        bases = [f"base{alias[0].upper()}" for alias in (down, across)]
        for alias, base in ((down, bases[0]), (across, bases[1]), ("l1Rows", bases[0])):
            if (kept := align_down(self.values[alias], self.values[base])) != self.values[alias]:
                yield self.say(alias, f", which is not rounded. The helper divides downwards and uses {kept}.", True)
        for base in bases:
            if self.values[base] != 16:
                order = " The signature has K before N, though its comment has N first." if down == "kRound" else ""
                yield self.say(base, f"; a float16 fractal is 16 × 16.{order}", True)
        if self.values["l1Rows"] < self.values[down] and self.values[across] > 16:
            yield self.say("l1Rows", ", less than the slice. It must be the height of the whole L1 tile.", True)
        if down == "mRound" and self.call.arch == ARCH_950:
            yield illegal("chip", "This helper lays A out as Zz, but Mmad on the 950 reads L0A as Nz.")

    def l0c_to_gm(self) -> Iterator[Finding]:
        if not self.values["ndFlagIsSet"]:
            message = "The helper never sets the ND register. Its caller must run SetFixpipeNz2ndFlag with ndNum = 1."
            yield illegal("ndFlagIsSet", f"{message} The picture assumes that.", "warning")
        if self.values["mRound"] < self.values["m"] or self.values["mRound"] % 16:
            yield self.say("mRound", f"; Mmad pads {self.values['m']} rows to a multiple of 16.", True)
        yield from self.unused_width()

    def bursts(self) -> Iterator[Finding]:
        if self.values["ld"] < self.values["n"] and self.values["m"] > 1:
            yield self.say("ld", f", less than a row of {self.values['n']}: the unsigned gap wraps round.", True)
        if self.values["m"] > 4095:
            yield self.say("m", ", and nothing splits the copy: one call moves at most 4095 rows.", True)

    def gm_to_ub(self) -> Iterator[Finding]:
        yield from self.bursts()
        columns, left, right = (self.values[alias] for alias in ("n", "left", "right"))
        if not left + right:
            return
        c0 = elements_per_block(self.call.dtype.bits)
        consequence = ", but the helper fixes isPad = false: the padding is arbitrary, not zero."
        if spilled := ceil_div(left + columns + right, c0) - ceil_div(columns, c0):
            consequence += f" It spills over, so Ub2Gm needs a UB gap of {self.values['ubGap'] + spilled} blocks."
        yield self.say("left" if left else "right", consequence + " Ub2Gm cannot skip a left pad." * bool(left))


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
    for finding in call_findings(call):
        if not (is_fallback and finding.field in ROW_PITCHES):
            yield replace(finding, message=f"In the call that it issues, {finding.message}")
