"""The copies against the manual: their forms, paths, types and limits on each chip."""

import numpy as np
import pytest

import explorer
from explorer.views.copies import memory_figure
from tests.headless import open_page
from tests.kernels.test_instruction import landed, plan

CHIP_950, CHIP_310P = "950PR_9589", "310P3"
TILE = {"nSize": 32, "mSize": 20, "srcStride": 32, "dstStride": 32}
ND_TILE = TILE | {"nz2ndEn": True}
BURST = {"blockCount": 1, "blockLen": 32}
ND2NZ = {"nValue": 16, "dValue": 32, "srcDValue": 32, "dstNzC0Stride": 16}
LOAD = {"repeatTimes": 1, "srcStride": 1}
PADDED = BURST | {"isPad": True, "rightPadding": 1}


def findings(planned):
    return [(finding.severity, finding.kind, finding.field) for finding in planned.check()]


@pytest.mark.parametrize(
    ("op", "dtype", "chip", "params"),
    [
        ("Fixpipe", "int32", "910B2", ND_TILE),
        ("FixpipeV220", "int32", "910B2", TILE | {"reluEn": True}),
        ("Fixpipe", "float32", CHIP_950, ND_TILE | {"ndNum": 2, "srcNdStride": 64, "dstNdStride": 65536}),
        ("Fixpipe", "float32", CHIP_950, ND_TILE | {"ndNum": 2, "srcNdStride": 0, "dstNdStride": 640}),
        ("DataCopyPadIn", "float16", "910B2", {"blockCount": 3, "blockLen": 64, "srcStride": 1}),
        ("DataCopyPadOut", "float16", "910B2", {"blockCount": 3, "blockLen": 64, "dstStride": 1}),
        ("DataCopyPadIn", "int8", "910B2", PADDED | {"paddingValue": -128}),
        ("DataCopyPadIn", "float32", "910B2", PADDED | {"paddingValue": "-3.4028235e38f"}),
        ("DataCopyPadIn", "int8", CHIP_950, BURST | {"srcStride": 2**40 - 1}),
        ("DataCopyPadIn", "int64", "910B2", BURST),
        ("DataCopy", "int64", CHIP_310P, BURST),
        ("Nd2Nz", "float32", CHIP_310P, ND2NZ),
        ("Nd2Nz", "float8_e4m3fn", CHIP_950, ND2NZ),
        ("LoadData2D", "int4", "910B2", LOAD),
    ],
)
def test_what_the_manual_allows_is_clean_and_runs(op, dtype, chip, params):
    planned = plan(op, dtype, chip, **params)
    assert findings(planned) == []
    assert planned.run().ok


@pytest.mark.parametrize(
    ("op", "dtype", "chip", "params", "field"),
    [
        ("DataCopyPadIn", "int8", "910B2", PADDED | {"paddingValue": 300}, "paddingValue"),
        ("DataCopyPadIn", "uint16", "910B2", PADDED | {"paddingValue": -1}, "paddingValue"),
        ("DataCopyPadIn", "int32", "910B2", PADDED | {"paddingValue": 0.5}, "paddingValue"),
        ("DataCopyPadIn", "float16", "910B2", PADDED | {"paddingValue": 70000}, "paddingValue"),
        ("DataCopyPadIn", "int8", CHIP_950, BURST | {"srcStride": 2**40}, "srcStride"),
        ("DataCopyPadOut", "int8", CHIP_950, BURST | {"dstStride": 2**40}, "dstStride"),
        ("Fixpipe", "float32", "910B2", ND_TILE | {"dstNdStride": 65536}, "dstNdStride"),
        ("Fixpipe", "float32", "910B2", ND_TILE | {"ndNum": 0}, "ndNum"),
        ("FixpipeV220", "float32", CHIP_950, TILE | {"dstNdStride": 65536}, "dstNdStride"),
        ("DataCopyCount", "float16", "910B2", {"count": 16 * 65537}, "count"),
    ],
)
def test_values_out_of_range(op, dtype, chip, params, field):
    assert findings(plan(op, dtype, chip, **params)) == [("error", "field-range", field)]


@pytest.mark.parametrize(
    ("op", "dtype", "chip", "params"),
    [
        ("Nd2Nz", "int64", "910B2", ND2NZ),
        ("LoadData2D", "int64", CHIP_950, LOAD),
        ("Fixpipe", "int64", "910B2", ND_TILE),
        ("Nd2Nz", "int8", CHIP_310P, ND2NZ),
        ("LoadData2D", "float32", CHIP_310P, LOAD),
        ("LoadData2D", "int4", CHIP_950, LOAD),
        ("DataCopy", "bfloat16", CHIP_310P, BURST),
        ("DataCopyCount", "float8_e5m2", "910B2", {"count": 32}),
    ],
)
def test_types_that_a_chip_lacks(op, dtype, chip, params):
    assert ("error", "illegal-tiling", "dtype") in findings(plan(op, dtype, chip, **params))


@pytest.mark.parametrize(
    ("op", "chip", "params", "kind", "field"),
    [
        ("Fixpipe", "910B2", ND_TILE | {"srcStride": 20}, "illegal-tiling", "srcStride"),
        ("FixpipeV220", "910B2", TILE | {"srcStride": 20}, "illegal-tiling", "srcStride"),
        ("FixpipeV220", "910B2", TILE | {"ndNum": 0}, "illegal-tiling", "ndNum"),
        ("FixpipeV220", CHIP_950, TILE | {"config": "CFG_NZ", "dstStride": 64}, "not-modelled", "dstStride"),
        ("Nd2Nz", "910B2", ND2NZ | {"ndNum": 2, "dstNzMatrixStride": 16400}, "field-range", "dstNzMatrixStride"),
        ("DataCopy", CHIP_310P, BURST | {"blockCount": 0}, "illegal-tiling", "blockCount"),
    ],
)
def test_warnings(op, chip, params, kind, field):
    assert findings(plan(op, "float32", chip, **params)) == [("warning", kind, field)]


def test_the_two_forms_of_fixpipe_differ_in_order_and_default():
    function, copy = plan("FixpipeV220", "float32", **TILE), plan("Fixpipe", "float32", **ND_TILE)
    expected = {row * 32 + column: (column // 16 * 32 + row) * 16 + column % 16 for row, column in np.ndindex(20, 32)}
    assert landed(function) == landed(copy) == expected
    assert list(function.instructions)[5:8] == ["srcStride", "dstStride", "reluEn"]
    assert list(copy.instructions)[5:7] == ["dstStride", "srcStride"]
    strips = TILE | {"dstStride": 40}
    assert landed(plan("FixpipeV220", "float32", config="CFG_NZ", **strips)) == landed(
        plan("Fixpipe", "float32", **strips)
    )


def test_int32_leaves_l0c_exactly():
    source = np.zeros(128, np.int32)
    source[:2] = 2**24 + 1, -5
    planned = plan("FixpipeV220", "int32", nSize=2, mSize=1, srcStride=16, dstStride=2, reluEn=True)
    assert planned.run({"src": source}).outputs["dst"].tolist() == [2**24 + 1, 0]


def test_a_count_is_rounded_down_to_blocks():
    planned = plan("DataCopyCount", count=50)
    assert planned.source_map().tolist() == list(range(48))
    assert findings(planned) == [("error", "misaligned", "count")]
    assert "The last 2 elements are not copied" in planned.check()[0].message


@pytest.mark.parametrize(
    ("op", "params", "path", "misaligned"),
    [
        ("DataCopy", BURST, "GM->UB", ["dstOffset"]),
        ("DataCopy", BURST, "UB → GM", ["srcOffset"]),
        ("DataCopy", BURST, "UB->UB", ["srcOffset", "dstOffset"]),
        ("DataCopyCount", {"count": 16}, "GM->L1", ["dstOffset"]),
        ("LoadData2D", LOAD, "L1->L0B", ["srcOffset", "dstOffset"]),
        ("LoadData2D", LOAD | {"ifTranspose": True}, "L1->L0A", ["srcOffset", "dstOffset"]),
    ],
)
def test_a_path_sets_the_memories_and_their_alignment(op, params, path, misaligned):
    planned = plan(op, problem={"path": path, "srcOffset": 1, "dstOffset": 1}, **params)
    spaces = [buffer.space for buffer in planned.log.buffers.values()]
    assert spaces == path.replace(" → ", "->").split("->")
    assert sorted(findings(planned)) == [("error", "misaligned", field) for field in sorted(misaligned)]


def test_a_path_of_another_op_is_refused():
    with pytest.raises(explorer.CaseError, match=r"problem\.path.*L1->L0A"):
        plan("LoadData2D", problem={"path": "GM->UB"}, **LOAD)


def test_a_gap_of_one_byte_is_followed_byte_by_byte():
    sizes = {"blockCount": 2, "blockLen": 4, "srcStride": 1}
    planned = plan("DataCopyPadIn", problem={"srcOffset": 1}, **sizes, isPad=True, leftPadding=1, paddingValue=1)
    run = planned.run({"src": np.arange(12, dtype=np.uint8)})
    one = [0x00, 0x3C]
    assert run.outputs["dst"].tolist() == [*one, 2, 3, 4, 5, *one * 13, *one, 7, 8, 9, 10, *one * 13]
    assert run.ok
    assert planned.tiling["srcSize"] == 6


def test_hovering_gives_elements_and_bytes_of_both_types():
    cells = memory_figure(plan("FixpipeV220", quantPre="F322F16", **TILE).definition, "dst").data[0]
    assert cells.customdata[1, 16].tolist() == [48, 528, 96, 2112]
    assert "src: element %{customdata[1]:d}, byte %{customdata[3]" in cells.hovertemplate


def test_the_page_names_the_call_and_offers_its_paths():
    page = open_page("instruction", preset="fixpipe")
    assert any("DataCopyCO12DstParams" in caption.value for caption in page.caption)
    page.selectbox("instruction-op").select("DataCopy").run()
    page.selectbox("instruction-path").select("UB->UB").run()
    assert not page.exception
    assert page.session_state["page-state-instruction"].draft["problem"]["path"] == "UB->UB"
