"""Headers from outside the operator's folder: siblings, and the common headers of its repository.

A case holds those that are needed, under INCLUDED. A build system moves files about before it compiles them, so an
include is matched by the end of its path, without `..`, `op_kernel` and `op_host`.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.kernels.source.abi import PROVIDED_INCLUDES

INCLUDED = "_included/"
INCLUDE = re.compile(r'^([ \t]*#[ \t]*include[ \t]*)(?:"([^"\n]+)"|<([^>\n]+)>)', re.MULTILINE)
_SIDES = ("op_kernel", "op_host")

# Reads the text of a file. A repository has thousands, and few are needed.
Folder = Mapping[str, Callable[[], str]]


def _parts(path: str) -> list[str]:
    return [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..", *_SIDES)]


def _side(path: str) -> str | None:
    return next((part for part in reversed(path.split("/")) if part in _SIDES), None)


def _is_at_hand(name: str, includer: str, paths: Collection[str]) -> bool:
    """Whether the compiler finds it without help."""
    if name in PROVIDED_INCLUDES or posixpath.normpath(posixpath.join(posixpath.dirname(includer), name)) in paths:
        return True
    return any(f"/{path}".endswith(f"/{name}") for path in paths if not path.startswith(INCLUDED))


def _best_matches(name: str, includer: str, paths: Iterable[str]) -> list[str]:
    """Of the paths that end like `name`: those on the wanted side, and of them the nearest to the includer."""
    wanted, side = _parts(name), _side(name) or _side(includer)
    matches = (
        [path for path in paths if path.endswith(wanted[-1]) and _parts(path)[-len(wanted) :] == wanted]
        if wanted
        else []
    )

    def rank(path: str) -> tuple[bool, int]:
        return _side(path) in (side, None), len(posixpath.commonpath([path, includer]))

    best = max(map(rank, matches), default=None)
    return sorted(path for path in matches if rank(path) == best)


def included_file(name: str, includer: str, paths: Collection[str]) -> str | None:
    """The file under INCLUDED that an include means, if the compiler would not find it."""
    borrowed = [path for path in paths if path.startswith(INCLUDED)]
    if not borrowed or _is_at_hand(name, includer, paths):
        return None
    return next(iter(_best_matches(name, includer, borrowed)), None)


def with_included(files: Mapping[str, str], *folders: Folder) -> dict[str, str]:
    """The files, and those of the folders that they need. What is still missing is left to the compiler's message."""
    files, pending = dict(files), list(files)
    placed = [{INCLUDED + path: read for path, read in folder.items()} for folder in folders]
    offered = {path: read for folder in placed for path, read in folder.items()}
    while pending:
        includer = pending.pop()
        for _, in_quotes, in_brackets in INCLUDE.findall(files[includer]):
            name = in_quotes or in_brackets
            if _is_at_hand(name, includer, files) or (in_brackets and "." not in name):
                continue
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), name))
            if beside not in offered and included_file(name, includer, files):
                continue
            by_folder = (_best_matches(name, includer, folder) for folder in placed)
            matches = [beside] if beside in offered else next(filter(None, by_folder), [])
            if len({offered[path]() for path in matches}) > 1:
                first, second = (path.removeprefix(INCLUDED) for path in matches[:2])
                reason = Message(
                    "{file} includes {name}, which matches both {first} and {second}. First add the folder that "
                    "contains the right one",
                    file=includer,
                    name=name,
                    first=first,
                    second=second,
                )
                raise CaseError("include", reason)
            for path in matches[:1]:
                files[path] = offered[path]()
                pending.append(path)
    return files
