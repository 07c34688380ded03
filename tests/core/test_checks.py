"""The checker against counting every element."""

from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.core.accesses.boxes import Box, Boxes
from explorer.core.accesses.buffers import Buffer, allocate
from explorer.core.accesses.records import Records, Site
from explorer.core.checking.allocations import allocations
from explorer.core.checking.bounds import misaligned, out_of_bounds
from explorer.core.checking.coverage import cover
from explorer.core.checking.writes import exactly_once
from explorer.core.running.memory import Memory
from explorer.hardware.chips import resolve_hardware
from tests.strategies import addresses, as_boxes, box_lists, tilings

layouts = st.one_of(tilings(), st.tuples(st.just(60), box_lists()))


def access_to(size, boxes, mode="write", alignment=1):
    site = Site(Buffer("y", "float16", (size,), role="output"), mode, alignment=alignment)
    zeros = np.zeros(len(boxes), np.int64)
    return Records(site, np.arange(len(boxes)), zeros, zeros, as_boxes(boxes))


@given(layouts)
@settings(max_examples=600)
def test_findings_agree_with_counting(layout):
    size, boxes = layout
    counts = Counter(address for box in boxes for address in addresses(box))
    faulty = {
        "never-written": [address for address in range(size) if not counts[address]],
        "written-twice": [address for address in range(size) if counts[address] > 1],
    }
    expected = {kind: (found[0], len(found)) for kind, found in faulty.items() if found}
    outside = [[address for address in addresses(box) if not 0 <= address < size] for box in boxes]
    if any(outside):
        expected["out-of-bounds"] = min(map(min, filter(None, outside))), sum(map(bool, outside))

    access = access_to(size, boxes)
    findings = [*out_of_bounds(access), *exactly_once(access.buffer, [access], Boxes.join([]))]
    assert {finding.kind: (finding.address, finding.count) for finding in findings} == expected
    for finding in findings:
        assert finding.kind == "never-written" or finding.address in addresses(boxes[finding.core])


@given(layouts, st.integers(0, 30), st.sampled_from([2, 10, 10_000]))
@settings(max_examples=300)
def test_counts_are_exact_below_the_limit(layout, start, budget):
    size, boxes = layout
    start %= size
    coverage = cover(as_boxes(boxes), start, size, budget)
    counts = Counter(address for box in boxes for address in addresses(box))
    counted = np.ones(size, int)
    for first, end, excess in zip(coverage.starts, coverage.ends, coverage.excess, strict=True):
        counted[first:end] += excess
    assert counted[start : coverage.limit].tolist() == [counts[address] for address in range(start, coverage.limit)]
    assert budget < 10_000 or coverage.limit == size


@given(box_lists(), st.integers(-10, 70))
@settings(max_examples=300)
def test_locating_agrees_with_listing(boxes, address):
    expected = [row for row, box in enumerate(boxes) if address in addresses(box)]
    assert as_boxes(boxes).rows_holding(address).tolist() == expected


@given(box_lists())
def test_memory_never_wraps_and_poisons_what_lies_outside(boxes):
    memory = Memory(Buffer("x", "float32", (60,)), np.arange(60, dtype=np.float32))
    for box in boxes:
        expected = [address if 0 <= address < 60 else np.nan for address in addresses(box)]
        np.testing.assert_array_equal(memory.read(box).ravel(), expected)
    assert memory.out_of_bounds_count == sum(any(not 0 <= address < 60 for address in addresses(box)) for box in boxes)


def test_a_write_before_the_start_leaves_the_end_alone():
    memory = Memory(Buffer("y", "float32", (4,)))
    memory.write(Box(-1, (2,), (1,)), np.array([7, 8], np.float32))
    np.testing.assert_array_equal(memory.flat, [8, np.nan, np.nan, np.nan])


def test_addresses_past_int64_are_out_of_bounds():
    access = access_to(10, [Box(0, (10,), (1,)), Box(2**63 - 1, (4,), (2**62,))])
    assert [(finding.core, finding.address) for finding in out_of_bounds(access)] == [(1, 2**63 - 1)]


def test_writes_too_irregular_to_count_are_not_passed():
    pitches = np.arange(2, 2002)
    access = access_to(10**12, list(Boxes.of(pitches, [10**6, 1], [pitches, 1])))
    assert [finding.kind for finding in exactly_once(access.buffer, [access], Boxes.join([]))] == ["not-checked"]


def test_accumulating_is_no_second_write():
    first, more = access_to(8, [Box(0, (6,), (1,))]), access_to(8, [Box(0, (7,), (1,))], "accumulate")
    assert [(f.kind, f.address) for f in exactly_once(first.buffer, [first, more], Boxes.join([]))] == [
        ("never-written", 7)
    ]


def test_misalignment_counts_bytes():
    access = access_to(100, [Box(offset, (4,), (1,)) for offset in (0, 50, 16, 8)], alignment=32)
    (finding,) = misaligned(access)
    assert (finding.core, finding.address, finding.count) == (3, 8, 2)


def test_capacity_and_overlap():
    def kinds(*buffers):
        return [finding.kind for finding in allocations(allocate(buffers), resolve_hardware({}, "910B2", False))]

    assert kinds(Buffer("mask", "float16", (64, 128), "UB", start=176 * 1024)) == []
    assert kinds(Buffer("mask", "float16", (128, 128), "UB", start=176 * 1024)) == ["capacity"]
    assert kinds(Buffer("b", "float16", (128, 128), "L0B", copies=2), Buffer("c", "int8", (1,), "L0B")) == ["capacity"]
    first = Buffer("a", "float16", (16, 32), "L1")
    assert kinds(first, Buffer("b", "float16", (16,), "L1", start=768)) == ["buffer-overlap"]
    assert kinds(first, Buffer("b", "float16", (16,), "L1", start=1030)) == ["misaligned"]
