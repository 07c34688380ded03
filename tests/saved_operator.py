"""The operator of the saved source case: y = factor * x. Its host function refuses fewer than 3 columns."""

import json
from pathlib import Path

from tests.headless import open_page

KERNEL_FILE = "op_kernel/twice.cpp"
# Each is clean at the saved shape of 64 x 96.
ROUNDED_STORE = "DataCopyPad(yGm[at], result, bytes)", "DataCopy(yGm[at], result, count)"
FULL_LOAD = "xGm[at], bytes,", "xGm[at], DataCopyExtParams{1, t.share.tileLen * 4, 0, 0, 0},"
STORE_LINE, LOAD_LINE = 31, 23


def twice(*edits, rows=64, **tiling):
    case = json.loads((Path(__file__).parent / "saved" / "source.json").read_text())
    files = case["problem"]["files"]
    for old, new in edits:
        assert old in files[KERNEL_FILE]
        files[KERNEL_FILE] = files[KERNEL_FILE].replace(old, new)
    case["problem"]["sizes"]["rows"] = rows
    return case | {"tiling": tiling}


def open_with(page, link):
    """A link with code is compiled only after a click."""
    app = open_page(page, case=link)
    next(button for button in app.main.button if button.label.startswith("Compile")).click().run()
    assert not app.exception
    return app
