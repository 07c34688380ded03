"""The user's own kernel, declared as buffers, accesses and formulas."""

from explorer.kernels.custom.plan import CustomPlan

PLAN = CustomPlan
