import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import explorer
from explorer.basics.paths import DATA
from explorer.cli import app
from explorer.offsets.causes import find_causes
from explorer.offsets.comparison import compare
from explorer.readers.blocks.reading import parse_blocks
from explorer.views.diff import difference_map

pytestmark = pytest.mark.filterwarnings("ignore:not compared in full")
SAMPLE = DATA / "samples" / "printf_sparse_matmul.log"
SPARSE = {
    "kernel": "sparse_matmul",
    "problem": {"M": 300, "N": 700, "Ka": 200},
    "hardware": {"cubeCores": 6},
    "tiling": {"baseM": 64, "baseN": 128, "mTileBlock": 3, "nTileBlock": 4},
}
MATMUL = {
    "kernel": "matmul",
    "problem": {"M": 104, "N": 120, "K": 88},
    "hardware": {"cubeCores": 4},
    "tiling": {"l1M": 32, "l1N": 48},
}
HUGE = {"kernel": "sparse_matmul", "problem": {"M": 70000, "N": 256, "Ka": 65000}}
UPDATE = {"kernel": "attention_update", "problem": {"bsh": 20000, "d": 128, "sp": 4}}
SLICE = {
    "kernel": "slice",
    "problem": {
        "shape": [4, 3000, 520],
        "offsets": [1, 40, 8],
        "size": [3, 2900, 500],
        "dtype": "float16",
    },
}
ATTENTION = {
    "kernel": "flash_attention",
    "problem": {"bSize": 2, "n2Size": 2, "gSize": 2, "s1Size": 600, "s2Size": 700, "dSize": 128},
}


def printed(case, formulas, columns=None):
    blocks = explorer.plan(case | {"formulas": formulas}).blocks
    return blocks[["core", "step", *columns]] if columns else blocks


def recovered(case, frame):
    """The single cause, once its formulas are shown to reproduce the prints."""
    (cause,) = find_causes(compare(explorer.plan(case).log.blocks, frame))
    assert cause.formulas, cause.message
    pd.testing.assert_frame_equal(printed(case, cause.formulas)[list(frame)], frame)
    return cause


def test_sample_from_the_command_line():
    result = CliRunner().invoke(app, ["diff", str(SAMPLE.with_suffix(".json")), str(SAMPLE), "--json"])
    report = json.loads(result.output)
    assert result.exit_code == 1
    assert [row["core"] for row in report["differences"]] == [1, 2, 4, 5, 7, 8]
    assert report["differences"][0] == {"core": 1, "step": 0, "column": "offsetB", "expected": 8192, "actual": 4096}
    assert "offsetB fits nOffset·16, expected nOffset·32" in report["causes"][0]["message"]


@pytest.mark.parametrize(
    ("case", "formulas", "kind"),
    [
        (SPARSE, {"offsetA": "mOffset * Ka + 7"}, "shift"),
        (SPARSE, {"offsetC": "(mOffset * N + nOffset) * 2"}, "factor"),
        (SPARSE, {"offsetC": "mOffset * N + nOffset * 2"}, "term"),
        (SPARSE, {"offsetC": "mOffset * N"}, "term"),
        (SPARSE, {"offsetC": "mOffset * M + nOffset"}, "variable"),
        (SPARSE, {"offsetC": "nOffset * N + mOffset"}, "swap"),
        (SPARSE, {"offsetA": "nOffset * 32", "offsetB": "mOffset * Ka"}, "swap"),
        (SPARSE, {"offsetA": "mOffset * Ka + 3 * step"}, "index"),
        (SPARSE, {"singleCoreN": "baseN"}, "tail"),
        (SPARSE, {"offsetC": "mOffset * N + nOffset + (singleCoreM != baseM || singleCoreN != baseN) * 5"}, "tail"),
        (SPARSE, {"offsetC": "(uint16_t)(mOffset * N) + nOffset"}, "wrap"),
        (HUGE, {"offsetA": "(int32_t)(mOffset * Ka)"}, "wrap"),
        (HUGE, {"offsetA": "(uint32_t)(mOffset * Ka)"}, "wrap"),
        (MATMUL, {"nActual": "l1N"}, "tail"),
        (MATMUL, {"offsetC": "nIdx * l1M * N + mIdx * l1N"}, "swap"),
        (UPDATE, {"perLoopCount": "outerRows"}, "tail"),
        (SLICE, {"lastDimBegin": "begin[2] * 2"}, "factor"),
        (ATTENTION, {"keyOffset": "((boIdx * n2Size + n2oIdx) * s1Size + s2Offset) * dSize"}, "variable"),
    ],
)
def test_an_injected_bug_is_recovered(case, formulas, kind):
    cause = recovered(case, printed(case, formulas))
    assert cause.kind == kind, cause.message
    assert cause.formulas.keys() == formulas.keys()


TARGETS = [
    (SPARSE, "offsetC"),
    (MATMUL, "offsetA"),
    (UPDATE, "goOffset"),
    (SLICE, "inputGmAddr"),
    (ATTENTION, "keyOffset"),
]
FAULTS = ["({}) + {}", "({}) * {}", "({}) - {} * core", "({}) + {} * step", "(int16_t)({})", "(uint8_t)({})"]


@given(st.sampled_from(TARGETS), st.sampled_from(FAULTS), st.integers(2, 999))
@settings(max_examples=25, deadline=None)
def test_any_such_bug_is_reproduced(target, fault, number):
    case, column = target
    plan = explorer.plan(case)
    frame = printed(case, {column: fault.format(plan.log.blocks.formulas.built_in[column], number)}, [column])
    assume((frame[column] != plan.blocks[column]).sum() > 1)
    assert len(plan.diff(frame)) == (frame[column] != plan.blocks[column]).sum()
    recovered(case, frame)


def test_one_unprinted_fault_explains_all_that_it_feeds():
    formulas = {"mOffset": "(mTileIndex * mTileBlock + mCntIndex) * tiling.singleCoreN"}
    cause = recovered(SPARSE, printed(SPARSE, formulas, ["offsetA", "offsetB", "offsetC"]))
    assert (list(cause.formulas), cause.columns) == (["mOffset"], ["offsetA", "offsetC"])


@pytest.mark.parametrize("formulas", [{}, {"offsetB": "nOffset * 16"}])
def test_no_cause_is_claimed_if_one_row_contradicts_it(formulas):
    frame = printed(SPARSE, formulas, ["offsetB"]).copy()
    frame.loc[13, "offsetB"] += 12345
    assert [cause.kind for cause in find_causes(compare(explorer.plan(SPARSE).log.blocks, frame))] == ["unknown"]


def test_missing_rows_are_not_wrong_but_extra_ones_are():
    plan = explorer.plan(SPARSE)
    assert plan.diff(plan.blocks.iloc[::-3]).empty
    frame = pd.DataFrame({"core": [0, 0], "step": [0, 99], "offsetA": [0, 0]})
    assert plan.diff(frame).to_csv(index=False, header=False).split() == ["0,99,step,,99"]


@given(st.sets(st.integers(0, 11), min_size=3))
@settings(max_examples=20, deadline=None)
def test_loop_indices_identify_rows_when_prints_are_lost(kept):
    rows = printed(MATMUL, {"offsetB": "nIdx * l1N + 1"}).iloc[sorted(kept)]
    text = "".join(f"core={r.core} mIdx={r.mIdx} nIdx={r.nIdx} offsetB={r.offsetB}\n" for r in rows.itertuples())
    found = explorer.plan(MATMUL).diff(parse_blocks(text.encode()))
    assert found[["core", "step", "column"]].to_numpy().tolist() == [
        [r.core, r.step, "offsetB"] for r in rows.itertuples()
    ]


def test_names_are_matched_loosely_renamed_or_reported():
    plan = explorer.plan(SPARSE)
    frame = pd.DataFrame({"Core": [0], "params.offset_a": [1], "offB": [2**64 - 1], "base_m": [32]})
    with pytest.warns(UserWarning, match="offB"):
        assert plan.diff(frame)["column"].tolist() == ["offsetA", "baseM"]
    assert plan.diff(frame, {"offB": "offsetB"})["actual"].tolist() == [1, 2**64 - 1, 32]
    for useless in (frame[["Core", "offB"]], frame.drop(columns="Core"), frame.assign(Core=77)):
        with pytest.raises(explorer.CaseError):
            plan.diff(useless)


def test_only_the_plans_kind_of_core_is_compared():
    found = explorer.plan(SPARSE).diff(parse_blocks(b"[AIV Block 0/12] offsetA=5\n[AIC Block 0/6] offsetA=0"))
    assert found.empty
    assert any("AIV" in note for note in found.attrs["notes"])


def test_one_wrong_row_shows_among_millions_of_folded_ones():
    plan = explorer.plan(ATTENTION | {"problem": ATTENTION["problem"] | {"s1Size": 131072, "s2Size": 131072}})
    assert plan.log.blocks.count > 4_000_000
    comparison = compare(plan.log.blocks, pd.DataFrame({"core": [3], "step": [200_001], "keyOffset": [-1]}))
    figure = difference_map(comparison)
    assert len(figure.to_json()) < 500_000
    assert figure.data[0].customdata[np.asarray(figure.data[0].z) == 4].tolist() == [[3, 200_001]]
