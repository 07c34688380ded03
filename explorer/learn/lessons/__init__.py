"""The lessons on layouts."""
