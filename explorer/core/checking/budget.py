"""A bound on the work of a costly check, shared by all the buffers of a plan."""

from explorer.core.accesses.boxes import TooManyBoxesError

# Each buffer may use this share even when the budget is spent, so that a simple one is always checked.
_LEAST_SHARE = 1 / 500


class WorkBudget:
    """What is left of `total` units of work. The check that spends them chooses the unit."""

    def __init__(self, total: int) -> None:
        self.total = self.left = total

    def start_buffer(self) -> None:
        self.left = max(self.left, int(self.total * _LEAST_SHARE))

    def spend(self, work: int) -> None:
        """Call it before the work is done."""
        if work > self.left:
            raise TooManyBoxesError
        self.left -= work
