"""The API's head counts, and the pictures that the page opens on."""

from itertools import product

import numpy as np
import pytest

import explorer
from explorer.core.cases.document import to_link
from explorer.kernels.flash_attention.fields import Problem
from explorer.kernels.flash_attention.figures.requests import is_decode, request_shapes
from explorer.kernels.flash_attention.heads import count_heads
from tests.headless import open_page

NAMES = "numHeads", "numKeyValueHeads", "n2Size", "gSize"


def case(**problem):
    return {"kernel": "flash_attention", "problem": {"s1Size": 40, "s2Size": 200, "dSize": 64, **problem}}


def test_every_mix_of_fields_gives_the_simplest_counts_that_fit_or_is_refused():
    some = None, 1, 2, 3, 6
    for heads, key_heads, n2, g in product(some, (0, *some), some, some):
        fitting = [
            (group, keys)
            for group, keys in product(range(1, 7), repeat=2)
            if heads in (None, group * keys)
            and (key_heads in (None, keys) or (key_heads, group) == (0, 1))
            and n2 in (None, keys)
            and g in (None, group)
        ]
        given = dict(zip(NAMES, (heads, key_heads, n2, g), strict=True))
        problem = Problem.parse({"dSize": 64, **given}, "problem")
        if fitting:
            group, keys = min(fitting)
            assert count_heads(problem) == (group * keys, keys, keys, group)
        else:
            with pytest.raises(explorer.CaseError) as refusal:
                count_heads(problem)
            assert given[refusal.value.field.removeprefix("problem.")] is not None


def test_a_non_divisor_names_its_field():
    with pytest.raises(explorer.CaseError, match=r"does not divide numHeads \(32\)") as refusal:
        explorer.plan(case(numHeads=32, numKeyValueHeads=5))
    assert refusal.value.field == "problem.numKeyValueHeads"


@pytest.mark.parametrize("path", ["train", "infer"])
def test_the_api_names_plan_and_run_grouped_heads(path):
    given = case(path=path, numHeads=6, numKeyValueHeads=2)
    plan, same = explorer.plan(given), explorer.plan(case(path=path, n2Size=2, gSize=3))
    assert plan.blocks.equals(same.blocks) and plan.tiling == same.tiling
    assert plan.clean_case["problem"] == given["problem"]
    run = plan.run()
    query, key, value = (run.inputs[name].astype(float) for name in ("query", "key", "value"))
    weights = np.exp(query @ key.repeat(3, 1).swapaxes(2, 3) / 8)
    expected = weights / weights.sum(-1, keepdims=True) @ value.repeat(3, 1)
    np.testing.assert_allclose(run.outputs["attentionOut"], expected, atol=5e-3)


def test_a_refusal_of_the_host_names_the_field_that_was_given():
    plan = explorer.plan(case(path="infer", s1Size=1, dSize=512, dSizeRope=64, numHeads=6, numKeyValueHeads=2))
    assert {found.field for found in plan.check() if found.kind == "host-refuses"} == set(NAMES[:2])


def test_a_sweep_varies_the_api_names():
    swept = explorer.sweep(case(numHeads=8, numKeyValueHeads=2), {"numHeads": [2, 4, 8]})
    assert np.ravel(swept.blocks).tolist() == [len(explorer.plan(case(n2Size=2, gSize=g)).blocks) for g in (1, 2, 4)]


@pytest.mark.parametrize(("key_heads", "tiling"), [(4, {}), (1, {"splitKVNum": 3}), (2, {"isGqa": 0})])
def test_the_requests_picture_covers_each_key_once_in_the_colour_of_its_core(key_heads, tiling):
    lengths = [3000, 17, 0, 1290]
    problem = {"path": "infer", "bSize": 4, "s1Size": 1, "s2Size": 3000, "actualSeqKvlen": lengths}
    plan = explorer.plan(case(**problem, numHeads=8, numKeyValueHeads=key_heads) | {"tiling": tiling})
    drawn, expected = np.full((2, 4, 3000), -1)
    for task, top, bottom, left, right in zip(*request_shapes(plan.definition, 0), strict=True):
        assert (drawn[top:bottom, left:right] < 0).all()
        drawn[top:bottom, left:right] = plan.definition.table["core"][task]
    for tile in plan.blocks.query("headIdx == 0").itertuples():
        expected[tile.boIdx, tile.s2Offset : tile.s2Offset + tile.s2RealSize] = tile.core
    assert is_decode(plan.definition) and (drawn == expected).all() and (drawn >= 0).sum(1).tolist() == lengths


def test_the_form_takes_the_api_names_in_place_of_the_tilings():
    app = open_page("flash_attention", case=to_link(case(n2Size=2, gSize=2)))
    app.text_input("flash_attention-problem-numHeads").set_value("12").run()
    app.text_input("flash_attention-problem-numKeyValueHeads").set_value("3").run()
    assert app.session_state["page-state-flash_attention"].draft["problem"].keys() & set(NAMES) == set(NAMES[:2])
    assert not app.error and app.text_input("flash_attention-problem-gSize").placeholder == "4"
