import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.kernels.instruction.fields import declared
from explorer.views.copies import memory_figure

small = st.integers(0, 5)


def plan(op, dtype="float16", chip="910B2", problem=(), **params):
    problem = {"op": op, "dtype": dtype, "params": params, **dict(problem)}
    return explorer.plan({"kernel": "instruction", "problem": problem, "hardware": {"chip": chip}})


def named(planned, severity="error"):
    return {finding.field: finding.message for finding in planned.check() if finding.severity == severity}


def landed(planned):
    return {place: origin for place, origin in enumerate(planned.source_map().tolist()) if origin != -1}


@settings(max_examples=40)
@given(st.sampled_from([("int8", 32), ("float16", 16), ("float32", 8)]), small, small, st.integers(0, 70), small, small)
def test_nd2nz_against_a_loop_over_elements(kind, matrices, rows, columns, gap, row_pitch):
    (dtype, c0), pitch, row_pitch = kind, columns + gap + 1, row_pitch + 1
    piece_pitch = rows * row_pitch + 1
    matrix_pitch = 9 * piece_pitch * c0
    planned = plan(
        *("Nd2Nz", dtype),
        ndNum=matrices,
        nValue=rows,
        dValue=columns,
        srcNdMatrixStride=500,
        srcDValue=pitch,
        dstNzC0Stride=piece_pitch,
        dstNzNStride=row_pitch,
        dstNzMatrixStride=matrix_pitch,
    )
    expected = {
        matrix * matrix_pitch + (column // c0 * piece_pitch + row * row_pitch) * c0 + column % c0: (
            matrix * 500 + row * pitch + column if column < columns else -2
        )
        for matrix, row, column in np.ndindex(matrices, rows, -(-columns // c0) * c0)
    }
    assert landed(planned) == expected
    assert not planned.check()
    assert planned.run().ok


@settings(max_examples=40)
@given(small, st.integers(1, 20), small, small, small, small)
def test_padded_bursts_against_a_loop_over_elements(bursts, length, source_gap, target_gap, left, right):
    sizes = {"blockCount": bursts, "blockLen": 4 * length, "srcStride": 4 * source_gap, "dstStride": target_gap}
    planned = plan("DataCopyPadIn", "float32", **sizes, leftPadding=left, rightPadding=right)
    slot = -(-(left + length + right) // 8) * 8
    expected = {
        burst * (slot + 8 * target_gap) + place: (
            burst * (length + source_gap) + place - left if left <= place < left + length else -2
        )
        for burst, place in np.ndindex(bursts, slot)
    }
    assert landed(planned) == expected


@pytest.mark.parametrize("pitch", [40, 65535, 65536, 70001])
def test_both_branches_of_the_l1_helper_leave_nz(pitch):
    planned = plan("Gm2L1_Nd2Nz", m=20, n=24, ld=pitch, mRound=32, nRound=32)
    matrix = np.full((32, 32), -1)
    matrix[:20] = -2
    matrix[:20, :24] = np.arange(20)[:, None] * pitch + np.arange(24)
    assert np.array_equal(planned.source_map(), matrix.reshape(32, 2, 16).transpose(1, 0, 2).ravel())
    assert len(planned.instructions) == (20 if pitch >= 65536 else 1)
    assert planned.instructions["srcDValue"][0] == pitch % 65536
    assert not named(planned)
    assert ("gm_srcStride" in named(planned, "warning")) == (pitch >= 65536)


def test_the_l0_helpers_give_zz_and_zn():
    nz_offsets = np.arange(64 * 48).reshape(3, 64, 16).transpose(1, 0, 2).reshape(64, 48)[:32].reshape(2, 16, 3, 16)
    zz = plan("L12L0_Nz2Zz", mRound=32, kRound=48, l1Rows=64).source_map()
    zn = plan("L12L0_Nz2Zn", kRound=32, nRound=48, l1Rows=64).source_map()
    assert np.array_equal(zz, nz_offsets.transpose(0, 2, 1, 3).ravel())
    assert np.array_equal(zn, nz_offsets.transpose(0, 2, 3, 1).ravel())


@pytest.mark.parametrize(
    ("op", "params", "severity", "field", "words"),
    [
        ("LoadData2D", {"repeatTimes": 258, "srcStride": 1}, "error", "repeatTimes", "narrows it to 2"),
        ("Gm2L1_Nd2Nz", {"m": 1, "n": 9, "ld": 9, "mRound": 16, "nRound": 16}, "warning", "gm_mActual", "plain vector"),
        (
            "Gm2L1_Nd2Nz",
            {"m": 16, "n": 9, "ld": 9, "mRound": 16, "nRound": 32},
            "warning",
            "l1_nActualRound",
            "ignores",
        ),
        ("L12L0_Nz2Zz", {"mRound": 20, "kRound": 16, "l1Rows": 32}, "error", "l0a_mActualRound", "down to 16"),
        ("L12L0_Nz2Zz", {"mRound": 16, "kRound": 16, "l1Rows": 16, "chip": "950PR_9589"}, "error", "chip", "Nz"),
        ("L12L0_Nz2Zn", {"kRound": 32, "nRound": 32, "l1Rows": 32, "baseN": 32}, "error", "l0_baseblockN", "K before"),
        ("L0C2Gm_Nz2Nd", {"m": 3, "n": 3, "mRound": 16, "nRound": 16, "ld": 3}, "warning", "ndFlagIsSet", "register"),
        ("Gm2Ub", {"m": 2, "n": 6, "ld": 4}, "error", "srcStride", "narrows it to 4294967292"),
        ("Ub2Gm", {"m": 4096, "n": 1, "ld": 1}, "error", "ub_mActual", "does not split"),
        ("Gm2Ub", {"m": 2, "n": 16, "ld": 16, "right": 1}, "warning", "ub_rightPaddingSize", "UB gap of 1"),
        ("Gm2Ub", {"m": 2, "n": 16, "ld": 16, "left": 256}, "error", "leftPadding", "narrows it to 0"),
        ("DataCopyPadOut", {"blockCount": 1, "blockLen": 2, "chip": "310P3"}, "error", "chip", "310P"),
    ],
)
def test_traps(op, params, severity, field, words):
    assert words in named(plan(op, **params), severity)[field]


def test_the_950_has_wider_fields():
    params = {"nValue": 2, "dValue": 16, "srcDValue": 70000, "dstNzC0Stride": 16}
    assert "4464" in named(plan("Nd2Nz", **params))["srcDValue"]
    assert plan("Nd2Nz", chip="950PR_9589", **params).source_map()[16] == 70000


def test_fixpipe_casts_and_applies_relu():
    params = {"nSize": 2, "mSize": 1, "dstStride": 2, "srcStride": 16, "nz2ndEn": True, "reluPre": 1}
    source = np.zeros(256, np.float32)
    source[:2] = 2049, -1
    assert plan("Fixpipe", quantPre="QuantMode_t::F322F16", **params).run({"src": source}).outputs["dst"].tolist() == [
        2048,
        0,
    ]


@settings(max_examples=40)
@given(st.data(), st.sampled_from(["DataCopy", "Nd2Nz", "LoadData2D", "DataCopyPadOut", "Gm2Ub", "L12L0_Nz2Zn"]))
def test_any_numbers_are_drawn_or_refused(data, op):
    numbers = st.sampled_from([0, 1, 2, 3, 16, 33, -1, 65536, 2**32 - 1, 2**63 - 1])
    params = {field.name: data.draw(numbers) for field in declared(op) if field.name != "ifTranspose"}
    try:
        planned = plan(op, chip=data.draw(st.sampled_from(["910B2", "950PR_9589"])), **params)
        assert all(finding.message for finding in planned.check())
        assert all(len(memory_figure(planned.definition, name).to_json()) < 500_000 for name in ("src", "dst"))
    except explorer.CaseError as refusal:
        assert refusal.field.startswith("problem")
