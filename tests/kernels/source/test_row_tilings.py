"""The tilings of SoftMax and the norms on their way from a host function to a kernel."""

import numpy as np
import pytest

import explorer
from explorer.kernels.source.reading import case_of
from tests.kernels.source.test_host import computed, probe, values

HOST = """#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(RowsData)
TILING_DATA_FIELD_DEF(uint32_t, rows);
TILING_DATA_FIELD_DEF(uint32_t, columns);
TILING_DATA_FIELD_DEF(uint32_t, bytes);
TILING_DATA_FIELD_DEF_STRUCT(optiling::SoftMaxTiling, softmax);
END_TILING_DATA_DEF;
static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const ge::Shape tile({20, (shape.GetDim(1) + 15) / 16 * 16});
    RowsData data;
    data.set_rows(shape.GetDim(0));
    data.set_columns(shape.GetDim(1));
    data.set_bytes(9 * AscendC::GetSoftMaxMinTmpSize(tile, 2, false));
    AscendC::SoftMaxTilingFunc(tile, 2, data.get_bytes(), data.softmax);
    data.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(data.GetDataSize());
    return context->SetBlockDim(3);
}
}
struct Rows : ops::OpDef {
    explicit Rows(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT16});
        Output("y").DataType({ge::DT_FLOAT16});
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Rows);
"""
KERNEL = """#include "kernel_operator.h"
#include "lib/activation/softmax.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void rows(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    GlobalTensor<half> from, to;
    from.SetGlobalBuffer((__gm__ half*)x);
    to.SetGlobalBuffer((__gm__ half*)y);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    TBuf<TPosition::VECCALC> spare;
    pipe.InitBuffer(in, 2, 2 * data.softmax.srcSize);
    pipe.InitBuffer(out, 2, 2 * data.softmax.srcSize);
    pipe.InitBuffer(spare, data.bytes);
    for (uint32_t row = 20 * GetBlockIdx(); row < data.rows; row += 20 * GetBlockNum()) {
        const uint16_t count = data.rows - row < 20 ? data.rows - row : 20;
        const DataCopyExtParams copy{count, 2 * data.columns, 0, 0, 0};
        LocalTensor<half> source = in.AllocTensor<half>(), result = out.AllocTensor<half>();
        DataCopyPad(source, from[row * data.columns], copy, DataCopyPadExtParams<half>{false, 0, 0, 0});
        in.EnQue(source);
        source = in.DeQue<half>();
        SoftMax(result, source, spare.Get<uint8_t>(), data.softmax, {20, data.softmax.srcK, count, data.columns});
        in.FreeTensor(source);
        out.EnQue(result);
        result = out.DeQue<half>();
        DataCopyPad(to[row * data.columns], result, copy);
        out.FreeTensor(result);
    }
}
"""


@pytest.fixture(scope="module")
def plan():
    case = case_of({"op_host/rows.cpp": HOST, "op_kernel/rows.cpp": KERNEL})
    case["problem"]["tensors"] = {name: {"shape": [131, 75], "dtype": "float16"} for name in "xy"}
    return explorer.plan(case)


def test_padding_and_a_short_last_tile_are_no_finding(plan):
    assert plan.check() == []
    x = np.random.default_rng(2).normal(0, 2, (131, 75)).astype(np.float16)
    powers, run = np.exp(x.astype(float)), plan.run({"x": x})
    assert run.ok
    np.testing.assert_allclose(run.outputs["y"], powers / powers.sum(axis=1, keepdims=True), 2e-3, 1e-7)


def test_the_struct_has_the_fields_of_the_manual_in_their_order(plan):
    """Nine rows fit, so a round takes a band of eight."""
    assert list(plan.tiling["softmax"].items()) == [
        *{"srcM": 20, "srcK": 80, "srcSize": 1600, "outMaxM": 20, "outMaxK": 16, "outMaxSize": 320}.items(),
        *{"splitM": 8, "splitK": 80, "splitSize": 640, "reduceM": 8, "reduceK": 16, "reduceSize": 128}.items(),
        *{"rangeM": 2, "tailM": 4, "tailSplitSize": 320, "tailReduceSize": 64}.items(),
    ]


def test_sizes_and_rounds():
    before = """using namespace AscendC; uint32_t quant, dequant, least; SoftMaxTiling basic; RmsNormTiling rms;
        const ge::Shape tile({48, 512});
        SoftMaxFlashV2TilingFunc(tile, 4, 4, 47 * 4 * 72, basic, true, true);
        GetAscendQuantMaxMinTmpSize(tile, 4, quant, least); GetAscendDequantMaxMinTmpSize(tile, 4, dequant, least);"""
    expected = {
        "basic.splitM": 24,  # the most rows below 47 that are whole bands and divide 48
        "IsBasicBlockInSoftMax(basic, 4)": 1,
        "GetSoftMaxFlashV2MinTmpSize(tile, 2, 4, true)": 4 * (512 + 2 * 8 + 64),
        "GetSoftMaxFlashV2MaxTmpSize(tile, 4, 4, true, true)": 24 * 4 * (8 + 64),
        "GetLogSoftMaxMaxTmpSize(tile, 2, false)": 48 * 4 * (512 + 16 + 64),
        "GetRmsNormTilingInfo(ge::Shape({1, 4, 30}), ge::Shape({1, 4, 30}), 4096, 4, rms)": 0,
        "quant": 2 * 48 * 512,
        "dequant": 4 * (49 * 512 + 72),
        "sizeof(RmsNormTiling) + 1000 * sizeof(LayerNormTiling) + 1000000 * sizeof(LayerNormSeparateTiling)": 104104048,
    }
    assert values(computed(*expected, before=before)) == list(expected.values())


def test_host_code_may_use_these_names_for_itself():
    own = "namespace optiling { class LayerNormTiling {}; LayerNormTiling one; } static void RmsNormTiling() {}"
    header = f"struct Data {{ int64_t v[1]; }};\n#ifndef __NPU_ARCH__\n{own}\n#endif"
    assert values(probe("RmsNormTiling(); data.v[0] = 3;", files={"op_kernel/probe_data.h": header})) == [3]
