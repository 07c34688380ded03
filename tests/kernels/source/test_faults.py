"""Each fault that a trace can show, in a kernel of a few lines, beside a twin that is sound.

`[[faulty|sound]]` marks where the two differ.
"""

import re
from typing import NamedTuple

import pytest

from tests.kernels.source.small_kernel import FILE, Variants, plan_of, text_of


class Fault(NamedTuple):
    kind: str
    words: str
    body: str
    severity: str = "error"
    cores: int = 1
    elements: int = 256

    def code(self, is_sound):
        return re.sub(r"\[\[(.*?)\|(.*?)\]\]", r"\2" if is_sound else r"\1", self.body)

    @property
    def line(self):
        return KERNEL.marked_line(self.code(is_sound=False))

    def findings(self, is_sound):
        return KERNEL.plan(self.code(is_sound), self.cores, self.elements).check()


FILLED = "Duplicate(a, 1.0f, 64); Order<HardEvent::V_MTE3>();\n"
RACES = {
    "compute before the load ends": Fault(
        "race",
        "reads byte 0 of .* may still write it.*MTE2_V",
        """DataCopy(a, x, 64);
        [[|Order<HardEvent::MTE2_V>();]]
        Abs(b, a, 64); // here""",
    ),
    "a flag in the wrong direction": Fault(
        "race",
        "V_MTE3",
        """Duplicate(a, 1.0f, 64);
        Order<HardEvent::[[MTE3_V|V_MTE3]]>();
        DataCopy(y, a, 64); // here""",
        elements=64,
    ),
    "a load over data that is being stored": Fault(
        "race",
        "writes byte 0 of .* may still read it.*MTE3_MTE2",
        """DataCopy(a, x, 64); Order<HardEvent::MTE2_MTE3>(); DataCopy(y, a, 64);
        PipeBarrier<[[PIPE_MTE3|PIPE_ALL]]>();
        DataCopy(a, x, 64); // here""",
        elements=64,
    ),
    "two pipes write one block": Fault(
        "race",
        "both write byte 96 ",
        """DataCopy(a, x, 32);
        Duplicate(a[ [[24|32]] ], 0.0f, 32); // here""",
    ),
    "a flag that is set too early": Fault(
        "race",
        "MTE2_V",
        """[[SetFlag<HardEvent::MTE2_V>(0);|]] DataCopy(a, x, 64); [[|SetFlag<HardEvent::MTE2_V>(0);]]
        WaitFlag<HardEvent::MTE2_V>(0);
        Abs(b, a, 64); // here""",
    ),
    "a tensor that skips its queue": Fault(
        "race",
        "MTE2_V",
        """auto t = in.AllocTensor<float>(); DataCopy(t, x, 64);
        [[|in.EnQue(t); t = in.DeQue<float>();]]
        Abs(b, t, 64); // here
        in.FreeTensor(t);""",
    ),
    "a core reads what its neighbour writes": Fault(
        "race",
        r"Core \d reads .* while core \d writes it",
        FILLED
        + """DataCopy(y[64 * core], a, 64);
        [[|SyncAll();]]
        DataCopy(b, y[64 * (1 - core)], 64); // here""",
        cores=2,
        elements=128,
    ),
    "an atomic sum into what another core clears": Fault(
        "race",
        "Core 1 adds to .* atomically",
        FILLED
        + """if (core == 0) DataCopy(y, a, 64);
        [[|SyncAll();]]
        SetAtomicAdd<float>();
        DataCopy(y, a, 64); // here
        SetAtomicNone();""",
        cores=2,
        elements=64,
    ),
    "two cores write one output": Fault(
        "written-twice",
        "Core 0 .* and core 1 .* both write",
        FILLED + "DataCopy(y[56 * core], a, [[core ? 56 : 64|56]]); // here",
        cores=2,
        elements=112,
    ),
    "a sum that is not atomic": Fault(
        "written-twice",
        "64 elements",
        FILLED + "[[|SetAtomicAdd<float>();]] DataCopy(y, a, 64); SetAtomicNone(); // here",
        cores=2,
        elements=64,
    ),
}
DEADLOCKS = {
    "no free tensor": Fault(
        "deadlock",
        "in AllocTensor: .* has 2 buffers",
        """for (int pass = 0; pass < 3; ++pass) {
            auto t = in.AllocTensor<float>(); // here
            [[|in.FreeTensor(t);]]
        }""",
    ),
    "an empty queue": Fault(
        "deadlock",
        "in DeQue",
        """auto t = in.AllocTensor<float>(); [[|in.EnQue(t);]]
        t = in.DeQue<float>(); // here
        in.FreeTensor(t);""",
    ),
    "a wait for another event id": Fault(
        "deadlock",
        "MTE2_V, EVENT_ID1",
        """SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
        WaitFlag<HardEvent::MTE2_V>([[EVENT_ID1|EVENT_ID0]]); // here""",
    ),
    "a core skips SyncAll": Fault(
        "deadlock",
        "SyncAll number 2: core 2 ends",
        """SyncAll();
        [[if (core == 2) return;|]]
        SyncAll(); // here""",
        cores=3,
    ),
}
MISUSES = {
    "use after free": Fault(
        "misuse",
        "Duplicate uses a tensor .* after FreeTensor",
        """auto t = in.AllocTensor<float>(); [[in.FreeTensor(t);|]]
        Duplicate(t, 0.0f, 64); // here
        [[|in.FreeTensor(t);]]""",
    ),
    "freed twice": Fault(
        "misuse",
        "is already free",
        """auto t = in.AllocTensor<float>(), u = in.AllocTensor<float>(); in.FreeTensor(t);
        in.FreeTensor([[t|u]]); // here
        [[in.FreeTensor(u);|]]""",
    ),
    "freed to another queue": Fault(
        "misuse",
        "gives other a tensor that belongs to in",
        """auto t = in.AllocTensor<float>();
        [[other.FreeTensor(t);|]] // here
        in.FreeTensor(t);""",
    ),
    "a queue is too shallow": Fault(
        "misuse",
        "tensor number 2 into deep, whose depth is 1",
        """TQue<TPosition::VECIN, [[1|2]]> deep; pipe.InitBuffer(deep, 2, 32);
        for (int pass = 0; pass < 2; ++pass) deep.EnQue(deep.AllocTensor<float>()); // here
        for (int pass = 0; pass < 2; ++pass) { auto t = deep.DeQue<float>(); deep.FreeTensor(t); }""",
    ),
    "a flag is set twice": Fault(
        "misuse",
        "sets the flag V_MTE2, EVENT_ID0 again",
        """SetFlag<HardEvent::V_MTE2>(0); [[|WaitFlag<HardEvent::V_MTE2>(0);]]
        SetFlag<HardEvent::V_MTE2>(0); // here
        WaitFlag<HardEvent::V_MTE2>(0);""",
    ),
    "a tensor is left": Fault(
        "misuse", "without freeing", "auto t = in.AllocTensor<float>(); [[|in.FreeTensor(t);]] // here", "warning"
    ),
    "a flag is left": Fault(
        "misuse", "still set", "SetFlag<HardEvent::V_MTE2>(0); [[|WaitFlag<HardEvent::V_MTE2>(0);]] // here", "warning"
    ),
    "an assertion fails": Fault("misuse", "core 1, .*core < 1", "assert(core < [[1|2]]); // here", cores=2),
    "an event id is too large": Fault(
        "field-range",
        "event id 8",
        """SetFlag<HardEvent::V_MTE2>([[8|6]]); // here
        [[|WaitFlag<HardEvent::V_MTE2>(6);]]""",
    ),
    "a queue has no buffers": Fault(
        "out-of-bounds",
        "not initialised with InitBuffer",
        """TQue<TPosition::VECIN, 1> bare; [[|pipe.InitBuffer(bare, 1, 32);]]
        auto t = bare.AllocTensor<float>(); // here
        bare.FreeTensor(t);""",
    ),
}
WRAPS = {
    "a product that is an offset": Fault(
        "overflow",
        r"65536 \* 65537 = 4295032832 does not fit uint32_t, and becomes 65536",
        """[[uint32_t|uint64_t]] row = 65536, pitch = 65537;
        DataCopy(a, x[row * pitch], 64); // here""",
        elements=2**33,
    ),
    "a conversion that is a length": Fault(
        "overflow",
        "65600 does not fit uint16_t, and becomes 64",
        """uint32_t wanted = [[65600|64]];
        uint16_t count = wanted; // here
        DataCopy(a, x, count);""",
    ),
    "a wrap that reaches nothing": Fault(
        "overflow",
        "0 - 1 = -1 .*No wrong address",
        """[[uint32_t|int32_t]] none = 0, one = 1;
        auto last = none - one; // here""",
        "warning",
    ),
    "a division by zero": Fault("overflow", "divides 64 by zero", "int32_t share = 64 / (core + [[0|1]]); // here"),
}
SIZES = {
    "one block more than UB": Fault(
        "capacity",
        "196,640 bytes of UB",
        """TBuf<TPosition::VECCALC> rest;
        pipe.InitBuffer(rest, [[196609|196352]] - 5 * 256); // here""",
    ),
    "a vector operand inside a block": Fault(
        "misaligned", "Duplicate starts at byte 16 ", "Duplicate(a[ [[4|8]] ], 0.0f, 8); // here"
    ),
    "a copy to the inside of a block": Fault(
        "misaligned", "DataCopy starts at byte 4 ", "DataCopy(a[ [[1|0]] ], x[1], 8); // here"
    ),
    "past an allocation": Fault("out-of-bounds", "first", "Duplicate(a, 0.0f, [[65|64]]); // here"),
    "a block past a tensor": Fault("out-of-bounds", "32 bytes past", "DataCopy(a, x[ [[200|192]] ], 64); // here"),
    "less than a block past a tensor": Fault(
        "padding-overrun", "28 bytes past", "DataCopy(a, x[ [[199|192]] ], 64); // here", "warning"
    ),
    "before a tensor": Fault("out-of-bounds", "4 bytes before", "DataCopy(a, x[core - [[1|0]] ], 64); // here"),
}
FAULTS = RACES | DEADLOCKS | MISUSES | WRAPS | SIZES
KERNEL = Variants(fault.code(is_sound) for fault in FAULTS.values() for is_sound in (False, True))


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_gives_one_finding_at_its_line(name):
    fault = FAULTS[name]
    findings = fault.findings(is_sound=False)
    expected = fault.kind, fault.severity, FILE, fault.line
    assert [(one.kind, one.severity, one.file, one.line) for one in findings] == [expected], list(map(str, findings))
    assert re.search(fault.words, findings[0].message)


@pytest.mark.parametrize("name", FAULTS)
def test_its_twin_is_clean(name):
    assert list(map(str, FAULTS[name].findings(is_sound=True))) == []


def test_a_race_names_both_lines():
    fault = RACES["compute before the load ends"]
    (finding,), line = fault.findings(is_sound=False), fault.line
    assert f"{FILE}:{line - 2}" in finding.message and f"{FILE}:{line}" in finding.message


def test_the_scalar_pipe_needs_no_flags():
    body = "DataCopy(a, x, 64); b.SetValue(0, a.GetValue(0)); Abs(b, b, 1);"
    assert plan_of(text_of(body)).check() == []


def test_a_core_may_write_its_own_output_again():
    body = FILLED + "DataCopy(y[64 * core], a, 64); PipeBarrier<PIPE_ALL>(); DataCopy(y[64 * core], a, 64);"
    assert plan_of(text_of(body), cores=4).check() == []


def test_scalar_stores_of_two_cores_must_not_share_a_cache_line():
    def loop(count, store):
        return f"for (int i = 0; i < {count}; ++i) {store}; // here"

    shared = loop(24, "y.SetValue(core * 24 + i, 1.0f)")
    by_pointer = loop(24, "((__gm__ float*)target)[core * 24 + i] = 1.0f")
    whole_lines = loop(32, "y.SetValue(core * 32 + i, 1.0f)")
    past_the_cache = loop(24, "WriteGmByPassDCache((__gm__ int32_t*)target + core * 24 + i, 1)")
    in_turn = f"if (core) SyncAll(); {shared}\nif (!core) SyncAll();"
    kernel = Variants([shared, by_pointer, whole_lines, past_the_cache, in_turn])
    for body in (shared, by_pointer):
        (finding,) = kernel.plan(body, cores=2, elements=48).check()
        assert (finding.kind, finding.severity, finding.address) == ("race", "warning", 16)
        assert finding.line == kernel.marked_line(body)
    for body, elements in ((whole_lines, 64), (past_the_cache, 48), (in_turn, 48)):
        assert kernel.plan(body, cores=2, elements=elements).check() == []
