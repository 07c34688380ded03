"""Readers for the files that engineers have in hand."""
