"""MultiCoreMatmulTiling::GetTiling after SetShape. `host.host_tiling` is the way in. Sizes count fractals."""
