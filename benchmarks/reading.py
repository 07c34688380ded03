"""Reading takes time in proportion to a log's size, whatever the log holds."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from benchmarks.measure import Result, ratio
from explorer import CaseError
from explorer.basics.paths import DATA
from explorer.readers.logs.reading import read_data

MEGABYTE = 10**6
_OTHER_LINE = (
    b"[INFO] RUNTIME(7,python3):2026-03-09-10:15:02.104.237 [api_impl.cc:512]7 StreamSync:Succ, stream_id=2.\n"
)


def _reading(unit: bytes, size: int) -> Callable[[], object]:
    data = unit * (size // len(unit))

    def read() -> None:
        with suppress(CaseError):
            read_data(data)

    return read


def results() -> Iterator[Result]:
    names = ("plog_attention_update.log", "plog_sparse_matmul.log")
    log = b"".join((DATA / "samples" / name).read_bytes() + 100 * _OTHER_LINE for name in names)
    yield ratio("read: a 100 MB log, against 10 MB", _reading(log, 100 * MEGABYTE), _reading(log, 10 * MEGABYTE), 12, 2)
    unbroken = log.replace(b"\n", b" ")
    work = "read: 10 MB in one line, against the same in lines"
    yield ratio(work, _reading(unbroken, 10 * MEGABYTE), _reading(log, 10 * MEGABYTE), 2, 2)
