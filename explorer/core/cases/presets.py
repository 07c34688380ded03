"""The ready-made cases in data/presets."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from explorer.basics.data_files import read_data_file
from explorer.basics.messages import Message
from explorer.basics.paths import DATA
from explorer.core.cases.document import VERSION


@dataclass(frozen=True)
class Preset:
    title: Message
    note: Message
    broken: bool
    case: dict[str, Any]


def _files(folder: Path, change: Mapping[str, str] | None) -> dict[str, str]:
    """The source of an example operator, with one piece of text replaced."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    if change:
        files[change["file"]] = files[change["file"]].replace(change["old"], change["new"])
    return files


@cache
def presets(kernel: str) -> dict[str, Preset]:
    """By name, in the file's order. A page opens on the first."""
    found = {}
    for name, entry in read_data_file(DATA / "presets" / f"{kernel}.toml").items():
        title, note, broken = entry.pop("title"), entry.pop("note"), entry.pop("broken", False)
        if folder := entry.pop("folder", None):
            entry["problem"] = {"files": _files(DATA / folder, entry.pop("change", None)), **entry.get("problem", {})}
        found[name] = Preset(title, note, broken, {"version": VERSION, "kernel": kernel, **entry})
    return found
