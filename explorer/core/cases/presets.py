"""The ready-made cases in data/presets."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

from explorer.basics.paths import DATA
from explorer.core.cases.document import VERSION


@dataclass(frozen=True)
class Preset:
    title: str
    note: str
    broken: bool
    case: dict[str, Any]


@cache
def presets(kernel: str) -> dict[str, Preset]:
    """By name, in the file's order. A page opens on the first."""
    found = {}
    for name, entry in tomllib.loads((DATA / "presets" / f"{kernel}.toml").read_text(encoding="utf-8")).items():
        title, note, broken = entry.pop("title"), entry.pop("note"), entry.pop("broken", False)
        found[name] = Preset(title, note, broken, {"version": VERSION, "kernel": kernel, **entry})
    return found
