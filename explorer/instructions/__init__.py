"""Models of the copy instructions, which several kernels use."""
