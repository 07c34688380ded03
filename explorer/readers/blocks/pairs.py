"""The names and values in one print, and the text around them."""

import re
from typing import NamedTuple

_CHINESE = r"[\u4e00-\u9fff]"
# Chinese has no spaces, so Chinese text may stand directly before a name.
_NAME = rf"((?:(?<![\w.])[A-Za-z_](?:[\w.]|->){{0,80}}+(?:\[\d{{1,4}}\])?|{_CHINESE}){_CHINESE}{{0,20}}+)"
_GAP = r"[ \t]{0,40}+"
_ASSIGNS = rf"\"?{_GAP}(?:=|:(?!\d+:\S)){_GAP}"  # not the line number in 'run.log:7:core=0'
_BRACKET = rf"{_GAP}[=:]?{_GAP}[\[(](?=[-+]?\w++[\])](?!\[|{_GAP}=))"
_SPACE = r"[ \t]{1,40}+(?=[-+]?(?:0[xX][\da-fA-F]++|\d++)(?![\w.]))"
_NUMBER = r"([-+]?\d{1,3}(?:,\d{3})++(?!\w)|[-+]?\d[\w.]*+(?:(?<=[eE])[-+]\d++)?+)(?!:\d)"
_PAIR = re.compile(f"{_NAME}({_ASSIGNS}|{_BRACKET}|{_SPACE}){_NUMBER}", re.ASCII)

ASSIGNMENT = re.compile(_NAME + _ASSIGNS + _NUMBER, re.ASCII)
TEXT_VALUE = re.compile(rf"{_NAME}\"?{_GAP}(?:=|:(?={_GAP}\S)){_GAP}[^\s,;]*", re.ASCII)
WORD = re.compile(r"[^\W_]")


class Pairs(NamedTuple):
    """A print taken apart. `lead` is the text before the first pair, and `rest` all other text outside the pairs."""

    names: list[str]
    separators: list[str]
    values: list[str]
    lead: str
    rest: str


def split_pairs(text: str) -> Pairs:
    """'len=64', 'len: 64', 'len[64]', 'len(64)' and 'len 64'."""
    parts = _PAIR.split(text)
    return Pairs(parts[1::4], parts[2::4], parts[3::4], parts[0], "\n".join(parts[4::4]))
