"""What a call into the sandbox leaves behind: the host function's tiling, and the records of the cores."""
