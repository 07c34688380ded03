"""A file of prints or a table, as a frame."""

import re
from collections.abc import Iterator, Mapping
from os import PathLike

import pandas as pd

from explorer.basics.decoding import decode_text
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text
from explorer.core.cases.document import read_start
from explorer.readers.blocks.prints import read_prints
from explorer.readers.blocks.rows import Rows
from explorer.readers.blocks.tables import find_header, read_table

MAX_BYTES = 200 * 2**20
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")
_NOT_TEXT = re.compile(r"\0[^\0]\0")


def read_blocks(path: str | PathLike[str], rename: Mapping[str, str] | None = None) -> pd.DataFrame:
    """One row per printed block, sorted by `core` and `step`. `rename` can name those two: {"cid": "core"}."""
    return parse_blocks(read_start(path, MAX_BYTES + 1, "file"), rename)


def parse_blocks(data: bytes, rename: Mapping[str, str] | None = None) -> pd.DataFrame:
    """`attrs` of the result: the `core_type`, whether there are `counted_steps`, and `notes` on all that was not read.

    Of those notes, `unread` has the ones that may matter for any plan, and `unread_names` the others by name.
    """
    if len(data) > MAX_BYTES:
        reason = Message(
            "is larger than the limit of {limit} MiB; keep only the lines with prints, for example with grep",
            limit=MAX_BYTES >> 20,
        )
        raise CaseError("file", reason)
    text = _COLOUR_CODE.sub("", decode_text(data)).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text and (damage := _NOT_TEXT.search(text)):
        reason = Message(
            "line {line:,} is binary data, or UTF-16 without a byte order mark (PowerShell's >> appends such text); "
            "save the whole file as UTF-8",
            line=text.count("\n", 0, damage.start()) + 1,
        )
        raise CaseError("file", reason)
    rows = Rows(rename or {})
    if header := find_header(_lines(text), rows):
        read_table(_lines(text), *header, rows)
    else:
        read_prints(_lines(text), rows)
    return rows.frame()


def _lines(text: str) -> Iterator[str]:
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    # Files that were joined keep their byte order marks.
    return (line if line.isascii() else normalize_text(line).replace("\ufeff", "") for line in lines)
