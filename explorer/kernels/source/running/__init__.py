"""Run the user's code with values."""
