"""Try the sizes at which tilings tend to break, and find the smallest failing shape for each cause of errors."""

import contextlib
import itertools
import math
import random
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from explorer.analysis.shrink import OutOfTrialsError, Point, Search, Shrunk, axes_of, sizes_of
from explorer.analysis.variables import Variable, variables_of
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural
from explorer.core.cases.document import CaseSource
from explorer.core.cases.overrides import listed
from explorer.core.findings import Finding
from explorer.core.running.machine import Progress
from explorer.planning.plan import Plan
from explorer.planning.registry import plan

DEFAULT_TRIALS = 300
_BLOCK_BYTES, _REPEAT_BYTES = 32, 256
_SMALL_PRIMES, _LARGE_PRIMES = (2, 3, 97, 1009), (4099, 13, 251, 10007, 65537)
# Without ranges, a shape stays within this many elements, or within a multiple of the case's own.
_MOST_ELEMENTS, _MOST_GROWTH = 2**22, 4
# The share of the remaining trials that looks for causes. The rest makes their shapes small.
_SHARE_WITH_CAUSES, _SHARE_WITHOUT = 0.5, 0.85


class Probed(list[Shrunk]):
    """One result for each cause of errors, smallest shape first. Of the `trials` shapes, `refused` were not judged."""

    def __init__(self, causes: Iterable[Shrunk], search: Search, limits: list[Message]) -> None:
        super().__init__(causes)
        self.trials = len(search.errors)
        self.refused = sum(errors is None for errors in search.errors.values())
        self._limits = limits
        self._spans = [
            f"{variable.name} = {axis[min(tried)]}..{axis[max(tried)]}"
            for variable, axis, tried in zip(
                search.variables, search.axes, zip(*search.errors, strict=True), strict=True
            )
        ]

    def summary(self) -> list[Message]:
        """What was judged. Each result's `shapes()` tells the rest."""
        judged = self.trials - self.refused
        lines: list[Message] = [
            Plural("{count} cause of errors was found.", "{count} causes of errors were found.", len(self))
            if self
            else Message("No error was found in the shapes that were tried."),
            Message("Shapes checked: {count:,}, within {spans}.", count=judged, spans=", ".join(self._spans)),
        ]
        if self.refused:
            lines.append(
                Message("Shapes that were refused: {count:,}. These do not count as failures.", count=self.refused)
            )
        return lines + self._limits


def _limits(planned: Plan[Any], varied: Collection[Variable]) -> Iterator[Message]:
    """What the shapes that are tried have in common. An error can hide behind it."""
    sizes = [one for one in variables_of(planned).values() if one.extent and one not in varied]
    if sizes:
        entries = ", ".join(f"{size.name} = {size.value}" for size in sizes)
        yield Message(
            "These sizes were not varied: {entries}. By default, a size of 1 stays as it is.", entries=entries
        )
    for size in varied:
        if len({path[:-1] for path in size.paths}) < len(size.paths):
            yield Message(
                "Several axes of one tensor have the size of {name}, so they stayed equal. To vary them separately, "
                "start from a shape in which they differ.",
                name=size.name,
            )
    paths = {variable.path for variable in varied}
    if fixed := [
        one for one in planned.all_overrides if one.section in ("problem", "tiling") and one.path not in paths
    ]:
        yield Message(
            "These values stay fixed when the shape changes, so they can be the cause of an error: {entries}.",
            entries=listed(fixed),
        )


def _cause(finding: Finding) -> Hashable:
    return (finding.kind, finding.file, finding.line) if finding.line else (finding.kind, finding.buffer, finding.field)


def _around(sizes: Iterable[int]) -> list[int]:
    return [size + shift for size in sizes for shift in (1, -1, 0)]


def _awkward_sizes(planned: Plan[Any]) -> list[int]:
    """The most telling come first."""
    records = [one for one in planned.log.records if one.buffer.space == "GM"]
    widths = sorted({max(int(one.buffer.dtype.size), 1) for one in records})
    blocks, repeats = ([size // width for width in widths] for size in (_BLOCK_BYTES, _REPEAT_BYTES))
    tiles = sorted({int(extent.max(initial=1)) for one in records for extent in one.boxes.extents} - {0, 1})
    fields = sorted({one.value for one in variables_of(planned).values() if one.path[0] == "tiling" and one.value > 1})
    cores = planned.usage.cores_available
    sizes = [1, *_around([*blocks, cores]), *_SMALL_PRIMES, *_around([*tiles, *repeats]), *_LARGE_PRIMES]
    sizes += _around(cores * size for size in [*blocks, *tiles])
    sizes += [*(2 * size + 1 for size in [cores, *tiles]), *_around(fields)]
    return [size for size in dict.fromkeys(sizes) if size > 0]


def _default_axes(planned: Plan[Any], awkward: Sequence[int]) -> dict[Variable, Sequence[int]]:
    if not (sizes := sizes_of(planned)):
        raise CaseError("ranges", Message("this case has no size to vary; give a shape, or a range for a field"))
    largest = max(size for size in awkward if size <= _MOST_ELEMENTS)
    return {size: range(min(size.value, 1), max(2 * size.value + 1, largest) + 1) for size in sizes}


def _candidates(search: Search, awkward: Sequence[int], try_ends: bool) -> Iterator[Point]:
    """Each awkward size in each field, in turn with mixtures of such sizes. The smallest shapes fill up the rest."""
    own, rng = [variable.value for variable in search.variables], random.Random(0)
    lowest, highest = ([axis[end] for axis in search.axes] for end in (0, -1))
    choices = [
        [size for size in awkward if axis[0] <= size <= axis[-1]] + [value, value + 1, value - 1, axis[0]]
        for axis, value in zip(search.axes, own, strict=True)
    ]

    def mixture() -> list[int]:
        return [rng.choice(sizes) for sizes in choices]

    def shapes() -> Iterator[Sequence[int]]:
        yield from (own, lowest, highest) if try_ends else (own, lowest)
        for sizes in itertools.zip_longest(*choices):
            for field, size in enumerate(sizes):
                if size is not None:
                    # An operator may refuse the lowest values, so the case's own are tried too.
                    yield from ([*others[:field], size, *others[field + 1 :]] for others in (lowest, own))
            yield mixture()
        yield from (mixture() for _ in range(4 * search.budget))

    yield from map(search.point_at, shapes())
    yield from sorted(itertools.islice(search.points_under(math.inf), search.budget), key=search.size)


def _causes(search: Search) -> list[Hashable]:
    """By their smallest failing shape."""
    points = sorted(search.errors, key=search.size)
    return list(dict.fromkeys(_cause(finding) for point in points for finding in search.errors[point] or ()))


def _narrow(search: Search, cause: Hashable, trials: float) -> Shrunk:
    return search.narrow(lambda finding: _cause(finding) == cause, max(trials, 0))


def _explore(search: Search, candidates: Iterator[Point]) -> None:
    """Look for causes and narrow them, in turn, until the trials or the candidates are used up."""
    narrowed: set[Hashable] = set()
    has_candidates = True
    while has_candidates and (left := search.budget - search.spent) > 0:
        start, has_candidates = search.spent, False
        search.allowance = start + _SHARE_WITHOUT * left
        with contextlib.suppress(OutOfTrialsError):
            for point in candidates:
                has_candidates = True
                if any(_cause(finding) not in narrowed for finding in search.errors_at(point) or ()):
                    search.allowance = start + _SHARE_WITH_CAUSES * left
        while waiting := [cause for cause in _causes(search) if cause not in narrowed]:
            _narrow(search, waiting[0], (search.budget - search.spent) / len(waiting))
            narrowed.add(waiting[0])


def probe(
    case: CaseSource,
    ranges: Mapping[str, object] | None = None,
    *,
    trials: int = DEFAULT_TRIALS,
    progress: Progress | None = None,
) -> Probed:
    """A list with a result like `shrink`'s for each cause of errors: a kind, and a line or a buffer and field.

    `ranges` is as for `shrink`. By default the sizes of the problem vary, also above the case's own. The case itself
    need not fail, and a shape that the host refuses is no failure.
    """
    planned = plan(case)
    if not planned.kernel.has_shape:
        raise CaseError("kernel", Message("a case of {kernel} has no shape to vary", kernel=planned.kernel.name))
    awkward = _awkward_sizes(planned)
    axes = axes_of(planned, ranges) if ranges else _default_axes(planned, awkward)
    search = Search(planned.clean_case, axes, trials, progress, skip_refused=True)
    most = math.inf if ranges else max(_MOST_ELEMENTS, _MOST_GROWTH * search.size(search.own_point)[0])
    _explore(search, (point for point in _candidates(search, awkward, bool(ranges)) if search.size(point)[0] <= most))
    if all(errors is None for errors in search.errors.values()):
        reason = Message(
            "all {count:,} shapes that were tried were refused, so none was checked", count=len(search.errors)
        )
        raise CaseError("ranges", reason)
    # With no further trials, narrowing gives the best of all the shapes that were tried.
    return Probed([_narrow(search, cause, 0) for cause in _causes(search)], search, list(_limits(planned, axes)))
