"""Where a value came from. The oracle changes one input element at a time, and sees which outputs change."""

import numpy as np
import pytest

import explorer
from explorer.basics.errors import CaseError
from explorer.core.cases.presets import presets
from explorer.kernels.source.running import journal, origins, probing
from tests.kernels.source.small_kernel import Variants, marked_line, plan_of, text_of

SIZE = 64
X = np.random.default_rng(1).uniform(1, 2, SIZE).astype(np.float32)


def with_barriers(body):
    return body.replace(";\n", "; PipeBarrier<PIPE_ALL>();\n")


def kernel(body):
    return text_of(with_barriers(body))


KERNELS = {
    "lanes, strides and overwriting": (
        1,
        """
        DataCopy(a, x, 64);
        Mul(b, a, a, 64);
        Add(b, a[8], a[32], 16);
        uint64_t mask[2] = {0x0F0F, 0};
        Sub(b[32], a, b, mask, 1, {2, 3, 1, 8, 8, 8});
        DataCopy(y, b, 64);
        """,
    ),
    "padded rows and their sums": (
        1,
        """
        DataCopyPad(a, x[3], DataCopyExtParams{4, 20, 28, 0, 0}, DataCopyPadExtParams<float>{true, 2, 1, 0});
        DataCopy(b, x, 64);
        WholeReduceSum(b, a, 6, 4, 1, 1, 1);
        ReduceSum(b[8], a, b[56], 19);
        DataCopy(y, b, 64);
        """,
    ),
    "a repeat reads the one before": (
        1,
        """
        DataCopy(a, x, 64);
        Add(a[8], a, a[8], 8, 7, {1, 1, 1, 1, 1, 1});
        DataCopy(y, a, 64);
        """,
    ),
    "casts and scalars": (
        1,
        """
        DataCopy(a, x, 64);
        Cast(b.ReinterpretCast<half>(), a, RoundMode::CAST_NONE, 64);
        Cast(a, b.ReinterpretCast<half>()[16], RoundMode::CAST_NONE, 48);
        Muls(a, a, x.GetValue(5), 8);
        a.SetValue(60, a.GetValue(2));
        DataCopy(y, a, 64);
        """,
    ),
    "gather, scatter and broadcast": (
        1,
        """
        DataCopy(a, x, 64);
        LocalTensor<uint32_t> offsets = in.AllocTensor<uint32_t>();
        for (int i = 0; i < 16; ++i) offsets.SetValue(i, i * 7 % 24 * 4);
        DataCopy(b, x, 64);
        Gather(b[24], a, offsets, 0, 16);
        Scatter(b, a[40], offsets, 0, 8);
        Brcb(a, b[16], 1, {1, 8});
        Add(b[48], a[16], b, 16);
        DataCopy(y, b, 64);
        in.FreeTensor(offsets);
        """,
    ),
    "cores meet, and add atomically": (
        2,
        """
        DataCopy(a, x[32 * core], 32);
        DataCopy(y[32 * core], a, 32);
        SyncAll();
        DataCopy(b, y[32 * (1 - core) + 16], 16);
        SetAtomicAdd<float>();
        DataCopy(y, b, 16);
        SetAtomicNone();
        """,
    ),
}
ALL_KERNELS = Variants(with_barriers(body) for _, body in KERNELS.values())


@pytest.mark.parametrize("name", KERNELS)
def test_the_inputs_of_each_element_are_those_that_change_it(name):
    cores, body = KERNELS[name]
    plan = ALL_KERNELS.plan(with_barriers(body), cores, SIZE)
    run = plan.run({"source": X})
    assert run.ok
    changes = np.array(
        [plan.run({"source": X + np.eye(SIZE)[i] * 4}).outputs["target"] != run.outputs["target"] for i in range(SIZE)]
    )
    kept = journal.journal_of(plan.runner, run.inputs)
    for index in range(SIZE):
        origin = origins.origin_of(plan.runner, kept, "target", index)
        assert list(origin.inputs.get("source", [])) == list(np.flatnonzero(changes[:, index])), index
        assert origin.is_complete
        assert all(plan.definition.trace.place_at(step.position) == step.place for step in origin.steps)


def test_a_selected_lane_leads_to_the_chosen_side_and_to_the_lanes_of_its_byte_of_the_mask():
    body = """
        DataCopy(a, x, 64);
        DataCopy(b, x[64], 64);
        LocalTensor<uint8_t> mask = in.AllocTensor<uint8_t>();
        CompareScalar(mask, a, 20.0f, CMPMODE::LT, 64);
        Select(a, mask, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);
        DataCopy(y, a, 64);
        in.FreeTensor(mask);
    """
    plan = plan_of(kernel(body), elements=128)
    run = plan.run({"source": np.arange(128, dtype=np.float32)})
    assert list(plan.origin(run, "target", 19).inputs["source"]) == [*range(16, 24)]
    assert list(plan.origin(run, "target", 20).inputs["source"]) == [*range(16, 24), 84]


SCALED = kernel("""
    DataCopy(a, x, 64);
    Muls(b, a, 1 / a.GetValue(0), 32);  // here
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, b, 40);
""")


def test_a_computed_scalar_and_unwritten_memory_are_named():
    plan = plan_of(SCALED, elements=SIZE)
    run = plan.run({"source": X})
    origin = plan.origin(run, "target", 7)
    assert [(step.place.call, step.targets) for step in origin.steps] == [
        ("DataCopy", ["target"]),
        ("Muls", ["second"]),
        ("DataCopy", ["first"]),
    ]
    assert origin.steps[1].place.line == marked_line(SCALED)
    assert not origin.is_complete
    assert "is not traced" in origin.steps[1].notes[0]
    assert plan.origin(run, "target", 33).steps[0].notes == ["It reads bytes of second that had not been written."]
    assert plan.origin(run, "target", 50).notes == ["Nothing wrote this element in this run."]
    with pytest.raises(CaseError, match="64 is outside"):
        plan.origin(run, "target", 64)


def test_the_limits_are_stated(monkeypatch):
    plan = plan_of(SCALED, elements=SIZE)
    run = plan.run()
    monkeypatch.setattr(origins, "MAX_FOLLOWED_INSTRUCTIONS", 1)
    origin = plan.origin(run, "target", 7)
    assert (len(origin.steps), origin.is_complete) == (1, False)
    assert "Only its last 1 instruction" in origin.notes[0]
    monkeypatch.setattr(journal, "MAX_JOURNAL_PIECES", 4)
    with pytest.raises(CaseError, match="more than 4 separate ranges"):
        plan.origin(run, "target", 7)


def test_an_instruction_shows_its_operands_before_and_after():
    plan = plan_of(SCALED, elements=SIZE)
    run = plan.run({"source": X})
    source, target = plan.operands(run, plan.origin(run, "target", 7).steps[1].position)
    assert (source.buffer, source.is_written, target.buffer, target.is_written) == ("first", False, "second", True)
    assert np.array_equal(source.before.values, X[:32])
    assert target.before.undefined.all() and not target.after.undefined.any()
    assert np.array_equal(target.after.values, X[:32] * (1 / X[0]))


def test_operands_are_seen_on_a_core_that_has_waited():
    plan = plan_of(kernel(KERNELS["cores meet, and add atomically"][1]), 2, SIZE)
    run = plan.run({"source": X})
    trace = plan.definition.trace
    last_copy = max(at for at in range(trace.core_starts[1]) if trace.place_at(at).call == "DataCopy")
    source, target = plan.operands(run, last_copy)
    assert np.array_equal(source.before.values, X[48:])
    assert np.array_equal(target.after.values, target.before.values + X[48:])
    assert list(target.offsets) == list(range(16))


def test_an_element_of_a_product_leads_to_one_row_and_one_column(monkeypatch):
    plan = explorer.plan(presets("source")["banded-matmul"].case)
    run = plan.run()
    (depth, columns), row, column = run.inputs["b"].shape, 70, 5
    origin = plan.origin(run, "c", row * columns + column)
    assert list(origin.inputs["a"]) == list(range(row * depth, (row + 1) * depth))
    assert list(origin.inputs["b"]) == list(range(column, depth * columns, columns))
    monkeypatch.setattr(probing, "MAX_PROBED_BYTES", 0)
    wide = plan.origin(run, "c", row * columns + column)
    assert not wide.is_exact
    assert set(wide.inputs["a"]) > set(origin.inputs["a"])
