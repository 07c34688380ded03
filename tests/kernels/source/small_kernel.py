"""A kernel around a few statements. A statement that ends in `// here` is where a finding is expected."""

import explorer

FILE = "small.cpp"
_FRAME = """#include "kernel_operator.h"
using namespace AscendC;
TOP
template <HardEvent event>
__aicore__ void Order() { SetFlag<event>(EVENT_ID7); WaitFlag<event>(EVENT_ID7); }
extern "C" __global__ __aicore__ void small(GM_ADDR source, GM_ADDR target) {
    const int32_t core = GetBlockIdx();
    GlobalTensor<float> x, y;
    x.SetGlobalBuffer((__gm__ float*)source);
    y.SetGlobalBuffer((__gm__ float*)target);
    TPipe pipe;
    TBuf<TPosition::VECCALC> first, second;
    TQue<TPosition::VECIN, 1> in, other;
    pipe.InitBuffer(first, 256);
    pipe.InitBuffer(second, 256);
    pipe.InitBuffer(in, 2, 256);
    pipe.InitBuffer(other, 1, 256);
    LocalTensor<float> a = first.Get<float>(), b = second.Get<float>();
BODY
}
"""


def text_of(body, top=""):
    return _FRAME.replace("TOP", top).replace("BODY", body)


def marked_line(text):
    (number,) = (number for number, line in enumerate(text.splitlines(), 1) if line.endswith("// here"))
    return number


def plan_of(text, cores=1, elements=256):
    """`y` is an output if the kernel writes any of it."""
    tensor = {"shape": [elements], "dtype": "float32"}
    problem = {"files": {FILE: text}, "tensors": {"source": tensor, "target": tensor}}
    return explorer.plan({"kernel": "source", "problem": problem, "tiling": {"blockDim": cores}})
