"""What the operators refuse and accept, and overrides and inputs that once gave a wrong verdict."""

import json
from pathlib import Path

import numpy as np
import pytest

import explorer

FAULTS = Path(__file__).parents[1] / "faults"
TRAIN = {"s1Size": 40, "s2Size": 64, "dSize": 64}
INFER = TRAIN | {"path": "infer"}
MLA = INFER | {"dSize": 512, "dSizeRope": 64, "gSize": 4}
PAGED = INFER | {"blockSize": 64, "blockTable": [[0]], "actualSeqKvlen": [60]}
PACKED = {"layout": "TND", "dSize": 64, "actualSeqQlen": [8, 20], "actualSeqKvlen": [10, 22]}
FP8 = INFER | {"dtype": "float8_e4m3fn"}


def make(problem, **sections):
    return explorer.plan({"kernel": "flash_attention", "problem": problem} | sections)


def load(name):
    return explorer.plan(json.loads((FAULTS / f"{name}.json").read_text()))


def fields(plan, kind):
    return [finding.field for finding in plan.check() if finding.kind == kind]


@pytest.mark.parametrize(
    ("problem", "field"),
    [
        (INFER | {"dtype": "float32"}, "dtype"),
        (INFER | {"dSize": 1024}, "dSize"),
        (INFER | {"dSize": 256, "dSizeV": 128}, "dSizeV"),
        (INFER | {"dSizeV": 32, "sparseMode": 4}, "sparseMode"),
        (INFER | {"dSize": 128, "dSizeRope": 32}, "dSizeRope"),
        (INFER | {"dSizeRope": 64}, "dSize"),
        (INFER | {"pseType": 1}, "pseType"),
        (INFER | {"pseType": 0, "hasSink": True}, "hasSink"),
        (INFER | {"dSize": 32, "hasSink": True}, "hasSink"),
        (INFER | {"hasSink": True, "innerPrecise": 2}, "innerPrecise"),
        (INFER | {"postQuant": "perTensor", "isPostQuantBF16": True}, "isPostQuantBF16"),
        (INFER | {"sparseMode": 4, "preTokens": -10, "nextTokens": 0}, "preTokens"),
        (INFER | {"sparseMode": 1, "attenMaskShapeType": 0, "gSize": 2}, "attenMaskShapeType"),
        (INFER | {"queryPaddingSize": 0}, "queryPaddingSize"),
        (INFER | {"kvPaddingSize": 0}, "kvPaddingSize"),
        (INFER | {"kvListSeqLens": [64, 3], "kvPrefixSize": 8}, "kvPrefixSize"),
        (MLA | {"n2Size": 2}, "n2Size"),
        (MLA | {"gSize": 3}, "gSize"),
        (MLA | {"sparseMode": 2}, "sparseMode"),
        (PAGED | {"blockSize": 7, "blockTable": [list(range(9))]}, "blockSize"),
        (PAGED | {"kvPrefixSize": 8}, "kvPrefixSize"),
        (PAGED | {"kvPaddingSize": 0}, "kvPaddingSize"),
        (PAGED | {"actualSeqKvlen": None}, "actualSeqKvlen"),
        (PAGED | {"dSizeV": 32}, "dSizeV"),
        (PACKED | {"path": "infer", "pseType": 0}, "pseType"),
        (PACKED | {"path": "infer", "actualSeqQlen": [8, 0]}, "actualSeqQlen"),
        (FP8 | {"sparseMode": 3}, "hasAttenMask"),
        (FP8 | {"postQuant": "perTensor"}, "postQuant"),
        (TRAIN | {"dtype": "float8_e4m3fn"}, "dtype"),
        (TRAIN | {"dtype": "hifloat8"}, "dtype"),
        (TRAIN | {"dtype": "float32", "hasSink": True}, "hasSink"),
        (PACKED | {"pseType": 2}, "pseType"),
        (PACKED | {"pseType": 2, "sparseMode": 8}, "qStartIdx"),
        (PACKED | {"s1Size": 16}, "s1Size"),
    ],
)
def test_a_refused_case_is_planned_and_the_field_is_named(problem, field):
    plan = make(problem)
    assert fields(plan, "host-refuses") == [field]
    assert plan.check()[0].severity == "error" and field in plan.check()[0].message


@pytest.mark.parametrize(
    "problem",
    [
        *(INFER, MLA, PAGED, FP8),
        INFER | {"hasSink": True},
        INFER | {"dSize": 192, "dSizeV": 128, "sparseMode": 4},
        INFER | {"sparseMode": 3, "preTokens": -10, "nextTokens": 0},
        INFER | {"kvListSeqLens": [64], "kvPrefixSize": 8},
        PAGED | {"dSize": 256, "s1Size": 1},
        PACKED | {"pseType": 2, "sparseMode": 8, "qStartIdx": 2},
        TRAIN | {"dtype": "hifloat8", "layout": "BSND", "n2Size": 40, "s1Size": 7200, "s2Size": 512, "dSize": 128},
    ],
)
def test_a_neighbour_of_a_refused_case_is_clean(problem):
    assert make(problem).check() == []


@pytest.mark.parametrize(
    ("name", "kind", "field"),
    [
        ("mode_without_mask", "host-refuses", "hasAttenMask"),
        ("page_size", "host-refuses", "blockSize"),
        ("tnd_total", "host-refuses", "s1Size"),
        ("fa_optionalDn", "illegal-tiling", "optionalDn"),
        ("fa_tnd_preTokens", "illegal-tiling", "preTokens"),
    ],
)
def test_a_saved_case_has_its_error(name, kind, field):
    assert [(found.kind, found.field) for found in load(name).check() if found.severity == "error"] == [(kind, field)]


@pytest.mark.parametrize(
    ("problem", "tiling", "field"),
    [
        (TRAIN | {"sparseMode": 2}, {"optionalDn": 1, "s1BaseSize": 32, "s2BaseSize": 8}, "optionalDn"),
        (PACKED | {"sparseMode": 7, "nextTokens": 0}, {"bandIndex": 0}, "bandIndex"),
        (PACKED | {"sparseMode": 8, "nextTokens": 0}, {"preTokens": 1}, "preTokens"),
        (TRAIN | {"sparseMode": 2}, {"s1BaseSize": 2048}, "s1BaseSize"),
        (PAGED | {"kvPrefixSize": 8}, {"mm2Kb": 0}, "mm2Kb"),
    ],
)
def test_an_override_that_spoils_the_run_is_an_error(problem, tiling, field):
    assert field in [found.field for found in make(problem, tiling=tiling).check() if found.severity == "error"]


def test_trailing_zeros_in_tnd_are_empty_batches():
    padded, plain = (
        make(PACKED | {"actualSeqQlen": totals, "actualSeqKvlen": totals})
        for totals in ([128, 256, 0], [128, 256, 256])
    )
    assert padded.check() == [] and padded.tiling == plain.tiling and padded.blocks.equals(plain.blocks)
    with pytest.raises(explorer.CaseError, match="0 follows 8"):
        make(PACKED | {"actualSeqQlen": [8, 0, 9], "actualSeqKvlen": [8, 9, 10]})


def test_another_chip_is_not_modelled_and_its_rules_are_not_guessed():
    plan = make(INFER | {"dtype": "float32"}, hardware={"chip": "910B3"})
    assert [(found.kind, found.severity) for found in plan.check()] == [("not-modelled", "warning")]


@pytest.mark.parametrize(
    ("changes", "is_newer"),
    [
        ({}, True),
        ({"sparseMode": 3}, True),
        ({"dSize": 192, "dSizeV": 128}, True),
        ({"sparseMode": 2}, False),
        ({"hasAttenMask": True}, False),
        ({"hasSink": True}, False),
        ({"s2Size": 2**17}, False),
    ],
)
def test_the_cases_of_the_newer_kernel_are_not_modelled(changes, is_newer):
    assert fields(make(INFER | {"dSize": 128} | changes), "not-modelled") == ["path"] * is_newer


def test_a_mask_with_two_axes_gets_a_note_in_inference():
    plan, mask = load("flat_mask"), np.load(FAULTS / "flat_mask.npy")
    assert plan.check() == []
    for given, is_noted in ((mask, True), (mask[None], False)):
        assert any("three or four axes" in note for note in plan.run({"attenMask": given}).notes) == is_noted


def test_a_page_size_without_a_table_is_paged():
    plan = load("pages_without_table")
    assert plan.definition.shape.page_table.max(axis=1).tolist() == [2, 5, 13]
    assert plan.log.buffers["key"].shape == (14, 128, 256)
    assert fields(plan, "not-checked") == ["blockTable"] and plan.run().ok


def test_a_tensor_list_has_a_record_for_each_task_and_not_for_each_task_and_tensor():
    log = load("fa_kv_list_memory").log
    assert (
        sum(len(records) for records in log.records if records.buffer.name.startswith("key")) == log.blocks.table.rows
    )


def test_a_tensor_of_a_list_is_located_in_its_own_batch():
    plan = make(INFER | {"kvListSeqLens": [64, 0, 30]})
    assert plan.locate("key2", 0).boIdx.tolist() == [2] and plan.locate("key1", 0).empty


@pytest.mark.parametrize(
    ("problem", "pages", "cause"),
    [
        (INFER | {"s2Size": 512}, {"blockSize": 1}, "would span"),
        (INFER | {"dSize": 72}, {"blockSize": 16, "paLayoutType": 2}, "Nz pages need"),
        (INFER | {"bSize": 128, "s2Size": 2**20}, {"blockSize": 16}, "would have"),
    ],
)
def test_pages_that_cannot_be_generated_leave_the_keys_whole(problem, pages, cause):
    plan, whole = make(problem | pages), make(problem)
    assert plan.tiling == whole.tiling and plan.log.buffers == whole.log.buffers
    added = [finding for finding in plan.check() if finding not in whole.check()]
    assert [finding.field for finding in added] == list(pages)
    assert all(finding.severity == "warning" and cause in finding.message for finding in added)


def test_a_given_table_with_unusable_pages_is_refused():
    with pytest.raises(explorer.CaseError, match=r"problem\.paLayoutType"):
        make(PAGED | {"dSize": 72, "paLayoutType": 2})


@pytest.mark.parametrize(("mode", "warns"), [(2, True), (3, False), (0, False)])
def test_a_decode_with_a_top_left_mask_gets_a_warning(mode, warns):
    sizes = {"bSize": 4, "s1Size": 1, "s2Size": 8192, "numHeads": 32, "numKeyValueHeads": 8, "dSize": 128}
    plan = explorer.plan({"kernel": "flash_attention", "problem": {"path": "infer", "sparseMode": mode, **sizes}})
    assert ["only the first of 8,192 keys" in finding.message for finding in plan.check()] == [True] * warns
