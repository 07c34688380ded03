"""The run of flash_attention: its inputs, its memory and its tolerance."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.basics.arith import Array
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.accesses.sites import records_of
from explorer.core.running.machine import Machine
from explorer.core.running.result import Tensors, Tolerance
from explorer.core.running.tensors import Tensor
from explorer.kernels.flash_attention import running
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.planning.runner import Runner


class FlashAttentionRunner(Runner[FlashAttention]):
    def seeded_input(self, name: str, tensor: Tensor, rng: np.random.Generator) -> Array:
        return running.seeded_input(self.definition.shape, name, tensor, rng)

    def complete_inputs(self, given: Mapping[str, Any], seed: int, notes: list[Message]) -> Tensors:
        if self.definition.shape.dtype.name == "hifloat8":
            raise CaseError("problem.dtype", "hifloat8 can be planned and checked, but numpy cannot compute with it")
        if self.definition.shape.dropout and "keepMask" not in given:
            notes.append("keepMask is seeded random data, not the output of the device's Philox generator.")
        return super().complete_inputs(running.by_buffer(self.definition.shape, given), seed, notes)

    def memory_bytes(self) -> int:
        return running.run_bytes(
            self.definition.shape,
            self.definition.buffers,
            self.definition.log.records,
            self.definition.log.blocks.count,
        )

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        stretches = (
            (tiles, records_of(self.definition.declare_sites(), self.definition.buffers, tiles))
            for tiles in self.definition.loop.stretches()
        )
        prefilled = self.definition.log.prefilled
        return running.execute(
            self.definition.blueprint, inputs, machine, prefilled, stretches, self.definition.log.blocks.count
        )

    def compute_reference(self, inputs: Tensors) -> Tensors:
        return running.reference(self.definition.blueprint, inputs, self.definition.log.outputs)

    def tolerance(self, output: str) -> Tolerance:
        """Two steps of the output's type, and float32's error in sums of about unit size."""
        steps = {"int8": Tolerance(0, 1), "float16": Tolerance(2**-9, 5e-4), "bfloat16": Tolerance(2**-6, 5e-4)}
        return steps.get(self.definition.buffers[output].dtype_name, Tolerance(5e-4, 5e-4))
