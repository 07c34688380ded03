"""Which block each printed row is, when the prints carry no step and some may be lost."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from explorer.basics.arith import Array, Column
from explorer.basics.limits import MAX_CORES
from explorer.basics.messages import Message, Plural
from explorer.core.accesses.blocks import Blocks
from explorer.offsets.columns import Printed, planned_values

_SEARCHED_STEPS = 500_000


def steps_per_core(blocks: Blocks) -> Column:
    """Also right for a folded table, whose rows stand at the ends of their loops."""
    counts = np.zeros(int(blocks.table["core"].max(initial=-1)) + 1, np.int64)
    np.maximum.at(counts, blocks.table["core"], blocks.table["step"] + 1)
    return counts


def identify_steps(
    blocks: Blocks, printers: Column, cores: Column, steps: Column, printed: Mapping[str, Printed]
) -> tuple[Column, list[Message]]:
    """Better steps than the counted ones, and notes on them. Rows with one `printers` value were counted together."""
    found, table = blocks.find(cores, steps)
    wrong = {name: np.zeros(len(cores), bool) for name in printed}
    for name, column in printed.items():
        wrong[name][found] = column.take(found).differs(planned_values(table, name))
    doubtful = np.logical_or.reduce([~found, *wrong.values()])
    counts, indices = steps_per_core(blocks), [name for name in printed if name in table.indices]
    _, group, sizes = np.unique(printers, return_inverse=True, return_counts=True)
    planned = np.append(counts, 0)[np.where((cores >= 0) & (cores < len(counts)), cores, -1)]
    complete = sizes[group] == planned
    trusted = [name for name in printed if name in indices or (complete.any() and not wrong[name][complete].any())]

    steps, moved, unsure = steps.copy(), [], []
    for chosen in np.unique(group[doubtful & ~complete & (planned > 0)])[: 2 * MAX_CORES]:
        rows = np.flatnonzero(group == chosen)
        rows = rows[np.argsort(steps[rows], kind="stable")]
        core, searched = int(cores[rows[0]]), np.arange(min(planned[rows[0]], _SEARCHED_STEPS))
        searched_blocks = blocks.find(np.full(len(searched), core), searched)[1]
        theirs = {name: column.values[rows] for name, column in printed.items() if column.present[rows].all()}
        places = _places(theirs, {name: planned_values(searched_blocks, name) for name in theirs}, trusted, indices)
        if places is None:
            unsure += [core] if len(rows) < searched_blocks.rows else []
        elif (searched_blocks["step"][places] != steps[rows]).any():
            steps[rows] = searched_blocks["step"][places]
            moved.append(core)
    return steps, list(_notes(moved, unsure))


def _notes(moved: list[int], unsure: list[int]) -> Iterator[Message]:
    if moved:
        yield Message(
            "On {cores}, some prints are missing or repeated. The step of each print was identified from its values.",
            cores=listed_cores(moved),
        )
    if unsure:
        yield Message(
            "On {cores}, some prints are missing, and the steps of the others cannot be identified. They may be "
            "compared with the wrong tiles. Add step=… to the print.",
            cores=listed_cores(unsure),
        )


def _places(
    theirs: Mapping[str, Array], ours: Mapping[str, Array], trusted: Sequence[str], indices: Sequence[str]
) -> list[int] | None:
    """The strictest set of columns by which every print is found, in order. Loop indices also work in any order."""
    indices = [name for name in indices if name in theirs]
    all_but_one = [[other for other in theirs if other != name] for name in theirs if indices and name not in indices]
    for names in filter(None, [list(theirs), [name for name in trusted if name in theirs], *all_but_one, indices]):
        remaining = enumerate(_keys(ours, names))
        places = [next((place for place, key in remaining if key == wanted), -1) for wanted in _keys(theirs, names)]
        if -1 not in places:
            return places
    if indices:
        keys = _keys(ours, indices)
        by_key = {key: place for place, key in enumerate(keys)}
        places = [by_key.get(key, -1) for key in _keys(theirs, indices)]
        if len(by_key) == len(keys) and -1 not in places:
            return places
    return None


def _keys(columns: Mapping[str, Array], names: Sequence[str]) -> list[tuple[int, ...]]:
    return list(zip(*(columns[name].tolist() for name in names), strict=True))


def listed_cores(cores: list[int]) -> Message:
    numbers = ", ".join(map(str, cores[:8])) + (", …" if len(cores) > 8 else "")
    return Plural("core {numbers}", "cores {numbers}", len(cores), numbers=numbers)
