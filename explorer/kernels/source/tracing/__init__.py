"""Running an operator's modules in the sandbox, and what that records."""
