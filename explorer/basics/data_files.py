"""The TOML files in data/, whose texts for readers are translated like any other message."""

import tomllib
from pathlib import Path
from typing import Any

from explorer.basics.messages import Message

TEXT_KEYS = {"title", "note", "text", "question", "meaning", "explanation", "symptom"}


def read_data_file(path: Path) -> dict[str, Any]:
    """A string under one of `TEXT_KEYS` becomes a `Message`."""
    return _with_messages(tomllib.loads(path.read_text(encoding="utf-8")))


def _with_messages(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _with_messages(member, name) for name, member in value.items()}
    if isinstance(value, list):
        return [_with_messages(member) for member in value]
    if isinstance(value, str) and key in TEXT_KEYS:
        return Message(value.replace("{", "{{").replace("}", "}}"))
    return value
