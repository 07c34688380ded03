"""The C++ movers against the instruction models, on random fields: two implementations, one answer.

One kernel fills a source and a target from GM, makes the copy that the tiling describes, and stores the target.
"""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.hardware.dtypes import DTYPES
from explorer.instructions.call import Call
from explorer.instructions.elements import trace_of
from explorer.instructions.parameters import ARCH_910B, parameters_of
from explorer.kernels.source.cube_copies import copy_at

SIZE = 16384
OPS = ("Nd2Nz", "LoadData2D", "FixpipeV220", "Fixpipe")
TYPES = ("int8", "float16", "float32", "bfloat16")
KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
constexpr uint32_t SIZE = 16384;
struct Fields { uint32_t op, type, start; uint32_t f[10]; };

template <typename T> __aicore__ GlobalTensor<T> At(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}
// A real kernel cannot copy between GM and L0 like this. It lets the test see those memories.
template <typename Target, typename Source> __aicore__ void Whole(const Target& target, const Source& source) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(target, source, SIZE);
    PipeBarrier<PIPE_ALL>();
}
template <typename T> __aicore__ void Move(GM_ADDR source, GM_ADDR before, GM_ADDR target, const Fields& t) {
    const uint32_t* f = t.f;
    LocalTensor<T> l1(TPosition::A1, 0, SIZE), l0(TPosition::A2, 0, SIZE);
    LocalTensor<float> sums(TPosition::CO1, 0, SIZE);
    if (t.op == 0) {
        Whole(l1, At<T>(before));
        DataCopy(l1, At<T>(source)[t.start], Nd2NzParams(f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7]));  // 0
        return Whole(At<T>(target), l1);
    }
    if (t.op == 1) {
        Whole(l1, At<T>(source));
        Whole(l0, At<T>(before));
        LoadData(l0, l1[t.start], LoadData2DParams(f[0], f[1], f[2], f[3], f[4], f[5], f[6]));  // 1
        return Whole(At<T>(target), l0);
    }
    Whole(sums, At<float>(source));
    Whole(l1, At<T>(before));
    Whole(At<T>(target), l1);
    if (t.op == 2) {
        FixpipeParamsV220 params(f[0], f[1], f[2], f[3], f[4], QuantMode_t(f[5]), 0, f[6], f[7], f[8], 0);
        const GlobalTensor<T> out = At<T>(target);
        f[9] ? Fixpipe<T, float, CFG_NZ>(out, sums[t.start], params) : Fixpipe(out, sums[t.start], params);  // 2
    } else {
        SetFixpipeNz2ndFlag(f[7], f[8], f[9]);
        DataCopyCO12DstParams params(f[0], f[1], f[2], f[3], QuantMode_t(f[4]), f[5], false, f[6]);
        DataCopy(At<T>(target), sums[t.start], params);  // 3
    }
}
extern "C" __global__ __aicore__ void move(GM_ADDR source, GM_ADDR before, GM_ADDR target, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    REGISTER_TILING_DEFAULT(Fields);
    GET_TILING_DATA(t, tiling);
    if (t.type == 0) Move<int8_t>(source, before, target, t);
    if (t.type == 1) Move<half>(source, before, target, t);
    if (t.type == 2) Move<float>(source, before, target, t);
    if (t.type == 3) Move<bfloat16_t>(source, before, target, t);
}
"""


@st.composite
def into_l1(draw):
    dtype = draw(st.sampled_from(TYPES))
    c0, rows, columns = 32 // DTYPES[dtype].size, draw(st.integers(1, 20)), draw(st.integers(1, 40))
    row_pitch, strips = draw(st.integers(1, 2)), -(-columns // c0)
    strip_pitch = rows * row_pitch + draw(st.integers(0, 9))
    fields = {
        "ndNum": draw(st.integers(1, 3)),
        "nValue": rows,
        "dValue": columns,
        "srcNdMatrixStride": draw(st.integers(0, 2000)),
        "srcDValue": draw(st.integers(1, 100)),
        "dstNzC0Stride": strip_pitch,
        "dstNzNStride": row_pitch,
        "dstNzMatrixStride": (strips * strip_pitch + draw(st.integers(0, 3))) * c0,
    }
    return "Nd2Nz", fields, dtype, draw(st.integers(0, 99))


@st.composite
def into_l0(draw):
    dtype = draw(st.sampled_from(TYPES))
    fields = {name: draw(st.integers(0, 3)) for name in ("startIndex", "srcStride", "dstGap")}
    fields |= {"repeatTimes": draw(st.integers(1, 7)), "ifTranspose": DTYPES[dtype].size == 2 and draw(st.booleans())}
    return "LoadData2D", fields, dtype, 32 * draw(st.integers(0, 9))


@st.composite
def out_of_l0c(draw):
    dtype, as_rows, rows = draw(st.sampled_from(TYPES[1:])), draw(st.booleans()), draw(st.integers(1, 40))
    columns = draw(st.integers(1, 50)) if as_rows else 16 * draw(st.integers(1, 4))
    pitch = (columns if as_rows else rows * DTYPES[dtype].size // 2) + draw(st.integers(0, 9))
    fields = {
        "nSize": columns,
        "mSize": rows,
        "srcStride": draw(st.integers(0, 64)),
        "dstStride": pitch,
        "quantPre": {"float16": "F322F16", "bfloat16": "F322BF16"}.get(dtype, "NoQuant"),
        "ndNum": draw(st.integers(1, 3)),
        "srcNdStride": draw(st.integers(1, 16)),
        "dstNdStride": rows * pitch + draw(st.integers(0, 9)),
    }
    op, relu = draw(st.sampled_from(OPS[2:])), draw(st.booleans())
    if op == "Fixpipe":
        fields |= {"nz2ndEn": as_rows, "reluPre": relu}
    else:
        fields |= {"config": "CFG_ROW_MAJOR" if as_rows else "CFG_NZ", "reluEn": relu}
    return op, fields, dtype, 16 * draw(st.integers(0, 9))


def plan_of(call, start):
    given = [(field.options, call.fields[field.name]) for field in parameters_of(call.op)]
    numbers = [options.index(value) if options else int(value) for options, value in given]
    tensors = {
        "source": {"shape": [SIZE], "dtype": call.source_type.name},
        "before": {"shape": [SIZE], "dtype": call.dtype.name},
        "target": {"shape": [SIZE], "dtype": call.dtype.name, "output": True},
    }
    tiling = {"blockDim": 1, "op": OPS.index(call.op), "type": TYPES.index(call.dtype.name), "start": start}
    tiling["f"] = numbers + [0] * (10 - len(numbers))
    problem = {"files": {"move.cpp": KERNEL}, "tensors": tensors}
    return explorer.plan({"kernel": "source", "problem": problem, "tiling": tiling})


@pytest.mark.parametrize("copies", [into_l1, into_l0, out_of_l0c])
@settings(max_examples=40)
@given(data=st.data())
def test_a_mover_does_what_its_model_says(copies, data):
    op, fields, dtype, start = data.draw(copies())
    call, rng = Call(op, fields, DTYPES[dtype], ARCH_910B), np.random.default_rng(0)
    source = rng.uniform(-100, 100, SIZE).astype(call.source_type.numpy)
    before = rng.uniform(-100, 100, SIZE).astype(call.dtype.numpy)
    model, wanted = trace_of(call, np.array([start]), np.array([0])), before.copy()
    moved = np.where(model.is_data, source[model.source], np.zeros(1, source.dtype))
    wanted[model.target] = np.maximum(moved, 0) if fields.get("reluEn") or fields.get("reluPre") else moved

    plan = plan_of(call, start)
    assert plan.check() == []
    assert np.array_equal(plan.run({"source": source, "before": before}).outputs["target"], wanted)

    line = next(number for number, text in enumerate(KERNEL.splitlines(), 1) if text.endswith(f"// {OPS.index(op)}"))
    trace = plan.definition.trace
    position = next(at for at in reversed(range(len(trace.stream))) if trace.place_at(at).line == line)
    assert np.array_equal(copy_at(plan.definition, position).trace, model)
