"""A search over all of a kernel's tiling fields for legal tilings with better counts than the host's."""

import random
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from explorer.analysis.advice import described
from explorer.analysis.compare import tensors_of
from explorer.analysis.metrics import figures_of
from explorer.analysis.ranking import Figures, deciding, gains, gives_up_double_buffering, lead, merits, unbeaten
from explorer.analysis.sweep import MAX_SWEPT_BLOCKS, is_tiling
from explorer.analysis.variables import Variable, variables_of, with_values
from explorer.basics.arith import align_up, ceil_div
from explorer.basics.errors import CaseError, in_field
from explorer.basics.messages import Message, Plural
from explorer.basics.parsing import parse_int
from explorer.core.cases.document import CaseSource
from explorer.core.findings import errors_in
from explorer.core.running.machine import Progress
from explorer.planning.plan import Plan
from explorer.planning.registry import plan

DEFAULT_TRIALS, MAX_TRIALS = 400, 10_000
DEFAULT_COUNT = 5
_PARENTS = 6
_JOINT_SHARE = 0.7
_PROPOSALS_PER_TRIAL = 20
# Much smaller blocks than the host's cost most of the budget, and lose in nearly every figure.
_MOST_BLOCKS_FACTOR, _FEW_BLOCKS = 4, 2000

Changes = dict[Variable, int]


class _Trial(NamedTuple):
    """A tiling that was counted. `values` holds every variable as the plan resolved it."""

    changes: Changes
    values: Changes
    figures: Figures
    joint_changes: list[dict[str, int]]


def find_tilings(
    case: CaseSource, *, trials: int = DEFAULT_TRIALS, count: int = DEFAULT_COUNT, progress: Progress | None = None
) -> pd.DataFrame:
    """The host's tiling in row 0, then up to `count` legal ones that gain on it. At most `trials` are planned.

    The columns are `host`, `legal`, `tiling`, `gains`, `losses`, the figures and `case`. `attrs["summary"]` says what
    was tried. The same input always gives the same result.
    """
    trials, count = _within(trials, MAX_TRIALS, "trials"), _within(count, 100, "count")
    search = _Search(plan(case), trials, progress)
    search.explore(trials - min(trials // 8, 6 * count))
    found = [search.simplified(trial) for trial in search.best(count)]
    rows = [search.row(trial) for trial in (search.host, *found)]
    frame = pd.DataFrame(rows)
    for column in ("gains", "losses"):
        # A column of strings would drop the templates of the messages.
        frame[column] = pd.Series([row[column] for row in rows], dtype=object)
    frame.attrs["summary"] = Plural(
        "Planned {count:,} tiling and listed {found}. The search does not try every tiling, and the metrics are not "
        "device times.",
        "Planned {count:,} tilings and listed {found}. The search does not try every tiling, and the metrics are not "
        "device times.",
        len(search.tried),
        found=len(found),
    )
    return frame


def _within(given: object, most: int, field: str) -> int:
    with in_field(field):
        number = parse_int(given)
    if not 1 <= number <= most:
        raise CaseError(field, Message("must be from 1 to {count}, not {value}", count=most, value=number))
    return number


def _neighbours(value: int, unit: int) -> list[int]:
    """One unit up and down, and some larger jumps. Only a field that counts in ones can be 0."""
    jumps = [align_up(ceil_div(value * eighths, 8), unit) for eighths in (2, 4, 6, 12, 16, 32)]
    near = [value - unit, value + unit, value + 2 * unit, value // 2 // unit * unit, 2 * value]
    return [other for other in jumps + near if other != value and other >= (unit if value > 2 else 0)]


class _Search:
    """Changes a few fields of one of the best tilings so far. The fields that are left open follow, as in any case."""

    def __init__(self, given: Plan[Any], trials: int, progress: Progress | None) -> None:
        self.case = {section: fields for section, fields in given.clean_case.items() if section != "tiling"}
        self.trials, self.progress, self.random = trials, progress, random.Random(0)
        host = plan(self.case)
        tunable = host.kernel.tunable
        self.variables = {name: one for name, one in variables_of(host).items() if is_tiling(one) and one.is_free}
        self.units = {
            one: tunable.get(name, 16 if one.value > 16 and not one.value % 16 else 1)
            for name, one in self.variables.items()
            if not tunable or name in tunable
        }
        if not self.units:
            raise CaseError("case", Message("has no integer tiling field that can be varied"))
        self.tensors = tensors_of(host)
        self.host = self._counted({}, host)
        self.host_is_legal = not errors_in(host.check())
        self.known_warnings = {
            (finding.kind, finding.field) for finding in host.check() if finding.kind != "not-checked"
        }
        self.most_blocks = max(_MOST_BLOCKS_FACTOR * host.log.blocks.count, _FEW_BLOCKS)
        self.blocks_left = MAX_SWEPT_BLOCKS
        self.tried: dict[frozenset[tuple[Variable, int]], _Trial | None] = {frozenset(): self.host}
        self.legal = [self.host] if self.host_is_legal else []
        self._try(self._named(given.overrides))

    def explore(self, trials: int) -> None:
        """Each joint change is first tried alone, so that the simplest gains are not left to chance."""
        openings = self.host.joint_changes
        for change in self.random.sample(openings, min(len(openings), trials // 3)):
            self._try(self._named(change))
        for _ in range(trials * _PROPOSALS_PER_TRIAL):
            if len(self.tried) >= trials or self.blocks_left <= 0:
                return
            self._try(self._proposal())

    def best(self, count: int) -> list[_Trial]:
        host = self.host.figures
        ahead = [
            trial
            for trial in self.legal
            if not self.host_is_legal or (gains(trial.figures, host) and lead(trial.figures, host) > 0)
        ]
        front = unbeaten([trial.figures for trial in ahead] + [host] * self.host_is_legal)
        kept = [trial for trial, stays in zip(ahead, front[: len(ahead)], strict=True) if stays]
        # One that loses in no deciding metric needs no weighing, so the best of those is always listed.
        safe = [trial for trial in kept if not gains(host, trial.figures, deciding([host, trial.figures]))][:1]
        return (safe + [trial for trial in kept if trial not in safe])[:count]

    def simplified(self, trial: _Trial) -> _Trial:
        """Without the changes that make no difference."""
        for variable in list(trial.changes):
            fewer = self._try({other: value for other, value in trial.changes.items() if other != variable})
            if fewer and fewer is not self.host and _same_figures(fewer, trial):
                trial = fewer
        return trial

    def row(self, trial: _Trial) -> dict[str, Any]:
        own, host = trial.figures, self.host.figures
        return {
            "host": trial is self.host,
            "legal": trial is not self.host or self.host_is_legal,
            "tiling": {one.name: trial.changes[one] for one in self.variables.values() if one in trial.changes},
            "gains": described(own, host, gains(own, host)),
            "losses": described(own, host, gains(host, own)),
            **own,
            "case": with_values(self.case, trial.changes),
        }

    def _named(self, values: Mapping[str, Any]) -> Changes:
        by_field = {one.path[1]: one for one in self.variables.values() if one.path[:-1] == ("tiling",)}
        return {by_field[name]: value for name, value in values.items() if name in by_field}

    def _proposal(self) -> Changes:
        parent = self.random.choice([*self.legal[:_PARENTS], *self.legal[:2], self.host])
        changes = dict(parent.changes)
        for _ in range(self.random.choice((1, 1, 2, 2, 3))):
            if parent.joint_changes and self.random.random() < _JOINT_SHARE:
                changes |= self._named(self.random.choice(parent.joint_changes))
                continue
            variable = self.random.choice(list(self.units))
            changes[variable] = self.random.choice(_neighbours(parent.values[variable], self.units[variable]))
        return changes

    def _try(self, changes: Changes) -> _Trial | None:
        key = frozenset(changes.items())
        if key not in self.tried and len(self.tried) < self.trials:
            try:
                trial = self._if_legal(changes)
            except CaseError:
                trial = None
            self.tried[key] = trial
            if trial and not any(_same_figures(trial, known) for known in self.legal):
                self.legal.append(trial)
                self.legal.sort(key=lambda one: -lead(one.figures, self.host.figures))
            if self.progress:
                self.progress(len(self.tried) / self.trials)
        return self.tried.get(key)

    def _if_legal(self, changes: Changes) -> _Trial | None:
        """None for other work than the host's, an error, a new warning, or less double buffering."""
        planned, host = plan(with_values(self.case, changes)), self.host.figures
        self.blocks_left -= planned.log.blocks.count
        if planned.log.blocks.count > self.most_blocks or tensors_of(planned) != self.tensors:
            return None
        if any(fill > 1 for fill in planned.usage.fill.values()):
            return None
        if any(one.severity == "error" or (one.kind, one.field) not in self.known_warnings for one in planned.check()):
            return None
        trial = self._counted(changes, planned)
        # A constant of the user's own kernel may cut a loop short, and so leave input unread.
        skips_input = not planned.kernel.tunable and trial.figures["traffic"] < min(host["traffic"], 1)
        gives_up = self.host_is_legal and gives_up_double_buffering(trial.figures, host)
        return None if skips_input or gives_up else trial

    def _counted(self, changes: Changes, planned: Plan[Any]) -> _Trial:
        resolved = {variable.path: variable.value for variable in variables_of(planned).values()}
        values = {variable: resolved.get(variable.path, variable.value) for variable in self.units}
        return _Trial(changes, values, figures_of(planned), list(planned.definition.joint_changes()))


def _same_figures(first: _Trial, second: _Trial) -> bool:
    return not (abs(merits(first.figures) - merits(second.figures)) > 0).any()


def listed(tiling: Mapping[str, int]) -> str:
    return ", ".join(f"{name}={value}" for name, value in tiling.items())
