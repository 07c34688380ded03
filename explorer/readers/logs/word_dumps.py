"""The two nameless dumps of a host log, each of which may go on over several messages."""

import re
from dataclasses import dataclass, field

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.readers.logs.parsed_launch import ParsedLaunch, same_value, whole_numbers
from explorer.readers.logs.tiling_bytes import decode_bytes
from explorer.readers.logs.tiling_words import MAX_WORDS, pack_words

_LAUNCH_HEADING = re.compile(r"Size: ?(\d{1,9}), data\(u?int32_t\):")


@dataclass
class WordDump:
    """DumpTilingInfo: 32-bit words, cut between numbers. `size` is in bytes."""

    key: int | None = None
    size: int | None = None
    words: list[int] = field(default_factory=list)

    @property
    def wants_more(self) -> bool:
        return len(self.words) < (MAX_WORDS if self.size is None else min(self.size / 4, MAX_WORDS))

    def collected(self, warnings: list[Message]) -> list[int]:
        return self.words


@dataclass
class LaunchDump(WordDump):
    """PrintTilingData: one text, cut by characters."""

    chunks: dict[int, str] = field(default_factory=dict)

    def collected(self, warnings: list[Message]) -> list[int]:
        unbroken = next(index for index in range(len(self.chunks) + 1) if index not in self.chunks)
        if unbroken < len(self.chunks):
            warnings.append(
                Message("PrintTilingData[{index}] is missing, so the later pieces are not used.", index=unbroken)
            )
        text = "".join(self.chunks[index] for index in range(unbroken))
        if not (heading := _LAUNCH_HEADING.search(text)):
            return []
        words, announced = whole_numbers(text[heading.end() :]), int(heading[1]) // 4
        if len(words) != announced:
            warnings.append(
                Message(
                    "PrintTilingData announces {announced} words but contains {held}. Either the log is truncated, or "
                    "spaces at the ends of its lines were changed, which joins or splits numbers. Use the original "
                    "log file.",
                    announced=announced,
                    held=len(words),
                )
            )
        if len(words) > announced:
            return []
        may_end_inside_a_number = len(words) < announced and text[-1].isdigit()
        return words[:-1] if may_end_inside_a_number else words


def decode_dump(launch: ParsedLaunch, dump: WordDump) -> None:
    """A later dump is nearer to what the kernel got, so it replaces an earlier one, unless it is damaged."""
    key = launch.named.get("tilingKey") if dump.key is None else dump.key
    earlier, warnings_before = dict(launch.decoded), len(launch.warnings)
    try:
        data = pack_words(dump.collected(launch.warnings)[:MAX_WORDS], 4)
    except CaseError as refusal:
        launch.warnings.append(Message("The dump of words is not used: {reason}.", reason=refusal.reason))
        data = b""
    damaged = len(launch.warnings) > warnings_before
    if data and not (damaged and (launch.named or earlier)):
        decode_bytes(launch, data, key, dump.size)
    elif key is not None:
        launch.decoded["tilingKey"] = key
    launch.tiling_bytes = launch.tiling_bytes or data[: dump.size] or None
    changed = [name for name, value in earlier.items() if not same_value(value, launch.decoded[name])]
    if changed:
        launch.warnings.append(
            Message(
                "The words that the host tiler dumped and the words of the launch differ in {fields}.",
                fields=", ".join(changed),
            )
        )
