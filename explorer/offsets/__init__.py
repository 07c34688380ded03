"""Offsets that a kernel printed, compared with the blocks of a plan."""
