import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.kernels.sparse_matmul.compression import decompress

PROBLEM = {"M": 100, "N": 150, "Ka": 200, "hasBias": True}
TILING = {"baseM": 32, "baseN": 48, "usedCoreNum": 3}
# The vendor's fourth unit-test string, which has one zero too many before its L2 fields.
SHIFTED_WORDS = (
    "6400 15360 18 256 36864 27 0 1 24 6480 15360 5120 2560 128 256 5120 128 256 128 8 8 1 1 0 0 0 0 98304 131072 0 "
    "1 1 1 1 4 4 0 0 2 2 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 13 10 4 6 1"
)


def plan(problem=PROBLEM, tiling=TILING, **sections):
    return explorer.plan({"kernel": "sparse_matmul", "problem": problem, "tiling": tiling, **sections})


def expected_bits(inputs):
    """Integer arithmetic for the product and for rounding to bfloat16, ties to even."""
    product = inputs["x"].astype(np.int64) @ inputs["weight"].astype(np.int64).T
    values = product.astype(np.float32) * inputs["weightScale"] * inputs["xScale"][:, None]
    if "bias" in inputs:
        values += (inputs["bias"].view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    bits = values.view(np.uint32)
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16


@given(st.data())
@settings(max_examples=40)
def test_legal_tilings_are_clean_and_bit_exact(data):
    def number(low, high):
        return data.draw(st.integers(low, high))

    problem = {"M": number(1, 90), "N": number(1, 90), "Ka": number(1, 150), "hasBias": data.draw(st.booleans())}
    problem |= {"x1Format": data.draw(st.sampled_from(["ND", "NZ"])), "weightScaleDim": [1, None][number(0, 1)]}
    tiling = {"baseM": 16 * number(1, 3), "baseN": 16 * number(1, 3), "usedCoreNum": number(1, 7)}
    tiling |= {"calOrder": number(0, 2), "mTileBlock": number(1, -(-problem["M"] // tiling["baseM"]))}
    tiling |= {"nTileBlock": number(1, -(-problem["N"] // tiling["baseN"]))}
    planned = plan(problem, tiling)
    run = planned.run()
    assert planned.check() == []
    assert run.ok
    assert np.array_equal(run.outputs["y"].view(np.uint16), expected_bits(run.inputs))
    assert np.ptp(np.bincount(planned.blocks.core, minlength=tiling["usedCoreNum"])) <= 1


def test_deep_products_stay_exact_past_float32():
    weight = np.tile(np.array([127, 0, -128, 0], np.int8), (1, 5000))
    x = np.tile(np.array([127, 9, -127, 9], np.int8), (1, 5000))
    scales = {"xScale": np.ones(1, np.float32), "weightScale": np.ones(1, np.float32)}
    total = np.array([-5000 * (127 * 127 + 128 * 127)], np.float32)
    run = plan({"M": 1, "N": 1, "Ka": 20000, "hasBias": True}, {}).run(
        {"x": x, "weight": weight, "bias": total, **scales}
    )
    assert np.array_equal(run.outputs["y"].view(np.uint16), expected_bits(run.inputs))


def test_every_legal_group_survives_compression():
    groups = [group for group in itertools.product([0, -128, 7], repeat=4) if np.count_nonzero(group) <= 2]
    weight = np.array(groups, np.int8).reshape(1, -1)
    kept, index = (array.reshape(len(array), 16, -1) for array in explorer.compress_4to2(weight))
    assert np.array_equal(decompress(kept, index)[:1, : weight.size], weight)


@pytest.mark.parametrize("x_format", ["ND", "NZ"])
@pytest.mark.parametrize("name", list(plan().log.blocks.formulas.built_in))
def test_replacing_any_formula_changes_the_run_and_is_found(name, x_format):
    problem = PROBLEM | {"x1Format": x_format}
    broken = plan(problem, formulas={name: f"({plan(problem).log.blocks.formulas.built_in[name]}) / 2"})
    assert ("differs", name, "error") in {(f.kind, f.field, f.severity) for f in broken.check()}
    assert broken.run().mismatches["y"].any()


@pytest.mark.parametrize(
    ("tiling", "kind", "field"),
    [
        ({"baseM": 40}, "illegal-tiling", "baseM"),
        ({"baseK": 96}, "illegal-tiling", "baseK"),
        ({"singleCoreN": 32}, "written-twice", "offsetC"),
        ({"singleCoreK": 64}, "illegal-tiling", "singleCoreK"),
        ({"mTileBlock": 2, "mTileCntL2": 9}, "illegal-tiling", "mTileCntL2"),
        ({"usedCoreNum": 25}, "illegal-tiling", "usedCoreNum"),
        ({"dbL0B": 3}, "illegal-tiling", "dbL0B"),
        ({"stepN": 2}, "illegal-tiling", "stepN"),
        ({"calOrder": 3}, "illegal-tiling", "calOrder"),
        ({"stepKa": 2, "stepKb": 3}, "illegal-tiling", "stepKa"),
        ({"stepKa": 2, "depthA1": 3}, "illegal-tiling", "depthA1"),
        ({"ubCalcN": 32}, "illegal-tiling", "ubCalcN"),
        ({"needUbBuffer": 64}, "illegal-tiling", "needUbBuffer"),
        ({"baseK": 2048}, "capacity", "l0aSize"),
        ({"baseM": 256, "baseN": 256}, "capacity", "l0cSize"),
        ({"stepKa": 64, "stepKb": 64}, "capacity", "l1Size"),
        ({"ubCalcM": 200}, "capacity", "ubSize"),
        ({"singleCoreM": 64, "baseM": 16}, "buffer-overlap", "offsetWorkspace"),
    ],
)
def test_broken_tilings_are_planned_and_reported(tiling, kind, field):
    found = {(finding.kind, finding.field) for finding in plan(tiling=TILING | tiling).check()}
    assert (kind, None if kind == "written-twice" else field) in found


def test_the_shifted_vendor_string_covers_24_of_its_blocks():
    planned = plan({"M": 6480, "N": 15360, "Ka": 5120}, explorer.decode_tiling("sparse_matmul", SHIFTED_WORDS))
    assert planned.blocks.offsetC.nunique() == 24
    assert {"mTileCntL2", "calOrder"} <= {finding.field for finding in planned.check()}


def test_a_narrow_offset_overflows_without_any_tensor():
    planned = plan({"M": 70000, "N": 256, "Ka": 65535}, {}, formulas={"offsetA": "(int32_t)(mOffset * Ka)"})
    assert {"overflow", "out-of-bounds"} <= {finding.kind for finding in planned.check()}
    with pytest.raises(explorer.CaseError, match="MiB"):
        planned.run()


def test_locate_and_explain():
    planned = plan()
    (block,) = planned.locate("y", 99 * 150 + 149).itertuples()
    assert planned.explain("offsetC", block.core, block.step) == "mOffset * N + nOffset = 96 * 150 + 144 = 14544"
    assert set(planned.locate("sparseWeight", 160 * 32 + 50 * 32).nOffset) == {48}
    assert planned.locate("y", -1).empty


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"x": np.zeros((3, 3), np.int8)}, "needs \\[100, 200\\]"),
        ({"x": np.full((100, 200), 200, np.uint8)}, "cannot represent"),
        ({"x": np.full((100, 200), "a")}, "dtype"),
        ({"weight": np.ones((150, 200), np.int8)}, "Row 0, columns 0..3"),
        ({"xscale": np.ones(100)}, "did you mean 'xScale'"),
    ],
)
def test_unfit_inputs_are_refused(inputs, message):
    with pytest.raises(explorer.CaseError, match=message):
        plan().run(inputs)
