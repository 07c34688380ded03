"""The run: weights once per outer pass, a weighted sum per inner pass, all by way of UB. And the untiled reference."""

import numpy as np

from explorer.basics.arith import Array
from explorer.core.accesses.boxes import Box
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Mode
from explorer.core.formula.table import Table
from explorer.core.running.machine import Machine
from explorer.core.running.memory import Memory, poisoned
from explorer.core.running.result import Tensors
from explorer.kernels.attention_update.rules import GO_PARTS, GO_ROWS, LSE_PARTS

_KEPT_VIEWS = 10_000


def without_positive_infinity(lse: Array) -> Array:
    """+inf, like -inf, marks a part that saw no key."""
    return np.where(lse == np.inf, np.float32(-np.inf), lse)


def merge_weights(lse: Array) -> tuple[Array, Array]:
    """The weights (sp, rows) and the merged lse (rows,) of float32 `lse` (sp, rows)."""
    cleaned = without_positive_infinity(lse)
    peak = cleaned.max(axis=0)
    # A running sum adds the parts in order; `sum` would pair them up when there is only one row.
    merged = peak + np.log(np.add.accumulate(np.exp(cleaned - peak))[-1])
    return np.exp(cleaned - merged), merged


class _SeparateParts(Memory):
    """The sp tensors behind one input. A box's first axis picks the tensor; an overrun never reaches the next."""

    def __init__(self, buffer: Buffer, parts: Array) -> None:
        super().__init__(buffer, parts)
        self.parts = [Memory(buffer, part) for part in parts]
        self.part_size = buffer.size

    def read(self, box: Box) -> Array:
        low, high = box.span()
        if min(box.extents) <= 0 or (low >= 0 and high < self.part_size and box.extents[0] <= len(self.parts)):
            return super().read(Box(box.offset, box.extents, (self.part_size, *box.strides[1:])))
        self.out_of_bounds_count += 1
        values = poisoned(box.extents, self.buffer.dtype)
        for target, part in zip(values, self.parts, strict=False):
            target[...] = part.read(Box(box.offset, box.extents[1:], box.strides[1:]))
        return values


class _UnifiedBuffer:
    """The machine's accesses to UB. Most blocks lay UB out alike, so what a site points at is looked up once."""

    def __init__(self, machine: Machine, table: Table) -> None:
        self.machine = machine
        origins = [records.site.origin for records in machine.records.values() if records.buffer.space == "UB"]
        steering = [table[name].tolist() for name in table.names if any(name in origin.uses() for origin in origins)]
        self.layouts = list(zip(*steering, strict=True))
        self.views: dict[tuple[str, Mode, tuple[int, ...]], Array | None] = {}

    def read(self, buffer: str, row: int) -> Array:
        view = self._view(buffer, "read", row)
        return self.machine.read(buffer, row) if view is None else view

    def write(self, buffer: str, row: int, values: Array) -> None:
        view = self._view(buffer, "write", row)
        if view is None:
            self.machine.write(buffer, row, values)
        else:
            view[...] = values

    def _view(self, buffer: str, mode: Mode, row: int) -> Array | None:
        """None where the access leaves its buffer."""
        key = buffer, mode, self.layouts[row]
        if key not in self.views:
            if len(self.views) >= _KEPT_VIEWS:
                self.views.clear()
            box = self.machine.box(buffer, mode, row)
            low, high = box.span()
            inside = low >= 0 and high < self.machine.buffers[buffer].size
            self.views[key] = self.machine.memory(buffer).read(box) if inside else None
        return self.views[key]


def execute(inputs: Tensors, machine: Machine, table: Table) -> None:
    machine.memories |= {name: _SeparateParts(machine.buffers[name], parts) for name, parts in inputs.items()}
    ub, inner_pass = _UnifiedBuffer(machine, table), table["bshInLoopCount"]
    # A misaligned UB access faults on the device. Here it yields poison.
    lse_faults = LSE_PARTS.misaligned(table, machine.buffers)
    go_faults = GO_PARTS.misaligned(table, machine.buffers) | GO_ROWS.misaligned(table, machine.buffers)
    # The cores run side by side, so one that overruns its rows spoils what the next wrote at its start.
    order = np.lexsort((-table["core"], table["bshUbLoopNum"])).tolist()
    for position in machine.each(table.rows):
        row = order[position]
        if inner_pass[row] == 0:
            _outer_pass(machine, ub, row, lse_faults[row])
        _inner_pass(machine, ub, row, go_faults[row])


def _outer_pass(machine: Machine, ub: _UnifiedBuffer, row: int, faults: bool) -> None:
    ub.write("lseUb", row, machine.read("lse", row))
    lse = ub.read("lseUb", row)
    weights, merged = merge_weights(np.full_like(lse, np.nan) if faults else lse)
    # An earlier pass's weights must not stand in for ones that this pass leaves out.
    machine.memory("weightUb").flat.fill(np.nan)
    ub.write("weightUb", row, weights)
    if machine.has("lseOut", "write"):
        ub.write("lseOutUb", row, merged)
        machine.write("lseOut", row, ub.read("lseOutUb", row))


def _inner_pass(machine: Machine, ub: _UnifiedBuffer, row: int, faults: bool) -> None:
    ub.write("goUb", row, machine.read("go", row))
    go = ub.read("goUb", row).astype(np.float32, copy=False)
    total = np.einsum("pr,prd->rd", ub.read("weightUb", row), go)
    ub.write("outUb", row, np.full_like(total, np.nan) if faults else total)
    machine.write("out", row, ub.read("outUb", row))


def reference(inputs: Tensors) -> Tensors:
    """In float32 like the operator, since the rounding of a large merged lse scales the whole row."""
    lse, go = inputs["lse"].copy(), inputs["go"]
    lse[np.isposinf(lse)] = -np.inf
    peak = lse.max(axis=0)
    merged = peak + np.log(sum(np.exp(part - peak) for part in lse))
    out = np.zeros(go.shape[1:], np.float32)
    for part_lse, part_go in zip(lse, go, strict=True):
        out += np.exp(part_lse - merged)[:, None] * part_go.astype(np.float32, copy=False)
    return {"out": out.astype(go.dtype), "lseOut": merged}
