"""The Matmul API in the user's own kernel, against numpy."""

from dataclasses import asdict

import numpy as np
import pytest

import explorer
from explorer.basics.errors import CaseError
from explorer.cube.problem import CubeProblem
from explorer.cube.tiler.host import host_tiling

M, N, K = 70, 88, 40
TILING = {
    "usedCoreNum": 4,
    "M": M,
    "N": N,
    "Ka": K,
    "Kb": K,
    "singleCoreM": 48,
    "singleCoreN": 64,
    "singleCoreK": K,
    "baseM": 16,
    "baseN": 16,
    "baseK": 32,
    "isBias": 1,
    "stepM": 2,
    "stepN": 3,
}
KERNEL = """#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;
#ifndef BY_MACROS
struct Plan { TCubeTiling cube; int32_t flags; };
#endif
extern "C" __global__ __aicore__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR workspace,
                                              GM_ADDR tiling) {
    GET_TILING_DATA_WITH_STRUCT(Plan, plan, tiling);
    const TCubeTiling& t = plan.cube;
    const bool transA = plan.flags & 1, transB = plan.flags & 2;
    TPipe pipe;
    matmul::Matmul<MatmulType<TPosition::GM, CubeFormat::ND, DTYPE_A, true>,
                   MatmulType<TPosition::GM, CubeFormat::ND, DTYPE_B, true>,
                   MatmulType<TPosition::GM, CubeFormat::ND, DTYPE_C>,
                   MatmulType<TPosition::GM, CubeFormat::ND, DTYPE_BIAS>, CFG_MDL> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
    const int shares = (t.M + t.singleCoreM - 1) / t.singleCoreM;
    const int row = GetBlockIdx() % shares * t.singleCoreM, column = GetBlockIdx() / shares * t.singleCoreN;
    const int rows = std::min(t.singleCoreM, t.M - row), columns = std::min(t.singleCoreN, t.N - column);
    GlobalTensor<DTYPE_A> left, right;
    GlobalTensor<DTYPE_BIAS> start;
    GlobalTensor<DTYPE_C> out;
    left.SetGlobalBuffer((__gm__ DTYPE_A*)a + (transA ? row : row * t.Ka));
    right.SetGlobalBuffer((__gm__ DTYPE_B*)b + (transB ? column * t.Kb : column));
    start.SetGlobalBuffer((__gm__ DTYPE_BIAS*)bias + column);
    out.SetGlobalBuffer((__gm__ DTYPE_C*)c + row * t.N + column);
    mm.SetTail(rows, columns);
    mm.SetTensorA(left, transA);
    mm.SetTensorB(right, transB);
    mm.SetBias(start);
    mm.IterateAll(out);
    mm.End();
}
"""
ALL_AT_ONCE = "    mm.IterateAll(out);\n"
# The kernel works out each block's place, as a fused operator must.
WITH_LEAKY_RELU = """
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, t.baseM * t.baseN * sizeof(float));
    const int down = (rows + t.baseM - 1) / t.baseM, across = (columns + t.baseN - 1) / t.baseN;
    auto finish = [&](int i, int j) {
        const int m = std::min(t.baseM, rows - i * t.baseM), n = std::min(t.baseN, columns - j * t.baseN);
        if (plan.flags & 4 ? i + j == 0 && !mm.Iterate<false>() : !mm.Iterate()) return;
        LocalTensor<float> block = queue.AllocTensor<float>();
        mm.GetTensorC(block, 0, !(plan.flags & 4));
        LeakyRelu(block, block, 0.25f, m * n);
        queue.EnQue(block);
        block = queue.DeQue<float>();
        DataCopy(out[i * t.baseM * t.N + j * t.baseN], block, DataCopyParams(m, n / 8, 0, (t.N - n) / 8));
        queue.FreeTensor(block);
    };
    if (t.iterateOrder == 0) {
        for (int first = 0; first < across; first += t.stepN)
            for (int i = 0; i < down; ++i)
                for (int j = first; j < std::min(first + t.stepN, across); ++j) finish(i, j);
    } else {
        for (int first = 0; first < down; first += t.stepM)
            for (int j = 0; j < across; ++j)
                for (int i = first; i < std::min(first + t.stepM, down); ++i) finish(i, j);
    }
"""
HOST = """#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(Plan)
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
TILING_DATA_FIELD_DEF(int32_t, flags);
END_TILING_DATA_DEF;
static ge::graphStatus Tile(gert::TilingContext* context) {
    Plan plan;
    matmul_tiling::MultiCoreMatmulTiling tiler(platform_ascendc::PlatformAscendC(context->GetPlatformInfo()));
    tiler.SetAType(matmul_tiling::TPosition::GM, matmul_tiling::CubeFormat::ND, matmul_tiling::DataType::DT_FLOAT16);
    if (tiler.GetTiling(plan.cube) == -1) return ge::GRAPH_FAILED;
    context->SetBlockDim(plan.cube.get_usedCoreNum());
    plan.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(plan.GetDataSize());
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Product).Tiling(Tile);
}
"""


def case_of(text=KERNEL, dtypes=("float16", "float32", "float32"), flags=0, block_dim=2, **fields):
    inner, bias, out = dtypes
    tensors = {
        "a": {"shape": [K, M] if flags & 1 else [M, K], "dtype": inner},
        "b": {"shape": [N, K] if flags & 2 else [K, N], "dtype": inner},
        "bias": {"shape": [N], "dtype": bias},
        "c": {"shape": [M, N], "dtype": out, "output": True},
    }
    tiling = {"cube": TILING | fields, "flags": flags, "blockDim": block_dim}
    return {"kernel": "source", "problem": {"files": {"product.cpp": text}, "tensors": tensors}, "tiling": tiling}


def result_and_product(case):
    plan = explorer.plan(case)
    assert plan.check() == []
    run, flags = plan.run(), case["tiling"]["flags"]
    assert run.ok
    a, b, bias = (run.inputs[name].astype(np.float64) for name in ("a", "b", "bias"))
    return run.outputs["c"].astype(np.float64), (a.T if flags & 1 else a) @ (b.T if flags & 2 else b) + bias


def line_of(text, code):
    return text[: text.index(code)].count("\n") + 1


@pytest.mark.parametrize(
    ("dtypes", "tolerance"),
    [
        (("float16", "float32", "float32"), 1e-5),
        (("float16", "float16", "float16"), 1e-3),
        (("bfloat16", "float32", "bfloat16"), 8e-3),
        (("float32", "float32", "float32"), 1e-5),
        (("int8", "int32", "int32"), 0),
    ],
)
def test_a_product_with_bias_tails_and_transposes(dtypes, tolerance):
    for flags in range(4):
        result, product = result_and_product(case_of(dtypes=dtypes, flags=flags, iterateOrder=flags % 2))
        np.testing.assert_allclose(result, product, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(("order", "flags"), [(0, 0), (1, 0), (0, 4)])
def test_blocks_reach_the_vector_cores_in_the_order_of_the_tiling(order, flags):
    case = case_of(KERNEL.replace(ALL_AT_ONCE, WITH_LEAKY_RELU), flags=flags, iterateOrder=order)
    result, product = result_and_product(case)
    np.testing.assert_allclose(result, np.where(product > 0, product, product / 4), atol=1e-5)


def test_k_is_split_by_partial_sums_and_by_atomics():
    parts = """
    mm.SetSingleShape(rows, columns, 16);
    mm.Iterate();
    mm.SetTensorA(left[16]);
    mm.SetTensorB(right[16 * t.N]);
    mm.Iterate(true);
    mm.GetTensorC(out);
    mm.DisableBias();
    mm.SetTail(-1, -1, t.Ka - 32);
    mm.SetTensorA(left[32]);
    mm.SetTensorB(right[32 * t.N]);
    mm.IterateAll(out, 1);
    """
    text = "#define ASCENDC_CUBE_ONLY\n" + KERNEL.replace(ALL_AT_ONCE, parts)
    np.testing.assert_allclose(*result_and_product(case_of(text, block_dim=4, baseM=48, baseN=64)), atol=1e-5)


@pytest.mark.parametrize(
    ("right", "wrong", "kind", "buffer"),
    [
        ("mm.SetTail(rows, columns);", "", "out-of-bounds", "a"),
        ("column * t.Kb : column", "column : column * t.Kb", "out-of-bounds", "b"),
        ("row * t.N + column", "row * t.singleCoreN + column", "written-twice", "c"),
    ],
)
def test_a_wrong_offset_is_found_at_the_line_of_the_call(right, wrong, kind, buffer):
    findings = explorer.plan(case_of(KERNEL.replace(right, wrong))).check()
    assert (kind, buffer, line_of(KERNEL, ALL_AT_ONCE)) in {(one.kind, one.buffer, one.line) for one in findings}


@pytest.mark.parametrize(
    ("fields", "size"),
    [({"baseM": 256, "baseN": 256}, "l0cSize"), ({"baseM": 256, "baseK": 128, "dbL0A": 2, "dbL0B": 2}, "l0aSize")],
)
def test_a_block_must_fit_l0(fields, size):
    findings = explorer.plan(case_of(**fields)).check()
    assert [(one.kind, one.field) for one in findings] == [("capacity", size)]


def test_a_tiling_that_is_fixed_at_compile_time():
    fixed = """constexpr auto FIXED = GetMatmulApiTiling<void, void, void, void>(
        GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{48, 64, 40, 32, 32, 16}));
    extern"""
    text = KERNEL.replace("CFG_MDL", "FIXED").replace("extern", fixed)
    text = text.replace("mm, &t);", "mm, (TCubeTiling*)nullptr); mm.SetOrgShape(t.M, t.N, t.Ka);")
    np.testing.assert_allclose(*result_and_product(case_of(text, baseM=0)), atol=1e-5)


@pytest.mark.parametrize(
    ("right", "other", "name"),
    [
        ("ND, DTYPE_B,", "NZ, DTYPE_B,", "CubeFormat::NZ"),
        ("IterateAll(out)", "IterateBatch(out, 1, 1)", "IterateBatch"),
    ],
)
def test_what_is_not_modelled_is_named(right, other, name):
    plan = explorer.plan(case_of(KERNEL.replace(right, other)))
    assert [(one.kind, name in one.message) for one in plan.check()] == [("not-checked", True)]
    with pytest.raises(CaseError, match=name):
        plan.run()


def test_a_host_that_leaves_the_tilers_model_needs_the_tiling_by_hand():
    case = case_of("#define BY_MACROS\n" + KERNEL)
    case["problem"]["files"]["op_host/product_tiling.cpp"] = HOST
    with pytest.raises(CaseError, match=r"not modelled with no call of SetDim.* cube\.baseK, flags, blockDim"):
        explorer.plan(case | {"tiling": {}})
    np.testing.assert_allclose(*result_and_product(case), atol=1e-5)


SETTINGS = f"""
    using namespace matmul_tiling;
    tiler.SetDim(6);
    tiler.SetBType(matmul_tiling::TPosition::GM, CubeFormat::ND, matmul_tiling::DataType::DT_FLOAT16);
    tiler.SetCType(matmul_tiling::TPosition::GM, CubeFormat::ND, matmul_tiling::DataType::DT_FLOAT);
    tiler.SetBiasType(matmul_tiling::TPosition::GM, CubeFormat::ND, matmul_tiling::DataType::DT_FLOAT);
    tiler.EnableBias(true);
    tiler.SetOrgShape({M}, {N}, {K});
    tiler.SetShape({M}, {N}, {K});
    tiler.SetBufferSpace(-1, -1, -1);
    plan.set_flags(0);
"""


def with_tiler(settings):
    case = case_of("#define BY_MACROS\n" + KERNEL)
    host = HOST.replace("    if (tiler.Get", f"{SETTINGS}{settings}\n    if (tiler.Get")
    case["problem"]["files"]["op_host/product_tiling.cpp"] = host.replace("usedCoreNum()", "usedCoreNum() + 1 >> 1")
    return case | {"tiling": {"flags": 0}}


def test_a_host_gets_the_tiling_of_the_modelled_tiler():
    case = with_tiler("")
    wanted = host_tiling(CubeProblem(M, N, K, outDtype="float32", hasBias=True), 6)
    assert explorer.plan(case).tiling["cube"] == asdict(wanted)
    np.testing.assert_allclose(*result_and_product(case), atol=1e-4)


def test_a_base_that_the_tiler_refuses_is_the_hosts_refusal():
    assert [one.kind for one in explorer.plan(with_tiler("tiler.SetFixSplit(16, 512, -1);")).check()] == [
        "host-refuses"
    ]
