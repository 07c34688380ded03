"""The order in which a plan lists its findings."""

import explorer
from explorer.core.cases.presets import presets


def listed(case):
    return [(finding.kind, finding.buffer or finding.field) for finding in explorer.plan(case).check()]


def test_an_illegal_tiling_is_first_then_the_writes_then_the_reads():
    assert listed(presets("attention_update")["last-pass-too-long"].case) == [
        ("illegal-tiling", "lastCoreLastLoopCount"),
        *(("out-of-bounds", buffer) for buffer in ("lseOut", "out", "lse", "go")),
    ]


def test_an_overflow_is_first_and_a_missing_write_is_before_a_read():
    assert listed(presets("custom")["production"].case) == [
        ("overflow", "at"),
        ("out-of-bounds", "y"),
        ("never-written", "y"),
        ("out-of-bounds", "x"),
    ]
