"""Edits to formulas that could turn the plan's values into the printed ones, simplest kind first."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple, Protocol

import numpy as np

from explorer.basics.arith import Array, Mask
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, sentences
from explorer.core.formula.ctypes import CType
from explorer.core.formula.syntax import Node, parse
from explorer.core.formula.table import Table
from explorer.offsets.columns import comparable_names, planned_values

Edits = dict[str, str]
CANDIDATE = "_candidate"
_SLIPS = {"+": "-", "-": "+", "/": "%", "%": "/", "<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "&&": "||"}
_COUSINS = {"Min": ["Max"], "Max": ["Min"], "AlignUp": ["AlignDown", "CeilDiv"], "AlignDown": ["AlignUp"]}


def shown(formula: str) -> str:
    return formula.replace(" * ", "·")


class Guess(NamedTuple):
    kind: str
    edits: Edits
    why: Message


class Term(NamedTuple):
    """A part of a formula."""

    formula: str
    text: str
    node: Node
    is_whole: bool

    @property
    def source(self) -> str:
        return self.text[self.node.start : self.node.end]

    @property
    def closed(self) -> str:
        return f"({self.source})" if self.node.kind in ("binary", "choose") else self.source

    @property
    def as_factor(self) -> str:
        return self.source if self.node.symbol in ("*", "/", "%") else self.closed

    @property
    def as_addend(self) -> str:
        return self.source if self.node.symbol in ("+", "-") else self.as_factor

    def becomes(self, source: str, enclose: bool = False) -> Edits:
        before, after = self.text[: self.node.start], self.text[self.node.end :]
        enclose = enclose and not self.is_whole and not (before.endswith("(") and after.startswith(")"))
        return {self.formula: before + (f"({source})" if enclose else source) + after}


class Trial(Protocol):
    def outcome(self, edits: Edits) -> Array | None:
        """The column under the edits, or None if they cannot be evaluated."""

    def may_fit(self, edits: Edits, candidates: Array) -> Mask:
        """For each row of `candidates`, whether the edits may give the prints when CANDIDATE has those values."""


class Guesser:
    """Works on a sample of rows."""

    def __init__(self, sample: Table, column: str, actual: Array, tail: str, trial: Trial) -> None:
        self.sample, self.column, self.tail, self.trial = sample, column, tail, trial
        self.actual, self.expected = actual.astype(object), planned_values(sample, column).astype(object)
        self.error = self.actual - self.expected
        # Any single value can be met by fitting a number, so that proves nothing.
        self.can_fit = np.count_nonzero(self.error) > 1
        self.terms = []
        for name in sorted(sample.upstream({column}), key=lambda name: (-len(sample.upstream({name})), name)):
            text, root = sample.formulas[name].text, sample.formulas[name].root
            if root.kind == "cast" and root.start == root.operands[0].start:
                root = root.operands[0]  # the conversion to a declared type is not a part of the text
            self.terms += [Term(name, text, node, node is root) for node in root.walk() if node.kind != "group"]
        self.whole = self.terms[0]
        self.variables = {name: planned_values(sample, name) for name in comparable_names(sample) if name != column}

    def guesses(self) -> Iterator[Guess]:
        yield from self._wraps(32, 64)
        yield from self._branches()
        yield from self._literals(self.column, round_only=True)
        yield from self._factors([self.whole], round_only=True)
        yield from self._paddings()
        yield from self._lost_factors()
        yield from self._shifts([self.whole])
        yield from self._wraps(16, 8)
        yield from self._swaps()
        yield from self._variables()
        yield from self._literals()
        yield from self._factors(self.terms)
        yield from self._shifts(self.terms[1:])
        yield from self._operators()
        yield from self._drifts()
        yield from self._tails_only()

    def _values(self, source: str) -> Array | None:
        try:
            return self.sample.evaluate(source).astype(object)
        except CaseError:
            return None

    def _step_to_fit(self, term: Term, probe: str) -> Fraction | None:
        """How many times the change that `probe` makes gives the error, if that is one number on every row."""
        probed = self.trial.outcome(term.becomes(probe, enclose=True))
        return None if probed is None else _ratio(self.error, probed.astype(object) - self.expected)

    def _wraps(self, *widths: int) -> Iterator[Guess]:
        for term in self.terms:
            values = self._values(term.source)
            for ctype in (CType(bits, signed) for bits in widths for signed in (True, False)):
                if values is not None and not ctype.holds(values.min(), values.max()):
                    why = Message(
                        "{term} overflows {ctype}. Use a wider type for the variable or for the print format.",
                        term=shown(term.source),
                        ctype=ctype,
                    )
                    yield Guess("wrap", term.becomes(f"({ctype}){term.closed}"), why)

    def _literals(self, formula: str = "", round_only: bool = False) -> Iterator[Guess]:
        for term in self.terms:
            if term.node.kind != "number" or formula not in ("", term.formula):
                continue
            old, change = term.node.value, self._step_to_fit(term, f"{term.source} + 1")
            fitted = [old + int(change)] if change and change.denominator == 1 else []
            for new in dict.fromkeys([*fitted, old * 2, old // 2, old * 4, old // 4, old + 1, old - 1]):
                is_round = old > 1 and _is_round(Fraction(new, old))
                if new != old and (is_round or (self.can_fit and not round_only)):
                    why = Message("{found} is used instead of {expected}.", found=new, expected=old)
                    edits = term.becomes(str(new), enclose=new < 0)
                    yield Guess("factor" if is_round else "constant", edits, _with_unit_hint(why) if is_round else why)

    def _factors(self, terms: list[Term], round_only: bool = False) -> Iterator[Guess]:
        for term in terms:
            change = self._step_to_fit(term, f"{term.closed} * 2")
            if change == -1 and not round_only:
                yield Guess("term", term.becomes("0"), Message("The term {term} is missing.", term=shown(term.source)))
            elif change and change != -1:
                factor = change + 1
                is_plain = self.can_fit and (factor.denominator == 1 or term.node.kind == "name")
                if _is_round(factor) or (is_plain and not round_only):
                    scale = f" * {factor.numerator}" * (factor.numerator != 1)
                    scale += f" / {factor.denominator}" * (factor.denominator != 1)
                    why = Message("{term} is multiplied by {factor}.", term=shown(term.source), factor=str(factor))
                    why = _with_unit_hint(why) if _is_round(factor) else why
                    yield Guess("factor" if term.is_whole else "term", term.becomes(term.as_factor + scale, True), why)

    def _lost_factors(self) -> Iterator[Guess]:
        """A product without one of its factors. In (a + b) * f, the brackets may be lost too."""
        for term in self.terms:
            if term.node.kind != "binary" or term.node.symbol != "*":
                continue
            for kept, factor in itertools.permutations(term._replace(node=operand) for operand in term.node.operands):
                if factor.node.kind == "number":
                    continue
                yield Guess("term", term.becomes(kept.closed), _lacks(kept, factor))
                inner = kept.node.operands[0] if kept.node.kind == "group" else kept.node
                if inner.kind == "binary" and inner.symbol in ("+", "-"):
                    left, right = (term._replace(node=operand) for operand in inner.operands)
                    scaled_left, scaled_right = (f"{side.as_factor} * {factor.closed}" for side in (left, right))
                    for bare, source in (
                        (left, f"{left.as_addend} {inner.symbol} {scaled_right}"),
                        (right, f"{scaled_left} {inner.symbol} {right.as_factor}"),
                    ):
                        yield Guess("term", term.becomes(source, enclose=True), _lacks(bare, factor))

    def _shifts(self, terms: list[Term]) -> Iterator[Guess]:
        for term in terms:
            change = self._step_to_fit(term, f"{term.closed} + 1")
            if change and change.denominator == 1 and (self.can_fit or abs(change) == 1):
                edits = term.becomes(f"{term.as_addend} {_signed(int(change))}", enclose=True)
                why = Message(
                    "The constant {change:+} is added to {term}.", term=shown(term.source), change=int(change)
                )
                yield Guess("shift", edits, why)

    def _branches(self) -> Iterator[Guess]:
        tails = self._values(self.tail)
        in_tails = tails is not None and not self.error[tails == 0].any()
        for term in self.terms:
            node = term.node
            if node.kind == "choose" or (node.kind == "call" and node.symbol != "CeilDiv"):
                for operand in node.operands[-2:] if "Align" not in node.symbol else node.operands[:1]:
                    kept = term._replace(node=operand)
                    if in_tails:
                        why = Message(
                            "Only tails are wrong: {term} is always used, without the adjustment for a tail.",
                            term=shown(kept.source),
                        )
                    else:
                        why = Message(
                            "{term} is always used, without the condition, limit or alignment.", term=shown(kept.source)
                        )
                    edits = term.becomes(kept.source if term.is_whole else kept.closed)
                    yield Guess("tail" if in_tails else "term", edits, why)

    def _paddings(self) -> Iterator[Guess]:
        for unit in (16, 32, 8, 64):
            edits = self.whole.becomes(f"AlignUp({self.whole.source}, {unit})")
            yield Guess(
                "padding",
                edits,
                Message("The length aligned up to {unit} is used instead of the real length.", unit=unit),
            )

    def _swaps(self) -> Iterator[Guess]:
        named = [term for term in self.terms if term.node.kind == "name"]
        varying = [name for name, values in self.variables.items() if (values != values[0]).any()]
        pairs = {tuple(sorted((a.source, b.source))) for a, b in itertools.combinations(named, 2)}
        for first, second in sorted(pair for pair in pairs if pair[0] != pair[1]):
            other, edits = {first: second, second: first}, Edits()
            for term in sorted((term for term in named if term.source in other), key=lambda term: -term.node.start):
                edits |= term._replace(text=edits.get(term.formula, term.text)).becomes(other[term.source])
            why = Message("{first} and {second} are swapped.", first=first, second=second)
            for name, text in edits.items():
                if {first, second} <= {term.source for term in named if term.formula == name}:
                    yield Guess("swap", {name: text}, why)
            if len(edits) > 1 and first in varying and second in varying:
                yield Guess("swap", edits, why)

    def _variables(self) -> Iterator[Guess]:
        alike: dict[tuple[int, ...], list[str]] = {}
        for name, values in self.variables.items():
            alike.setdefault(tuple(values.tolist()), []).append(name)
        # Some field is always 0 or 1, and would stand in for a term that is left out.
        groups = [names for numbers, names in alike.items() if set(numbers) not in ({0}, {1})]
        candidates = np.array([self.variables[names[0]] for names in groups])
        for term in self.terms if groups else ():
            if term.is_whole or term.node.kind in ("name", "index"):
                for names in itertools.compress(groups, self.trial.may_fit(term.becomes(CANDIDATE), candidates)):
                    if usable := [name for name in names if term.formula not in self.sample.upstream({name})]:
                        usable.sort(key=lambda name: -len({*_pairs(name)} & {*_pairs(term.source)}))
                        yield Guess("variable", term.becomes(usable[0]), _wrong_variable(usable, term))

    def _operators(self) -> Iterator[Guess]:
        for term in self.terms:
            if len(term.node.operands) == 2:
                symbol = term.node.symbol
                left, right = (term._replace(node=operand).closed for operand in term.node.operands)
                sources = [f"{cousin}({left}, {right})" for cousin in _COUSINS.get(symbol, [])]
                sources += [f"{left} {_SLIPS[symbol]} {right}"] if symbol in _SLIPS else []
                sources += {"CeilDiv": [f"{left} / {right}"], "/": [f"CeilDiv({left}, {right})"]}.get(symbol, [])
                for source in sources:
                    why = Message(
                        "{found} is used instead of {expected}.", found=shown(source), expected=shown(term.source)
                    )
                    yield Guess("term", term.becomes(source, True), why)

    def _drifts(self) -> Iterator[Guess]:
        for name in self.sample.names if self.can_fit else ():
            slope = _ratio(self.error, planned_values(self.sample, name).astype(object))
            if slope and slope.denominator == 1 and self.column not in self.sample.upstream({name}):
                edits = self.whole.becomes(f"{self.whole.as_addend} {_signed(int(slope))} * {name}")
                why = Message(
                    "The error changes by {slope:+} each time {name} increases by 1.", name=name, slope=int(slope)
                )
                yield Guess("index", edits, why)

    def _tails_only(self) -> Iterator[Guess]:
        """The tail condition may use the column itself, so it is written out."""
        tails = self._values(self.tail)
        if tails is None or self.error[tails == 0].any() or not self.can_fit:
            return
        inside, whole = tails != 0, self.whole
        condition = self.tail
        for node in sorted(parse(condition, "tail").names(), key=lambda node: -node.start):
            if node.symbol == self.column:
                condition = condition[: node.start] + whole.closed + condition[node.end :]
        sources = [f"{whole.as_addend} {_signed(self.error[inside][0])}", str(self.actual[inside][0])]
        for source in [*(name for name, v in self.variables.items() if (v == self.actual)[inside].all()), *sources]:
            edits = whole.becomes(f"({condition}) ? {source} : {whole.closed}")
            yield Guess(
                "tail", edits, Message("Only tails are wrong. In tails, the value is {term}.", term=shown(source))
            )
        if factor := _ratio(self.actual[inside], self.expected[inside]):
            source = f"{whole.as_factor} * {factor.numerator} / {factor.denominator}".removesuffix(" / 1")
            edits = whole.becomes(f"({condition}) ? {source} : {whole.closed}")
            yield Guess(
                "tail",
                edits,
                Message("Only tails are wrong. In tails, the value is multiplied by {factor}.", factor=str(factor)),
            )


def _with_unit_hint(why: Message) -> Message:
    return sentences(why, Message("Check for bytes used as elements, or for the C0 of another dtype."))


def _lacks(term: Term, factor: Term) -> Message:
    return Message("{term} is not multiplied by {factor}.", term=shown(term.source), factor=shown(factor.source))


def _wrong_variable(names: list[str], term: Term) -> Message:
    """`names` have the same values in the sample; the likeliest comes first."""
    if len(names) == 1:
        return Message("{name} is used instead of {term}.", name=names[0], term=shown(term.source))
    return Message(
        "{name} is used instead of {term}. These have the same values and also fit: {others}.",
        name=names[0],
        others=", ".join(names[1:4]),
        term=shown(term.source),
    )


def _ratio(values: Array, units: Array) -> Fraction | None:
    """The one number by which `units` give `values`."""
    rows = np.flatnonzero(units)
    if rows.size and (values * units[rows[0]] == units * values[rows[0]]).all():
        return Fraction(values[rows[0]], units[rows[0]])
    return None


def _is_round(factor: Fraction) -> bool:
    return factor > 0 and factor.numerator * factor.denominator in (2, 4, 8, 16, 32, 64)


def _signed(number: int) -> str:
    return f"{'-' if number < 0 else '+'} {abs(number)}"


def _pairs(name: str) -> Iterator[tuple[str, str]]:
    """Neighbouring letters, to tell which names look alike."""
    return itertools.pairwise(f" {name.lower()} ")
