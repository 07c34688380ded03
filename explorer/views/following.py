"""The core or the wave that a picture follows. All other tiles are dimmed."""

from typing import Literal, NamedTuple

from explorer.basics.arith import Column, Mask
from explorer.basics.messages import tr
from explorer.core.accesses.blocks import Blocks


class Following(NamedTuple):
    """All tiles of core `number`, or wave `number`: the tiles that all cores compute in that step."""

    kind: Literal["core", "wave"]
    number: int

    def holds(self, cores: Column, steps: Column, last_steps: Column | None = None) -> Mask:
        """Which tiles are followed. With `last_steps`, each entry is a range of steps, such as a task."""
        if self.kind == "core":
            return cores == self.number
        return (steps <= self.number) & (self.number <= (steps if last_steps is None else last_steps))

    def rows(self, blocks: Blocks) -> Mask:
        """The rows of `blocks.table` that have a followed tile."""
        return self.holds(blocks.table["core"], blocks.first_steps, blocks.table["step"])

    def legend(self) -> str:
        """The name of the dimmed cells."""
        if self.kind == "core":
            return tr("dimmed: not core {core}", core=self.number)
        return tr("dimmed: not step {step}", step=self.number)
