"""Packing real data, block by block."""

import numpy as np

from explorer.core.running.machine import Machine
from explorer.core.running.result import Tensors
from explorer.kernels.layout.definition import Packing
from explorer.planning.runner import ReferenceRunner


class PackingRunner(ReferenceRunner[Packing]):
    """The runner that copies each part of the matrix into its fractals, and pads them with zeros."""

    def memory_bytes(self) -> int:
        # Input, output, reference and its padded copy; seeded floats are drawn as float32.
        return self.definition.layout.size * (4 * self.definition.dtype.size + 4)

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        machine.upload(**inputs)
        for row in machine.each(self.definition.log.blocks.count):
            data, extents = machine.read("matrix", row), machine.box("packed", "write", row).extents
            if data.shape != extents:
                padded = np.zeros(extents, data.dtype)
                padded[:, : data.shape[1], :, : data.shape[3]] = data
                data = padded
            machine.write("packed", row, data)
        return {"packed": machine.memory("packed").tensor}

    def compute_reference(self, inputs: Tensors) -> Tensors:
        """By padding and transposing, which uses none of the strides that the run follows."""
        return {"packed": self.definition.pack(inputs["matrix"], notes=[])}
