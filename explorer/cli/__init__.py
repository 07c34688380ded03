"""The `tiling-explorer` command. Exit status: 0 clean, 1 an error finding or a mismatch, 2 input refused."""

import importlib
import io
import json
import pkgutil
import sys

from explorer.basics.errors import CaseError
from explorer.basics.messages import tr
from explorer.cli.common import app
from explorer.planning.registry import kernel_part, kernels_with

# Each module adds its commands to `app`.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
for _kernel in kernels_with("commands"):
    for _command in kernel_part(_kernel, "commands", "COMMANDS"):
        app.command()(_command)


def main() -> None:
    # A console with a legacy code page cannot show every character of a message.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except CaseError as refusal:
        print(tr("refused: {refusal}", refusal=refusal.message), file=sys.stderr)
        if "--json" in sys.argv:
            print(json.dumps({"ok": False, "error": {"field": refusal.field, "message": refusal.reason}}, indent=2))
        sys.exit(2)
