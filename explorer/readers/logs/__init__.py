"""Kernel launches as logs, unit tests, tiling files and profiler tables describe them."""
