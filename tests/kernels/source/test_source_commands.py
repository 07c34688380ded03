import json
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import explorer
from explorer import cli
from tests.saved_operator import KERNEL_FILE, ROUNDED_STORE, STORE_LINE, twice

REPORT = Path(__file__).parents[2] / "faults" / "own_kernel.log"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs in a folder that holds the operator as `op` and its case as `case.json`."""
    monkeypatch.chdir(tmp_path)

    def call(case, arguments):
        Path("case.json").write_text(json.dumps(case))
        for name, text in case["problem"]["files"].items():
            Path("op", name).parent.mkdir(parents=True, exist_ok=True)
            Path("op", name).write_text(text)
        monkeypatch.setattr(sys, "argv", ["tiling-explorer", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return call


def test_a_clean_trace_says_what_it_judged(command):
    status, out, _ = command(twice(), "trace op -t x=64x96:float32")
    assert status == 0
    assert out.startswith("twice on 910B2 with x=64x96:float32, y=64x96:float32: 8 of 48 cores")


def test_findings_read_like_a_compilers(command):
    status, out, _ = command(twice(ROUNDED_STORE), "trace op -t y=5x7")
    assert status == 1 and "x=5x7:float32" in out
    assert out.splitlines()[1].startswith(f"{KERNEL_FILE}:{STORE_LINE}: error: y has 3 elements that no tile writes")


def test_a_compile_error_reads_like_a_finding(command):
    case = twice(("out.FreeTensor(result)", "out.FreeTensor(reslt)"))
    status, out, _ = command(case, "trace op")
    assert status == 2 and out.startswith(f"{KERNEL_FILE}:32: error: ") and "reslt" in out
    status, out, _ = command(case, "trace op --json")
    assert status == 2 and json.loads(out)["error"]["line"] == 32


def test_every_option_reaches_the_case(command):
    options = "-t x=8x8 -a factor=3 -s share.tileLen=16 -s dims=1,2 --entry twice --chip 910B4 -D WIDTH=4 -D FAST"
    status, out, _ = command(twice(("count * 4", "count * WIDTH * FAST")), f"trace op {options} -o out.json --json")
    tiling, written = json.loads(out)["tiling"], explorer.plan("out.json")
    assert status == 0 and written.tiling == tiling and written.hardware.chip == "910B4"
    assert (tiling["total"], tiling["factor"], tiling["share"]["tileLen"], tiling["dims"]) == (64, 3, 16, [1, 2])


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ("nowhere", "path"),
        ("op -t x", "--tensor"),
        ("op -t x=4x4:float16:int8", "--tensor"),
        ("op -t q=4x4", "problem.tensors.q"),
        ("op -t x=4x4:real", "problem.tensors.x.dtype"),
        ("op -a scale=1", "problem.attrs.scale"),
        ("op -s tile=1", "tiling.tile"),
        ("op -s share=1 -s share.tileLen=8", "--set"),
        ("op --chip 123", "hardware.chip"),
        ("op -D 1x", "problem.defines"),
    ],
)
def test_trace_refuses(command, arguments, field):
    status, _, error = command(twice(), f"trace {arguments}")
    assert status == 2 and error.startswith(f"refused: {field}")


def test_probe_writes_a_case_for_each_cause(command):
    status, out, _ = command(twice(ROUNDED_STORE), "probe case.json --trials 40 -o found")
    assert status == 1 and f"{KERNEL_FILE}:{STORE_LINE}: error:" in out
    assert explorer.plan("found/failing-1.json").check() and not explorer.plan("found/passing-1.json").check()
    status, out, _ = command(twice(), "probe case.json rows=1..5 --json")
    assert status == 0 and json.loads(out)["causes"] == [] and json.loads(out)["trials"] == 5


def test_read_decodes_a_bin_with_the_users_struct(command):
    Path("tiling.bin").write_bytes(struct.pack("<QIIf2H", 6144, 512, 768, 0.1, 64, 96))
    _, out, _ = command(twice(), "read tiling.bin --against case.json")
    assert "  total = 6144\n" in out and "1 of 5 compared" in out and "No struct" not in out
    assert "differs: share.tileLen is 512; your host function gives 256" in out
    (record,) = json.loads(command(twice(), "read tiling.bin --against case.json --json")[1])["records"]
    assert record["differences"] == [{"field": "share.tileLen", "logged": 512, "host": 256}]


def test_read_decodes_the_words_of_a_fault_report(command):
    Path("fault.log").write_bytes(REPORT.read_bytes())
    _, out, _ = command(twice(), "read fault.log --against case.json")
    assert "differs: total is 46" in out and "differs: blockDim is 6" in out and "fault in block 5" in out
    assert "only 16 bytes, but TwiceTilingData has 24" in out


def test_the_command_line_does_not_load_the_sandbox():
    code = "import sys, explorer.cli; print({'wasmtime', 'explorer.kernels.matmul'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
