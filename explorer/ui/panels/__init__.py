"""The tabs of a kernel page: the common ones, and a module per kernel for its own."""
