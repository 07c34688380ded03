"""The sample files, and the same launches as other tools and people write them."""

import json
import re
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer import cli
from explorer.core.cases.presets import presets
from explorer.kernels.slice.structs import STRUCTS
from explorer.readers.logs import reading
from explorer.readers.logs.comparison import against_host, dtype_clue, explain_fault
from explorer.readers.logs.kernel_formats import operator_kernels
from explorer.readers.logs.reading import read_data

SAMPLES = Path(__file__).parent.parent / "samples"
TEXTS = {path.name: path.read_text() for path in sorted(SAMPLES.iterdir()) if path.suffix in (".log", ".txt", ".csv")}
# That table is for the sweep, and has no operator that the log reader knows.
del TEXTS["op_summary_matmul.csv"]
LOGS = [name for name in TEXTS if name.endswith(".log")]
UPDATE, FAULT = TEXTS["plog_attention_update.log"], TEXTS["aicore_error_slice.log"]


def records(text, **hints):
    return read_data(text.encode(), **hints)


def only(text, **hints):
    (record,) = records(text, **hints)
    return record


def assert_has(record, **expected):
    assert {name: record.values.get(name) for name in expected} == expected


def differences(case):
    return {field.field: (field.logged, field.host) for field in against_host(case) if field.differs}


def plog(operator, message, pid=7, tid=7):
    header = f"[INFO] OP({pid},python3):2026-01-01-00:00:00.000.000 [a.cpp:1][OP][Tiling][{tid}]"
    return f"{header} OpName:[{operator}] {message}\n"


def launch_dump(operator, key, data, cut=37):
    padded = data + bytes(-len(data) % 32)
    words = "".join(f"{word} " for word in np.frombuffer(padded, "<u4"))
    text = f"Aligned TilingData Size: {len(padded)}, data(uint32_t): {words}"
    pieces = [f"PrintTilingData[{at // cut}]: {text[at : at + cut]}" for at in range(0, len(text), cut)]
    return "".join(plog(operator, line) for line in [f"Tiling Key: {key}, len: {len(data)}, numBlocks: 1", *pieces])


def test_attention_update_log_and_bin():
    record = only(UPDATE)
    assert_has(record, tilingKey=20001, sp=4, d=128, perCoreCount=313, lastCoreLastLoopCount=89, bsh=20000)
    assert (record.kernel, record.missing, record.warnings) == ("attention_update", ["dtype"], [])
    assert differences(record.case(dtype="half")) == {}
    assert differences(record.case(dtype="float32"))["bshInLoop"][0] == 96
    with pytest.raises(explorer.CaseError, match=r"problem\.dtype"):
        record.case()
    (raw,) = explorer.read(SAMPLES / "attention_update_tiling.bin")
    assert_has(raw, sp=2, d=72, usedCoreNum=63, bshInLoop=144, bsh=1000)
    assert "4 B" in dtype_clue(raw)
    assert explorer.plan(raw.case(dtype="float32")).check() == []


def test_slice_log_and_unit_test():
    logged, tested = only(TEXTS["plog_slice.log"]), only(TEXTS["ut_slice_tiling_string.txt"])
    assert_has(logged, tilingKey=100, inputShape=[4, 30, 96], begin=[1, 3, 16], rowsOffsetSteps=[46, 23, 1])
    assert_has(logged, ubTailTailFactor=7, blockLen=128)
    assert_has(tested, inputShape=[4, 3000, 520], outputShape=[3, 2900, 500], ubFactor=122, elementBytes=2)
    for record in (logged, tested):
        case = record.case(dtype="bfloat16")
        assert (record.warnings, differences(case), explorer.plan(case).check()) == ([], {}, [])


def test_matmul_log_and_table():
    logged, (tails, rounds, stale) = only(TEXTS["plog_sparse_matmul.log"]), records(TEXTS["ut_sparse_matmul_cases.csv"])
    assert_has(logged, M=300, N=700, Ka=1024, Kb=512, stepM=1, stepN=1, mTileBlock=3, calOrder=1)
    assert logged.warnings == []
    assert len(records(TEXTS["ut_sparse_matmul_cases.csv"] + "Total,,,,,6,6,6,1500,4096,3400\n")) == 3
    assert logged.case()["tiling"] == tails.case()["tiling"]
    assert differences(logged.case())["baseM"][0] == 128
    assert len(explorer.plan(rounds.case()).blocks) == 8 * 9
    assert re.search("63 words.* 64", stale.warnings[0])
    assert_has(stale, mxTypePara=1, nTileCntL2=2, calOrder=0, reserve=0)
    assert explorer.plan(stale.case()).check()


def test_flash_attention_log():
    record = only(TEXTS["plog_flash_attention.log"])
    assert_has(record, bSize=2, n2Size=2, gSize=4, s1Size=300, s2Size=1100, dSize=128, layout="BNSD", sparseMode=4)
    assert_has(record, preTokens=255, nextTokens=0, s1BaseSize=128, s2BaseSize=128, cubeCores=24, vectorCores=48)
    planned = explorer.plan(record.case(dtype="float16"))
    assert (planned.problem.pseType, planned.hardware.cubeCores, planned.check()) == (None, 24, [])


def test_profiler_table():
    sliced, matmul, attention, update = records(TEXTS["op_summary.csv"])
    assert (sliced.missing, attention.missing) == (["offsets"], ["sparseMode"])
    assert explorer.plan(sliced.case(begin="1, 3, 16")).tiling["realCoreNum"] == sliced.values["numBlocks"] == 6
    assert_has(matmul, M=300, Ka=1024, N=700, hasBias=True)
    assert_has(attention, layout="BNSD", n2Size=2, gSize=4, s2Size=1100, hasAttenMask=True)
    assert_has(update, sp=4, bsh=20000, d=128, dtype="float16")
    for case in (matmul.case(), attention.case(sparseMode=3), update.case()):
        assert explorer.plan(case).check() == []


@pytest.mark.parametrize(
    ("layout", "query", "key"),
    [("BSND", "2,300,8,128", "2,1100,2,128"), ("BSH", "2,300,1024", "2,1100,256"), ("SBH", "300,2,1024", "1100,2,256")],
)
def test_the_softmax_statistics_settle_the_layout(layout, query, key):
    record = records(TEXTS["op_summary.csv"].replace('"2,8,300,128', f'"{query}').replace("2,2,1100,128", key))[2]
    assert_has(record, layout=layout, bSize=2, n2Size=2, gSize=4, s1Size=300, s2Size=1100, dSize=128)


def test_fault_report():
    record = only(FAULT)
    assert_has(record, tilingKey=100, dtype="float16", blk=[32, 47], coreId=[5, 20], ubOutLoopSteps=61000)
    assert_has(record, inputShape=[40, 60000, 1024], begin=[33, 100, 24], blkFactor=188, ubFactor=61)
    (clue,) = explain_fault(record.faults[0], explorer.plan(record.case()))
    assert (clue.core, record.warnings) == (32, [])
    assert "2150502424, which overflows int32. This is the first" in clue.text


def test_fault_report_in_its_other_forms():
    whole = only(FAULT)
    spaced = re.sub(
        r"args(\(.*?\)) after execute:(.*)", lambda m: f"args after execute{m[1]}: {m[2].replace(',', '')}", FAULT
    )
    assert only(spaced).values == whole.values
    errors_only = "".join(line for line in FAULT.splitlines(True) if line.startswith("[ERROR]"))
    assert only(errors_only).case(dtype="float16") == whole.case()
    assert "blk" not in only(re.sub(r" blk:\d+,", "", FAULT)).values
    assert [record.values["blk"] for record in records(FAULT + FAULT.replace("is 3,", "is 4,"))] == [[32, 47]] * 2

    without_args = re.sub(r".*args\(.*\n", "", FAULT)
    cut = only(without_args)
    assert "incomplete: it has 181 of 360 bytes" in cut.warnings[0]
    assert "inputSteps" not in cut.values
    assert differences(cut.case()) == {}
    data = bytes.fromhex("".join(re.findall(r"0x(\w\w) ", FAULT.rpartition("tiling_data:")[2])))
    for escaped in (
        repr(data),
        "".join(chr(byte) if chr(byte) in "d!=:" else f"\\{byte:03o}" for byte in data) + "\\0",
    ):
        record = only(without_args.rpartition("tiling_data:")[0] + "tiling_data:" + escaped)
        assert (record.values, record.warnings) == (cut.values, cut.warnings)


def test_sanitizer_sizes_fit_the_tail_of_the_launch():
    report = only(TEXTS["mssanitizer_attention_update.log"])
    assert [(fault.blocks, fault.size, fault.space) for fault in report.faults] == [
        ((63,), 28, "GM"),
        ((63,), 1792, "GM"),
        (tuple(range(63)), 100, "UB"),
    ]
    planned = explorer.plan(only(UPDATE).case(dtype="float16"))
    for fault, site in zip(report.faults, ("read lse", "write out"), strict=False):
        (clue,) = explain_fault(fault, planned)
        assert re.match(f"{site} .* tail of length 89. Copying the full length 96 would move 7 ×", clue.text)
    assert "25 elements" in explain_fault(report.faults[2], planned)[0].text
    race = "====== ERROR: Potential RAW hazard detected at GM\n======    in block aiv(5) on device 0\n"
    assert only(TEXTS["mssanitizer_attention_update.log"] + race).faults == report.faults


def test_prints_and_tensors_are_pointed_to_their_pages():
    call, tensors = records(TEXTS["dumptensor_l1_nz.log"])
    assert_has(call, op="Gm2L1_Nd2Nz", gm_mActual=20, l1_mActualRound=32)
    assert explorer.plan(call.case()).problem.params["gm_nActual"] == 24
    assert (tensors.page, only(TEXTS["printf_sparse_matmul.log"]).page) == ("tensors", "diff")
    assert explorer.read(SAMPLES / "slice_output_bf16.bin")[0].page == "tensors"
    assert only("core,step,offsetA\n0,0,16\n").page == "diff"


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "".join(f"run/plog-9_1.log:{at}:{line}" for at, line in enumerate(text.splitlines(True))),
        lambda text: "".join(f"\x1b[36m(Worker pid=7)\x1b[0m {line}" for line in text.splitlines(True)),
        lambda text: re.sub(r"(OpName:\[\w+\] )(.*(?:\n\w.*)*)", r'\1"\2"', text),
    ],
    ids=["crlf", "grep", "worker", "quoted"],
)
def test_prefixes_and_quotes_change_nothing(name, change):
    def content(text):
        return [(record.kernel, record.values, record.warnings, record.faults) for record in records(text)]

    assert content(change(TEXTS[name])) == content(TEXTS[name])


def test_threads_interleave_and_launches_follow_each_other():
    first = TEXTS["plog_sparse_matmul.log"]
    second = first.replace("[42310] Op", "[42311] Op").replace("700", "704")
    third = TEXTS["plog_slice.log"].replace("41877", "42310") + "\n" * 3
    mixed = "".join(map("".join, zip(*(text.splitlines(True) for text in (first, second, third)), strict=False)))
    found = records(mixed + first + UPDATE * 2)
    assert [record.values.get("N") for record in found] == [700, 704, None, 700, None, None]
    assert not any(record.warnings for record in found)
    assert records(UPDATE.replace("OpName:[aclnnAttentionUpdate_0_AttentionUpdate", "OpName:[Cast"))[1].kernel is None


def test_dumps_that_disagree_or_break_off():
    (warning,) = only(UPDATE.replace("perCoreCount: 313", "perCoreCount: 312")).warnings
    assert re.search("perCoreCount: 312 .* 313", warning)
    spaced = only(UPDATE.replace("\n", " \n"))
    assert (spaced.values, len(spaced.warnings)) == (only(UPDATE).values, 1)
    cut = only("".join(UPDATE.splitlines(True)[-3:-1]))
    assert cut.values["usedCoreNum"] == 64
    assert "perCoreCount" not in cut.values
    assert "announces 24 words" in cut.warnings[0]
    log = TEXTS["plog_sparse_matmul.log"]
    continued = log.replace("98304,", "98304,\n" + plog("Sparse4to2QuantMatmul", "", 42310, 42310).rstrip("\n"))
    assert only(continued).values == only(log).values


SLICES = [
    ([40, 5000], [1, 8], [30, 4000]),
    ([4, 3000, 520], [1, 40, 8], [3, 2900, 500]),
    ([900000], [5], [800000]),
    ([4000, 5000], [1, 8], [3000, 4000]),
    ([300, 400, 500], [1, 2, 3], [200, 300, 3]),
    ([300, 4000, 16], [1, 2, 3], [200, 3000, 8]),
    ([64, 100], [0, 8], [64, 40]),
]


@pytest.mark.parametrize(
    "problem",
    [dict(zip(("shape", "offsets", "size"), axes, strict=True), dtype="float16") for axes in SLICES]
    + [preset.case["problem"] for preset in presets("slice").values() if not preset.broken],
)
def test_a_slice_dump_of_any_key_gives_back_its_launch(problem):
    planned = explorer.plan({"kernel": "slice", "problem": problem})
    key = planned.tiling["tilingKey"]
    packed = np.zeros((), next(struct.layout for struct in STRUCTS if key in struct.keys))
    for name in packed.dtype.names:
        value = planned.tiling.get(name, 0)
        if isinstance(value, list):
            packed[name][: len(value)] = value
        else:
            packed[name] = (
                tuple(value.get(part, 0) for part in packed[name].dtype.names) if packed[name].dtype.names else value
            )
    record = only(launch_dump("aclnnSlice_0_SliceAiCore", key, packed.tobytes()))
    again = explorer.plan(record.case(**{name: problem[name] for name in record.missing}))
    assert (record.warnings, again.tiling["tilingKey"]) == ([], key)
    assert again.blocks.equals(planned.blocks)


def test_the_size_of_another_key_and_unknown_structs():
    small = struct.pack("<4q4ihbxH2x3I4x6q", 1, 0, 5000, 4000, 253952, 1, 0, 0, 30, 1, 1, 8, 10, 8, 30, 4, 1, 0, 200, 5)
    remark = "120 bytes, but key 100 needs 360. The size fits key 150"
    assert remark in only(launch_dump("Slice", 100, small)).warnings[0]
    assert remark in read_data(small, "a.bin", tiling_key=100)[0].warnings[0]
    assert read_data(small + bytes(8), "a.bin")[0].values["tilingKey"] == 150
    unknown = only(launch_dump("aclnnAdd_0_Add", 2**63 + 1, struct.pack("<4i", 1, 2, -1, -1)))
    assert (unknown.kernel, unknown.values["tilingKey"]) == (None, 2**63 + 1)
    assert_has(unknown, int32=[1, 2, -1, -1], int64=[2 * 2**32 + 1, -1])
    assert "int64" in only(launch_dump("AttentionUpdate", 10010, bytes(32))).values


def test_refusals(tmp_path, monkeypatch):
    with pytest.raises(explorer.CaseError, match=r"Supported formats: host logs.*msSanitizer"):
        records("Segmentation fault\nd: 5\n")
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 100)
    with pytest.raises(explorer.CaseError, match="larger than the limit"):
        explorer.read(SAMPLES / "plog_slice.log")


def test_command(tmp_path, monkeypatch, capsys):
    def call(name, *options):
        monkeypatch.setattr(sys, "argv", ["tiling-explorer", "read", str(SAMPLES / name), *map(str, options)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, "".join(capsys.readouterr())

    case = tmp_path / "case.json"
    assert call("op_summary.csv", "-o", case)[0] == call("plog_slice.log", "-s", "dtype=nonesuch")[0] == 2
    assert call("op_summary.csv", "-r", 4, "-o", case)[0] == 0
    assert (
        "tail of length 89. Copying the full length 96"
        in call("mssanitizer_attention_update.log", "--against", case)[1]
    )
    (report,) = json.loads(call("plog_slice.log", "--json", "--set", "dtype=bf16")[1])["records"]
    assert (report["differences"], report["case"]["problem"]["dtype"]) == ([], "bfloat16")


@st.composite
def damaged_samples(draw):
    pieces = re.split(r"(\d+)", TEXTS[draw(st.sampled_from(list(TEXTS)))][:6000])
    junk = st.sampled_from(["", "0", "1", "-1", "9" * 19, "9" * 5000, "\n", '"', ",", ";", "]"]) | st.text(max_size=3)
    for _ in range(draw(st.integers(1, 8))):
        pieces[draw(st.integers(0, len(pieces) - 1))] = draw(junk)
    return "".join(pieces).encode()


@settings(max_examples=300, deadline=None)
@given(
    damaged_samples()
    | st.binary(max_size=40).flatmap(
        lambda start: st.sampled_from([48, 88, 120, 256, 360]).map(lambda size: (start * size)[:size])
    ),
    st.sampled_from(["", "", "a.bin"]),
    st.sampled_from([None, *operator_kernels()]),
    st.sampled_from([None, 0, 100, 400]),
)
def test_only_a_case_error_escapes(data, name, kernel, key):
    try:
        for record in read_data(data, name, kernel, key):
            record.questions({})
            json.dumps(record.values)
            record.case(**dict.fromkeys({"dtype"} & set(record.missing), "float16"))
    except explorer.CaseError:
        pass
