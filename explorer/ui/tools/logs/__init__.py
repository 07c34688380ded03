"""The page Read logs."""
