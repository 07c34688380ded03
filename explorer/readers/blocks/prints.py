"""Lines of names and values that a kernel printed, among other output."""

import itertools
import re
from collections.abc import Iterator

from explorer.basics.messages import Message
from explorer.readers.blocks.pairs import TEXT_VALUE, WORD, Pairs, split_pairs
from explorer.readers.blocks.rows import Core, Rows

_PREFIX = re.compile(r"\[ *(AI[CV]) +Block +(\d{1,9}) *(?:/ *\d+ *)?\]", re.IGNORECASE)
_HEADER = re.compile(r"DumpHead *: *(?:(AI[CV]|MIX) *- *|block_id *= *)(\d{1,9})", re.IGNORECASE)
_BANNER = re.compile(r"\s*CANN Version: *[\w.-]+, *TimeStamp: *\d+\s*", re.IGNORECASE)
_FOREIGN = re.compile(r"CANN Version|DumpTensor|shape is \[|\[(?:DEBUG|INFO|WARNING|ERROR|EVENT)\] \w+\(\d", re.I)
_ONLY_NUMBERS = re.compile(r"(?:[\W_]|\d[\da-fx]*+|nan|inf)*+", re.IGNORECASE)
_LONE_NUMBER = re.compile(r"(?<!\w)\d", re.ASCII)
_LEADING_DIGITS = re.compile(r"[\da-fx]++(?![\w.:=-])", re.IGNORECASE)
_FRACTION = re.compile(r"[-+]?\d+(\.\d+|(?=[eE]))([eE][-+]?\d+)?f?")

_OTHER_OUTPUT = Message("It is not a print of a tile's values.")
_NO_CORE = Message("No core index is given for these values. Add core=… to the print.")
_NO_NAME = Message("A number has no name; print it as name=value.")
_NO_NUMBER = Message("The value is not a number.")
_WRAPPED = Message(
    "The next line begins with digits, so this value may be split across two lines. Turn off line wrapping."
)
_UNPRINTABLE = Message(
    "It contains characters that are not text. Output in another encoding may have been appended to the file."
)
_SECOND_CORE = Message("The line's prefix or header gives a different core index, and that index is used.")


def read_prints(lines: Iterator[str], rows: Rows) -> None:
    reader = _Reader(rows)
    for number, (line, following) in enumerate(itertools.pairwise(itertools.chain(lines, [""])), 1):
        reader.read_line(number, line.rstrip("\n"), following)
    rows.refuse_damaged(
        {n for n, (_, text) in rows.damaged.items() if n in rows.columns and not _FRACTION.fullmatch(text)}
    )


class _Reader:
    """The state between lines. `under` is the core of the last header, and `previous` that of the last print."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.account = rows, rows.account
        self.under: Core | None = None
        self.previous: Core | None = None
        self.in_dump = False

    def read_line(self, line: int, text: str, following: str) -> None:
        if not text.isprintable() and not "".join(text.split()).isprintable():
            self.account.lost.add(_UNPRINTABLE, line, text)
        before, *parts = _PREFIX.split(text)
        if parts:
            if before and (names := split_pairs(before).names):
                self.account.pass_over(_NO_CORE, line, before, names)
            for start in range(0, len(parts), 3):
                kind, index, own = parts[start : start + 3]
                is_last = start + 3 == len(parts)
                if not self._passes(line, own, bool(_FOREIGN.match(own.lstrip()))):
                    self._read_print(line, own, (kind.upper(), int(index)), following if is_last else "")
        elif header := _HEADER.search(text):
            named = re.search(r"CoreType *= *(AI[CV])", text, re.IGNORECASE)
            self.under = (named[1] if named else header[1] or "").upper(), int(header[2])
            if names := split_pairs(text[: header.start()]).names:
                self.account.pass_over(_NO_CORE, line, text, names)
        elif not self._passes(line, text, bool(_FOREIGN.search(text))):
            self._read_print(line, text, None, following)

    def _passes(self, line: int, text: str, is_foreign: bool) -> bool:
        """Whether the text is empty, the runtime's own, or part of a tensor's dump."""
        if not WORD.search(text) or (is_foreign and _BANNER.fullmatch(text)):
            return True
        if is_foreign and "dumptensor" in text.lower():
            self.in_dump = True
            self.account.pass_over(_OTHER_OUTPUT, line, text)
        elif is_foreign or (self.in_dump and _ONLY_NUMBERS.fullmatch(text)):
            self.account.pass_over(_OTHER_OUTPUT, line, text, split_pairs(text).names)
        else:
            self.in_dump = False
            return False
        return True

    def _read_print(self, line: int, text: str, prefixed: Core | None, following: str) -> None:
        pairs = split_pairs(text)
        has_lead, has_rest = bool(WORD.search(pairs.lead)), bool(WORD.search(pairs.rest))
        roles = self.rows.roles(tuple(pairs.names))
        names_core = bool(prefixed or roles[0])
        if not names_core and not self._belongs(line, text, pairs, has_lead or has_rest):
            return
        found = list(zip(pairs.names, pairs.values, strict=True))
        if has_rest or (has_lead and not names_core):
            # Among other words, 'took 12' is not a name and its value.
            spoken = [name not in roles and gap.isspace() for name, gap in zip(*pairs[:2], strict=True)]
            for name, value in itertools.compress(found, spoken):
                if names_core:
                    self.account.lost.add(_NO_NAME, line, f"{name} {value}")
                else:
                    self.account.pass_over(_NO_NAME, line, text, [name])
            found = [pair for pair, is_spoken in zip(found, spoken, strict=True) if not is_spoken]
        if has_lead:
            # Without a prefix, a line may begin with a time or a file name.
            self._account_for(pairs.lead, line, numbers_matter=bool(prefixed))
        if has_rest:
            self._account_for(pairs.rest, line, numbers_matter=bool(found))
        if found and text.endswith(found[-1][1]) and self._is_leftover(following):
            self.account.lost.add(_WRAPPED, line, "=".join(found.pop()))
        for values in self._records(found, line):
            self._add(values, prefixed or self.under, line, text)

    def _belongs(self, line: int, text: str, pairs: Pairs, has_words: bool) -> bool:
        """A line without a core stands under a header, or goes on from the print before it with nothing but values."""
        if _ONLY_NUMBERS.fullmatch(text):
            (self.account.lost if self.previous else self.account.passed).add(_NO_NAME, line, text)
            return False
        if self.under or (self.previous and not has_words):
            return True
        self.account.pass_over(_NO_CORE if pairs.names else _OTHER_OUTPUT, line, text, pairs.names)
        self.previous = None if pairs.names else self.previous
        return False

    def _is_leftover(self, text: str) -> bool:
        """Whether a line looks like the end of a print that was wrapped inside a number."""
        if not (digits := _LEADING_DIGITS.match(text)):
            return False
        pairs = split_pairs(text[digits.end() :])
        return not WORD.search(pairs.lead + pairs.rest) and not self.rows.roles(tuple(pairs.names))[0]

    def _account_for(self, text: str, line: int, numbers_matter: bool) -> None:
        """`text` is what stands around the values of a print. Words alone are its labels."""
        for value in TEXT_VALUE.finditer(text):
            self.account.pass_over(_NO_NUMBER, line, value[0], [value[1]])
        if _LONE_NUMBER.search(rest := TEXT_VALUE.sub(" ", text)):
            (self.account.lost if numbers_matter else self.account.passed).add(_NO_NAME, line, " ".join(rest.split()))

    def _records(self, pairs: list[tuple[str, str]], line: int) -> Iterator[dict[str, int]]:
        """Prints without a newline run together, and part again where a name comes back."""
        values: dict[str, int] = {}
        for name, digits in pairs:
            if name in values:
                yield values
                values = {}
            if (number := self.rows.number(name, digits, line)) is not None:
                values[name] = number
        if values:
            yield values

    def _add(self, values: dict[str, int], marked: Core | None, line: int, text: str) -> None:
        core_name, step_name = self.rows.roles(tuple(values))
        if marked and values.get("core", marked[1]) != marked[1]:
            self.account.pass_over(_SECOND_CORE, line, f"core={values['core']}")
        self.previous = marked or (("", values.pop(core_name)) if core_name else None) or self._continued(text)
        if self.previous:
            step = values.pop(step_name) if step_name else None
            self.rows.add(self.previous, step, values, line, text, merge=True)
        else:
            self.account.lost.add(_NO_CORE, line, text)

    def _continued(self, text: str) -> Core | None:
        pairs = split_pairs(text)
        return None if WORD.search(pairs.lead + pairs.rest) else self.previous
