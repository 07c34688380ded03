"""Slice: a window of an N-d tensor, copied by one of eight kernels."""

from explorer.kernels.slice.plan import SlicePlan

PLAN = SlicePlan
