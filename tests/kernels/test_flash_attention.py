import itertools
import subprocess

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import explorer
from explorer.core.cases.presets import presets
from explorer.kernels.flash_attention import balancing, folding, shared_params
from tests.c_compiler import compile_c
from tests.kernels import attention_oracle as oracle

CAUSAL = {"bSize": 1, "n2Size": 2, "gSize": 2, "s1Size": 300, "s2Size": 300, "dSize": 32, "sparseMode": 2}


def make(problem=CAUSAL, **sections):
    return explorer.plan({"kernel": "flash_attention", "problem": problem, "hardware": {"cubeCores": 4}} | sections)


def findings(plan):
    """These tests also plan what the operator would refuse."""
    return [finding for finding in plan.check() if finding.kind != "host-refuses"]


def errors(plan):
    return [finding for finding in findings(plan) if finding.severity == "error"]


def assert_matches_the_oracle(plan, problem):
    run = plan.run()
    output = run.outputs["attentionOut"]
    expected, logs = oracle.attention(problem, run.inputs, output.shape)
    bound = {"int8": 1, "float32": 1e-4, "float16": 4e-3, "bfloat16": 4e-2}[output.dtype.name]
    np.testing.assert_allclose(output.astype(float), expected, rtol=bound * (bound < 1), atol=bound)
    if "softmaxLse" in run.outputs:
        found = run.outputs["softmaxLse"].ravel()
    else:
        maximum, total = (run.outputs[name].reshape(-1, 8)[:, 7] for name in ("softmaxMax", "softmaxSum"))
        found = np.where(maximum < -1e38, np.inf, maximum + np.log(total))
    np.testing.assert_allclose(np.sort(found[found < np.inf]), sorted(logs.values()), atol=1e-3)
    assert run.ok, run.summary()


def accepted(case):
    try:
        return explorer.plan(case)
    except explorer.CaseError as refusal:
        assert refusal.field.startswith("problem.")
        assume(False)


@settings(max_examples=100)
@given(oracle.cases("train"))
def test_training_equals_attention_by_definition(case):
    plan = accepted(case)
    assert errors(plan) == []
    assert_matches_the_oracle(plan, case["problem"])


@settings(max_examples=120)
@given(oracle.cases("infer"))
def test_inference_equals_attention_by_definition(case):
    plan = accepted(case)
    if errors(plan):
        # Rows merged head by head take their key range from their first row, which a later head's rows can miss.
        assert plan.definition.merged and plan.problem.layout == "BNSD" and plan.log.blocks.table["mergedRow"].any()
        assert [finding.kind for finding in errors(plan)] == ["illegal-tiling"]
    else:
        assert_matches_the_oracle(plan, case["problem"])


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"s1Size": 1600, "s2Size": 1700, "sparseMode": 3}, {"optionalDn": 1}),
        ({"s1Size": 1700, "s2Size": 1540, "sparseMode": 3}, {"optionalDn": 1, "implMode": 2}),
        ({"s1Size": 400, "s2Size": 700, "sparseMode": 6, "prefix": [500]}, {"compressMode": 4}),
        ({"s1Size": 300, "s2Size": 600, "dtype": "float8_e5m2"}, {"s2BaseSize": 128}),
        ({"path": "infer", "s1Size": 300, "s2Size": 270, "sparseMode": 3, "dtype": "float8_e4m3fn"}, {"isGqa": 0}),
        ({"path": "infer", "s1Size": 1, "s2Size": 900, "sparseMode": 3, "hasSink": True}, {"splitKVNum": 3}),
    ],
)
def test_the_hosts_own_tilings_run(changes, expected):
    problem = CAUSAL | {"n2Size": 1, "gSize": 1, "layout": "BNSD", "hasAttenMask": True} | changes
    plan = make(problem)
    assert {name: plan.tiling[name] for name in expected} == expected
    assert findings(plan) == []
    assert_matches_the_oracle(plan, problem)


@settings(max_examples=40)
@given(oracle.cases("train") | oracle.cases("infer"), st.integers(1, 20), st.sampled_from(["s2EndIdx", "s2StartIdx"]))
def test_skipped_scores_are_counted_exactly(case, cut, edge):
    built_in = accepted(case)
    assume(not built_in.definition.merged and "kvPrefixSize" not in case["problem"])
    text = built_in.log.blocks.formulas.built_in[edge]
    plan = explorer.plan(case | {"formulas": {edge: f"({text}) {'-' if edge == 's2EndIdx' else '+'} {cut}"}})
    unseen = {
        (batch, head): ~plan.mask(batch)
        for batch in range(plan.definition.shape.batches)
        for head in range(plan.definition.shape.heads)
    }
    for tile in plan.blocks.itertuples():
        unseen[tile.boIdx, tile.headIdx][tile.s1Offset :, tile.s2Offset :][: tile.s1RealSize, : tile.s2RealSize] = False
    reported = [found.count for found in errors(plan) if "never be computed" in found.message]
    assert sum(reported) == sum(map(np.sum, unseen.values()))


def test_locate_and_explain_see_inside_the_folded_loop():
    plan = make()
    blocks, element = plan.blocks, (300 + 130) * 32 + 5
    expected = blocks[(blocks.keyOffset <= element) & (element < blocks.keyOffset + 32 * blocks.s2RealSize)]
    assert len(expected) == 4 and plan.locate("key", element).equals(expected)
    for tile in expected.itertuples():
        assert plan.explain("keyOffset", tile.core, tile.step).endswith(f"= {tile.keyOffset}")
        assert plan.definition.tile_at(0, tile.headIdx, tile.s1Offset + 1, 130) == (tile.core, tile.step)
    assert plan.definition.tile_at(0, 0, 0, 200) is None
    with pytest.raises(explorer.CaseError, match="no tile"):
        plan.explain("keyOffset", 0, 999)


def test_a_fault_in_the_middle_of_a_key_loop_is_found_across_stretches(monkeypatch):
    monkeypatch.setattr(folding, "TILES_AT_ONCE", 7)
    formulas = {"valueOffset": "s2LoopCount == 2 ? -1 - n2oIdx : (n2oIdx * s2Size + s2Offset) * dSizeV"}
    plan = make(CAUSAL | {"s2Size": 700, "sparseMode": 0}, formulas=formulas)
    found = {finding.kind: finding for finding in errors(plan)}
    assert (found["out-of-bounds"].address, found["out-of-bounds"].count, found["differs"].count) == (-2, 12, 12)
    assert not plan.run().ok


@pytest.mark.parametrize(
    "name", ["queryOffset", "keyOffset", "valueOffset", "attenMaskOffset", "attentionOutOffset1", "softmaxOffset"]
)
def test_a_replaced_offset_changes_the_run(name):
    plan = make(formulas={name: f"({make().log.blocks.formulas.built_in[name]}) + 8"})
    assert "differs" in {finding.kind for finding in errors(plan)}
    assert any(mask.any() for mask in plan.run().mismatches.values())


def test_a_users_mask_decides_inside_the_tiles_and_the_tokens_choose_them():
    mask = np.random.default_rng(0).random((300, 300)) < 0.5
    mask[7] = True
    run = make(CAUSAL | {"sparseMode": 1, "innerPrecise": 2, "dtype": "float32"}).run({"attenMask": mask})
    query, key, value = (run.inputs[name][0, 0] for name in ("query", "key", "value"))
    weights = np.exp(query @ key.T / 32**0.5) * ~mask
    expected = weights @ value / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    np.testing.assert_allclose(run.outputs["attentionOut"][0, 0], expected, atol=1e-4)
    assert run.ok
    run = make(CAUSAL | {"sparseMode": 0, "nextTokens": 0}).run({"attenMask": mask})
    assert not run.ok and "skipped tiles" in run.notes[-1]


def test_the_production_case_is_checked_whole_without_unfolding():
    plan = explorer.plan(presets("flash_attention")["production"].case)
    assert (plan.log.blocks.count, plan.log.blocks.table.rows, plan.check()) == (8 * 32 * 256 * 257 // 2, 65536, [])
    assert len(plan.locate("key", 0)) == 256


@pytest.mark.parametrize(
    ("problem", "tiling", "field", "text"),
    [
        ({"path": "infer", "dSize": 65536 + 64}, {}, "dSize", "reads 64"),
        ({}, {"splitCoreMode": 2}, "splitCoreMode", "reads 0"),
        ({}, {"coreNum": 5}, "coreNum", "has only 4"),
        ({}, {"sparseType": 4, "s1SparseValidSize": 0}, "s2StartIdx", "never be computed"),
        ({"path": "infer", "s1Size": 2}, {"splitKVNum": 2}, "splitKVNum", "S1 = 1"),
    ],
)
def test_a_bad_value_is_planned_and_named(problem, tiling, field, text):
    assert any(
        found.field == field and text in found.message for found in errors(make(CAUSAL | problem, tiling=tiling))
    )


def test_a_page_outside_the_cache_is_out_of_bounds():
    pages = {"path": "infer", "blockSize": 64, "blockTable": "0, 1, -1, 3, 4"}
    assert {(found.kind, found.buffer) for found in errors(make(CAUSAL | pages))} == {
        ("out-of-bounds", "key"),
        ("out-of-bounds", "value"),
    }


@given(st.lists(st.integers(1, 9), min_size=1, max_size=8), st.integers(1, 4))
def test_the_lightest_maximum_is_optimal(weights, cores):
    def heaviest(starts):
        return max(sum(weights[start:stop]) for start, stop in itertools.pairwise([*starts, len(weights)]))

    cuts = itertools.combinations_with_replacement(range(len(weights) + 1), cores - 1)
    assert heaviest(balancing.lightest_maximum(np.array(weights), cores)) == min(heaviest([0, *cut]) for cut in cuts)


@pytest.mark.parametrize(("name", "size"), [("training", 144), ("inference", 176), ("paged inference", 192)])
def test_the_shared_struct_is_laid_out_as_a_c_compiler_does(name, size, tmp_path):
    struct = shared_params.STRUCTS[name]
    members = [member for member in struct.members if member.ctype != "float"]
    fields = "".join(
        f"{m.ctype} {m.name}{f':{m.bits}' if m.bits < 32 and m.ctype != 'bool' else ''};" for m in struct.members
    )
    probes = "".join(f"{{ struct S s; memset(&s, 0, sizeof s); s.{m.name} = 1; show(&s); }}" for m in members)
    (tmp_path / "s.c").write_text(
        "#include <stdint.h>\n#include <stdio.h>\n#include <string.h>\n#include <stdbool.h>\n"
        f"struct S {{ {fields} }};"
        "void show(void *p) { unsigned char *b = p; int i = 0;"
        'while (!(b[i / 8] >> i % 8 & 1)) i++; printf("%d ", i); }'
        f'int main() {{ {probes} printf("%zu", sizeof(struct S)); }}'
    )
    compile_c(tmp_path / "s.c")
    measured = list(map(int, subprocess.check_output([tmp_path / "s"]).split()))
    assert measured == [*(member.first_bit for member in members), struct.size] and struct.size == size
