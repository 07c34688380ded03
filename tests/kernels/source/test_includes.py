import sys

import pytest

import explorer
from explorer import cli

KERNEL = """#include "kernel_operator.h"
#include "../sibling/width.h"
extern "C" __global__ __aicore__ void fill(GM_ADDR y) {
    AscendC::GlobalTensor<int32_t> out;
    out.SetGlobalBuffer((__gm__ int32_t*)y);
    for (int i = 0; i < WIDTH; ++i) out.SetValue(i, i);
}
"""
REPOSITORY = {
    "math/fill/op_kernel/fill.cpp": KERNEL,
    "math/sibling/op_kernel/width.h": '#include "util/base.h"\n#include "one.h"\nconstexpr int WIDTH = BASE + ONE;\n',
    "math/sibling/op_kernel/one.h": "constexpr int ONE = 1;\n",
    "math/sibling/op_host/width.h": "#error the host's header\n",
    "math/other/op_kernel/one.h": "#error another operator's header\n",
    "common/inc/util/base.h": "// 基数\r\nconstexpr int BASE = 6;\r\n",
    "common/stubs/kernel_operator.h": "#error a stub of the toolkit\n",
}


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())
    return root / "math" / "fill"


def test_a_case_takes_in_the_headers_that_it_needs(tmp_path):
    case = explorer.read_operator(write(tmp_path, REPOSITORY), include=[tmp_path])
    assert sorted(path.rpartition("/")[2] for path in case["problem"]["files"]) == [
        "base.h",
        "fill.cpp",
        "one.h",
        "width.h",
    ]
    case["problem"]["tensors"] = {"y": {"shape": [7], "dtype": "int32", "output": True}}
    assert explorer.plan(case | {"tiling": {"blockDim": 1}}).run().outputs["y"].tolist() == list(range(7))


def test_two_different_headers_of_one_name_are_named_and_an_earlier_folder_decides(tmp_path):
    operator = write(tmp_path, REPOSITORY | {"legacy/util/base.h": "constexpr int BASE = 2;\n"})
    with pytest.raises(explorer.CaseError, match=r"common/inc/util/base.h and .*legacy/util/base.h"):
        explorer.read_operator(operator, include=[tmp_path])
    files = explorer.read_operator(operator, include=[tmp_path / "legacy", tmp_path])["problem"]["files"]
    assert files["_included/legacy/util/base.h"] == "constexpr int BASE = 2;\n"


def test_the_command_takes_include_folders(tmp_path, monkeypatch):
    arguments = ["trace", str(write(tmp_path, REPOSITORY)), "-t", "y=7:int32:output", "-s", "blockDim=1"]
    for include, code in ([], 2), (["-I", str(tmp_path / "math"), "-I", str(tmp_path / "common")], 0):
        monkeypatch.setattr(sys, "argv", ["tiling-explorer", *arguments, *include])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        assert stop.value.code == code
