"""The page Compare my tensors."""
