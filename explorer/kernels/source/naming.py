"""The user's own names for on-chip buffers, read from the lines that allocate them."""

import re
from collections.abc import Mapping

from explorer.kernels.source.abi import SPACES
from explorer.kernels.source.building.project import without_comments
from explorer.kernels.source.tracing.trace import Place, Trace

_MATMUL_CALLS = ("Iterate", "IterateAll", "GetTensorC")
_NAMED_IN = (
    re.compile(r"InitBuf\w*\s*\(\s*([^,;]+),"),
    re.compile(r"(\w+)\s*(?:=[^;]*LocalTensor|=[^;]*Alloc|[({][^;]*Position)"),
)


def _name(place: Place, lines: Mapping[str, list[str]]) -> str:
    statement = " ".join(lines.get(place.file or "", [])[max(place.line - 1, 0) : place.line + 2])
    found = next(filter(None, (pattern.search(statement) for pattern in _NAMED_IN)), None)
    return re.split(r"\.|->", found[1].strip())[-1][:40] if found else f"line{place.line}"


def pool_names(trace: Trace, files: Mapping[str, str], taken: set[str]) -> list[str]:
    """A name for each row of `trace.pools`. Later allocations with the same name get a number, as in 'tmp#2'."""
    places = [trace.places[site] for site in trace.pools["site"]]
    lines = {
        path: without_comments(files[path]).split("\n")
        for path in {place.file or "" for place in places}
        if path in files
    }
    plain = {place: _name(place, lines) for place in set(places)}
    counts = dict.fromkeys({*taken, *SPACES}, 1)
    names = []
    for place, space in zip(places, trace.pools["space"], strict=True):
        name = f"matmul{SPACES[space]}" if place.call in _MATMUL_CALLS else plain[place]
        counts[name] = count = counts.get(name, 0) + 1
        names.append(name if count == 1 else f"{name}#{count}")
    return names
