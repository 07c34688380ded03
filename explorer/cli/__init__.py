"""The `tiling-explorer` command. Exit status: 0 clean, 1 an error finding or a mismatch, 2 input refused."""

import importlib
import io
import json
import pkgutil
import sys

from explorer.basics.errors import CaseError
from explorer.basics.messages import tr
from explorer.cli.common import app

# Each module adds its commands to `app`.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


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
