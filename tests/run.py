"""Install what the tests need, and run them: `python tests/run.py [pytest arguments]`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def python(*arguments):
    subprocess.run([sys.executable, "-m", *arguments], cwd=ROOT, check=True)


def can_use_apt():
    """Debian has a Chromium package. Ubuntu has only a snap."""
    return (
        Path("/etc/debian_version").exists() and "ID=debian" in Path("/etc/os-release").read_text() and not os.geteuid()
    )


def install_chromium():
    if os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser"):
        return
    if can_use_apt():
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for command in (["update"], ["install", "-y", "--no-install-recommends", "chromium"]):
            subprocess.run(["apt-get", "-qq", *command], env=quiet, stdout=subprocess.DEVNULL, check=True)
    else:
        python("playwright", "install", "--with-deps", "chromium")


if __name__ == "__main__":
    python("pip", "install", "-q", ".[test]")
    install_chromium()
    sys.exit(subprocess.run([sys.executable, "-m", "pytest", "-n", "2", *sys.argv[1:]], cwd=ROOT).returncode)
