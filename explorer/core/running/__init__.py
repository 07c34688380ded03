"""Running a plan with real data: simulated memory, input tensors, and the result."""
