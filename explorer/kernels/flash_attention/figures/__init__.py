"""Pictures of FlashAttention."""
