"""A tiled float16 matmul, made of the helpers in data_movers.h and Mmad."""

from explorer.kernels.matmul.plan import MatmulPlan

PLAN = MatmulPlan
