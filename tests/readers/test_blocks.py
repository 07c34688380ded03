from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.readers.blocks import reading
from explorer.readers.blocks.reading import parse_blocks

ROWS = [(0, 0, 0, 16), (0, 1, 32, 16), (1, 0, 4096, -8)]
SAME_ROWS = {
    "prefix": "CANN Version: 9.0.0, TimeStamp: 2026\n[AIV Block 1/2] at=0x1000 len=-8\n"
    "[AIV Block 0/2] at=0 len=16\n[AIV Block 0/2] at: 32, len: 16\n",
    "headers": "opType=X, DumpHead: AIV-0, CoreType=AIV, block dim=2\nat=0 len=16\nat=32 len=16\n"
    "DumpTensor: desc=1, addr=400\n[1.0, 2.0]\nDumpHead: AIV-1, CoreType=AIV, block dim=2\nat=4096 len=-8",
    "old headers": "DumpHead: block_id=1, total_block_num=2\nat=4096 len=-8\n"
    "DumpHead: block_id=0\nat=0 len=16 at=32 len=16",
    "own fields": "blockIdx=0 step=1 at=32 len=16\r\nblockIdx=1 step=0 at=4,096 len=-8\r\n"
    "blockIdx=0 step=0 at=0 len=16",
    "spoken": "core 0: at=0 len=16\n[core 1] at＝4096，len：-8\ncore 0: at=32 len=16",
    "grep": "run.log:7:core=0 at=0 len=16\nrun.log:8:core=0 at=32 len=16\nrun.log:9:core=1 at=4096 len=-8",
    "several lines": "[AIC Block 0/2] at=0\n[AIC Block 1/2] at=4096\nlen=-8\n[AIC Block 0/2] len=16\n"
    "[AIC Block 0/2] at=32 [AIC Block 0/2] len=16",
    "lines by step": "core=0 step=0 at=0\ncore=0 step=1 at=32\ncore=0 step=0 len=16\ncore=0 step=1 len=16\n"
    "core=1 step=0 at=4096\nlen=-8",
    "csv": "core,step,at,len\n0,0,0,16\n0,1,32,16\n1,0,4096,-8\n",
    "spreadsheet": "\ufeffOffsets per core;;\r\n;;\r\nCore ID;at;len\r\n1;0x1000;-8\r\n;;\r\n0;0;16\r\n0;32.0;16\r\n",
    "markdown": "| CORE | STEP | at | len |\n|--|--|--|--|\n| 0 | 0 | 0 | 16 |\n| 0 | 1 | 32 | 16 |\n"
    "| 1 | 0 | 4096 | -8 |",
    "aligned": " core  at  len\n 0  0  16\n 0  32  16\n 1 4096  -8",
}


@pytest.mark.parametrize("style", SAME_ROWS)
def test_every_style_gives_the_same_rows(style):
    expected = pd.DataFrame(ROWS, columns=["core", "step", "at", "len"])
    pd.testing.assert_frame_equal(parse_blocks(SAME_ROWS[style].encode()), expected)


def test_sample():
    frame = explorer.read_blocks(Path(__file__).parents[1] / "samples" / "printf_sparse_matmul.log")
    assert frame["core"].tolist() == list(range(9))
    assert frame["offsetB"].tolist() == [0, 4096, 8192] * 3


def test_cube_and_vector_cores_count_their_own_steps():
    frame = parse_blocks(b"[AIC Block 3/8] a=1\n[AIV Block 3/16] a=2\n[AIC Block 3/8] a=3")
    assert frame[["coreType", "step", "a"]].to_numpy().tolist() == [["AIC", 0, 1], ["AIC", 1, 3], ["AIV", 0, 2]]


@given(st.lists(st.none() | st.integers(-(2**63), 2**64 - 1) | st.integers(2**53, 2**53 + 9), min_size=1, max_size=5))
@settings(max_examples=40, deadline=None)
def test_values_stay_exact_beside_absent_cells(values):
    text = "core,a\n0,1\n" + "".join(f"1,{'' if value is None else value}\n" for value in values)
    assert [None if pd.isna(cell) else cell for cell in parse_blocks(text.encode())["a"].tolist()] == [1, *values]


def test_fractions_are_left_out_with_a_note():
    frame = parse_blocks(b"core=0 a=1 scale=0.125000")
    assert list(frame) == ["core", "step", "a"]
    assert "scale" in frame.attrs["notes"][0]


def test_core_and_step_can_be_named():
    frame = parse_blocks(b"cid=2 i=5 a=1", {"cid": "core", "i": "step"})
    assert frame.to_numpy().tolist() == [[2, 5, 1]]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"a=1 b=2", "yourName=core"),
        (b"core,a\n0,1\n1,1.2E+11", "line 3"),
        (b"core=0 a=1000\ncore=1 a=1a00", "line 2"),
        (b"core,a\n0,4,096", "3 cells"),
        (b"core,a\nN/A,1", "line 2: the core"),
        (b"core,a,a\n0,1,2", "two columns"),
        ("core=0 a=1".encode("utf-16-le"), "UTF-8"),
        (b"core=0 " + b" ".join(b"n%d=1" % number for number in range(300)), "limit"),
    ],
)
def test_refusals_name_the_cause(data, words):
    with pytest.raises(explorer.CaseError, match=words):
        parse_blocks(data)


def test_size_limit(monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 5)
    with pytest.raises(explorer.CaseError, match="limit"):
        parse_blocks(b"core=0 a=1")


PIECES = ["core", "step", "offsetB", "index", "coreType", "=", ":", ",", ";", " ", "\n", '"', "0", "1", "-1", "0x", "."]
PIECES += ["9" * 20, "[AIC Block 1/9]", "[AIV Block 0/9]", "DumpHead: AIC-2\n", "core,step,offsetB\n0,", "\0", "²", "٣"]
PIECES += ["core=0 ", "offsetB=1 ", "step=", "index="]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map(lambda pieces: "".join(pieces).encode()) | st.binary())
@settings(max_examples=400, deadline=None)
@pytest.mark.filterwarnings("ignore:not compared")
def test_only_case_errors_escape(data):
    plan = explorer.plan({"kernel": "sparse_matmul", "problem": {"M": 300, "N": 700, "Ka": 64}})
    try:
        found = plan.diff(parse_blocks(data))
    except explorer.CaseError:
        return
    assert list(found) == ["core", "step", "column", "expected", "actual"]
