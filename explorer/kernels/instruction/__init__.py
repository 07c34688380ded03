"""One data-movement instruction, or one of the helpers in data_movers.h that issue them."""

from explorer.kernels.instruction.plan import InstructionPlan

PLAN = InstructionPlan
