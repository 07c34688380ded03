"""One kernel for many calls on matrices. Their sources are `a` to `d`, and their results `r` to `v`."""

import numpy as np

import explorer
from tests.kernels.source.small_kernel import marked_line

SLOT, SOURCES, RESULTS, UNTOUCHED = 4096, 4, 5, 0x3C
_FRAME = """#include "kernel_operator.h"
#include "tiling/tiling_api.h"
using namespace AscendC;
using bf16 = bfloat16_t;
TOP
template <typename T> LocalTensor<T> As(const LocalTensor<uint8_t>& bytes) { return bytes.ReinterpretCast<T>(); }
template <typename T> LocalTensor<T> Last(const LocalTensor<T>& all, int n) { return all[all.GetSize() - n]; }
#define SLOTS(T) auto a = As<T>(slot[0]), b = As<T>(slot[1]), c = As<T>(slot[2]), d = As<T>(slot[3]), \\
    r = As<T>(slot[4]), s = As<T>(slot[5]), t = As<T>(slot[6]), u = As<T>(slot[7]), v = As<T>(slot[8]), \\
    unwritten = As<T>(slot[9])
#define F(tensor) tensor.ReinterpretCast<float>()
extern "C" __global__ __aicore__ void calls(GM_ADDR source, GM_ADDR target, int32_t variant) {
    GlobalTensor<uint8_t> x, y;
    x.SetGlobalBuffer(source);
    y.SetGlobalBuffer(target);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffers[10], spare;
    LocalTensor<uint8_t> slot[10];
    for (int i = 0; i < 10; ++i) pipe.InitBuffer(buffers[i], 4096), slot[i] = buffers[i].Get<uint8_t>();
    auto scratch = [&](uint32_t bytes) { pipe.InitBuffer(spare, bytes); return spare.Get<uint8_t>(); };
    uint32_t most, least;
    for (int i = 0; i < 4; ++i) DataCopy(slot[i], x[4096 * i], 4096);
    for (int i = 4; i < 9; ++i) Duplicate(As<uint16_t>(slot[i]), 0x3C3C, 2048);
    PipeBarrier<PIPE_ALL>();
BODY
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < 5; ++i) DataCopy(y[4096 * i], slot[4 + i], 4096);
}
"""
_TOLERANCES = {"float32": 2e-5, "float16": 2e-3, "bfloat16": 1.6e-2}


def _raw(array):
    return np.ascontiguousarray(array).ravel().view(np.uint8)


class SlotKernel:
    """`bodies` are (C type of the slots, statements). They are compiled once."""

    def __init__(self, bodies, top=""):
        self._bodies = list(dict.fromkeys(bodies))
        branches = (
            f"if (variant == {number}) {{ using T = {ctype}; SLOTS(T);\n{body}\n}}"
            for number, (ctype, body) in enumerate(self._bodies)
        )
        self._text = _FRAME.replace("TOP\n", f"{top}\n").replace("BODY", "\n".join(branches))

    def plan(self, body, chip="910B2"):
        tensors = {
            "source": {"shape": [SOURCES * SLOT], "dtype": "uint8"},
            "target": {"shape": [RESULTS * SLOT], "dtype": "uint8"},
        }
        problem = {"files": {"calls.cpp": self._text}, "tensors": tensors}
        tiling = {"blockDim": 1, "variant": self._bodies.index(body)}
        return explorer.plan({"kernel": "source", "hardware": {"chip": chip}, "problem": problem, "tiling": tiling})

    def marked_line(self, body):
        before, _ = self._text.split(f"if (variant == {self._bodies.index(body)}) ")
        return before.count("\n") + 1 + marked_line(body[1])

    def run(self, body, sources):
        data = np.zeros((SOURCES, SLOT), np.uint8)
        for slot, source in zip(data, sources, strict=False):
            slot[: source.nbytes] = _raw(source)
        plan = self.plan(body)
        return plan, plan.run({"source": data.ravel()})

    def assert_gives(self, body, sources, results):
        """Without a finding, and with no byte written after a result."""
        plan, run = self.run(body, sources)
        assert [finding.message for finding in plan.check()] == []
        assert run.ok, run.summary()
        slots = run.outputs["target"].reshape(RESULTS, SLOT)
        for slot, result in zip(slots, [*results, *[np.zeros(0)] * (RESULTS - len(results))], strict=True):
            found, tolerance = slot[: result.nbytes].view(result.dtype), _TOLERANCES.get(result.dtype.name, 0)
            np.testing.assert_allclose(found.astype(float), result.ravel().astype(float), tolerance, tolerance / 10)
            assert (slot[result.nbytes :] == UNTOUCHED).all()
