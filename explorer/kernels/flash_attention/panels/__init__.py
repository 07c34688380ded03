"""The FlashAttention page."""
