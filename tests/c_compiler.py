"""A C compiler as an oracle: the machine's, or else the clang that the app depends on."""

import shutil
import subprocess
import sys

_COMPILER = ["cc"] if shutil.which("cc") else [sys.executable, "-m", "ziglang", "cc", "-fno-sanitize=undefined"]


def compile_c(source):
    """Builds the program beside its source, without the suffix. Signed overflow wraps, as in the app's formulas."""
    subprocess.run([*_COMPILER, "-w", "-fwrapv", "-o", source.with_suffix(""), source], check=True)
