"""C integer expressions, evaluated over whole columns."""
