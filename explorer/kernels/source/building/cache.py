"""The folder in which builds outlive the process."""

import contextlib
import hashlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

_MOST_KEPT = 256
_DIGEST_BYTES = 32


@cache
def cache_folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tiling-explorer"
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to. Another process sees either no `target` or the whole of it."""
    partial = target.with_name(f"{target.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _is_private(folder: Path) -> bool:
    status = folder.stat()
    return sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def kept(inputs: object, build: Callable[[], bytes]) -> bytes:
    """The result of `build`, stored under the `repr` of all its inputs.

    A result can be machine code. So a damaged file is not used, and neither is a folder that others can write to.
    """
    path = cache_folder() / f"{hashlib.sha256(ascii(inputs).encode()).hexdigest()}.kept"
    with contextlib.suppress(OSError):
        stored = path.read_bytes() if _is_private(path.parent) else b""
        if stored[:_DIGEST_BYTES] == hashlib.sha256(stored[_DIGEST_BYTES:]).digest():
            return stored[_DIGEST_BYTES:]
    data = build()
    with contextlib.suppress(OSError):  # a full disk costs only time
        with replacing(path) as partial:
            partial.write_bytes(hashlib.sha256(data).digest() + data)
        for old in sorted(path.parent.glob("*.kept"), key=os.path.getmtime)[:-_MOST_KEPT]:
            old.unlink()
    return data
