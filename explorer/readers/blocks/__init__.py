"""Kernel prints, or a CSV, as one row per block."""
