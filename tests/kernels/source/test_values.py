"""What the vector calls compute in a run, against numpy, and how undefined data passes through them."""

import math
from functools import cache

import ml_dtypes
import numpy as np
import pytest

import explorer
from explorer.basics.errors import CaseError
from tests.kernels.source.small_kernel import Variants, plan_of, text_of

N = 512
C_TYPES = {"float16": "half", "float32": "float", "float64": "double", "bfloat16": "bfloat16_t"}
FRAME = """#include "kernel_operator.h"
using namespace AscendC;
using T = TYPE;
using u8 = uint8_t;
using u32 = uint32_t;
extern "C" __global__ __aicore__ void calls(GM_ADDR first, GM_ADDR second, GM_ADDR result) {
    GlobalTensor<T> x, z, y;
    x.SetGlobalBuffer((__gm__ T*)first);
    z.SetGlobalBuffer((__gm__ T*)second);
    y.SetGlobalBuffer((__gm__ T*)result);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffers[5];
    for (auto& buffer : buffers) pipe.InitBuffer(buffer, 4096);
    LocalTensor<T> a = buffers[0].Get<T>(), b = buffers[1].Get<T>(), d = buffers[2].Get<T>(), w = buffers[3].Get<T>();
    LocalTensor<u8> bits = buffers[4].Get<u8>();
    LocalTensor<int32_t> ints = buffers[3].Get<int32_t>();
    LocalTensor<u32> offsets = buffers[3].Get<u32>();
    uint64_t kept, odd[2] = {0xAAAAAAAAAAAAAAAA, 0}, gaps[2] = {0x00F0000000FF0006, 0};
    int row = 0;
    auto start = [&] { DataCopy(a, x, 512); DataCopy(b, z, 512); Duplicate(d, T(0), 512); PipeBarrier<PIPE_ALL>(); };
    auto finish = [&] { PipeBarrier<PIPE_ALL>(); DataCopy(y[512 * row++], d, 512); PipeBarrier<PIPE_ALL>(); };
BODY
}
"""
LANES = np.arange(64)
GAPS = np.array([1, 2, *range(16, 24), *range(52, 56)])


def c_type(dtype):
    return C_TYPES.get(dtype, f"{dtype}_t")


def run_each(statements, a, b):
    """Each statement finds `a` and `b` in UB, and leaves its row of the result in `d`, which starts as zeros."""
    dtype = a.dtype.name
    body = "\n".join(f"start(); {{ {statement}; }} finish();" for statement in statements)
    tensor = {"shape": [N], "dtype": dtype}
    problem = {
        "files": {"calls.cpp": FRAME.replace("TYPE;", f"{c_type(dtype)};").replace("BODY", body)},
        "tensors": {"first": tensor, "second": tensor, "result": {**tensor, "shape": [len(statements), N]}},
    }
    plan = explorer.plan({"kernel": "source", "problem": problem, "tiling": {"blockDim": 1}})
    assert [finding.message for finding in plan.check() if finding.severity == "error"] == []
    run = plan.run({"first": a, "second": b})
    assert run.ok, run.summary()
    return dict(zip(statements, run.outputs["result"], strict=True)), run


def padded(values, dtype):
    row = np.zeros(N, dtype)
    row[: np.size(values)] = np.ravel(values)
    return row


def placed(places, values):
    row = np.zeros(N, np.asarray(values).dtype)
    row[np.ravel(places)] = np.ravel(values)
    return row


def as_bits(flags, dtype):
    return np.packbits(flags, bitorder="little").view(dtype)


def indices(values, dtype):
    """Whole numbers as the bits of a float type."""
    return np.asarray(values).astype(f"u{np.dtype(dtype).itemsize}").view(dtype)


def pairs(first, second):
    return np.stack([first, second], axis=-1)


def sorted_entries(scores, group):
    order = np.argsort(-scores.reshape(-1, group), kind="stable") + np.arange(0, scores.size, group)[:, None]
    return pairs(scores[order], indices(order, scores.dtype))


def merged_until_one_ends(a):
    order = np.argsort(-a[:64], kind="stable")
    count = 1 + min(np.flatnonzero(order < 32)[-1], np.flatnonzero(order >= 32)[-1])
    counts = [np.sum(order[:count] < 32), np.sum(order[:count] >= 32)]
    return padded(sorted_entries(a[:64], 64)[0, :count], a.dtype) + placed([500, 501], np.float32(counts))


def by_rows(values, width=64):
    return values.reshape(-1, width)


LISTS = "LocalTensor<T> to[16], from[16]; for (int i = 0; i < 16; ++i) to[i] = d[{0} * i], from[i] = a[{1} * i]; "
FIVE_D = "TransDataTo5HD<T>(to, from, TransDataTo5HDParams(false, false, {}, {}, {}))"
LESS = "Compare(bits, a, b, CMPMODE::LT, 512); "
NUMBERED = "CreateVecIndex(ints, 0, 128); "
MERGE = "auto s = bits.ReinterpretCast<T>(); Sort32(s, a, offsets, 4); MrgSortSrcList<T> l(s, s[64], s[128], s[192]); "
MERGE += "uint16_t n[4] = {32, 32, 32, 32}; "
SHAPE = "uint32_t shape[] = {8, 20}; "
MODES = {"LT": np.less, "GT": np.greater, "EQ": np.equal, "LE": np.less_equal, "GE": np.greater_equal}
MODES["NE"] = np.not_equal

# The inputs are small multiples of a quarter, so sums are exact and many values are equal.
ANY_FLOAT = {
    "d.SetSize(512); d = a * b; d.SetSize(1024)": lambda a, b: a * b,
    **{
        f"Compare(d.ReinterpretCast<u8>(), a, b, CMPMODE::{name}, 512)": lambda a, b, f=f: as_bits(f(a, b), a.dtype)
        for name, f in MODES.items()
    },
    "CompareScalar(d.ReinterpretCast<u8>(), a, T(1), CMPMODE::GE, 256)": lambda a, b: as_bits(a[:256] >= 1, a.dtype),
    LESS + "Select(d, bits, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 333)": lambda a, b: np.minimum(a, b)[:333],
    LESS + "Select(d, bits, a, T(9), SELMODE::VSEL_TENSOR_SCALAR_MODE, 512)": lambda a, b: np.where(a < b, a, 9),
    "ReduceMax(d, a, w, 300, true)": lambda a, b: [a[:300].max(), indices(a[:300].argmax(), a.dtype)],
    "ReduceMin(d, a, w, 300)": lambda a, b: a[:300].min(),
    "ReduceSum(w, a, b, 99); w.SetValue(0, 0); d.SetValue(0, GetAccVal<T>())": lambda a, b: a[:99].sum(dtype="f4"),
    "PairReduceSum(d, a, 1, 64, 1, 1, 8)": lambda a, b: by_rows(a[:64], 2).sum(1),
    "CreateVecIndex(d, T(3), 200)": lambda a, b: np.arange(3, 203),
    "ArithProgression<T>(d, 1, -0.5, 77)": lambda a, b: 1 - np.arange(77) / 2,
    "Brcb(d, a, 2, {1, 8})": lambda a, b: a[:16].repeat(32 // a.itemsize),
    "CreateVecIndex(ints, 0, 99); Muls(ints, ints, int(3 * sizeof(T)), 99); Gather(d, a, offsets, 8, 99)": (
        lambda a, b: a[8 // a.itemsize :: 3][:99]
    ),
    "CreateVecIndex(ints, 0, 99); Muls(ints, ints, int(3 * sizeof(T)), 99); Scatter(d, a, offsets, 0, 99)": (
        lambda a, b: placed(3 * np.arange(99), a[:99])
    ),
    "GatherMask(d, a, 2, false, 0, {1, 2, 8, 0}, kept)": lambda a, b: a[1 : 512 // a.itemsize : 2],
    LESS + "GatherMask(d, a, bits, true, 300, {1, 1, 0, 0}, kept); d.SetValue(kept, 99.0f)": (
        lambda a, b: [*a[:300][(a < b)[:300]], 99]
    ),
    "uint32_t to[] = {5, 32}, from[] = {5, 1}; Broadcast<T, 2, 1>(d, a, to, from)": lambda a, b: a[:5].repeat(32),
    "uint32_t to[] = {5, 32}, from[] = {1, 32}; Broadcast<T, 2, 0>(d, a, to, from)": lambda a, b: np.tile(a[:32], 5),
    "Transpose(d, a, bits, {2, 3, 4, 8, TransposeType::TRANSPOSE_NCHW2NHWC})": (
        lambda a, b: a[:192].reshape(2, 3, 32).swapaxes(1, 2)
    ),
    "Transpose(d, a, bits, {2, 3, 4, 8, TransposeType::TRANSPOSE_NHWC2NCHW})": (
        lambda a, b: a[:192].reshape(2, 32, 3).swapaxes(1, 2)
    ),
    "Sum(d, a, SumParams{4, 32, 21})": lambda a, b: by_rows(a, 32)[:4, :21].sum(1),
    "Mean(d, a, MeanParams{4, 32, 16})": lambda a, b: by_rows(a, 32)[:4, :16].mean(1),
    "Adds(d, b, T(0), 512); MulAddRelu(d, a, a, 512)": lambda a, b: np.maximum(a * b + a, 0),
    "ClampMax(d, a, T(1), 512)": lambda a, b: np.minimum(a, 1),
    "Fill(y[512 * row], 64, T(7)); PipeBarrier<PIPE_ALL>(); DataCopy(d, y[512 * row], 64)": lambda a, b: [7] * 64,
    NUMBERED + "Sort<T, true>(b, a, offsets, d[512], 4); Extract(d, offsets, b, 4)": lambda a, b: -np.sort(-a[:128]),
}
FLOAT32 = {
    "Add(d, a, b, odd, 2, {1, 2, 1, 8, 16, 0})": lambda a, b: placed(
        np.arange(1, 128, 2), (by_rows(by_rows(a, 8)[:32:2].ravel()) + b[:64])[:, 1::2]
    ),
    "Add(d, a, d, 64, 8, {1, 1, 1, 0, 8, 0})": lambda a, b: by_rows(a).sum(0),
    "SetMaskCount(); SetVectorMask<T, MaskMode::COUNTER>(70); Abs<T, false>(d, a, MASK_PLACEHOLDER, 1, {}); "
    "SetMaskNorm(); ResetMask()": lambda a, b: abs(a[:70]),
    "SetMaskCount(); Copy(d, a, 20, 2, {1, 2, 3, 8}); SetMaskNorm(); ResetMask()": lambda a, b: placed(
        np.add.outer([0, 24], LANES[:20]), by_rows(by_rows(a, 8)[:16:2].ravel(), 32)[:, :20]
    ),
    "Copy(d, a, 64, 3, {1, 1, 8, 0})": lambda a, b: np.tile(a[:64], 3),
    "ResetMask(); vmax((T*)d.GetPhyAddr(), (T*)a.GetPhyAddr(), (T*)b.GetPhyAddr(), 8, 1, 1, 1, 8, 8, 8)": np.maximum,
    LESS + "Select(d, bits, a, b, SELMODE::VSEL_CMPMASK_SPR, 512)": lambda a, b: np.where(
        np.tile((a < b)[:64], 8), a, b
    ),
    LESS + "Select(d, bits, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, gaps, 2, {})": lambda a, b: placed(
        [GAPS, GAPS + 64], by_rows(np.minimum(a, b))[:2, GAPS]
    ),
    "Compare(a, b, CMPMODE::GT, 64, {}); Select<T, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 1, {})": (
        lambda a, b: np.maximum(a, b)[:64]
    ),
    "Compare(a, b, CMPMODE::GT, 64, {}); GetCmpMask(d)": lambda a, b: as_bits((a > b)[:64], a.dtype),
    LESS + "Duplicate(w, T(5), 64); SetCmpMask(w); Select(d, bits, a, 8, {})": lambda a, b: np.where(a < b, a, 5),
    LESS + "Duplicate(offsets, u32(bits.GetPhyAddr() & 0xFFFFFF), 64); SetCmpMask(w); "
    "Select<T, SELMODE::VSEL_TENSOR_TENSOR_MODE>(d, a, b, 8, {})": np.minimum,
    "WholeReduceMax(d, a, 50, 8, 1, 1, 8)": lambda a, b: pairs(
        by_rows(a)[:, :50].max(1), indices(by_rows(a)[:, :50].argmax(1), a.dtype)
    ),
    "WholeReduceMin(d, a, gaps, 8, 1, 1, 8, ReduceOrder::ORDER_INDEX_VALUE)": lambda a, b: pairs(
        indices(GAPS[by_rows(a)[:, GAPS].argmin(1)], a.dtype), by_rows(a)[:, GAPS].min(1)
    ),
    "WholeReduceMin(d, a, 64, 8, 2, 1, 8, ReduceOrder::ORDER_ONLY_INDEX)": lambda a, b: placed(
        2 * np.arange(8), indices(by_rows(a).argmin(1), a.dtype)
    ),
    "WholeReduceMax(w, a, 64, 8, 1, 1, 8); T v, i; GetReduceMaxMinCount(v, i); d(0) = v; d(1) = i": (
        lambda a, b: [a.max(), indices(a.argmax(), a.dtype)]
    ),
    "WholeReduceSum(d, a, 33, 8, 1, 1, 8)": lambda a, b: by_rows(a)[:, :33].sum(1),
    "BlockReduceMax(d, a, 8, 64, 1, 1, 8)": lambda a, b: by_rows(a, 8).max(1),
    "BlockReduceSum(d, a, 2, gaps, 1, 1, 8)": lambda a, b: (
        (by_rows(a)[:2] * np.isin(LANES, GAPS)).reshape(16, 8).sum(1)
    ),
    "SetMaskCount(); BlockReduceSum(d, a, 1, 83, 1, 1, 8); SetMaskNorm(); ResetMask()": lambda a, b: np.add.reduceat(
        a[:83], np.arange(0, 83, 8)
    ),
    SHAPE + "ReduceMax<T, Pattern::Reduce::AR>(d, a, shape, true)": lambda a, b: by_rows(a[:192], 24)[:, :20].max(1),
    SHAPE + "ReduceSum<T, Pattern::Reduce::RA>(d, a, shape, true)": lambda a, b: by_rows(a[:192], 24)[:, :20].sum(0),
    SHAPE + "ReduceAll<T, Pattern::Reduce::RA>(d, a, shape, true)": lambda a, b: by_rows(a[:192], 24)[:, :20].all(0),
    "GatherMask(d, a, 3, true, 20, {2, 2, 8, 0}, kept)": lambda a, b: by_rows(a)[:2, [0, 4, 16, 20, 32]],
    "CreateVecIndex(ints, 0, 8); Muls(ints, ints, 96, 8); Gatherb(d, a, offsets, 1, {1, 8})": (
        lambda a, b: by_rows(a, 8)[:24:3]
    ),
    LISTS.format(8, 8) + FIVE_D.format(1, 0, 0): lambda a, b: a[:128].reshape(16, 8).T,
    "auto list = w.ReinterpretCast<uint64_t>(); "
    "for (int i = 0; i < 16; ++i) list(i) = d.GetPhyAddr(8 * i), list(16 + i) = a.GetPhyAddr(32 * i); "
    "TransDataTo5HD<T>(list, list[16], {false, false, 4, 16, 1})": lambda a, b: a.reshape(16, 32).T,
    NUMBERED + "Sort32(d, a, offsets, 4)": lambda a, b: sorted_entries(a[:128], 32),
    NUMBERED + MERGE + "MrgSort(d, l, {n, false, 15, 1})": lambda a, b: sorted_entries(a[:128], 128),
    NUMBERED + MERGE + "u32 got[4]; MrgSort<T, true>(d, l, n, got, 3, 1); d(500) = got[0]; d(501) = got[1]": (
        lambda a, b: merged_until_one_ends(a)
    ),
    "DataCopyPad(d, x, DataCopyExtParams{2, 20, 4, 0, 0}, DataCopyPadExtParams<T>{true, 1, 2, 9})": (
        lambda a, b: [9, *a[:5], 9, 9, 9, *a[6:11], 9, 9]
    ),
    "SliceInfo from[] = {{8, 31, 8, 1, 64}, {1, 3, 1, 1, 8}}, to[] = {{0, 31, 0, 1, 32}, {0, 0, 0, 1, 1}}; "
    "DataCopy(d, x, to, from, 2)": lambda a, b: a.reshape(8, 8, 8)[1:4:2, 1:4:2],
}
FLOAT16 = {
    "Transpose(d, a)": lambda a, b: a[:256].reshape(16, 16).T,
    LISTS.format(16, 32) + FIVE_D.format(2, 16, 1): lambda a, b: a.reshape(16, 32).T,
    "BlockReduceMin(d, a, 4, 128, 1, 1, 8)": lambda a, b: by_rows(a, 16).min(1),
    "MulCast(d.ReinterpretCast<int8_t>(), a, b, 512)": lambda a, b: (
        np.rint(a * b).clip(-128, 127).astype("i1").view("f2")
    ),
    "CreateVecIndex(ints, -9, 64); SetDeqScale(half(0.5)); Cast(d, ints, RoundMode::CAST_NONE, 64)": (
        lambda a, b: (LANES - 9) / 2
    ),
    "CreateVecIndex(ints, -9, 64); SetDeqScale(half(0.25)); AddDeqRelu(d, ints, ints, 64)": (
        lambda a, b: np.maximum(LANES - 9, 0) / 2
    ),
}
INTEGERS = {
    "Add(d, a, b, 512)": np.add,
    "Mul(d, a, b, 512)": np.multiply,
    "Min(d, a, b, 512)": np.minimum,
    "And(d, a, b, 512)": np.bitwise_and,
    "Xor(d, a, b, 512)": np.bitwise_xor,
    "Not(d, a, 512)": lambda a, b: ~a,
    "ShiftLeft(d, a, T(3), 512)": lambda a, b: a << 3,
    "ShiftRight(d, a, T(3), 512)": lambda a, b: a >> 3,
    "Power(d, a, T(3), 512)": lambda a, b: a**3,
    "Compare(d.ReinterpretCast<u8>(), a, b, CMPMODE::LT, 512)": lambda a, b: as_bits(a < b, a.dtype),
    "CreateVecIndex(d, T(5), 300)": lambda a, b: np.arange(5, 305),
    "ReduceMax(d, a, w, 512)": lambda a, b: a.max(),
}
EXACT = {
    "float32": ANY_FLOAT | FLOAT32,
    "float16": ANY_FLOAT | FLOAT16,
    "float64": {"Div(d, a, b, 512)": np.divide, "Max(d, a, b, 512)": np.maximum},
    **dict.fromkeys(["int16", "uint16", "int32", "int64", "uint64"], INTEGERS),
}


@pytest.mark.parametrize("dtype", EXACT)
@np.errstate(all="ignore")
def test_calls_give_exactly_what_numpy_gives(dtype):
    rng = np.random.default_rng(1)
    if "int" in dtype:
        a, b = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (2, N), dtype)
    else:
        a, b = (rng.integers(-20, 21, (2, N)) / 4).astype(dtype)
    rows, _ = run_each(list(EXACT[dtype]), a, b)
    wrong = [
        statement
        for statement, expected in EXACT[dtype].items()
        if not np.array_equal(rows[statement], padded(expected(a, b), dtype), equal_nan=True)
    ]
    assert wrong == []


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x * sigmoid(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))


def log_gamma(x):
    return math.inf if x <= 0 and x == np.floor(x) else math.lgamma(x)


OF_ONE = {
    **{name: getattr(np, f"arc{name[1:]}") for name in ["Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh"]},
    **{name: getattr(np, name.lower()) for name in ["Ceil", "Cos", "Cosh", "Exp", "Floor", "Log", "Log10", "Log2"]},
    **{name: getattr(np, name.lower()) for name in ["Round", "Sin", "Sinh", "Sqrt", "Tan", "Tanh", "Trunc"]},
    "Erf": np.vectorize(math.erf),
    "Erfc": np.vectorize(math.erfc),
    "Lgamma": np.vectorize(log_gamma),
    "FasterGelu": lambda x: x * sigmoid(1.702 * x),
    "Frac": lambda x: x - np.trunc(x),
    "Gelu": gelu,
    "Sigmoid": sigmoid,
    "Sign": lambda x: np.nan_to_num(np.sign(x)),
    "Silu": lambda x: x * sigmoid(x),
}
FUNCTIONS = {
    **{f"{name}(d, a, 512)": lambda a, b, f=f: f(a) for name, f in OF_ONE.items()},
    "Fmod(d, a, b, 512)": np.fmod,
    "Hypot(d, a, b, 512)": np.hypot,
    "Power(d, a, b, 512)": np.power,
    "Power(d, T(2), a, 512)": lambda a, b: 2**a,
    "Power(d, a, T(-3), 512)": lambda a, b: a**-3,
    "GeGLU(d, a, b, 512)": lambda a, b: a * gelu(b),
    "ReGlu(d, a, b, 512)": lambda a, b: a * np.maximum(b, 0),
    "SwiGLU(d, a, b, 1.5f, 512)": lambda a, b: a * b * sigmoid(1.5 * b),
    "Swish(d, a, 512, T(2))": lambda a, b: a * sigmoid(2 * a),
}


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@np.errstate(all="ignore")
def test_functions_are_accurate_to_the_last_place(dtype):
    rng = np.random.default_rng(2)
    wide = rng.choice([-1, 1], 150) * 10 ** rng.uniform(-38, 38, 150)
    a = np.concatenate([[0, 1, -1, 2, 0.5, 2.5, np.inf, -np.inf, np.nan], wide, rng.normal(0, 3, 353)]).astype(dtype)
    b = rng.normal(0, 3, N).astype(dtype)
    rows, _ = run_each(list(FUNCTIONS), a, b)
    limits, wrong = np.finfo(dtype), {}
    for statement, function in FUNCTIONS.items():
        expected = function(a.astype(float), b.astype(float)).astype(dtype)
        close = np.isclose(rows[statement], expected, 2 * limits.eps, limits.smallest_subnormal, equal_nan=True)
        if not close.all():
            wrong[statement] = (a[~close][:3], rows[statement][~close][:3], expected[~close][:3])
    assert wrong == {}


def test_digamma_is_the_slope_of_lgamma_and_faster_gelu_is_near_gelu():
    a = np.linspace(-6.3, 40, N, dtype="f4")
    a[abs(a - np.rint(a)) < 0.02] = 0.5
    (digamma, faster), x = (
        run_each(["Digamma(d, a, 512)", "FasterGeluV2(d, a, 512)"], a, a)[0].values(),
        a.astype(float),
    )
    slope = (OF_ONE["Lgamma"](x + 1e-6) - OF_ONE["Lgamma"](x - 1e-6)) / 2e-6
    np.testing.assert_allclose(digamma, slope, rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(faster, gelu(x), atol=0.02)


ROUNDINGS = ["RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"]


def rounded(values, grid, mode):
    """`grid` is sorted, and its numbers are even and odd in turn, with zero even."""
    low, high = np.searchsorted(grid, values, "right") - 1, np.searchsorted(grid, values)
    is_low_even, nearer = (low - np.searchsorted(grid, 0)) % 2 == 0, np.sign(grid[low] + grid[high] - 2 * values)
    takes_low = {
        "RINT": np.where(nearer == 0, is_low_even, nearer > 0),
        "ROUND": np.where(nearer == 0, values < 0, nearer > 0),
        "FLOOR": True,
        "CEIL": False,
        "TRUNC": values > 0,
        "ODD": ~is_low_even,
    }
    return grid[np.where(takes_low[mode], low, high)]


@cache
def grid_of(dtype):
    if "float16" not in dtype:
        return np.arange(-70000.0, 70000)
    with np.errstate(invalid="ignore"):
        every = np.arange(1 << 16, dtype="u2").view(ml_dtypes.bfloat16 if dtype == "bfloat16" else dtype).astype(float)
    return np.unique(every[np.isfinite(every)])


def test_cast_rounds_in_every_mode_and_saturates():
    rng = np.random.default_rng(3)
    a = np.concatenate([np.arange(-64, 64) / 4, rng.integers(-60000, 60000, 192), rng.normal(0, 1, 96) * 1e-6])
    a = np.concatenate([a, 2048 + np.arange(96) / 2]).astype("f4")
    targets = ["float16", "bfloat16", "float32", "int8", "uint8", "int16", "int32", "int64"]
    there_and_back = "auto t = w.ReinterpretCast<{}>(); Cast(t, a, RoundMode::CAST_{}, 512); "
    there_and_back += "Cast(d, t, RoundMode::CAST_NONE, 512)"
    cases = {there_and_back.format(c_type(dtype), mode): (dtype, mode) for dtype in targets for mode in ROUNDINGS}
    rows, _ = run_each(list(cases), a, a)
    for statement, (dtype, mode) in cases.items():
        expected = rounded(a.astype(float), grid_of(dtype), mode)
        if "int" in dtype:
            expected = expected.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        np.testing.assert_array_equal(rows[statement], expected, statement)


def test_cast_rounds_large_integers_in_every_mode():
    a = (np.arange(-256, 256) + np.repeat([-(1 << 25) - 8, (1 << 25) + 8], 256)).astype("i4")
    statements = [f"Cast(d.ReinterpretCast<float>(), a, RoundMode::CAST_{mode}, 512)" for mode in ROUNDINGS]
    side = (1 << 25) + 4.0 * np.arange(-1, 99)
    grid = np.concatenate([-side[::-1], [0], side])
    for row, mode in zip(run_each(statements, a, a)[0].values(), ROUNDINGS, strict=True):
        np.testing.assert_array_equal(row.view("f4"), rounded(a.astype(float), grid, mode), mode)


X = np.random.default_rng(4).integers(-50, 50, 256).astype("f4")
ALL = "PipeBarrier<PIPE_ALL>();"


def small_plan(body, cores=1, elements=64):
    return plan_of(text_of(body), cores, elements)


@pytest.mark.parametrize(("name", "fold"), [("Add", np.sum), ("Max", np.max), ("Min", np.min)])
def test_cores_combine_their_results_atomically_after_they_meet(name, fold):
    body = f"""DataCopy(a, x[64 * core], 64); {ALL}
        if (core == 3) Fill(y, 256, 5.0f);
        {ALL} SyncAll(); SetAtomic{name}<float>(); DataCopy(y, a, 64); SetAtomicNone();"""
    run = small_plan(body, 4, 256).run({"source": X})
    assert run.ok
    np.testing.assert_array_equal(run.outputs["target"], [*fold([*by_rows(X), [5] * 64], axis=0), *[5] * 192])


def test_a_core_sees_what_others_wrote_before_they_met_and_keeps_its_registers():
    body = f"""DataCopy(a, x[64 * core], 64); {ALL} ReduceSum(b, a, b, 64); DataCopy(y[64 * core], a, 64);
        {ALL} SyncAll(); DataCopy(a, y[(core + 1) % 4 * 64], 64); {ALL} SyncAll();
        Adds(a, a, GetAccVal<float>(), 64); {ALL} DataCopy(y[64 * core], a, 64);"""
    run = small_plan(body, 4, 256).run({"source": X})
    expected = np.roll(by_rows(X), -1, axis=0) + by_rows(X).sum(1, keepdims=True)
    np.testing.assert_array_equal(run.outputs["target"], expected.ravel())


def test_an_index_tensor_steers_the_trace_through_vector_calls():
    body = f"""DataCopy(a, x, 64); {ALL} ReduceMax(b, a, b, 64, true);
        y.SetValue(b.ReinterpretCast<uint32_t>().GetValue(1), 1);"""
    tensor = {"shape": [64], "dtype": "float32"}
    tensors = {"source": {**tensor, "values": X[:64].tolist()}, "target": tensor}
    problem = {"files": {"small.cpp": text_of(body)}, "tensors": tensors}
    plan = explorer.plan({"kernel": "source", "problem": problem, "tiling": {"blockDim": 1}})
    assert list(plan.trace.query("call == 'SetValue'").offset) == [X[:64].argmax()]
    assert "not-checked" not in {finding.kind for finding in plan.check()}


def test_a_call_without_arithmetic_refuses_the_run_by_name():
    plan = small_plan(f"""DataCopy(a, x, 64); {ALL} uint32_t to[] = {{2, 4, 8}}, from[] = {{1, 4, 1}};
        Broadcast<float, 3, 0>(b, a, to, from); {ALL} DataCopy(y, b, 64);""")
    assert not plan.check()
    with pytest.raises(CaseError, match="arithmetic of Broadcast is not modelled"):
        plan.run()


# `a` has 61 elements of data and 3 of padding, and `b` is unwritten.
PADDED = f"""DataCopyPad(a, x, DataCopyExtParams{{1, 244, 0, 0, 0}}, DataCopyPadExtParams<float>{{}}); {ALL}
    auto bits = in.AllocTensor<uint8_t>(); auto c = in.AllocTensor<float>();
    auto words = bits.ReinterpretCast<uint16_t>();
"""
WRITE_OUT = f"\n{ALL} DataCopyPad(y, c, DataCopyExtParams{{1, 244, 0, 0, 0}}); in.FreeTensor(bits); in.FreeTensor(c);"
FIRST_61 = "Duplicate(words, 0xFFFF, 4); words.SetValue(3, 0x1FFF); "
SPREAD = " uint32_t to[] = {1, 64}, from[] = {1, 1}; Broadcast<float, 2, 1>(c, b, to, from);"


DROPPED = [
    "Tanh(c, a, 64);",
    "CompareScalar(bits, a, 0.0f, CMPMODE::LT, 64); Not(words, words, 4); "
    "Select(c, bits, a, 1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);",
    FIRST_61 + "Select(c, bits, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);",
    FIRST_61 + "Select(a, bits, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64); ReduceMax(b, a, c, 64);" + SPREAD,
    FIRST_61 + "uint64_t kept; GatherMask(c, a, bits, false, 0, {1, 1, 8, 0}, kept);",
    "BlockReduceMax(b, a, 1, 64, 1, 1, 8);" + SPREAD,
    "auto i = b.ReinterpretCast<int32_t>(); CreateVecIndex(i, 0, 61); Muls(i, i, 4, 64); "
    "Gather(c, a, b.ReinterpretCast<uint32_t>(), 0, 64);",
]
USED = [
    "Sin(c, b, 64); // here",
    "ReduceMax(b, a, c, 64); // here\n" + SPREAD,
    "BlockReduceMin(b, a, 1, 64, 1, 1, 8); // here\nDuplicate(c, b.GetValue(7), 64);",
    "ReduceSum(b, a, c, 64); // here\nDuplicate(c, GetAccVal<float>(), 64);",
    "Select(c, bits, a, a, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64); // here",
    FIRST_61 + "Select(c, bits, b, a, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64); // here",
    "Compare(bits, a, b, CMPMODE::LT, 64); // here\nSelect(c, bits, a, a, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);",
    "Duplicate(b.ReinterpretCast<int32_t>(), 252, 64); Gather(c, a, b.ReinterpretCast<uint32_t>(), 0, 64); // here",
]
WITH_UNDEFINED = Variants(PADDED + body + WRITE_OUT for body in [*DROPPED, *USED])


@pytest.mark.parametrize("body", DROPPED)
def test_undefined_lanes_that_are_dropped_are_no_finding(body):
    plan = WITH_UNDEFINED.plan(PADDED + body + WRITE_OUT, elements=61)
    assert [finding.message for finding in plan.check()] == []
    assert plan.run().ok


@pytest.mark.parametrize("body", USED)
def test_undefined_data_that_reaches_a_result_is_found_where_it_is_first_read(body):
    whole = PADDED + body + WRITE_OUT
    plan, line = WITH_UNDEFINED.plan(whole, elements=61), WITH_UNDEFINED.marked_line(whole)
    assert [(finding.kind, finding.line) for finding in plan.check()] == [("uninitialised-read", line)]
    assert not plan.run().ok


def test_a_dump_shows_values_in_a_run_and_is_bounded():
    plan = small_plan(
        f"DataCopy(a, x, 64); {ALL} DumpTensor(a, 7, 3); DumpTensor(x, 8, 2000); DataCopy(y, a, 64);", 1, 2000
    )
    assert "unknown in a check" in plan.definition.trace.printed[0]
    lines = plan.run({"source": np.arange(2000, dtype="f4") / 2}).printed[0].splitlines()
    assert lines[:2] == [
        "DumpTensor: desc=7, addr=0, data_type=float32, position=UB, dump_size=3",
        "[0.000000, 0.500000, 1.000000]",
    ]
    assert lines[3].endswith(" 255.500000]")
    assert lines[4] == "Only the first 512 elements are shown."
