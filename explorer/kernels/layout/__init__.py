"""Layouts: one matrix, and where each of its elements lies in memory."""

from explorer.kernels.layout.plan import LayoutPlan

PLAN = LayoutPlan
