"""A record together with the file that it came from."""

from typing import NamedTuple

from explorer.basics.messages import tr
from explorer.planning.registry import kernel_named
from explorer.readers.logs.record import Record

MAX_LAUNCHES = 200


class Found(NamedTuple):
    record: Record
    key: str
    file: str
    data: bytes

    @property
    def label(self) -> str:
        kernel, source = self.record.kernel, self.record.source
        if kernel:
            return tr("{kernel}, {source} of {file}", kernel=kernel_named(kernel).title, source=source, file=self.file)
        return tr("{source} of {file}", source=source, file=self.file)
