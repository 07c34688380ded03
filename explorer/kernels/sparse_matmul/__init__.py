"""Sparse4to2QuantMatmul: an int8 matmul with a 4:2 sparse weight, scaled to bfloat16."""

from explorer.kernels.sparse_matmul.plan import SparseMatmulPlan

PLAN = SparseMatmulPlan
