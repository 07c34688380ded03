"""Search for a small shape that still fails, and for a passing shape next to it."""

import bisect
import contextlib
import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.analysis.variables import Variable, parse_values, variable_named, variables_of, with_values
from explorer.basics.errors import CaseError
from explorer.basics.fields import INT32_MAX
from explorer.basics.messages import Message
from explorer.core.cases.document import CaseSource
from explorer.core.findings import Finding, errors_in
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
        count = Message("Shapes tried: {trials:,}.", trials=self.trials)
        return [*self.shapes(), count] if self.failing else self.shapes()

    def shapes(self) -> list[Message]:
        """The failing shape, its finding and the passing shape, in words."""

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
            Message("A similar shape that passes: {shape}.", shape=shape(self.passing_values))
            if self.passing
            else Message("No passing shape was found."),
        ]


class OutOfTrialsError(Exception):
    """A search has used its allowance."""


class Search:
    """The shapes tried for one case. A point holds a position in each field's ascending values.

    With `skip_refused`, a shape that the operator's host code refuses neither fails nor passes.
    """

    def __init__(
        self,
        case: Mapping[str, Any],
        axes: Mapping[Variable, Sequence[int]],
        trials: int,
        progress: Progress | None,
        skip_refused: bool,
    ) -> None:
        if not isinstance(trials, int) or not 10 <= trials <= MAX_TRIALS:
            raise CaseError("trials", Message("must be between 10 and {limit:,}", limit=MAX_TRIALS))
        self.case, self.variables, self.axes = case, list(axes), list(axes.values())
        self.budget, self.progress, self.skip_refused = trials, progress, skip_refused
        self.errors: dict[Point, list[Finding] | None] = {}
        self.blocks: dict[Point, int] = {}
        self.spent, self.allowance = 0.0, float(trials)
        self.is_sought: Callable[[Finding], bool] = lambda finding: True
        self.best: Point | None = None

    def point_at(self, values: Sequence[int]) -> Point:
        """The first point at or above these values, as far as the ranges reach."""
        return tuple(
            min(bisect.bisect_left(axis, value), len(axis) - 1) for axis, value in zip(self.axes, values, strict=True)
        )

    @property
    def own_point(self) -> Point:
        return self.point_at([variable.value for variable in self.variables])

    def narrow(self, is_sought: Callable[[Finding], bool], trials: float) -> Shrunk:
        """Spend at most `trials` more on the smallest shape with such an error, and on a passing one beside it."""
        self.is_sought, self.best, smallest = is_sought, None, False
        self.allowance = self.spent + (1 - _NEIGHBOUR_SHARE) * trials
        end = self.spent + trials
        with contextlib.suppress(OutOfTrialsError):
            if not any(map(self.fails, sorted(self.errors, key=self.size))):
                self.start(self.own_point)
            self.descend()
            smallest = self.exhaust()
        if (best := self.best) is None:
            return Shrunk(None, {}, None, None, {}, len(self.errors), smallest)
        self.allowance = max(end, self.spent + _NEIGHBOUR_SHARE * trials)
        failing, beside = self.values(best), self.neighbour(best)
        passing = self.values(beside) if beside else {}
        return Shrunk(
            with_values(self.case, failing),
            {variable.name: value for variable, value in failing.items()},
            next(filter(is_sought, self.errors[best] or ())),
            with_values(self.case, passing) if passing else None,
            {variable.name: value for variable, value in passing.items()},
            len(self.errors),
            smallest,
        )

    def values(self, point: Point) -> dict[Variable, int]:
        return {
            variable: axis[position] for variable, axis, position in zip(self.variables, self.axes, point, strict=True)
        }

    def size(self, point: Point) -> tuple[int, Point]:
        return math.prod(max(abs(value), 1) for value in self.values(point).values()), point

    def errors_at(self, point: Point) -> list[Finding] | None:
        """None for a shape that is refused: it neither fails nor passes."""
        if point not in self.errors:
            if self.spent >= self.allowance or len(self.errors) >= self.budget:
                raise OutOfTrialsError
            self.errors[point], self.spent = None, self.spent + 1
            with contextlib.suppress(CaseError):
                planned = plan(with_values(self.case, self.values(point)))
                self.blocks[point] = planned.log.blocks.table.rows
                self.spent += self.blocks[point] / BLOCKS_PER_TRIAL
                if not (self.skip_refused and _is_refused(planned)):
                    self.errors[point] = errors_in(planned.check())
            if self.progress:
                self.progress(min(self.spent / self.budget, 1.0))
        return self.errors[point]

    def fails(self, point: Point) -> bool:
        found = any(map(self.is_sought, self.errors_at(point) or ()))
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
        smaller = list(itertools.islice(self.points_under(limit), 4 * self.budget + 1))
        any(map(self.fails, sorted(smaller, key=self.size)))
        return len(smaller) <= 4 * self.budget

    def points_under(self, limit: float, start: Point = ()) -> Iterator[Point]:
        if len(start) == len(self.axes):
            yield start
            return
        axis = self.axes[len(start)]
        for position in range(len(axis)):
            point = (*start, position)
            if axis[position] > 0 and self.size(point + (0,) * (len(self.axes) - len(point)))[0] >= limit:
                return
            yield from self.points_under(limit, point)

    def neighbour(self, point: Point) -> Point | None:
        """The nearest passing shape that differs in one field, or failing that any passing shape seen."""
        moves = [
            (abs(position - point[field]), _moved(point, field, position), (field, position > point[field]))
            for field, axis in enumerate(self.axes)
            for position in {*range(point[field] - 4, point[field] + 5), *self._landmarks(field, len(axis))}
            if 0 <= position < len(axis)
        ]
        most_blocks, too_far = max(_NEIGHBOUR_GROWTH * self.blocks[point], BLOCKS_PER_TRIAL), set()
        with contextlib.suppress(OutOfTrialsError):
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
            yield self.point_at([2**power] * len(self.axes))


def _is_refused(planned: Plan[Any]) -> bool:
    return any(finding.kind == "host-refuses" for finding in planned.check())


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


def sizes_of(planned: Plan[Any]) -> list[Variable]:
    """The free sizes that the case's problem gives."""
    variables = variables_of(planned).values()
    if any(variable.extent for variable in variables):
        sizes = [variable for variable in variables if variable.extent and variable.extent.varies]
    else:
        sizes = [variable for variable in variables if _is_size(variable, planned)]
    largest = sorted(sizes, key=lambda variable: -variable.value)[:MAX_FIELDS]
    return [variable for variable in sizes if variable in largest]


def default_ranges(planned: Plan[Any]) -> dict[str, str]:
    return {variable.name: default_range(variable) for variable in sizes_of(planned)}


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
    kind = next((finding.kind for finding in errors_in(planned.check())), None)
    if kind is None:
        raise CaseError("case", Message("has no error, so there is nothing to shrink"))
    axes = axes_of(planned, default_ranges(planned) if ranges is None else ranges)
    search = Search(planned.clean_case, axes, trials, progress, skip_refused=not _is_refused(planned))
    return search.narrow(lambda finding: finding.kind == kind, trials)


def axes_of(planned: Plan[Any], ranges: Mapping[str, object]) -> dict[Variable, Sequence[int]]:
    """The ascending values of each named field."""
    if not 1 <= len(ranges) <= MAX_FIELDS:
        raise CaseError("ranges", Message("give a range for 1 to {limit} fields", limit=MAX_FIELDS))
    axes = {}
    for name, given in ranges.items():
        variable = variable_named(planned, name, "ranges")
        if not variable.is_free:
            reason = Message(
                "is computed by a formula. Replacing it with a number could hide the bug, so vary the formula's "
                "inputs instead"
            )
            raise CaseError(f"ranges.{name}", reason)
        if variable in axes:
            raise CaseError(
                f"ranges.{name}", Message("is the same field as {name}; give only one range for it", name=variable.name)
            )
        axes[variable] = _ascending(given, f"ranges.{name}")
    return axes
