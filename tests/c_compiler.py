"""A C compiler as an oracle: the machine's, or else the clang that the app depends on."""

import shutil
import subprocess
import sys

_COMPILER = ["cc"] if shutil.which("cc") else [sys.executable, "-m", "ziglang", "cc", "-fno-sanitize=undefined"]


def output_of_c(source, folder):
    """What the program prints. Signed overflow wraps, as in the app's formulas."""
    (folder / "oracle.c").write_text(source, encoding="utf-8")
    subprocess.run([*_COMPILER, "-w", "-fwrapv", "-o", "oracle", "oracle.c"], cwd=folder, check=True)
    return subprocess.run([folder / "oracle"], capture_output=True, text=True, check=True).stdout
