"""The checks that all kernels share. Each yields findings, and none allocates a tensor."""
