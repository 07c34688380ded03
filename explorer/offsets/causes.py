"""The likely causes of differences: the simplest edit to the formulas that gives every printed value of a column."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from explorer.basics.arith import Array, Column, Mask
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Series, sentences
from explorer.basics.quantities import row_count
from explorer.core.formula.syntax import Expression, parse
from explorer.core.formula.table import Table
from explorer.offsets.columns import planned_values
from explorer.offsets.comparison import Comparison
from explorer.offsets.guesses import CANDIDATE, Edits, Guess, Guesser, shown
from explorer.offsets.rows import listed_cores

_SAMPLE_ROWS = 24
# Effort counts trials on the sample. A trial on all rows costs more, by their number.
_EFFORT_PER_COLUMN = 4000
_EFFORT = 12_000
_ROWS_PER_EFFORT = 5000
_STAND_IN = "printed value"


@dataclass(frozen=True)
class Cause:
    """`formulas`, put into the case, reproduce the prints of `columns`. The kind "unknown" claims nothing."""

    kind: str
    columns: list[str]
    message: Message
    formulas: Edits = field(default_factory=dict)


def find_causes(comparison: Comparison) -> list[Cause]:
    """Each differing column is in exactly one cause."""
    return _Search(comparison).causes() if comparison.wrong else []


def _texts(table: Table) -> Edits:
    """Whole texts, so that a declared type stays."""
    return {name: expression.text for name, expression in table.formulas.items()}


def _value_of(text: str) -> str:
    expression = parse(text, "formula")
    return expression.source(expression.root)


def _with_value(expression: Expression, other: Expression) -> str:
    """The first formula's declaration around the second one's value."""
    text, root = expression.text, expression.root
    return text[: root.start] + other.text[other.root.start : other.root.end] + text[root.end :]


def _spread(mask: Mask) -> Column:
    rows = np.flatnonzero(mask)
    if len(rows) <= _SAMPLE_ROWS:
        return rows
    # Even spacing would fall in step with the loops.
    return np.append(rows[[0, -1]], np.random.default_rng(0).choice(rows[1:-1], _SAMPLE_ROWS - 2, replace=False))


class _Search:
    """`table` takes on each cause that is found, so that one fault is not reported again for what it feeds."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.printed, self.table = comparison, comparison.printed, comparison.table
        self.pending = sorted(comparison.wrong, key=lambda name: len(self.table.upstream({name})))
        self.effort = _EFFORT

    def causes(self) -> list[Cause]:
        found = []
        while self.pending:
            column = self.pending[0]
            found.append(self._field(column) or self._swapped(column) or self._fitted(column) or self._unknown(column))
            self.pending = [name for name in self.pending if name not in found[-1].columns]
        return found

    def _agrees(self, name: str, table: Table, source: str = "") -> bool:
        return not self.printed[name].differs(planned_values(table, source or name)).any()

    def _edited(self, edits: Mapping[str, str]) -> Table | None:
        self.effort -= 5 + self.table.rows // _ROWS_PER_EFFORT
        try:
            return Table(self.table.constants, self.table.indices, _texts(self.table) | dict(edits))
        except CaseError:
            return None

    def _field(self, column: str) -> Cause | None:
        values = set(self.printed[column].values[self.printed[column].present].tolist())
        if column in self.table.values or len(values) > 1:
            return None
        message = Message(
            "{name} is {printed} in every print, but {planned} in the case. Set it to the device's value in the case, "
            "then compare again.",
            name=column,
            printed=values.pop(),
            planned=self.table.constants[column],
        )
        return Cause("field", [column], message)

    def _swapped(self, column: str) -> Cause | None:
        for other in self.pending[1:]:
            if self._agrees(column, self.table, other) and self._agrees(other, self.table, column):
                formulas, pair = self.table.formulas, [column, other]
                swapped = (pair, pair[::-1]) if formulas.keys() >= set(pair) else ()
                edits = {name: _with_value(formulas[name], formulas[source]) for name, source in swapped}
                table = self._edited(edits) if edits else None
                message = Message(
                    "{first} and {second} are swapped: each has the other's value in every row.",
                    first=column,
                    second=other,
                )
                if table and not self._breaks(table):
                    pair, self.table = [name for name in self.pending if self._agrees(name, table)], table
                    return Cause("swap", pair, message, edits)
                return Cause("swap", pair, sentences(message, Message("Check the order of the print's arguments.")))
        return None

    def _breaks(self, table: Table) -> bool:
        return any(self._agrees(name, self.table) and not self._agrees(name, table) for name in self.printed)

    def _fitted(self, column: str) -> Cause | None:
        """Of the guesses that fit, the first among those that explain the most columns."""
        target = column if column in self.table.formulas else _STAND_IN
        stand_in = {} if target == column else {target: column}
        roots = self.table.upstream({column})
        related = [name for name in self.pending if name == column or self.table.upstream({name}) & roots]
        trial = _Trial(self, column, target, stand_in)
        best: tuple[Guess, Table, list[str]] | None = None
        for guess in itertools.islice(trial.guesser.guesses(), _EFFORT_PER_COLUMN):
            self.effort -= 1
            if self.effort < 0:
                break
            if not trial.fits(guess.edits) or not (table := self._edited(guess.edits)):
                continue
            if not self._agrees(column, table, target) or (set(guess.edits) != {target} and self._breaks(table)):
                continue
            explained = [name for name in related if name == column or self._agrees(name, table)]
            if best is None or len(explained) > len(best[2]):
                best = guess, table, explained
            if len(explained) == len(related):
                break
        return self._accept(column, *best) if best else None

    def _accept(self, column: str, guess: Guess, table: Table, explained: list[str]) -> Cause:
        before, after = _texts(self.table), guess.edits
        fits = [
            Message(
                "{name} fits {fitted}, expected {expected}",
                name=name if name in before else column,
                fitted=shown(_value_of(text)),
                expected=shown(_value_of(before.get(name, column))),
            )
            for name, text in after.items()
        ]
        rows = int(np.logical_or.reduce([self.comparison.wrong[name] for name in explained]).sum())
        columns = ", ".join(explained)
        if rows > 1:
            reach = Message("This explains all {rows:,} differing rows of {columns}.", rows=rows, columns=columns)
        else:
            reach = Message(
                "This explains the only differing row of {columns}. One row is weak evidence.", columns=columns
            )
        message = sentences(Message("{fits}.", fits=Series("; ", fits)), guess.why, reach)
        if _STAND_IN in after:
            return Cause(guess.kind, explained, message)
        if self._breaks(table):
            doubt = Message(
                "The values that are computed from it are correct, so the error may be in the print statement itself."
            )
            message = sentences(message, doubt)
        else:
            self.table = table
        return Cause(guess.kind, explained, message, after)

    def _unknown(self, column: str) -> Cause:
        wrong, table = self.comparison.wrong[column], self.comparison.table
        rows, cores = row_count(int(wrong.sum())), listed_cores(np.unique(table["core"][wrong]).tolist())
        if self.effort >= 0:
            outcome = Message("None of the tested formula changes explains {name}.", name=column)
        else:
            outcome = Message("The search reached its limit before it found a cause for {name}.", name=column)
        if table.evaluate(self.comparison.blocks.tail)[wrong].all():
            extent = Message("It differs in {rows}, on {cores}, only in tails.", rows=rows, cores=cores)
        else:
            extent = Message("It differs in {rows}, on {cores}.", rows=rows, cores=cores)
        advice = Message("Also print the variables that it is computed from, and compare again.")
        return Cause("unknown", [column], sentences(outcome, extent, advice))


class _Trial:
    """A few wrong and right rows, on which a guess is quickly turned down."""

    def __init__(self, search: _Search, column: str, target: str, stand_in: Edits) -> None:
        table, printed = search.table, search.printed[column]
        wrong = printed.differs(planned_values(table, column))
        rows = np.concatenate([_spread(wrong), _spread(printed.present & ~wrong)])
        indices = {name: values[rows] for name, values in table.indices.items()}
        self.sample = sample = Table(table.constants, indices, _texts(table) | stand_in)
        self.target, self.actual, self.texts = target, printed.values[rows], _texts(sample)
        self.sources = {name: sample.upstream({name}) for name in sample.upstream({target})}
        self.known = {name: planned_values(sample, name) for name in sample.names}
        self.guesser = Guesser(sample, target, self.actual, search.comparison.blocks.tail, self)

    def outcome(self, edits: Edits) -> Array | None:
        return self._evaluated(edits, self.known)

    def may_fit(self, edits: Edits, candidates: Array) -> Mask:
        """One evaluation for all candidates, each on its own copy of the sample."""
        count = len(candidates)
        copies = {name: np.tile(values, count) for name, values in self.known.items()}
        values = self._evaluated(edits, copies | {CANDIDATE: candidates.ravel()})
        if values is None:  # one candidate divides by zero, for example
            return np.ones(count, bool)
        return np.asarray((values.reshape(count, -1) == self.actual).all(axis=1))

    def _evaluated(self, edits: Edits, columns: Mapping[str, Array]) -> Array | None:
        """Only the formulas between the edits and the column are evaluated again."""
        stale = {name: self.texts[name] for name, sources in self.sources.items() if sources & edits.keys()}
        known = {name: values for name, values in columns.items() if name not in stale}
        try:
            return planned_values(Table(self.sample.constants, known, stale | edits), self.target)
        except CaseError:
            return None

    def fits(self, edits: Edits) -> bool:
        values = self.outcome(edits)
        return values is not None and bool((values == self.actual).all())
