"""The shortcuts for plans with many tasks must give what the plain checks give."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import explorer
from explorer.core.accesses.boxes import Boxes
from explorer.core.checking.shared import check_log
from explorer.kernels.flash_attention import folding, shortcuts
from explorer.kernels.flash_attention.skipped_scores import kept_in_tasks
from tests.kernels import attention_oracle as oracle
from tests.kernels.test_attention_overrides import tampered

MANY_HEADS = {"bSize": 2, "n2Size": 16, "gSize": 2, "s1Size": 600, "s2Size": 600, "dSize": 32, "sparseMode": 2}


def many_heads(layout="BNSD", tiling=None, **sections):
    problem, tiling = MANY_HEADS | {"layout": layout}, {"s1BaseSize": 16} | (tiling or {})
    plan = explorer.plan({"kernel": "flash_attention", "problem": problem, "tiling": tiling, **sections})
    assert plan.log.blocks.table.rows >= shortcuts.LEAST_TASKS
    return plan


def tampered_plan(data, path, seed):
    try:
        plan = explorer.plan(tampered(data.draw(oracle.cases(path)), seed))
    except explorer.CaseError:
        assume(False)
    assume(plan.log.blocks.table.rows)
    return plan


@pytest.mark.parametrize("path", ["train", "infer"])
@settings(max_examples=60)
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_any_case_gets_the_same_findings(path, data, seed):
    plan = tampered_plan(data, path, seed)
    try:
        expected = list(check_log(plan.log, plan.hardware))
    except explorer.CaseError:
        assume(False)
    with mock.patch.object(shortcuts, "LEAST_TASKS", 0):
        assert list(shortcuts.shared_findings(plan.log, plan.hardware)) == expected


def reach(log, tables):
    """The lowest and the highest address of each site."""
    found = {}
    for table in tables:
        for site, records in enumerate(log.records_for(table)):
            found.setdefault(site, []).extend(np.concatenate(records.boxes.take(records.boxes.live).span()).tolist())
    return {site: (min(ends), max(ends)) for site, ends in found.items() if ends}


@pytest.mark.parametrize("path", ["train", "infer"])
@settings(max_examples=60)
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_the_outer_heads_reach_as_far_as_all_heads(path, data, seed):
    log = tampered_plan(data, path, seed).log
    assume(log.blocks.loop.edges_suffice)
    assert reach(log, [log.blocks.table, shortcuts.outer_edges(log)]) == reach(log, log.blocks.loop.edges())


@pytest.mark.parametrize("layout", ["BNSD", "BSH", "SBH"])
@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({}, set()),
        ({"tiling": {"sparseStartIdx": [1, 900]}}, {"never-written"}),
        ({"tiling": {"sparseStartIdx": [0, 900, 899]}}, {"written-twice"}),
        ({"formulas": {"attentionOutOffset1": "attentionOutOffset"}}, {"differs", "written-twice", "never-written"}),
        ({"tiling": {"mm1Kb": 2**20}}, {"out-of-bounds"}),
    ],
)
def test_faults_in_a_plan_with_many_tasks_are_named_as_in_any_other(layout, changes, kinds):
    plan = many_heads(layout, **changes)
    found = list(plan.definition.log_findings())
    assert {finding.kind for finding in found} == kinds
    assert found == list(check_log(plan.log, plan.hardware))


def test_a_loop_too_long_to_walk_has_its_faults_counted_in_all_heads(monkeypatch):
    monkeypatch.setattr(folding, "MAX_WALKED_TILES", 100)
    plan = many_heads(tiling={"mm1Kb": 2**20})
    found = list(plan.definition.log_findings())
    assert [finding.kind for finding in found] == ["out-of-bounds", "not-checked"]
    assert found == list(check_log(plan.log, plan.hardware))


def elements(boxes):
    return sorted(
        box.offset + row * box.strides[0] + column
        for box in boxes
        for row in range(box.extents[0])
        for column in range(box.extents[1])
    )


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(-1, 3)), min_size=1), st.integers(1, 3), st.integers(1, 3))
def test_joined_rows_hold_each_element_as_often(starts, width, pitch):
    offsets, rows = np.array(starts).T
    boxes = Boxes.of(offsets, [rows, width], [pitch, 1])
    assert elements(shortcuts.joined_rows([boxes], np.argsort(offsets))) == elements(boxes)


def test_the_writes_of_a_sound_plan_join_into_one_box():
    log = many_heads().log
    sites = [records.boxes for records in log.writes_to("attentionOut")]
    runs = shortcuts.joined_rows(sites, np.argsort(log.blocks.table["multiCoreInnerIdx"]))
    assert list(runs) == [(0, (2 * 32 * 600, 32), (32, 1))]


@pytest.mark.parametrize("right", ["s2EndIdx", "s2EndIdx - 40 * (headIdx == 5)"])
def test_kept_scores_are_counted_for_each_head_that_differs(right):
    attention = many_heads().definition
    table, rules = attention.table, attention.shape.rules
    edges = table["s1Offset"], table.evaluate("s1Offset + s1RealSize"), 0, table.evaluate(right)
    assert np.array_equal(kept_in_tasks(rules, table, *edges), rules.take(table["boIdx"]).kept(*edges))
