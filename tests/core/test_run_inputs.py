"""What a run makes of the user's own inputs: their scale, their type, and their absence."""

import io

import ml_dtypes
import numpy as np
import pytest

import explorer
from explorer.core.running.arrays import npy_bytes
from explorer.core.running.result import Tolerance
from explorer.core.running.tensors import Tensor

MATMUL = {"kernel": "matmul", "problem": {"M": 512, "N": 512, "K": 512}}
ATTENTION = {
    "kernel": "flash_attention",
    "problem": {"bSize": 1, "n2Size": 2, "s1Size": 512, "s2Size": 512, "dSize": 128},
}
UPDATE = {"kernel": "attention_update", "problem": {"bsh": 500, "d": 64, "sp": 12, "dtype": "float32"}}
SLICE = {"kernel": "slice", "problem": {"shape": [4], "offsets": [0], "size": [4], "dtype": "bfloat16"}}
SLIPS = {
    "matmul": {"mmadK": "kPartActual - (slab == 0 && slice == 0)"},
    "flash_attention": {"s2EndIdx": "actualS2Size - 1"},
    "attention_update": {"lseUbOffset": "1"},
}


def uniform_inputs(plan, low, high):
    rng, tensors = np.random.default_rng(0), plan.runner.input_tensors()
    return {name: rng.uniform(low, high, one.shape).astype(one.dtype.numpy) for name, one in tensors.items()}


@pytest.mark.parametrize(
    ("case", "size"),
    [(MATMUL, 10), (MATMUL, 0.01), (ATTENTION, 100), (ATTENTION, 0.001), (UPDATE, 1000), (UPDATE, 1e-6)],
)
def test_a_tolerance_follows_the_size_of_the_inputs(case, size):
    plan = explorer.plan(case)
    inputs = uniform_inputs(plan, -size, size)
    run = plan.run(inputs)
    assert run.ok, run.summary()

    wrong = explorer.plan(case | {"formulas": SLIPS[case["kernel"]]}).run(inputs)
    name, reference = next(iter(run.reference.items()))
    assert wrong.mismatches[name].any()
    assert run.tolerances[name].mismatches(reference * 1.05, reference).mean() > 0.5


def test_one_large_or_infinite_row_does_not_excuse_the_others():
    plan = explorer.plan({"kernel": "matmul", "problem": {"M": 32, "N": 32, "K": 256}})
    inputs = uniform_inputs(plan, -0.1, 0.1)
    inputs["a"][0], inputs["a"][1, 0] = 30000, np.inf
    run = plan.run(inputs)
    assert run.ok
    assert run.tolerances["c"].mismatches(run.outputs["c"] + 0.01, run.reference["c"])[2:].all()


def test_inf_is_one_step_from_the_largest_float16():
    expected = np.array([65504, 60000, -65504, np.inf, np.nan], np.float16)
    wrong = Tolerance(2**-10).mismatches(np.full(5, np.inf, np.float16), expected)
    assert wrong.tolist() == [False, True, True, False, True]


@pytest.mark.parametrize("holder", ["<i2", "<u2", ">i2", ">u2"])
def test_a_run_and_the_comparer_read_bfloat16_bits_alike(holder):
    values = np.array([1.5, -2, 0.25, 300], ml_dtypes.bfloat16)
    held = values.view(holder.replace(">", "<")).astype(holder)
    run = explorer.plan(SLICE).run({"x": held})
    assert run.outputs["y"].tolist() == [1.5, -2, 0.25, 300]
    assert run.notes == ["x was read as bfloat16 bit patterns."]
    assert explorer.compare_tensors(SLICE, held, values).ok


@pytest.mark.parametrize(
    ("dtype", "values", "note"),
    [
        ("float16", [0.1, np.inf], "x was rounded from float64 to float16."),
        ("float16", [0.1, -1e6], "x overflowed in the conversion from float64 to float16: 1 value is outside ±65504."),
        (
            "float8_e4m3fn",
            [500, 1e4],
            "x overflowed in the conversion from float64 to float8_e4m3fn: 2 values are outside ±448.",
        ),
    ],
)
def test_an_overflow_is_not_called_rounding(dtype, values, note):
    notes = []
    Tensor((2,), dtype).accept("x", np.array(values, np.float64), notes)
    assert notes == [note]


def test_a_run_says_which_inputs_were_seeded():
    plan = explorer.plan({"kernel": "matmul", "problem": {"M": 2, "N": 2, "K": 2}})
    ones = np.ones((2, 2), np.float16)
    assert plan.run(seed=3).notes == ["No input was given, so all inputs are random data (seed 3)."]
    assert plan.run({"a": ones}).notes == ["b was not given, so it is filled with random data."]
    assert plan.run({"a": ones, "b": ones}).notes == []


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.int4, ml_dtypes.float8_e4m3fn])
def test_a_download_loads_as_the_manual_says(dtype):
    file = io.BytesIO(npy_bytes(np.array([-8, 0, 7]).astype(dtype)))
    assert np.load(file).view(dtype).astype(np.float32).tolist() == [-8, 0, 7]
