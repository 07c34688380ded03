"""A file of prints or a table, as a frame."""

import io
import itertools
from collections.abc import Iterator, Mapping
from os import PathLike

import pandas as pd

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text
from explorer.core.cases.document import read_start
from explorer.readers.blocks.prints import read_prints
from explorer.readers.blocks.rows import Rows
from explorer.readers.blocks.tables import find_header, read_table

MAX_BYTES = 200 * 2**20


def read_blocks(path: str | PathLike[str], rename: Mapping[str, str] | None = None) -> pd.DataFrame:
    """One row per printed block, sorted by `core` and `step`. `rename` can name those two: {"cid": "core"}."""
    return parse_blocks(read_start(path, MAX_BYTES + 1, "file"), rename)


def parse_blocks(data: bytes, rename: Mapping[str, str] | None = None) -> pd.DataFrame:
    """`attrs` of the result: `notes` on what was skipped, the `core_type`, and whether there are `counted_steps`."""
    if len(data) > MAX_BYTES:
        reason = Message("is larger than the limit of {limit} MiB; keep only the prints (grep)", limit=MAX_BYTES >> 20)
        raise CaseError("file", reason)
    if b"\0" in data[:64]:
        raise CaseError("file", Message("is binary or UTF-16; save it as UTF-8 text"))
    rows = Rows(rename or {})
    if header := find_header(_lines(data), rows):
        read_table(itertools.islice(_lines(data), header[0], None), *header, rows)
    else:
        read_prints(_lines(data), rows)
    return rows.frame()


def _lines(data: bytes) -> Iterator[str]:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace")
    return (line if line.isascii() else normalize_text(line) for line in text)
