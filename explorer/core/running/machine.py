"""The memories of one run, reached only through the records of the access log."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from explorer.basics.arith import Array
from explorer.basics.messages import Message
from explorer.core.accesses.boxes import Box
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Mode, Records
from explorer.core.running.memory import Memory

Progress = Callable[[float], object]


class Machine:
    """A run's only way to its data. `read("x", 3)` fetches what record 3 of the site that reads x points at.

    Where a buffer has several sites of one mode, `label` says which is meant.
    """

    def __init__(self, buffers: Mapping[str, Buffer], chunks: Iterable[Records], progress: Progress | None) -> None:
        self.buffers = buffers
        self.memories: dict[str, Memory] = {}
        self.progress = progress
        self.notes: list[Message] = []
        self.follow(chunks)

    def follow(self, chunks: Iterable[Records]) -> None:
        """Use these records from now on, such as those of the next stretch of a folded loop."""
        self.records = {(records.buffer.name, records.mode, records.site.label): records for records in chunks}

    def upload(self, **contents: Array) -> None:
        """Put input tensors into GM, in their storage order."""
        self.memories |= {name: Memory(self.buffers[name], content) for name, content in contents.items()}

    def memory(self, name: str) -> Memory:
        if name not in self.memories:
            self.memories[name] = Memory(self.buffers[name])
        return self.memories[name]

    def has(self, buffer: str, mode: Mode, label: str = "") -> bool:
        return (buffer, mode, label) in self.records

    def of_site(self, buffer: str, mode: Mode, label: str = "") -> Records:
        return self.records[buffer, mode, label]

    def box(self, buffer: str, mode: Mode, record: int, label: str = "") -> Box:
        return self.records[buffer, mode, label].boxes[record]

    def read(self, buffer: str, record: int, label: str = "") -> Array:
        return self.memory(buffer).read(self.box(buffer, "read", record, label))

    def write(self, buffer: str, record: int, values: Array, label: str = "") -> None:
        self.memory(buffer).write(self.box(buffer, "write", record, label), values)

    def each(self, count: int) -> Iterator[int]:
        """range(count), which moves the progress bar."""
        for position in range(count):
            if self.progress:
                self.progress(position / count)
            yield position
