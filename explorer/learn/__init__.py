"""Teaching material that uses several kernels."""
