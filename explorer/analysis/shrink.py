"""Search for a small shape that still fails, and for a passing shape next to it."""

import bisect
import contextlib
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.analysis.variables import Variable, parse_values, variable_named, variables_of, with_values
from explorer.basics.errors import CaseError
from explorer.basics.fields import INT32_MAX
from explorer.basics.messages import Message
from explorer.core.cases.document import CaseSource
from explorer.core.findings import Finding
from explorer.core.running.machine import Progress
from explorer.planning.plan import Plan
from explorer.planning.registry import plan

DEFAULT_TRIALS = 600
MAX_TRIALS = 20_000
MAX_FIELDS = 8
# A plan counts as one more trial for each this many of its blocks, so that huge plans bound the work too.
BLOCKS_PER_TRIAL = 20_000
_NEIGHBOUR_SHARE = 0.2
# A passing neighbour is of use only if it is about as small as the failing shape.
_NEIGHBOUR_GROWTH = 4
_ROUND_POWERS = 10
_SMALL_VALUE = 8
# Fields that choose a behaviour by a number, and are no part of a shape.
_CHOICE = re.compile(r"(Mode|Type)$")
Point = tuple[int, ...]


@dataclass(frozen=True)
class Shrunk:
    """`failing` and `passing` are cases, or None if there was none to find; the `*_values` are their varied fields.

    `smallest` says that every shape with a smaller product of sizes was tried.
    """

    failing: dict[str, Any] | None
    failing_values: dict[str, int]
    finding: Finding | None
    passing: dict[str, Any] | None
    passing_values: dict[str, int]
    trials: int
    smallest: bool

    def summary(self) -> list[Message]:
        def shape(values: Mapping[str, int]) -> str:
            return ", ".join(f"{name} = {value}" for name, value in values.items())

        if not self.failing or not self.finding:
            return [
                Message(
                    "None of the {trials:,} shapes tried in these ranges fails in the same way.", trials=self.trials
                )
            ]
        return [
            Message("The smallest failing shape in these ranges: {shape}.", shape=shape(self.failing_values))
            if self.smallest
            else Message("The smallest failing shape found: {shape}.", shape=shape(self.failing_values)),
            self.finding.headline,
            Message("A passing neighbour: {shape}.", shape=shape(self.passing_values))
            if self.passing
            else Message("No passing shape was found."),
            Message("Shapes tried: {trials:,}.", trials=self.trials),
        ]


class _OutOfTrialsError(Exception):
    pass


class _Search:
    """A point holds a position in each field's ascending values."""

    def __init__(
        self,
        case: Mapping[str, Any],
        axes: Mapping[Variable, Sequence[int]],
        kind: str,
        budget: int,
        progress: Progress | None,
    ) -> None:
        self.case, self.variables, self.axes = case, list(axes), list(axes.values())
        self.kind, self.budget, self.progress = kind, budget, progress
        self.errors: dict[Point, list[Finding] | None] = {}
        self.blocks: dict[Point, int] = {}
        self.spent, self.allowance = 0.0, (1 - _NEIGHBOUR_SHARE) * budget
        self.best: Point | None = None

    def values(self, point: Point) -> dict[Variable, int]:
        return {
            variable: axis[position] for variable, axis, position in zip(self.variables, self.axes, point, strict=True)
        }

    def size(self, point: Point) -> tuple[int, Point]:
        return math.prod(max(abs(value), 1) for value in self.values(point).values()), point

    def errors_at(self, point: Point) -> list[Finding] | None:
        """None for a shape that is refused: it neither fails nor passes."""
        if point not in self.errors:
            if self.spent >= self.allowance:
                raise _OutOfTrialsError
            self.errors[point], self.spent = None, self.spent + 1
            with contextlib.suppress(CaseError):
                planned = plan(with_values(self.case, self.values(point)))
                self.blocks[point] = planned.log.blocks.table.rows
                self.spent += self.blocks[point] / BLOCKS_PER_TRIAL
                self.errors[point] = [finding for finding in planned.check() if finding.severity == "error"]
            if self.progress:
                self.progress(min(self.spent / self.budget, 1.0))
        return self.errors[point]

    def fails(self, point: Point) -> bool:
        found = any(finding.kind == self.kind for finding in self.errors_at(point) or ())
        if found and (self.best is None or self.size(point) < self.size(self.best)):
            self.best = point
        return found

    def start(self, point: Point) -> None:
        """From the case's own shape if it fails, or else from random ones, small ones first."""
        rng = np.random.default_rng(0)
        guesses = (
            tuple(int(len(axis) ** rng.random() + rng.random()) - 1 for axis in self.axes) for _ in range(self.budget)
        )
        any(map(self.fails, itertools.chain([point], guesses)))

    def descend(self) -> None:
        """Lower one field at a time to its first failing landmark, then halve the gap to the landmark before it."""
        before = None
        while self.best is not None and self.best != before:
            before = self.best
            for field in sorted(range(len(self.axes)), key=lambda field: -before[field]):
                point, passes = self.best, -1
                for position in (*self._landmarks(field, point[field]), point[field]):
                    if self.fails(_moved(point, field, position)):
                        break
                    passes = position
                while position - passes > 1:
                    middle = (position + passes) // 2
                    passes, position = (
                        (passes, middle) if self.fails(_moved(point, field, middle)) else (middle, position)
                    )

    def _landmarks(self, field: int, below: int) -> list[int]:
        """The first values, and those round each power of two, where tails and widths change."""
        near = (2**power + shift for power in range(63) for shift in (0, 1))
        return sorted(
            {p for p in (0, 1, 2, *(bisect.bisect_left(self.axes[field], value) for value in near)) if p < below}
        )

    def exhaust(self) -> bool:
        """Try every smaller shape, smallest first. True if there were few enough."""
        limit = self.size(self.best)[0] if self.best else math.inf
        smaller = list(itertools.islice(self._points_under(limit, ()), 4 * self.budget + 1))
        any(map(self.fails, sorted(smaller, key=self.size)))
        return len(smaller) <= 4 * self.budget

    def _points_under(self, limit: float, start: Point) -> Iterator[Point]:
        if len(start) == len(self.axes):
            yield start
            return
        axis = self.axes[len(start)]
        for position in range(len(axis)):
            point = (*start, position)
            if axis[position] > 0 and self.size(point + (0,) * (len(self.axes) - len(point)))[0] >= limit:
                return
            yield from self._points_under(limit, point)

    def neighbour(self, point: Point) -> Point | None:
        """The nearest passing shape that differs in one field, or failing that any passing shape seen."""
        self.allowance = max(self.budget, self.spent + _NEIGHBOUR_SHARE * self.budget)
        moves = [
            (abs(position - point[field]), _moved(point, field, position), (field, position > point[field]))
            for field, axis in enumerate(self.axes)
            for position in {*range(point[field] - 4, point[field] + 5), *self._landmarks(field, len(axis))}
            if 0 <= position < len(axis)
        ]
        most_blocks, too_far = max(_NEIGHBOUR_GROWTH * self.blocks[point], BLOCKS_PER_TRIAL), set()
        with contextlib.suppress(_OutOfTrialsError):
            for _, candidate, direction in sorted(moves):
                if direction in too_far:
                    continue
                if self.errors_at(candidate) == []:
                    return candidate
                if self.blocks.get(candidate, 0) > most_blocks:
                    too_far.add(direction)
            if [] not in self.errors.values():
                any(self.errors_at(candidate) == [] for candidate in self._round_shapes())
        passing = [seen for seen, errors in self.errors.items() if errors == []]
        return min(passing, key=lambda seen: np.abs(np.subtract(seen, point)).sum(), default=None)

    def _round_shapes(self) -> Iterator[Point]:
        """Every field at the same power of two, for a bug that only several aligned sizes hide."""
        for power in range(_ROUND_POWERS):
            yield tuple(min(bisect.bisect_left(axis, 2**power), len(axis) - 1) for axis in self.axes)


def _moved(point: Point, field: int, position: int) -> Point:
    return (*point[:field], position, *point[field + 1 :])


def _ascending(given: object, field: str) -> Sequence[int]:
    is_pair = isinstance(given, tuple | list) and len(given) == 2
    values = parse_values("{}..{}".format(*given) if is_pair else given, field)  # type: ignore[misc]
    return sorted(values) if isinstance(values, list) else values if values.step > 0 else values[::-1]


def default_range(variable: Variable) -> str:
    """Up to the case's own value. A small value gets room above it, where a passing shape may lie."""
    high = variable.value if variable.value > _SMALL_VALUE else 2 * _SMALL_VALUE
    return f"{min(variable.value, 1)}..{high}"


def _is_size(variable: Variable, planned: Plan[Any]) -> bool:
    section, field, *inner = variable.path
    if not variable.is_free or section != "problem" or field not in planned.clean_case["problem"]:
        return False
    if inner:  # an entry of a list, or one of the user's constants
        return abs(variable.value) < 2**62
    return 1 < variable.value < 2**62 and variable.value != INT32_MAX and not _CHOICE.search(variable.name)


def default_ranges(planned: Plan[Any]) -> dict[str, str]:
    """The free sizes that the case's problem gives."""
    sizes = [variable for variable in variables_of(planned).values() if _is_size(variable, planned)]
    largest = sorted(sizes, key=lambda variable: -variable.value)[:MAX_FIELDS]
    return {variable.name: default_range(variable) for variable in sizes if variable in largest}


def shrink(
    case: CaseSource,
    ranges: Mapping[str, object] | None = None,
    *,
    trials: int = DEFAULT_TRIALS,
    progress: Progress | None = None,
) -> Shrunk:
    """`ranges` gives each field to vary as (low, high), as a `range`, or as text such as '1..300'.

    By default the sizes of the problem vary. A shape fails if it has an error of the same kind as the case's first,
    and passes if it has no error at all.
    """
    planned = plan(case)
    kind = next((finding.kind for finding in planned.check() if finding.severity == "error"), None)
    if kind is None:
        raise CaseError("case", Message("has no error finding, so there is nothing to shrink"))
    axes = axes_of(planned, default_ranges(planned) if ranges is None else ranges)
    return smallest_failing(planned.clean_case, axes, kind, trials, progress)


def axes_of(planned: Plan[Any], ranges: Mapping[str, object]) -> dict[Variable, Sequence[int]]:
    """The ascending values of each named field."""
    if not 1 <= len(ranges) <= MAX_FIELDS:
        raise CaseError("ranges", Message("give a range for 1 to {limit} fields", limit=MAX_FIELDS))
    axes = {}
    for name, given in ranges.items():
        variable = variable_named(planned, name, "ranges")
        if not variable.is_free:
            reason = Message(
                "is worked out by a formula, and a number in its place could hide the bug; vary its inputs"
            )
            raise CaseError(f"ranges.{name}", reason)
        axes[variable] = _ascending(given, f"ranges.{name}")
    return axes


def smallest_failing(
    case: Mapping[str, Any],
    axes: Mapping[Variable, Sequence[int]],
    kind: str,
    trials: int = DEFAULT_TRIALS,
    progress: Progress | None = None,
) -> Shrunk:
    """Search for an error of `kind`, starting from the `value` of each variable. `case` itself need not fail."""
    if not isinstance(trials, int) or not 10 <= trials <= MAX_TRIALS:
        raise CaseError("trials", Message("must lie between 10 and {limit:,}", limit=MAX_TRIALS))
    search, smallest = _Search(case, axes, kind, trials, progress), False
    with contextlib.suppress(_OutOfTrialsError):
        search.start(
            tuple(min(bisect.bisect_left(axis, variable.value), len(axis) - 1) for variable, axis in axes.items())
        )
        search.descend()
        smallest = search.exhaust()
    if search.best is None:
        return Shrunk(None, {}, None, None, {}, len(search.errors), smallest)
    finding = next(finding for finding in search.errors[search.best] or () if finding.kind == kind)
    failing, beside = search.values(search.best), search.neighbour(search.best)
    passing = search.values(beside) if beside else {}
    return Shrunk(
        with_values(search.case, failing),
        {variable.name: value for variable, value in failing.items()},
        finding,
        with_values(search.case, passing) if passing else None,
        {variable.name: value for variable, value in passing.items()},
        len(search.errors),
        smallest,
    )
