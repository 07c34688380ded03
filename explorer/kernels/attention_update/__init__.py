"""AttentionUpdate: merges attention outputs that were computed over separate parts of the keys."""

from explorer.kernels.attention_update.plan import AttentionUpdatePlan

PLAN = AttentionUpdatePlan
