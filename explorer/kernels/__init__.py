"""One folder for each kernel, named as in a case. docs/adding_a_kernel.md says what it holds."""
