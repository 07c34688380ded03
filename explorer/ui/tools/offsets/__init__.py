"""The page Compare my offsets."""
