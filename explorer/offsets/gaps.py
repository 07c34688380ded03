"""What keeps a comparison without differences from proving the prints right."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from explorer.basics.arith import Mask
from explorer.basics.messages import Message, Plural
from explorer.core.accesses.blocks import Blocks
from explorer.core.formula.table import Table
from explorer.offsets.columns import LEFT_OUT, normalize_name


def unread_input(
    attributes: Mapping[Any, Any], table: Table, compared: Collection[str], renames: Mapping[str, str]
) -> list[Message]:
    """The reader's notes that could matter: those on lost input, and those on a name that would be compared."""
    wanted = {normalize_name(name) for name in (*table.names, *compared, *renames)} - {"core", "step"}
    wanted -= {normalize_name(name) for name, ours in renames.items() if ours == LEFT_OUT}
    notes = list(attributes.get("unread", ()))
    for name, about_name in attributes.get("unread_names", {}).items():
        notes += about_name if normalize_name(name) in wanted else []
    return list(dict.fromkeys(notes))


def lost_tails(blocks: Blocks, printed: Table, missing: int) -> Message | None:
    """A warning if just tails and last steps are missing: a loop that ends one step early prints exactly that."""
    if not missing:
        return None
    cores, steps = blocks.table["core"], blocks.table["step"]
    is_last = np.append(cores[1:] != cores[:-1], True) & (steps > 0)
    is_last[-1] = True
    lost = np.flatnonzero(_not_printed(blocks, printed) & (blocks.tails() | is_last))
    if lost.size < missing:
        return None
    return Plural(
        "Warning: the only tile that was not printed is a tail or a core's last step: core {core}, step {step}. The "
        "loop may end one step early; check its bound.",
        "Warning: all {count:,} tiles that were not printed are tails or a core's last step. The first is core "
        "{core}, step {step}. The loop may end one step early; check its bound.",
        missing,
        core=cores[lost[0]],
        step=steps[lost[0]],
    )


def unseen_tails(blocks: Blocks, printed: Table) -> Message | None:
    if blocks.tails().any() and not printed.evaluate(blocks.tail).any():
        return Message(
            "Warning: no tail was printed, so no tail was compared. Check that the kernel does not skip its tails."
        )
    return None


def _not_printed(blocks: Blocks, printed: Table) -> Mask:
    """For each row of `blocks.table`. A folded row stands for its last step."""
    rows = blocks.rows_of(printed["core"], printed["step"])
    absent = np.ones(blocks.table.rows, bool)
    absent[rows[blocks.table["step"][rows] == printed["step"]]] = False
    return absent
