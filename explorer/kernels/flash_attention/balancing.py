"""Ways to cut a list of task weights into one run per core. Each gives the runs' starts; an idle core's is the end."""

import numpy as np

from explorer.basics.arith import Column, ceil_div


def _totals(weights: Column) -> Column:
    return np.append(0, np.cumsum(weights))


def even(count: int, cores: int, per_core: int) -> list[int]:
    return [min(core * per_core, count) for core in range(cores)]


def lightest_maximum(weights: Column, cores: int) -> list[int]:
    """Each core takes all that fits under a limit, which is the lowest that leaves no task over."""
    totals = _totals(weights)

    def edges(limit: int) -> list[int]:
        found = [0]
        for _ in range(cores):
            found.append(int(totals.searchsorted(totals[found[-1]] + limit, "right")) - 1)
        return found

    too_low, enough = int(totals[-1]) // cores - 1, int(totals[-1]) // cores + int(weights.max())
    while enough - too_low > 1:
        middle = (too_low + enough) // 2
        if edges(middle)[-1] == len(weights):
            enough = middle
        else:
            too_low = middle
    return edges(enough)[:-1]


def reaching_the_mean(weights: Column, cores: int) -> list[int]:
    totals, starts = _totals(weights), [0]
    target = ceil_div(int(totals[-1]), cores)
    for _ in range(cores - 1):
        starts.append(min(int(totals.searchsorted(totals[starts[-1]] + target)), len(weights)))
    return starts


def nearest_to_the_share(weights: Column, cores: int) -> list[int]:
    """A task opens the next core if more than half of it lies beyond the shares so far. Only used cores are listed."""
    totals, starts = _totals(weights), [0]
    middles, share = totals[:-1] + weights / 2, totals[-1] / cores
    while len(starts) < cores:
        following = max(int(middles.searchsorted(share * len(starts), "right")), starts[-1] + 1)
        if following >= len(weights):
            break
        starts.append(following)
    return starts


def coarse_then_fine(weights: Column, cores: int, even_starts: list[int]) -> list[int]:
    """The split of variable-length batches. It is used only if it beats the even one."""
    totals = _totals(weights)
    edges = [*_coarse(totals, cores), len(weights)]
    while _fine_round(totals, edges):
        pass
    return edges[:-1] if _heaviest(totals, edges) < _heaviest(totals, [*even_starts, len(weights)]) else even_starts


def _heaviest(totals: Column, edges: list[int]) -> int:
    return int(np.diff(totals[edges]).max())


def _coarse(totals: Column, cores: int) -> list[int]:
    starts, remainder = [0], int(totals[-1])
    target = ceil_div(remainder, cores)
    for cores_left in range(cores - 1, 0, -1):
        loads = totals[starts[-1] :] - totals[starts[-1]]
        reached = loads >= target
        taken = int(reached.argmax()) if reached.any() else len(loads) - 1
        if taken > 1:
            taken -= int(loads[taken] - target > target - loads[taken - 1])
            remainder -= int(loads[taken])
            target = ceil_div(remainder, cores_left)
        starts.append(starts[-1] + taken)
    return starts


def _fine_round(totals: Column, edges: list[int]) -> bool:
    """Move each border by at most one task, forwards and then backwards. True if the heaviest core got lighter."""
    end, borders = edges[-1], range(1, len(edges) - 1)
    at_first = _heaviest(totals, edges)
    for core in borders:
        if edges[core] == end:
            break
        if edges[core] and totals[edges[core] + 1] - totals[edges[core - 1]] < at_first:
            edges[core] += 1
    midway = _heaviest(totals, edges)
    for core in reversed(borders):
        if edges[core] == end:
            edges[core] -= edges[core - 1] != end
        elif not edges[core]:
            break
        elif totals[edges[core + 1]] - totals[edges[core] - 1] < midway:
            edges[core] -= 1
    return _heaviest(totals, edges) < at_first
