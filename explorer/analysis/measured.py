"""The user's measured times, put beside the rows of a sweep or a search. A profiler records shapes, but no tiling."""

import math
import statistics
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from explorer.basics.errors import CaseError, quoted, unknown
from explorer.basics.messages import Message, Plural
from explorer.core.accesses.buffers import Buffer
from explorer.planning.registry import plan
from explorer.readers.logs.parsed_launch import Operand
from explorer.readers.timings import TimedLaunch, read_timings

TIME_COLUMNS = ["measuredUs", "fastestUs", "slowestUs", "launches"]


class _Tensors(NamedTuple):
    """What a case's launch is known by: its two largest inputs and its largest output. Small ones may be optional."""

    inputs: tuple[Buffer, ...]
    outputs: tuple[Buffer, ...]

    @classmethod
    def of(cls, case: Mapping[str, Any]) -> "_Tensors":
        buffers = list(plan(case).log.buffers.values())

        def largest(role: str, count: int) -> tuple[Buffer, ...]:
            own = [buffer for buffer in buffers if buffer.role == role]
            chosen = sorted(own, key=lambda buffer: -buffer.size)[:count]
            return tuple(buffer for buffer in own if buffer in chosen)

        return cls(largest("input", 2), largest("output", 1))

    def are_those_of(self, launch: TimedLaunch) -> bool:
        return _among(self.inputs, launch.inputs) and (not launch.outputs or _among(self.outputs, launch.outputs))


def _among(buffers: Sequence[Buffer], operands: Sequence[Operand]) -> bool:
    """In the same order. A kernel may merge or split axes, and then only the sizes can be compared."""

    def same(buffer: Buffer, operand: Operand) -> bool:
        if operand.dtype not in (None, buffer.dtype_name):
            return False
        if len(buffer.shape) == len(operand.shape):
            return list(buffer.shape) == operand.shape
        return buffer.size == math.prod(operand.shape)

    rest = iter(operands)
    return all(any(same(buffer, operand) for operand in rest) for buffer in buffers)


def with_times(
    rows: pd.DataFrame,
    cases: Mapping[Hashable, Mapping[str, Any]],
    table: bytes,
    repeats: int | None = None,
    operator: str | None = None,
) -> pd.DataFrame:
    """`rows` with `TIME_COLUMNS`, and `attrs["notes"]` on what was not used. `cases` holds the rows that can be run.

    Rows with the same tensors need `repeats`: each was launched that many times in a row, in the order of `rows`.
    """
    if repeats is not None and not (isinstance(repeats, int) and repeats >= 1):
        raise CaseError("repeats", Message("must be at least {low:,}, not {value}", low=1, value=quoted(repeats)))
    launches, unread = read_timings(table)
    groups: dict[_Tensors, list[Hashable]] = defaultdict(list)
    for label, case in cases.items():
        groups[_Tensors.of(case)].append(label)
    matched = _matched(list(groups), launches, operator)
    times: dict[Hashable, list[float]] = {}
    for tensors, found in matched.items():
        times |= _divided([launch.microseconds for launch in found], groups[tensors], repeats)
    figures = {label: (statistics.median(own), min(own), max(own), len(own)) for label, own in times.items()}
    timed = rows.join(pd.DataFrame(list(figures.values()), list(figures), TIME_COLUMNS))
    timed["launches"] = timed["launches"].fillna(0).astype(int)
    used = Plural(
        "Used {used:,} of {count:,} launch. A launch is used if its operator is {operator} and its shapes and types "
        "match a row.",
        "Used {used:,} of {count:,} launches. A launch is used if its operator is {operator} and its shapes and types "
        "match a row.",
        len(launches),
        used=sum(map(len, times.values())),
        operator=quoted(next(iter(matched.values()))[0].operator),
    )
    timed.attrs = rows.attrs | {"notes": [used, *unread.notes()]}
    return timed


def _matched(
    wanted: Sequence[_Tensors], launches: Sequence[TimedLaunch], operator: str | None
) -> dict[_Tensors, list[TimedLaunch]]:
    if operator:
        known = sorted({launch.operator for launch in launches})
        launches = [launch for launch in launches if launch.operator.lower() == operator.strip().lower()]
        if not launches:
            raise CaseError("operator", unknown(Message("operator"), operator, known))
    matched: dict[_Tensors, list[TimedLaunch]] = defaultdict(list)
    owners: dict[str, list[_Tensors]] = {}
    for launch in launches:
        if (key := repr((launch.inputs, launch.outputs))) not in owners:
            owners[key] = [tensors for tensors in wanted if tensors.are_those_of(launch)]
        if len(owners[key]) > 1:
            reason = Message(
                "a launch with the inputs {shapes} matches several rows with different shapes. Keep only one of these "
                "rows",
                shapes=[operand.shape for operand in launch.inputs],
            )
            raise CaseError("times", reason)
        for tensors in owners[key]:
            matched[tensors].append(launch)
    if not matched:
        shapes = ", ".join(f"{one.dtype_name} {list(one.shape)}" for tensors in wanted[:1] for one in tensors.inputs)
        reason = Message("no launch has the shapes and types of a legal row, such as {shapes}", shapes=shapes)
        raise CaseError("times", reason if wanted else Message("no row is legal, so no time can be assigned"))
    if len(names := sorted({launch.operator for found in matched.values() for launch in found})) > 1:
        reason = Message("several operators have these shapes. Choose one of {names}", names=", ".join(names[:8]))
        raise CaseError("operator", reason)
    return matched


def _divided(times: list[float], labels: list[Hashable], repeats: int | None) -> dict[Hashable, list[float]]:
    if len(labels) == 1:
        return {labels[0]: times}
    if repeats is None or len(times) != repeats * len(labels):
        reason = Message(
            "a profiler records no tiling, and {rows:,} legal rows have the same shapes. The number of launches with "
            "these shapes is {launches:,}. Launch every row the same number of times, in the order of the rows, and "
            "enter that number",
            rows=len(labels),
            launches=len(times),
        )
        raise CaseError("repeats", reason)
    return {label: times[place * repeats : (place + 1) * repeats] for place, label in enumerate(labels)}
