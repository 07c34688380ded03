"""The pages that do one job for a case of any kernel."""
