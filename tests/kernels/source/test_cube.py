"""The cube's products against numpy, and what it finds: undefined data along k, races, ranges and capacities."""

import numpy as np
import pytest

import explorer
from explorer.hardware.dtypes import DTYPES
from tests.kernels.source.test_planted_bugs import EXPECTED, planned

# b is given as n × k, so that its strips are already the right matrix's fractals.
KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
using T = DTYPE_A;
using Total = DTYPE_BIAS;
using Out = DTYPE_C;
struct Shape {
    uint32_t m, n, k, depth, rows, withBias, passes, relu, mode, unitFlag, waits, table, adds;
    uint64_t scale;
};
template <HardEvent event> [aicore] void Order() { SetFlag<event>(EVENT_ID0); WaitFlag<event>(EVENT_ID0); }

extern "C" __global__ __aicore__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    REGISTER_TILING_DEFAULT(Shape);
    GET_TILING_DATA(t, tiling);
    GlobalTensor<T> aGm, bGm;
    GlobalTensor<Total> biasGm;
    GlobalTensor<Out> cGm;
    aGm.SetGlobalBuffer((__gm__ T*)a);
    bGm.SetGlobalBuffer((__gm__ T*)b);
    biasGm.SetGlobalBuffer((__gm__ Total*)bias);
    cGm.SetGlobalBuffer((__gm__ Out*)c);
    LocalTensor<T> a1(TPosition::A1, 0, 8192), b1(TPosition::B1, 32768, 8192);
    LocalTensor<T> a2(TPosition::A2, 0, 8192), b2(TPosition::B2, 0, 8192);
    LocalTensor<Total> bias1(TPosition::C1, 65536, 64), bias2(TPosition::C2, 0, t.table), sums(TPosition::CO1, 0, 4096);
    const uint32_t c0 = 32 / sizeof(T), down = (t.m + 15) / 16, across = (t.n + 15) / 16;
    const uint32_t deep = (t.depth + c0 - 1) / c0;
    DataCopy(a1, aGm, Nd2NzParams(1, t.m, t.k, 0, t.k, t.m == 1 ? 1 : down * 16, 1, 0));
    DataCopy(b1, bGm, Nd2NzParams(1, t.n, t.k, 0, t.k, across * 16, 1, 0));
    DataCopy(bias1, biasGm, 64);
    Order<HardEvent::MTE2_MTE1>();
    for (uint32_t i = 0; i < down; ++i) {
        LoadData(a2[i * deep * 16 * c0], a1, LoadData2DParams(i, deep, down, 0, 0, false, 0));
    }
    LoadData(b2, b1, LoadData2DParams(0, deep * across, 1, 0, 0, false, 0));
    DataCopy(bias2, bias1, DataCopyParams(1, 4, 0, 0));
    Order<HardEvent::MTE1_M>();
    for (uint32_t i = 0; i < t.passes; ++i) {
        const MmadParams params(t.m, t.n, t.depth, t.unitFlag, false, i == 0 && !t.withBias);
        i == 0 && t.withBias ? Mmad(sums, a2, b2, bias2, params) : Mmad(sums, a2, b2, params);
    }
    if (t.waits) Order<HardEvent::M_FIX>();
    FixpipeParamsV220 out(t.n, t.rows, down * 16, t.n, t.relu, QuantMode_t(t.mode), t.scale, 1, 0, 0, t.unitFlag);
    Fixpipe(cGm, sums, out);
    SetAtomicAdd<Out>();
    for (uint32_t i = 0; i < t.adds; ++i) Fixpipe(cGm, sums, out);
    SetAtomicNone();
}
"""
WINDOWS = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void windows(GM_ADDR x, GM_ADDR y) {
    GlobalTensor<DTYPE_X> in, out;
    in.SetGlobalBuffer((__gm__ DTYPE_X*)x);
    out.SetGlobalBuffer((__gm__ DTYPE_X*)y);
    LocalTensor<DTYPE_X> l1(TPosition::A1, 0, 2048), l0(TPosition::A2, 0, COUNT);
    DataCopy(l1, in, 2048);
    PipeBarrier<PIPE_ALL>();
    LOAD;
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, l0, COUNT);
}
"""


def product(dtype="float16", output=None, m=30, n=40, k=70, **fields):
    sums = "int32" if dtype == "int8" else "float32"
    tiling = dict.fromkeys(("withBias", "relu", "mode", "unitFlag", "adds", "scale"), 0) | {"m": m, "n": n, "k": k}
    tiling |= {"blockDim": 1, "depth": k, "rows": m, "passes": 1, "waits": 1, "table": 64} | fields
    tensors = {
        "a": {"shape": [m, k], "dtype": dtype},
        "b": {"shape": [n, k], "dtype": dtype},
        "bias": {"shape": [64], "dtype": sums},
        "c": {"shape": [tiling["rows"], n], "dtype": output or sums, "output": True},
    }
    problem = {"files": {"product.cpp": KERNEL}, "tensors": tensors}
    return explorer.plan({"kernel": "source", "problem": problem, "tiling": tiling})


def computed(plan):
    """The output, the exact product, and the bias. Small whole numbers make every sum exact."""
    rng, tensors = np.random.default_rng(0), plan.clean_case["problem"]["tensors"]
    inputs = {
        name: rng.integers(-5, 6, tensors[name]["shape"]).astype(DTYPES[tensors[name]["dtype"]].numpy)
        for name in ("a", "b", "bias")
    }
    run = plan.run(inputs)
    assert run.ok
    a, b, bias = (array.astype(float) for array in inputs.values())
    return run.outputs["c"].astype(float), a @ b.T, bias[: len(b)]


def kinds(plan):
    return {finding.kind for finding in plan.check()}


@pytest.mark.parametrize("m", [1, 30, 32])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "int8"])
def test_a_product_with_padding_is_clean_and_right(dtype, m):
    plan = product(dtype, m=m, withBias=1, passes=2, relu=1)
    assert plan.check() == []
    found, exact, bias = computed(plan)
    assert np.array_equal(found, np.maximum(2 * exact + bias, 0))


def test_a_result_is_scaled_on_its_way_out():
    found, exact, _ = computed(product("int8", "float16", mode=3, scale=int(np.float32(0.25).view(np.uint32))))
    assert np.array_equal(found, exact / 4)


def test_atomic_results_add_up():
    plan = product(adds=2)
    assert plan.check() == []
    found, exact, _ = computed(plan)
    assert np.array_equal(found, 3 * exact)


@pytest.mark.parametrize(
    ("fields", "wanted"),
    [
        ({"depth": 80}, set()),  # Nd2Nz fills the last strip with zeros
        ({"depth": 81}, {"uninitialised-read"}),
        ({"rows": 31}, {"uninitialised-read"}),
        ({"passes": 0}, {"uninitialised-read"}),
        ({"waits": 0}, {"race"}),
        ({"waits": 0, "unitFlag": 3}, set()),
        ({"mode": 1}, {"field-range"}),
        ({"table": 256}, set()),
        ({"table": 272}, {"capacity"}),
        ({"table": 32}, {"out-of-bounds"}),
    ],
    ids=str,
)
def test_findings(fields, wanted):
    assert kinds(product(**fields)) == wanted


def loaded(load, dtype, count):
    """The contents of L1, and those of L0A after the load."""
    tensors = {"x": {"shape": [2048], "dtype": dtype}, "y": {"shape": [count], "dtype": dtype, "output": True}}
    problem = {"files": {"windows.cpp": WINDOWS.replace("LOAD", load).replace("COUNT", str(count))}, "tensors": tensors}
    plan = explorer.plan({"kernel": "source", "problem": problem, "tiling": {"blockDim": 1}})
    assert plan.check() == []
    x = np.random.default_rng(0).integers(-99, 99, 2048).astype(dtype)
    return x, plan.run({"x": x}).outputs["y"]


def test_squares_of_bytes_are_transposed():
    x, y = loaded("LoadDataWithTranspose(l0, l1, LoadData2dTransposeParams(0, 2, 1, 0, 1))", "int8", 2048)
    halves = x.reshape(2, 32, 32).transpose(0, 2, 1).reshape(2, 2, 512)
    assert np.array_equal(y, halves.transpose(1, 0, 2).ravel())


def test_squares_of_floats_are_transposed():
    x, y = loaded("LoadDataWithTranspose(l0, l1, LoadData2dTransposeParams(1, 1, 0, 0, 0))", "float32", 256)
    square = np.hstack(x[256:512].reshape(2, 16, 8))
    assert np.array_equal(np.hstack(y.reshape(2, 16, 8)), square.T)


def test_an_image_becomes_columns():
    load = (
        "const uint8_t pads[] = {1, 1, 1, 1};"
        "LoadData(l0, l1, LoadData3DParamsV2<half>(pads, 8, 8, 32, 288, 16, 0, 0, 2, 2, 3, 3, 1, 1, false, false, 7))"
    )
    x, y = loaded(load, "float16", 16 * 288)
    image = np.pad(x.reshape(2, 8, 8, 16), [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=7)
    rows = [image[:, top : top + 3, left : left + 3].ravel() for top in range(0, 8, 2) for left in range(0, 8, 2)]
    assert np.array_equal(np.hstack(y.reshape(18, 16, 16)), rows)


def test_a_constant_fills_fractals():
    load = (
        "InitConstValue(l0, InitConstValueParams<half>(1, 3, 0, 1)); Fill(l0, InitConstValueParams<half>(2, 1, 1, 5))"
    )
    assert np.array_equal(loaded(load, "float16", 768)[1], np.repeat([5, 1, 5], 256))


def test_the_example_computes_its_product_only_with_the_transpose():
    def matches(bug):
        run = planned("banded_matmul", bug).run()
        return np.allclose(run.outputs["c"], run.inputs["a"].astype(float) @ run.inputs["b"].astype(float), 1e-3, 1e-3)

    assert matches(None)
    assert not matches(next(bug for bug in EXPECTED["banded_matmul"]["bugs"] if bug["kind"] == "wrong-values"))
