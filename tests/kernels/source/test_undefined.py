"""Which bytes count as defined, in a check and in a run."""

import numpy as np
import pytest

from tests.kernels.source.small_kernel import plan_of, text_of

X = np.arange(1, 9, dtype=np.float32)
STORE = "PipeBarrier<PIPE_ALL>(); DataCopy(y, b, 8);"


def load(padding="{}", size=20):
    copy = f"DataCopyPad(a, x, DataCopyExtParams(1, {size}, 0, 0, 0), DataCopyPadExtParams<float>{padding});"
    return f"{copy} PipeBarrier<PIPE_ALL>();"


def judged(body):
    plan = plan_of(text_of(body), elements=8)
    return [(finding.kind, finding.severity) for finding in plan.check()], plan.run({"source": X})


@pytest.mark.parametrize("start", [load("(true, 0, 3, 7)"), "SetPadValue(7.0f);" + load("(false, 0, 3, 0)")])
def test_padding_that_is_filled_is_data(start):
    findings, run = judged(f"{start} Adds(b, a, 0.0f, 8); {STORE}")
    assert findings == [] and run.ok
    assert run.outputs["target"].tolist() == [1, 2, 3, 4, 5, 7, 7, 7]


def test_padding_that_is_not_filled_must_not_reach_an_output():
    findings, run = judged(f"{load()} Adds(b, a, 0.0f, 8); {STORE}")
    assert findings == [("uninitialised-read", "error")]
    assert not run.ok and run.mismatches["target"].tolist() == [False] * 5 + [True] * 3


def test_poison_is_followed_through_a_scalar():
    _, run = judged(f"{load()} for (int i = 0; i < 8; ++i) b.SetValue(i, 2 * a.GetValue(i)); {STORE}")
    assert run.mismatches["target"].tolist() == [False] * 5 + [True] * 3


@pytest.mark.parametrize(("call", "is_sound"), [("Not(low, high, 16)", True), ("Adds(low, high, 1, 16)", False)])
def test_only_bit_logic_keeps_the_bytes_of_an_element_apart(call, is_sound):
    body = f"""{load(size=31)} auto high = a.ReinterpretCast<int16_t>(), low = b.ReinterpretCast<int16_t>(); {call};
        PipeBarrier<PIPE_ALL>(); DataCopyPad(y, b, DataCopyExtParams(1, 31, 0, 0, 0));"""
    assert (("uninitialised-read", "error") not in judged(body)[0]) == is_sound


@pytest.mark.parametrize("extent", ["8", "8, 1, {1, 1, 1, 8, 8, 8}"])
def test_integers_minus_themselves_are_zero(extent):
    findings, run = judged(f"auto n = b.ReinterpretCast<int32_t>(); Sub(n, n, n, {extent}); {STORE}")
    assert findings == [] and run.ok
    assert run.outputs["target"].tolist() == [0] * 8


@pytest.mark.parametrize(
    "call", ["Sub(b, b, b, 8)", "Sub(n, n, n[8], 8)", "Add(n, n, n, 8)", "Sub(n, n, n, 16, 1, {0, 1, 2, 8, 8, 8})"]
)
def test_other_arithmetic_on_unwritten_memory_stays_undefined(call):
    findings, run = judged(f"auto n = b.ReinterpretCast<int32_t>(); {call}; {STORE}")
    assert findings == [("uninitialised-read", "error")] and not run.ok


def test_indices_that_were_not_given_make_it_a_warning():
    body = f"""{load(size=32)} auto places = a.ReinterpretCast<uint32_t>();
        for (int i = 0; i < 8; ++i) b.SetValue(places.GetValue(i) / 4 % 8, 1); {STORE}"""
    assert judged(body)[0] == [("uninitialised-read", "warning")]


def test_a_tensor_that_is_read_and_then_written_is_an_input_too():
    run = plan_of(text_of(f"{load(size=32)} Muls(b, a, 2.0f, 8); {STORE.replace('(y', '(x')}"), elements=8).run(
        {"source": X}
    )
    assert run.ok and run.outputs["source"].tolist() == (2 * X).tolist()


def test_an_atomic_add_needs_a_start_in_its_output():
    plan = plan_of(text_of(f"{load(size=32)} SetAtomicAdd<float>(); DataCopy(y, a, 8); SetAtomicNone();"), elements=8)
    assert not plan.run({"source": X}).ok
    run = plan.run({"source": X, "target": np.ones(8, np.float32)})
    assert run.ok and run.outputs["target"].tolist() == (X + 1).tolist()
