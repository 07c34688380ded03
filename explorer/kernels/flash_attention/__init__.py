"""FlashAttention, for training and inference."""

from explorer.kernels.flash_attention.plan import FlashAttentionPlan

PLAN = FlashAttentionPlan
