"""Reports as runtimes, frameworks and sanitizers of several releases print them."""

import json
import struct
import sys
from pathlib import Path

import pytest

import explorer
from explorer import cli
from explorer.readers.logs.comparison import core_count_warning, explain_fault
from explorer.readers.logs.reading import read_data
from tests.readers.test_logs import SAMPLES, TEXTS, UPDATE, assert_has, launch_dump, only, plog, records

FAULTS = Path(__file__).parent.parent / "faults"


def text_of(name):
    return (FAULTS / name).read_text()


CONSOLE = text_of("console_report.log")


@pytest.fixture
def command(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["tiling-explorer", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, "".join(capsys.readouterr())

    return call


def faults_of(record):
    return [(fault.blocks, fault.core_id, fault.unit) for fault in record.faults]


@pytest.mark.parametrize(
    ("name", "fault", "values"),
    [
        ("aivector_one_line.log", ((), 9, "aiv"), {}),
        ("aivector_plog.log", ((7,), 31, "aiv"), {"int64": [6000, 250, 24], "tilingKey": 3}),
        ("rank_prefix.log", ((6,), 14, "aic"), {}),
        ("console_report.log", ((10,), 21, "aiv"), {}),
        ("old_runtime.log", ((), 6, "aic"), {}),
        ("block_dim.log", ((39,), 8, "aiv"), {"numBlocks": 40}),
        (
            "operand_shapes.log",
            ((3,), 4, "aiv"),
            {"input0Shape": [37, 96], "output0Shape": [37], "input0Dtype": "float16", "output0Dtype": "float16"},
        ),
    ],
)
def test_an_error_report_is_one_record_with_one_fault(name, fault, values):
    record = only(text_of(name))
    assert (faults_of(record), record.unread) == ([fault], [])
    assert_has(record, **values)


@pytest.mark.parametrize(
    "text",
    [
        "[rank1]: " + CONSOLE,
        CONSOLE.replace("\n", " "),
        CONSOLE.replace("\n", "\\n"),
        CONSOLE.replace("of aivec", "of fftsplus aivector"),
        "RuntimeError: call aclnnCast failed, detail:EZ9999: Inner Error!\n" + CONSOLE,
        "".join(
            f"(Worker pid=4) ERROR 01-02 03:04:0{n} [a.py:6] {line}\n" for n in (1, 2) for line in CONSOLE.splitlines()
        ),
    ],
    ids=["first line tagged", "one line", "escaped", "fftsplus", "reported by a later call", "repeated"],
)
def test_a_console_report_in_other_forms(text):
    record = only(text)
    assert (faults_of(record), record.warnings) == ([((10,), 21, "aiv")], [])
    assert record.faults[0].kind == "The DDR address of the MTE instruction is out of range"


def test_reports_of_two_processes_stay_apart():
    other = CONSOLE.replace("4242", "4243").replace("is 21", "is 2").replace("blk:10", "blk:1")
    assert [faults_of(record) for record in records(CONSOLE + other)] == [[((10,), 21, "aiv")], [((1,), 2, "aiv")]]
    first, second = (
        [f"[rank{n}]: {line}" for line in text.splitlines(True)] for n, text in enumerate((CONSOLE, other))
    )
    mixed = records("".join([first[0], second[0], first[1], second[1]]))
    assert [record.values["blk"] for record in mixed] == [[10], [1]]


def test_a_reason_without_blk():
    text = CONSOLE.splitlines(True)[0] + "The extend info: errcode:(95) errorStr: Timeout. subErrType: 0x4.\n"
    assert only(text).faults[0].kind == "Timeout"


def test_sanitizer_signatures_and_races():
    found = records(text_of("sanitizer_signature.log"))
    assert [(r.values["kernelName"], r.values["blk"]) for r in found] == [("scale_rows", [3]), ("pack_cols", [5])]
    race = text_of("sanitizer_race.log")
    for text in (race, race.replace("stage_rows:", "stage_rows on device 0:")):
        record = only(text)
        (fault,) = record.faults
        assert (record.values["kernelName"], fault.blocks, fault.kind) == ("stage_rows", (2,), "race (RAW hazard)")
        assert fault.place == "PIPE_MTE2 Write /src/kernels.asc:51:9; PIPE_V Read /src/kernels.asc:58:9"
    assert only(race.replace("block 2", "block 4", 1)).faults[0].blocks == (2, 4)


def test_inference_in_a_profiler_table():
    table = text_of("fia_kernel_details.csv")
    record = only(table)
    assert_has(record, path="infer", layout="TND", dtype="bfloat16", n2Size=2, gSize=8, dSize=128, blockSize=128)
    assert record.missing == ["sparseMode", "actualSeqQlen", "actualSeqKvlen"]
    case = record.case(sparseMode=3, actualSeqQlen="1 2 3 4 5 6", actualSeqKvlen="9 9 9 9 9 300")
    assert explorer.plan(case).kernel.name == "flash_attention"
    by_head = only(table.replace("6,16,128", "6,16,1,128").replace("500,128,256", "500,2,64,128"))
    assert_has(by_head, blockSize=64, paLayoutType=0)
    sizes = by_head.case(layout="BNSD", sparseMode=0, actualSeqQlen="1", actualSeqKvlen="9")["problem"]
    assert [sizes[name] for name in ("bSize", "n2Size", "gSize", "s1Size", "s2Size")] == [6, 2, 8, 1, 2560]


def test_a_case_has_the_cores_of_its_launch_or_says_that_it_does_not():
    record = only(text_of("fewer_cores.csv"))
    planned = explorer.plan(record.case(sparseMode=2))
    assert (planned.hardware.cubeCores, core_count_warning(record, planned)) == (20, None)
    record = records(TEXTS["op_summary.csv"].replace("31.9,0,64", "31.9,0,40"))[3]
    assert "uses 40 cores, but this case uses 64" in core_count_warning(record, explorer.plan(record.case()))


@pytest.mark.parametrize(
    ("text", "kernel", "reason"),
    [
        (
            text_of("host_refusal.log"),
            "flash_attention",
            "get unsupported atten_mask shape, the shape is [3, 1, 1, 700]",
        ),
        (
            "RuntimeError: call aclnnSlice failed, detail:EZ1001: [PID: 9] 2026-01-02-03:04:05.006 dim 5 is wrong\n",
            "slice",
            "dim 5 is wrong",
        ),
        (
            "(W pid=5) RuntimeError: call aclnnRowMax failed, detail:EZ9999: Inner Error!\n"
            "(W pid=5) EZ9999[PID: 5] 2026-01-02-03:04:05 AclNN_Inner_Error(EZ9999):  RowMax do tiling failed.\n",
            None,
            "RowMax do tiling failed.",
        ),
        (
            (plog("Slice", "size 9 passes the axis") + plog("Slice", "Tiling failed")).replace("INFO", "ERROR"),
            "slice",
            "size 9 passes the axis",
        ),
    ],
)
def test_the_host_refused_the_call(text, kernel, reason):
    record = only(text)
    assert (record.kernel, record.faults) == (kernel, [])
    assert record.warnings[0].startswith(f"The host refused the call, so no kernel ran. Its reason: {reason}")


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: plog("RowMax", text),
        lambda text: plog("RowMax", f"tiling data: {text}").replace("INFO", "ERROR"),
        lambda text: plog("FusedInferAttentionScore", text),
        lambda text: "".join(plog("RowMax", part) for part in text.split(", ")),
        lambda text: f"Launching\nRowMax tiling: {text.replace(': ', '=')}\n",
        lambda text: text,
    ],
)
def test_tiling_lines_of_any_operator(wrap):
    record = only(wrap("usedCoreNum: 8, rows: 0x20, eps: 1e-05, shape: [4 5], isTail: true"))
    assert record.values == {"usedCoreNum": 8, "rows": 32, "eps": 1e-05, "shape": [4, 5], "isTail": True}


def test_named_values_and_bytes_of_an_unknown_operator_make_one_record():
    data = struct.pack("<3i", 46, 8, -1)
    first, second = records((plog("RowMax", "rows: 46, tile: 8") + launch_dump("RowMax", 1, data)) * 2)
    assert (first.values["rows"], first.tiling_bytes, second.values) == (46, data, first.values)
    assert only(text_of("own_kernel.log")).tiling_bytes == struct.pack("<2q", 46, 8)
    assert read_data(data, "mine.bin")[0].tiling_bytes == data
    assert struct.unpack("<11Q", only(UPDATE).tiling_bytes)[:3] == (4, 128, 64)
    assert only(CONSOLE).tiling_bytes is None


@pytest.mark.parametrize(
    "line",
    [
        "The error from device(0), there is an sdma fault, core id is 3\n",
        "====== ERROR: LeakCheck: detected memory leaks\n",
        plog("aclnnAttentionUpdate_0_AttentionUpdate", "newField: 3, otherField: 4"),
        plog("RowMax", "TilingData words 1 2 3 4 5 "),
        "blk:3, more".encode("utf-16-le").decode() + "\n",
    ],
)
def test_lines_that_were_not_understood_are_warnings(line):
    record = only(UPDATE + line)
    assert record.values == only(UPDATE).values
    (warning,) = record.warnings
    assert warning.startswith("Not read: ")
    assert f"in line {UPDATE.count(chr(10)) + 1}." in warning


def test_no_clean_verdict_beside_unread_lines(command, tmp_path):
    (tmp_path / "a.log").write_text(UPDATE + plog("AttentionUpdate", "newField: 3, otherField: 4"))
    output = command("read", tmp_path / "a.log", "-s", "dtype=float16")[1]
    assert "but some lines could not be read" in output
    with pytest.raises(explorer.CaseError, match=r"Not read: .*LeakCheck"):
        records("====== ERROR: LeakCheck: detected memory leaks\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "gb18030"])
@pytest.mark.parametrize("name", TEXTS)
def test_encodings_change_nothing(name, encoding):
    text = TEXTS[name].replace(": ", "\uff1a ").replace("python3", "训练")
    data = ("\ufeff" * (encoding == "utf-16-be") + text).encode(encoding)
    found, expected = read_data(data), records(TEXTS[name])
    assert [(r.values, r.warnings, r.faults) for r in found] == [(r.values, r.warnings, r.faults) for r in expected]


def test_faults_against_an_own_kernel(command):
    log, case = FAULTS / "own_kernel.log", FAULTS / "own_kernel.json"
    (report,) = json.loads(command("read", log, "--against", case, "--json")[1])["records"]
    ((clue,),) = report["clues"]
    assert all(part in clue for part in ("out-of-bounds", "Core 5, step 0 reads x", "element 2944"))
    assert command("read", log, "--against", FAULTS / "nonesuch.json")[0] == 2
    assert command("read", SAMPLES / "plog_slice.log", "--against", case)[0] == 2


def test_a_finding_that_begins_in_an_earlier_block():
    case = json.loads(text_of("own_kernel.json"))
    case["problem"]["constants"]["rows"] = 30
    (clue,) = explain_fault(only(text_of("own_kernel.log")).faults[0], explorer.plan(case))
    assert (clue.core, "earlier core" in clue.text) == (3, True)


@pytest.mark.parametrize("formula", ["begin * pitch + core * pitch", "(begin + core) * pitch"])
def test_a_lost_factor_comes_before_a_constant(command, tmp_path, formula):
    case = tmp_path / "case.json"
    case.write_text(json.dumps(json.loads(text_of("missing_factor.json")) | {"formulas": {"at": formula}}))
    assert "begin is not multiplied by pitch" in command("diff", case, FAULTS / "missing_factor.log")[1]
