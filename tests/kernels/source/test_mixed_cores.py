"""Kernels with cube and vector cores, and the flags between cores."""

import numpy as np
import pytest

import explorer
from explorer.basics.errors import CaseError

FRAME = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ KIND void mixed(GM_ADDR target, GM_ADDR workspace) {
    GlobalTensor<int32_t> y, shared;
    y.SetGlobalBuffer((__gm__ int32_t*)target);
    shared.SetGlobalBuffer((__gm__ int32_t*)workspace);
    const int core = GetBlockIdx();
BODY
}
"""
NUMBERING = """
    int place = core;
    if constexpr (g_coreType == AIC) place += VECTORS * GetBlockNum();
    const int digits = 1000 * ASCEND_IS_AIC + 100 * GetTaskRation() + 10 * GetSubBlockIdx() + core;
    WriteGmByPassDCache(y.GetPhyAddr(place), digits);
"""
# The cube core hands three values to its vector cores through one place.
HANDING_OVER = """
    for (int turn = 0; turn < 3; ++turn) {
        if ASCEND_IS_AIC {
            if (turn) CrossCoreWaitFlag(5);
            WriteGmByPassDCache(shared.GetPhyAddr(core), 10 * core + turn);
            CrossCoreSetFlag<2, PIPE_FIX>(4);
        } else {
            CrossCoreWaitFlag(4);
            WriteGmByPassDCache(y.GetPhyAddr(3 * core + turn), shared.GetValue(core / 2));
            CrossCoreSetFlag<2, PIPE_MTE3>(5);
        }
    }
"""


def plan_of(body, elements, kind="__mix__(1, 2)", block_dim=2):
    tensors = {"target": {"shape": [elements], "dtype": "int32", "output": True}}
    files = {"mixed.cpp": FRAME.replace("KIND", kind).replace("BODY", body)}
    tiling = {"blockDim": block_dim, "workspaceSize": 256}
    return explorer.plan({"kernel": "source", "problem": {"files": files, "tensors": tensors}, "tiling": tiling})


def output_of(plan):
    assert plan.check() == []
    run = plan.run()
    assert run.ok
    return run.outputs["target"].tolist()


@pytest.mark.parametrize(
    ("kind", "declaration", "vectors", "expected"),
    [
        ("__mix__(1, 2)", "", 2, [200, 211, 202, 213, 1100, 1101]),
        ("__aicore__", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);", 1, [100, 101, 1100, 1101]),
        (
            "__aicore__",
            "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); KERNEL_TASK_TYPE(0, KERNEL_TYPE_AIC_ONLY);",
            0,
            [1100, 1101],
        ),
        ("__aicore__", "", 1, [100, 101]),
    ],
)
def test_the_numbers_of_the_cores(kind, declaration, vectors, expected):
    body = declaration + NUMBERING.replace("VECTORS", str(vectors))
    assert output_of(plan_of(body, len(expected), kind)) == expected


def test_flags_order_an_exchange_between_cube_and_vector_cores():
    assert output_of(plan_of(HANDING_OVER, 12)) == [0, 1, 2] * 2 + [10, 11, 12] * 2


@pytest.mark.parametrize("wait", ["if (turn) CrossCoreWaitFlag(5);", "CrossCoreWaitFlag(4);"])
def test_a_missing_wait_is_a_race(wait):
    assert [one.kind for one in plan_of(HANDING_OVER.replace(wait, ""), 12).check()] == ["race"]


def test_the_cube_core_waits_for_both_vector_cores():
    answer = "CrossCoreSetFlag<2, PIPE_MTE3>(5);"
    plan = plan_of(HANDING_OVER.replace(answer, f"if (GetSubBlockIdx() == 0) {answer}"), 12)
    assert {(one.kind, one.line) for one in plan.check()} == {("deadlock", 11), ("deadlock", 15)}
    assert not plan.run().ok


@pytest.mark.parametrize(
    ("meeting", "partner", "is_ordered"),
    [
        ("CrossCoreSetFlag<0, PIPE_MTE3>(1); CrossCoreWaitFlag(1);", 3, True),
        ("CrossCoreSetFlag<1, PIPE_MTE3>(1); CrossCoreWaitFlag(1);", 1, True),
        ("CrossCoreSetFlag<1, PIPE_MTE3>(1); CrossCoreWaitFlag(1);", 3, False),
        ("SyncAll();", 3, True),
    ],
)
def test_vector_cores_meet(meeting, partner, is_ordered):
    body = f"""if ASCEND_IS_AIC return;
    WriteGmByPassDCache(shared.GetPhyAddr(core), core); {meeting}
    WriteGmByPassDCache(y.GetPhyAddr(core), shared.GetValue(core ^ {partner}));"""
    plan = plan_of(body, 4)
    if is_ordered:
        assert output_of(plan) == (np.arange(4) ^ partner).tolist()
    else:
        assert [one.kind for one in plan.check()] == ["race"]


def test_flags_and_sync_all_work_together_among_vector_cores_alone():
    body = """WriteGmByPassDCache(shared.GetPhyAddr(core), core); SyncAll();
    WriteGmByPassDCache(shared.GetPhyAddr(8 + core), shared.GetValue(2 - core));
    CrossCoreSetFlag<0, PIPE_MTE3>(1); CrossCoreWaitFlag(1);
    WriteGmByPassDCache(y.GetPhyAddr(core), shared.GetValue(8 + (core + 1) % 3));"""
    assert output_of(plan_of(body, 3, "__aicore__", 3)) == [1, 0, 2]


def test_all_cores_meet_and_a_cube_core_skips_vector_instructions():
    body = """TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 32);
    if ASCEND_IS_AIC WriteGmByPassDCache(shared.GetPhyAddr(core), 7 + core);
    SyncAll<false>();
    int value = 0;
    if ASCEND_IS_AIV value = shared.GetValue(1 - core / 2);
    Duplicate(buffer.Get<int32_t>(), value, 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y[8 * core], buffer.Get<int32_t>(), 8);"""
    assert output_of(plan_of(body, 32)) == [8] * 16 + [7] * 16


def test_a_macro_for_one_kind_of_core_is_refused_by_name():
    with pytest.raises(CaseError, match=r"mixed\.cpp:8: __DAV_C220_CUBE__ is not modelled"):
        plan_of("#ifdef __DAV_C220_CUBE__\n#endif", 8)
