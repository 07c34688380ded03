"""Access logs that are built by hand, with no formula and no kernel."""

from collections import defaultdict

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.analysis.metrics import metrics_of
from explorer.basics.messages import verbatim
from explorer.core.accesses.blocks import Blocks
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.buffers import Buffer, allocate
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.records import Cause, Origin, Records, Site
from explorer.core.accesses.usage import usage_of
from explorer.core.checking.shared import check_log
from explorer.core.findings import ranked
from explorer.core.formula.table import Table
from explorer.hardware.chips import resolve_hardware
from explorer.views.assignment import block_map
from explorer.views.footprint import footprint
from explorer.views.writes import write_map

CHIP = resolve_hardware({}, "910B2", False)
BUFFERS = allocate([Buffer("y", "float32", (32,), role="output"), Buffer("ub", "float32", (4096,), "UB")])


class Line(Origin):
    def cause(self, record, axis=None):
        return Cause("offset", verbatim(f"pass {record} of line 7"))


def chunk(buffer, mode, *accesses, origin=None):
    """Each access is (core, step, sequence, offset, length)."""
    core, step, sequence, offset, length = np.array(accesses, np.int64).T
    site = Site(BUFFERS[buffer], mode, origin or Origin())
    return Records(site, core, step, sequence, Boxes.of(offset, [length], [1]))


def log_of(*chunks):
    blocks = sorted({records.block_at(record) for records in chunks for record in range(len(records))})
    core, step = np.array(blocks, np.int64).T
    return AccessLog(BUFFERS, Blocks(Table({}, {"core": core, "step": step}, {})), chunks)


def found(*chunks, buffer):
    return [finding for finding in check_log(log_of(*chunks), CHIP) if finding.buffer == buffer]


def test_errors_in_writes_come_before_errors_in_reads():
    log = log_of(
        chunk("y", "read", (0, 0, 0, 40, 8)),
        chunk("ub", "read", (0, 0, 1, 0, 8)),
        chunk("y", "write", (0, 0, 2, 8, 32)),
        chunk("y", "accumulate", (1, 0, 0, 30, 8)),
    )
    assert [(finding.kind, finding.core, finding.address) for finding in ranked(check_log(log, CHIP))] == [
        ("out-of-bounds", 0, 32),
        ("out-of-bounds", 1, 32),
        ("never-written", None, 0),
        ("out-of-bounds", 0, 40),
        ("uninitialised-read", 0, 0),
    ]


def test_one_site_makes_several_accesses_in_a_step():
    log = log_of(chunk("y", "write", (0, 0, 0, 0, 8), (0, 0, 1, 16, 8), (3, 0, 0, 8, 8), (3, 1, 0, 24, 8)))
    assert list(check_log(log, CHIP)) == []
    assert log.locate("y", 17)[["core", "step"]].to_numpy().tolist() == [[0, 0]]
    assert [box.offset for box in log.block(0, 0)[1][0].boxes] == [0, 16]
    usage = usage_of(log, CHIP)
    assert usage.work[:4].tolist() == [16, 0, 0, 16] and usage.cores_used == 2
    assert {name: metrics_of(log, usage)[name] for name in ("copies", "gmBytes", "traffic")} == {
        "copies": 4,
        "gmBytes": 128,
        "traffic": 1,
    }
    assert block_map(log).data[0].z.ravel().tolist() == [0, 3, 0, 3]
    assert not write_map(log).data[0].z.any()
    assert np.flatnonzero(footprint(log.block(0, 0)[1]).data[0].z).tolist() == [*range(8), *range(16, 24)]


def test_a_read_before_the_write_is_found_whatever_the_order_of_the_chunks():
    write = chunk("ub", "write", (2, 0, 5, 0, 8))
    for chunks in ([write, early := chunk("ub", "read", (2, 0, 4, 0, 8))], [early, write]):
        (finding,) = found(*chunks, buffer="ub")
        assert (finding.kind, finding.core, finding.step, finding.address) == ("uninitialised-read", 2, 0, 0)
    assert found(chunk("ub", "read", (2, 0, 6, 0, 8), (2, 1, 0, 0, 8)), write, buffer="ub") == []


def test_a_core_does_not_see_what_another_wrote_on_chip():
    (finding,) = found(
        chunk("ub", "write", (0, 0, 0, 0, 8)), chunk("ub", "read", (0, 0, 1, 0, 8), (1, 0, 1, 0, 8)), buffer="ub"
    )
    assert (finding.core, finding.count) == (1, 1)


def test_the_right_core_is_blamed_when_sites_have_different_blocks():
    first = chunk("y", "write", (0, 0, 0, 0, 8), (1, 0, 0, 8, 8))
    second = chunk("y", "write", (7, 4, 0, 12, 8), (9, 2, 0, 24, 12), origin=Line())
    by_kind = {finding.kind: finding for finding in found(first, second, buffer="y")}
    twice, outside = by_kind["written-twice"], by_kind["out-of-bounds"]
    assert (twice.core, twice.step, twice.address) == (7, 4, 12)
    assert "(core 1, step 0; core 7, step 4)" in twice.message
    assert "written by core 7, step 4" in by_kind["never-written"].message
    assert (outside.core, outside.step, outside.field) == (9, 2, "offset") and "pass 1 of line 7" in outside.message


def test_thousands_of_irregular_steps_are_followed_to_the_end():
    steps = range(3000)
    writes = chunk("ub", "write", *((0, step, 0, 0, 1 + step * 37 % 4000) for step in steps))
    reads = chunk("ub", "read", *((0, step, 1, 0, 1 + step * 37 % 4000 + (step == 2999)) for step in steps))
    assert [(finding.kind, finding.step) for finding in found(writes, reads, buffer="ub")] == [
        ("uninitialised-read", 2999)
    ]


@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.integers(0, 1), st.integers(0, 2), st.integers(0, 3), st.integers(1, 4)),
        min_size=1,
        max_size=14,
    )
)
@settings(max_examples=300)
def test_uninitialised_reads_agree_with_following_every_element(events):
    """Sites 0 and 1 write, and site 2 reads."""
    by_site = defaultdict(list)
    for sequence, (site, core, step, offset, length) in enumerate(events):
        by_site[site].append((core, step, sequence, offset, length))
    writers, faults = defaultdict(dict), []
    for core, step, _, offset, length, site in sorted(
        (*access, number) for number in by_site for access in by_site[number]
    ):
        touched = range(offset, offset + length)
        if site < 2:
            writers[core] = {address: by for address, by in writers[core].items() if by != (site, offset)}
            writers[core] |= dict.fromkeys(touched, (site, offset))
        elif missing := [address for address in touched if address not in writers[core]]:
            faults.append((missing[0], core, step))
    chunks = [chunk("ub", "read" if site == 2 else "write", *accesses) for site, accesses in by_site.items()]
    reported = [(one.address, one.core, one.step, one.count) for one in found(*chunks, buffer="ub")]
    assert reported == ([(*min(faults), len(faults))] if faults else [])
