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


def plan_of(text, cores=1, elements=256, **fields):
    """`y` is an output if the kernel writes any of it."""
    tensor = {"shape": [elements], "dtype": "float32"}
    problem = {"files": {FILE: text}, "tensors": {"source": tensor, "target": tensor}}
    return explorer.plan({"kernel": "source", "problem": problem, "tiling": {"blockDim": cores, **fields}})


class Variants:
    """Several bodies in one kernel, so that they are compiled once. An argument of the launch chooses one."""

    def __init__(self, bodies):
        self._bodies = list(dict.fromkeys(bodies))
        branches = (f"if (variant == {number}) {{\n{body}\n}}" for number, body in enumerate(self._bodies))
        self._text = text_of("\n".join(branches)).replace("GM_ADDR target)", "GM_ADDR target, int32_t variant)")

    def plan(self, body, cores=1, elements=256):
        return plan_of(self._text, cores, elements, variant=self._bodies.index(body))

    def marked_line(self, body):
        before, _ = self._text.split(f"if (variant == {self._bodies.index(body)}) ")
        return before.count("\n") + 1 + marked_line(body)
