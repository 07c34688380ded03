"""The Ascend C Matmul API on architecture 2201: its TCubeTiling, the rules for one, and the host tiler."""
