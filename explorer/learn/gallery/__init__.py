"""The gallery of known bugs."""
