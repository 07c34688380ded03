"""Bytes to text, for every reader."""

from bs4.dammit import UnicodeDammit


def decode_text(data: bytes) -> str:
    """UTF-16 with a byte order mark, UTF-8 or GB18030.

    Latin-1 takes what is none of these, so ASCII always survives.
    """
    # UnicodeDammit logs a warning for empty input.
    if not data:
        return ""
    return UnicodeDammit(data, user_encodings=["utf-8", "gb18030", "latin-1"]).unicode_markup or ""
