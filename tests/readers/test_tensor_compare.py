import contextlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ml_dtypes import bfloat16

import explorer
from explorer import CaseError, compare_tensors
from explorer.analysis.tensors import blame, pair
from explorer.analysis.tensors.misreadings import Reading
from explorer.core.cases.presets import presets
from explorer.hardware.dtypes import DTYPES
from explorer.hardware.layouts import FORMATS, Layout
from explorer.views.tensors import mismatch_map

SAMPLES = Path(__file__).parents[1] / "samples"
OUTPUT, GOLDEN = SAMPLES / "slice_output_bf16.bin", SAMPLES / "slice_golden_bf16.npy"
SLICE = {
    "kernel": "slice",
    "problem": {"shape": [4, 30, 96], "offsets": [1, 3, 16], "size": [2, 23, 64], "dtype": "bfloat16"},
}


def bare(rows, columns, layout="ND", dtype="float16"):
    return {"kernel": "layout", "problem": {"rows": rows, "cols": columns, "dtype": dtype, "layout": layout}}


def noise(*shape, dtype=np.float16):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def as_nz(matrix, buffer_rows, c0=16):
    dump = np.zeros(buffer_rows * -(-matrix.shape[1] // c0) * c0, matrix.dtype)
    for (row, column), value in np.ndenumerate(matrix):
        dump[column // c0 * buffer_rows * c0 + row * c0 + column % c0] = value
    return dump


def words(found):
    return "\n".join(found.summary())


def test_the_slice_sample_blames_the_tails_of_cores_2_and_5():
    found = compare_tensors(SLICE, OUTPUT, GOLDEN)
    assert (found.ok, found.wrong, found.compared, found.first) == (False, 896, 2944, 1024)
    assert found.blocks.to_numpy().tolist() == [[2, 0, True, 448, 448], [5, 0, True, 448, 448]]
    for phrase in ("cores 2 and 5", "rows 16..22", "all tails", "All the wrong values are zero"):
        assert phrase in words(found)
    assert not found.explanations


def test_a_plan_that_has_the_bug_owns_no_wrong_element():
    found = compare_tensors(SLICE | {"tiling": {"ubTailTailFactor": 0}}, OUTPUT, GOLDEN)
    assert found.blocks.empty
    assert "No tile of this plan writes 896" in words(found)


@pytest.mark.parametrize(
    "kernel", ["slice", "sparse_matmul", "matmul", "attention_update", "flash_attention", "custom"]
)
def test_blame_agrees_with_locate(kernel, monkeypatch):
    for module in (blame, pair):
        monkeypatch.setattr(module, "STRETCH", 3000)
    plan = explorer.plan(next(iter(presets(kernel).values())).case)
    buffer = plan.log.outputs[0]
    golden = np.ones(buffer.shape, buffer.dtype.numpy)
    output, spoiled = golden.copy(), sorted({0, buffer.size // 3, buffer.size // 2 + 1, buffer.size - 1})
    output.reshape(-1)[spoiled] = np.nan
    found = compare_tensors(plan, output.tobytes(), golden)
    assert np.flatnonzero(found.mismatches).tolist() == spoiled
    located = [tuple(plan.locate(buffer.name, index)[["core", "step"]].to_numpy()[-1]) for index in spoiled]
    assert found.blocks.set_index(["core", "step"])["wrong"].to_dict() == {b: located.count(b) for b in located}
    assert "All the wrong values are NaN" in words(found)
    assert len(mismatch_map(plan.log, buffer, found.mismatches, selected=0).to_json()) < 500_000


@pytest.mark.parametrize("stored", ["V2", "<u2", "<i2", ">u2"])
def test_bfloat16_is_read_from_untyped_bytes_and_integers(stored):
    bits = np.load(GOLDEN).view("<u2")
    assert compare_tensors(SLICE, bits.view(stored) if stored == "V2" else bits.astype(stored), GOLDEN).ok


def test_tolerances_are_relative_to_the_golden_and_wide_integers_are_exact():
    case, golden = bare(1, 3, dtype="float32"), np.float32([100, 1, 0])
    output = golden + np.float32(0.5)
    assert compare_tensors(case, output, golden, rtol="1e-2").mismatches.tolist() == [[False, True, True]]
    assert compare_tensors(case, output, golden, atol=0.5).ok
    assert not compare_tensors(bare(1, 1, dtype="int32"), np.int32([2**30]), np.int32([2**30 + 1]), atol=0.5).ok
    with pytest.raises(CaseError, match="rtol: -1 is negative"):
        compare_tensors(case, output, golden, rtol=-1)


def test_the_l1_sample_is_nz_and_its_second_dump_is_a_part():
    log, golden = SAMPLES / "dumptensor_l1_nz.log", 100 * np.arange(32)[:, None] + np.arange(32) + 1.0
    assert compare_tensors(bare(20, 24, "Nz"), log, golden[:20, :24]).ok
    assert "when read as Nz, not as Zz" in words(compare_tensors(bare(20, 24, "Zz"), log, golden[:20, :24]))
    part = compare_tensors(bare(20, 24, "Nz"), log, golden[:20, :24], dump=2, start=512)
    assert (part.ok, part.compared) == (True, 16)
    golden[20:], golden[:, 24:] = 0, 0
    stale = words(compare_tensors(bare(32, 32, "Nz"), log, golden))
    assert "rows 20..31" in stale and "All the wrong values are -7" in stale
    with pytest.raises(CaseError, match=r"choose one by number.*desc=2"):
        compare_tensors(bare(8, 8), log, golden[:8, :8])


@given(st.sampled_from(list(FORMATS)), st.integers(1, 70), st.integers(1, 70), st.sampled_from([8, 16, 32]))
def test_a_reading_without_a_pitch_is_its_layout(name, rows, columns, c0):
    layout = Layout(name, rows, columns, c0)
    reading = Reading.of(layout)
    assert reading.size == layout.size
    assert (reading.offset(np.arange(rows)[:, None], np.arange(columns)) == layout.offsets()).all()


MATRIX = noise(64, 48)


@pytest.mark.parametrize(
    ("case", "golden", "dump", "options", "expected"),
    [
        (bare(16, 48, "Nz"), MATRIX[:16], np.pad(as_nz(MATRIX[:16], 16), (0, 768)), {"pitch": 32}, "R=16, not R=32."),
        (bare(20, 48, "Nz"), MATRIX[:20], np.pad(as_nz(MATRIX[:20], 20), (0, 576)), {}, "Nz with R=20, not R=32."),
        (bare(64, 48, "Nz"), MATRIX, np.append(as_nz(MATRIX[:32], 32), as_nz(MATRIX[32:], 32)), {}, "R=32, not R=64"),
        (bare(64, 48, "Nz"), MATRIX, as_nz(MATRIX, 64, c0=8), {}, "Nz with C0=8, not as Nz with C0=16"),
        (bare(64, 48), MATRIX, MATRIX.T.copy(), {}, "read as DN, not as ND"),
        (bare(64, 48), MATRIX, MATRIX.astype(bfloat16), {}, "its bits are read as bfloat16, not float16"),
        (bare(64, 48), MATRIX, as_nz(MATRIX, 64).astype(bfloat16), {}, "Nz, not as ND, and its bits are read as bf"),
    ],
)
def test_another_reading_explains_the_dump(case, golden, dump, options, expected):
    explanation = compare_tensors(case, dump.tobytes(), golden, **options).explanations[0]
    assert explanation.startswith("The output equals the golden") and expected in explanation


def test_a_reading_that_leaves_a_fault_is_not_called_equal():
    dump = as_nz(MATRIX, 64)
    dump[100] = 9
    assert compare_tensors(bare(64, 48), dump, MATRIX).explanations == [
        "All but 1 of the elements are correct when read as Nz, not as ND."
    ]


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda rows: MATRIX[8:16], "the golden has them 1,536 elements (32 rows) earlier"),
        (lambda rows: rows * 2, "about 2 times the golden"),
        (lambda rows: rows * 1.004, "may be rounding error"),
        (lambda rows: rows + 40 + noise(48), "none of the tested error patterns"),
    ],
)
def test_the_look_of_wrong_values(spoil, expected):
    output = MATRIX.copy()
    output[40:48] = spoil(output[40:48])
    assert expected in words(compare_tensors(bare(64, 48), output, MATRIX))


def test_a_replay_of_the_start_is_found_far_away():
    golden = noise(3000, 1000, dtype=np.float32)
    output = np.concatenate([golden[:2900], golden[:100]])
    assert "(2,900 rows) earlier" in words(compare_tensors(bare(3000, 1000, dtype="float32"), output, golden))


def test_a_wrong_size_names_both_sizes_and_what_would_fit():
    with pytest.raises(CaseError, match=r"output: has 11,776 bytes.*needs 5,888 bytes.*32 bits"):
        compare_tensors(SLICE, OUTPUT.read_bytes() * 2, GOLDEN)
    with pytest.raises(CaseError, match=r"golden: has 5,889 bytes, but"):
        compare_tensors(SLICE, OUTPUT, OUTPUT.read_bytes() + b"\0")
    with pytest.raises(CaseError, match="ND with a pitch of 56, not a pitch of 48"):
        compare_tensors(bare(64, 48), np.pad(MATRIX, ((0, 0), (0, 8))).tobytes(), MATRIX)


def test_a_tensor_past_the_limit_is_refused_before_any_file_is_opened():
    with pytest.raises(CaseError, match="needs 1 to 1,073,741,824 elements"):
        compare_tensors(bare(2**16, 2**16), "absent.bin", "absent.npy")


@settings(max_examples=60, deadline=None)
@given(st.data(), st.sampled_from(list(DTYPES)), st.sampled_from(list(DTYPES)), st.sampled_from([None, 0.1]))
def test_any_bytes_in_any_two_types_are_compared_or_refused(data, dtype, golden_dtype, rtol):
    sizes = [DTYPES[name].bytes_of(15) for name in (dtype, golden_dtype)]
    files = [data.draw(st.binary(min_size=size, max_size=size)) for size in sizes]
    with contextlib.suppress(CaseError):
        compare_tensors(bare(3, 5), *files, dtype=dtype, golden_dtype=golden_dtype, rtol=rtol).summary()


@pytest.mark.parametrize(("output", "status"), [(GOLDEN, 0), (OUTPUT, 1), (SAMPLES / "plog_slice.log", 2)])
def test_the_command(tmp_path, output, status):
    (tmp_path / "case.json").write_text(json.dumps(SLICE))
    command = [sys.executable, "-c", "from explorer.cli import main; main()", "tensors", tmp_path / "case.json"]
    done = subprocess.run([*command, output, GOLDEN, "--json"], capture_output=True, text=True)
    assert done.returncode == status
    assert json.loads(done.stdout).get("cores") == [[], [2, 5], None][status]


def test_sums_that_nearly_cancel_are_told_from_lost_writes():
    x, scale, bias = noise(3, 100, 200)
    output, golden = x * scale + bias, (x.astype(np.float32) * scale + bias).astype(np.float16)
    text = words(compare_tensors(bare(100, 200), output, golden, rtol=0.002, atol=1e-5))
    assert "sums that nearly cancel" in text and "never have been written" not in text
    output[7] = 0
    text = words(compare_tensors(bare(100, 200), output, golden, rtol=0.002, atol=1e-5))
    assert "sums that nearly cancel" not in text and "never have been written" in text
