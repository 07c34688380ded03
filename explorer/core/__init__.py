"""Cases, formulas, accesses, checks and memory. Knows no kernel."""
