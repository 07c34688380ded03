"""The run: weights once per outer pass, a weighted sum per inner pass, all by way of UB. And the untiled reference."""

import numpy as np

from explorer.basics.arith import Array
from explorer.core.accesses.boxes import Box
from explorer.core.accesses.records import Mode
from explorer.core.formula.table import Table
from explorer.core.running.machine import Machine
from explorer.core.running.memory import Memory, poisoned
from explorer.core.running.result import Tensors
from explorer.kernels.attention_update.crews import LARGEST_CREW, Crew, crews
from explorer.kernels.attention_update.rules import GO_PARTS, GO_ROWS, LSE_PARTS

_WITH_PARTS = frozenset(["lse", "go", "lseUb", "goUb", "weightUb"])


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


class _Memories:
    """A crew's accesses. Their values have an axis for its cores, after that of the sp parts if they have one.

    Each core keeps its own weights from pass to pass. The rest of UB is shared with other crews.
    """

    def __init__(self, machine: Machine, inputs: Tensors, cores: int) -> None:
        self.machine, self.inputs = machine, inputs
        self.crew = Crew(0, 1, 0, 0)
        self.whole = {name: Memory(machine.buffers[name], parts) for name, parts in inputs.items()}
        for name, buffer in machine.buffers.items():
            if buffer.space == "UB":
                copies = cores if name == "weightUb" else LARGEST_CREW
                self.whole[name] = Memory(buffer, poisoned(copies * buffer.size, buffer.dtype))
            elif name not in inputs:
                self.whole[name] = machine.memory(name)

    def read(self, buffer: str) -> Array:
        box = self.machine.box(buffer, "read", self.crew.row)
        if not self._leaves(buffer, box):
            return self.whole[buffer].read(self._for_crew(buffer, "read", box))
        if buffer not in self.inputs:
            return np.expand_dims(self._own(buffer).read(box), int(buffer in _WITH_PARTS))
        # The parts are separate tensors, so an overrun never reaches the next.
        values = poisoned(box.extents, self.machine.buffers[buffer].dtype)
        for target, part in zip(values, self.inputs[buffer], strict=False):
            target[...] = Memory(self.machine.buffers[buffer], part).read(
                Box(box.offset, box.extents[1:], box.strides[1:])
            )
        return values[:, None]

    def write(self, buffer: str, values: Array) -> None:
        box = self.machine.box(buffer, "write", self.crew.row)
        if self._leaves(buffer, box):
            self._own(buffer).write(box, values.squeeze(int(buffer in _WITH_PARTS)))
        else:
            self.whole[buffer].write(self._for_crew(buffer, "write", box), values)

    def forget_weights(self) -> None:
        size = self.machine.buffers["weightUb"].size
        self.whole["weightUb"].flat[self._start("weightUb") :][: self.crew.size * size] = np.nan

    def _start(self, buffer: str) -> int:
        return self.crew.core * self.machine.buffers[buffer].size if buffer == "weightUb" else 0

    def _own(self, buffer: str) -> Memory:
        declared = self.machine.buffers[buffer]
        return Memory(declared, self.whole[buffer].flat[self._start(buffer) :][: declared.size])

    def _leaves(self, buffer: str, box: Box) -> bool:
        """Counts the access if it does. Only a core that works alone can."""
        if self.crew.size > 1 or min(box.extents) <= 0:
            return False
        low, high = box.span()
        has_parts = buffer not in self.inputs or box.extents[0] <= len(self.inputs[buffer])
        if has_parts and low >= 0 and high < self.machine.buffers[buffer].size:
            return False
        self.machine.memories.setdefault(buffer, self.whole[buffer]).out_of_bounds_count += 1
        return True

    def _for_crew(self, buffer: str, mode: Mode, box: Box) -> Box:
        declared, extents, strides = self.machine.buffers[buffer], list(box.extents), list(box.strides)
        if buffer in self.inputs:
            strides[0] = declared.size
        offsets = self.machine.of_site(buffer, mode).boxes.offset
        extents.insert(buffer in _WITH_PARTS, self.crew.size)
        strides.insert(
            buffer in _WITH_PARTS,
            declared.size if declared.space == "UB" else int(offsets[self.crew.next_row]) - box.offset,
        )
        return Box(box.offset + self._start(buffer), tuple(extents), tuple(strides))


def execute(inputs: Tensors, machine: Machine, table: Table) -> None:
    # A misaligned UB access faults on the device. Here it yields poison.
    lse_faults = LSE_PARTS.misaligned(table, machine.buffers)
    go_faults = GO_PARTS.misaligned(table, machine.buffers) | GO_ROWS.misaligned(table, machine.buffers)
    memories = _Memories(machine, inputs, int(table["core"].max(initial=0)) + 1)
    in_order = crews(machine, table, lse_faults | go_faults)
    for position in machine.each(len(in_order)):
        memories.crew = crew = in_order[position]
        if table["bshInLoopCount"][crew.row] == 0:
            _outer_pass(memories, lse_faults[crew.row])
        _inner_pass(memories, go_faults[crew.row])


def _outer_pass(memories: _Memories, faults: bool) -> None:
    memories.write("lseUb", memories.read("lse"))
    lse = memories.read("lseUb")
    weights, merged = merge_weights(np.full_like(lse, np.nan) if faults else lse)
    # An earlier pass's weights must not stand in for ones that this pass leaves out.
    memories.forget_weights()
    memories.write("weightUb", weights)
    if memories.machine.has("lseOut", "write"):
        memories.write("lseOutUb", merged)
        memories.write("lseOut", memories.read("lseOutUb"))


def _inner_pass(memories: _Memories, faults: bool) -> None:
    memories.write("goUb", memories.read("go"))
    go = memories.read("goUb").astype(np.float32, copy=False)
    total = np.einsum("pcr,pcrd->crd", memories.read("weightUb"), go)
    memories.write("outUb", np.full_like(total, np.nan) if faults else total)
    memories.write("out", memories.read("outUb"))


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
