"""The Run tab of Check my operator: from the user's own files to the line that reads the wrong elements."""

import json

import numpy as np

from tests.browser.test_source_page import row

KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void triple(GM_ADDR x, GM_ADDR y) {
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float*)x);
    out.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    TBuf<TPosition::VECCALC> rowsBuf, resultBuf;
    pipe.InitBuffer(rowsBuf, 512);
    pipe.InitBuffer(resultBuf, 512);
    LocalTensor<float> rows = rowsBuf.Get<float>(), result = resultBuf.Get<float>();
    DataCopy(rows, in, 128);
    PipeBarrier<PIPE_ALL>();
    for (int r = 0; r < 8; ++r) Muls(result[16 * r], rows[16 * (r % 7)], 3.0f, 16);
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, result, 128);
    printf("<b>last</b> %f\\n", rows.GetValue(127));
}
"""


def open_case(visitor):
    tensor = {"shape": [8, 16], "dtype": "float32"}
    problem = {"files": {"triple.cpp": KERNEL}, "tensors": {"x": tensor, "y": tensor}}
    case = {"version": 1, "kernel": "source", "problem": problem, "tiling": {"blockDim": 1}}
    file = {"name": "case.json", "mimeType": "application/json", "buffer": json.dumps(case).encode()}
    field = visitor.page.get_by_test_id("stFileUploader").filter(has_text="Open a case file")
    with visitor.rerun():
        field.locator("input[type=file]").set_input_files(file)


def upload(visitor, key, name, array):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": array.tobytes()}
    with visitor.rerun():
        visitor.page.locator(f".st-key-{key} input[type=file]").set_input_files(file)


def press(visitor, key):
    with visitor.rerun():
        visitor.page.locator(f".st-key-{key} button").click()


def test_a_wrong_value_leads_to_its_line_and_its_input(visitor):
    x = np.arange(128, dtype=np.float32)
    visitor.open("source")
    open_case(visitor)
    visitor.tab("Run")
    visitor.page.get_by_text("Your own inputs").click()
    upload(visitor, "source-input-x", "input_x.bin", x)
    press(visitor, "start-run")
    assert "Only your golden file can show" in visitor.text("run-verdict")
    assert "<b>last</b> 127" in visitor.text("prints")

    upload(visitor, "source-golden-y", "golden.bin", 3 * x)
    assert "DataCopy at triple.cpp:16 writes a wrong element 16 times" in visitor.text("tensor-verdict")
    visitor.click("errors", 7, 5)
    assert "x[0, 5] = 5.0" in visitor.text("origin")
    press(visitor, "origin-step-1")
    assert "Muls" in row(visitor, "selected").inner_text()
    assert "It writes 16 elements of resultBuf" in visitor.text("operands")

    visitor.type("x", "16x8")
    assert visitor.page.locator(".st-key-origin, .st-key-tensor-verdict").count() == 0
