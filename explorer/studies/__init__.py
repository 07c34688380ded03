"""Questions that take many plans: shrinking, sweeping and comparing."""
