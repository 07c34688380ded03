"""The result of running the user's code. There is no reference, so it says only whether the run was sound."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from explorer.basics.arith import Mask
from explorer.basics.messages import Message
from explorer.core.running.result import Run
from explorer.kernels.source.summary import prints_by_core


@dataclass(frozen=True)
class SourceRun(Run):
    """`reference` is empty, and `mismatches` marks the elements that poison reached or that nothing wrote.

    `faults` say why cores ended early, or what undefined data they used. `printed` is by core.
    """

    poisoned: dict[str, Mask] = field(default_factory=dict, repr=False)
    faults: list[Message] = field(default_factory=list)
    printed: dict[int, str] = field(default_factory=dict, repr=False)

    @cached_property
    def mismatches(self) -> dict[str, Mask]:
        return {name: self.poisoned.get(name, np.zeros(output.shape, bool)) for name, output in self.outputs.items()}

    @property
    def ok(self) -> bool:
        """Every core ended, no access left its buffer, and no poison reached an output. Values are not judged."""
        return not (self.faults or self.out_of_bounds_counts or self.poisoned)

    def summary(self) -> list[Message]:
        return [*super().summary(), *self.faults]

    def details(self) -> dict[str, Any]:
        return {
            "compared": False,
            "undefined": {name: int(mask.sum()) for name, mask in self.mismatches.items()},
            "strays": self.out_of_bounds_counts,
            "faults": self.faults,
            "printed": {str(core): text for core, text in self.printed.items()},
            "notes": self.notes,
        }

    def transcript(self) -> list[Message]:
        return prints_by_core(self.printed)

    def _match(self, name: str) -> Message:
        return Message(
            "All {size:,} elements of {name} are defined. The run itself compares them with no reference.",
            name=name,
            size=self.outputs[name].size,
        )

    def _difference(self, name: str) -> Message:
        mask = self.poisoned[name]
        first = int(mask.argmax())
        return Message(
            "{count:,} of {size:,} elements of {name} were never written or come from poison, first at {index} "
            "(element {first}).",
            name=name,
            count=int(mask.sum()),
            size=mask.size,
            index=[int(part) for part in np.unravel_index(first, mask.shape)],
            first=first,
        )
