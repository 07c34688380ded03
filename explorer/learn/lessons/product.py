"""The fractals of one Mmad, and which of them meet in a fractal of the result."""

from typing import Any, NamedTuple

from explorer.hardware.layouts import Layout, elements_per_block
from explorer.planning.plan import Plan

SIDE = 16
FRACTAL = SIDE * SIDE


class Product(NamedTuple):
    """The layouts of float16 operands in L0A and L0B, and of the result in L0C."""

    a: Layout
    b: Layout
    c: Layout

    @classmethod
    def of(cls, plan: Plan[Any]) -> "Product":
        m, n, k = (plan.clean_case["problem"][name] for name in "MNK")
        half, single = elements_per_block(16), elements_per_block(32)
        return cls(Layout("Zz", m, k, half), Layout("Zn", k, n, half), Layout("L0C", m, n, single))

    def pairs(self, result: int) -> list[tuple[int, int]]:
        """The numbers of the fractals of A and B whose products add up to fractal `result` of C."""
        row, column = self.c.place(result * FRACTAL)
        depths = range(0, self.a.columns, SIDE)
        return [(self.a.offset(row, k) // FRACTAL, self.b.offset(k, column) // FRACTAL) for k in depths]

    def equation(self, result: int) -> str:
        return f"C{result} = " + " + ".join(f"A{left} × B{right}" for left, right in self.pairs(result))
