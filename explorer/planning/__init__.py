"""From a case to a plan: the registry of kernels, what a kernel declares, and the Plan facade."""
