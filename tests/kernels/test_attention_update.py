"""attention_update against real attention, plain loops and hand-made faults."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.core.cases.presets import presets
from explorer.core.checking.shared import check_log
from explorer.hardware.chips import resolve_hardware
from explorer.kernels.attention_update.fields import FIELDS, GO_DTYPES, Problem
from explorer.kernels.attention_update.tiler import host_tiling
from explorer.kernels.attention_update.tiling import ub_bytes

SMALL = {"bsh": 150, "d": 24, "sp": 3, "updateType": 1, "dtype": "float16"}
SMALL_TILING = {"perCoreCount": 38, "perCorePerLoopCount": 16, "bshInLoop": 6}
LOGGED = {"bsh": 20000, "d": 128, "sp": 4, "updateType": 1, "dtype": "float16"}
LOGGED_WORDS = "4 128 64 313 281 4 3 96 25 89 96"


def make(problem=SMALL, tiling=None, **sections):
    return explorer.plan({"kernel": "attention_update", "problem": problem, "tiling": tiling or {}, **sections})


def found(plan):
    return {(finding.kind, finding.buffer or finding.field) for finding in plan.check()}


def problems(most_rows):
    return st.fixed_dictionaries(
        {
            "bsh": st.integers(0, most_rows),
            "d": st.integers(1, 64).map(lambda blocks: 8 * blocks),
            "sp": st.integers(1, 16),
            "updateType": st.integers(0, 1),
            "dtype": st.sampled_from(GO_DTYPES),
        }
    )


def attention(query, keys, values):
    exponentials = np.exp(query @ keys.T)
    totals = exponentials.sum(axis=1)
    return exponentials @ values / totals[:, None], np.log(totals)


@pytest.mark.parametrize(("dtype", "error"), [("float32", 1e-5), ("float16", 4e-3), ("bfloat16", 3e-2)])
def test_merging_split_keys_gives_attention_over_all_keys(dtype, error):
    rng = np.random.default_rng(1)
    query, keys, values = rng.normal(size=(150, 5)), rng.normal(size=(40, 5)), rng.normal(size=(40, 24))
    go, lse = zip(
        *(attention(query, keys[part], values[part]) for part in np.split(np.arange(40), [3, 29])), strict=True
    )
    run = make(SMALL | {"dtype": dtype}, SMALL_TILING).run({"lse": np.array(lse), "go": np.array(go)})
    out, merged = attention(query, keys, values)
    assert run.ok
    assert run.outputs["out"].dtype.name == dtype
    np.testing.assert_allclose(run.outputs["out"].astype(float), out, atol=error)
    np.testing.assert_allclose(run.outputs["lseOut"], merged, atol=1e-5)


def test_infinities_and_nan():
    inf, nan = np.inf, np.nan
    lse = np.array([[inf, 2], [-inf, 2], [inf, -inf], [nan, 2], [1000, 1000], [-inf, 2]], np.float32).T
    go = np.stack([np.full((6, 8), 1, np.float32), np.full((6, 8), 3, np.float32)])
    go[0, 5, 0] = inf
    run = make({"bsh": 6, "d": 8, "sp": 2, "updateType": 1, "dtype": "float32"}).run({"lse": lse, "go": go})
    np.testing.assert_allclose(run.outputs["lseOut"], [2, 2, nan, nan, 1000 + np.log(2), 2], rtol=1e-6)
    np.testing.assert_allclose(run.outputs["out"][:, 0], [3, 3, nan, nan, 2, nan], rtol=1e-4)
    assert run.outputs["out"][5, 1] == 3
    assert run.ok


def test_defaults_write_only_out():
    run = make({"bsh": 9, "d": 8, "sp": 2}).run()
    assert run.outputs.keys() == run.reference.keys() == {"out"}


def test_no_rows():
    plan = make(SMALL | {"bsh": 0})
    run = plan.run()
    assert (len(plan.blocks), plan.check(), len(plan.locate("go", 0))) == (0, [], 0)
    assert run.ok
    assert run.outputs["out"].shape == (0, 24)


def test_refusals_come_in_the_operators_order():
    problem = {"bsh": 1, "dtype": "int8", "d": 12, "updateType": 2, "sp": 0}
    for name in ("dtype", "d", "updateType", "sp"):
        with pytest.raises(explorer.CaseError) as refusal:
            make(problem)
        assert (refusal.value.field, refusal.value.code) == (f"problem.{name}", name)
        problem[name] = SMALL[name]


def test_ub_too_small_for_one_row():
    widest = {"bsh": 5, "d": 512, "sp": 16, "dtype": "float32"}
    assert make(widest, hardware={"ubSize": 70344}).tiling["bshInLoop"] == 1
    with pytest.raises(explorer.CaseError) as refusal:
        make(widest, hardware={"ubSize": 70343})
    assert (refusal.value.field, refusal.value.code) == ("hardware.ubSize", "ub-too-small")


@pytest.mark.parametrize("tiling", [{"bshInLoop": 1}, {"perCoreCount": 1}, {"perCoreLoops": 2**47}])
def test_too_many_blocks_are_refused_before_any_is_made(tiling):
    with pytest.raises(explorer.CaseError, match="the limit is"):
        make(SMALL | {"bsh": 2**32 if "perCoreLoops" not in tiling else 150}, tiling | {"perCoreLastLoopCount": 1})


def test_only_one_host_tiling_outgrows_ub():
    hardware = resolve_hardware({}, "950PR_9589", True)
    shapes = itertools.product(range(8, 513, 8), range(1, 17), (0, 1), GO_DTYPES)
    cases = (Problem(bsh=10**6, d=d, sp=sp, updateType=kind, dtype=dtype) for d, sp, kind, dtype in shapes)
    (problem,) = [case for case in cases if ub_bytes(host_tiling(case, hardware, {}), case.dtype) > hardware.ubSize]
    assert (problem.d, problem.sp, problem.updateType, problem.dtype) == (464, 16, 1, "float32")

    plan = make(problem.model_dump())
    assert plan.tiling["ubBytes"] == hardware.ubSize + 64
    assert [(finding.kind, finding.severity) for finding in plan.check()] == [("capacity", "warning")]
    by_hand = make(problem.model_dump(), {"bshInLoop": 5})
    assert [(finding.kind, finding.severity) for finding in by_hand.check()] == [("capacity", "error")]


@given(problems(300_000), st.integers(1, 72), st.integers(70344, 400_000))
def test_host_tilings_are_clean(problem, cores, ub_size):
    plan = make(problem, hardware={"vectorCores": cores, "ubSize": ub_size})
    expected = [("capacity", "warning")] * (plan.tiling["ubBytes"] > ub_size)
    assert [(finding.kind, finding.severity) for finding in plan.check()] == expected


@settings(max_examples=40)
@given(problems(60), st.integers(1, 70), st.integers(1, 20), st.integers(1, 20))
def test_a_legal_tiling_never_changes_a_value(problem, share, first, second):
    tiling = {"perCoreCount": share, "perCorePerLoopCount": max(first, second), "bshInLoop": min(first, second)}
    plan = make(problem, tiling, hardware={"ubSize": 2**21})
    run = plan.run()
    assert plan.check() == []
    assert run.ok
    for name, output in make(problem).run().outputs.items():
        assert output.tobytes() == run.outputs[name].tobytes()


def walk(tiling):
    """(core, first row, rows) of each inner pass, by plain loops."""
    for core in range(tiling["usedCoreNum"]):
        kind = "lastCore" if core == tiling["usedCoreNum"] - 1 else "perCore"
        full = min(tiling["perCorePerLoopCount"], tiling[f"{kind}Count"])
        sizes = [full] * tiling[f"{kind}Loops"]
        sizes[-1:] = [tiling[f"{kind}LastLoopCount"]] * bool(sizes)
        row = core * tiling["perCoreCount"]
        for size in sizes if full > 0 else ():
            inner = min(tiling["bshInLoop"], full)
            yield from ([core, row + done, min(inner, size - done)] for done in range(0, size, inner))
            row += size


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(FIELDS[2:]), st.integers(1, 24), max_size=9), st.integers(0, 60))
def test_hand_set_fields_steer_the_loops(tiling, rows):
    plan = make(SMALL | {"bsh": rows}, tiling, hardware={"vectorCores": 6})
    passes = list(walk(plan.tiling)) if rows else []
    assert plan.tiling.items() >= tiling.items()
    assert plan.blocks[["core", "firstRow", "bshInLoopNum"]].to_numpy().tolist() == passes

    writes = np.bincount([row for _, first, count in passes for row in range(first, first + count)], minlength=rows)
    faults = {
        "never-written": (writes[:rows] == 0).any(),
        "written-twice": (writes[:rows] > 1).any(),
        "out-of-bounds": writes[rows:].any(),
    }
    assert {kind for kind, buffer in found(plan) if buffer == "out"} == {kind for kind in faults if faults[kind]}
    if any(faults.values()):
        assert "illegal-tiling" in {kind for kind, _ in found(plan)}
    if faults["never-written"] or faults["out-of-bounds"]:
        assert not plan.run().ok


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.dictionaries(st.sampled_from(FIELDS), st.integers(1, 45), max_size=3), st.integers(100, 300))
def test_checking_ub_on_two_cores_finds_what_checking_all_cores_finds(changes, rows):
    plan = make(SMALL | {"bsh": rows}, SMALL_TILING | changes)
    assert list(plan.definition.log_findings()) == list(check_log(plan.log, plan.hardware))


def test_a_fault_in_ub_is_counted_on_all_cores():
    plan = make(SMALL, SMALL_TILING | {"perCoreLastLoopCount": 20})
    (overrun, *_) = (one for one in plan.check() if (one.kind, one.buffer) == ("out-of-bounds", "lseUb"))
    assert (plan.tiling["usedCoreNum"], overrun.count) == (4, 3)


def test_a_decoded_struct_is_a_tiling():
    decoded = explorer.decode_tiling("attention_update", LOGGED_WORDS)
    assert make(LOGGED).tiling.items() >= decoded.items()
    assert make(LOGGED, decoded).check() == []


@pytest.mark.parametrize("name", [*FIELDS, "tilingKey"])
@pytest.mark.parametrize("change", [-1, 1])
def test_one_wrong_field_in_a_whole_tiling_is_illegal(name, change):
    tiling = {key: value for key, value in make(SMALL, SMALL_TILING).tiling.items() if key in (*FIELDS, "tilingKey")}
    tiling[name] += 11 if (name, change) == ("bshInLoop", 1) else change
    plan = make(SMALL, tiling)
    is_legal = (name, change) == ("bshInLoop", -1)
    assert ("illegal-tiling" in {kind for kind, _ in found(plan)}) != is_legal
    assert plan.run().outputs["out"].shape == (150, 24)


def test_a_forced_core_count_can_leave_the_last_core_less_than_nothing():
    plan = make(SMALL | {"bsh": 10}, {"usedCoreNum": 8})
    assert (plan.tiling["perCoreCount"], plan.tiling["lastCoreCount"]) == (2, -4)
    assert found(plan) >= {("illegal-tiling", "usedCoreNum"), ("out-of-bounds", "out")}


def test_a_long_last_pass_overruns_every_part():
    plan = make(LOGGED, {"lastCoreLastLoopCount": 96})
    overruns = {finding.buffer: (finding.core, finding.address) for finding in plan.check() if finding.buffer}
    assert overruns == {"lse": (63, 20000), "lseOut": (63, 20000), "go": (63, 2560000), "out": (63, 2560000)}
    assert plan.blocks.eval("lseGmOffset + perLoopCount").max() == 20007


def test_an_overrun_reads_poison_and_not_the_next_part():
    plan = make(SMALL | {"sp": 2}, SMALL_TILING, formulas={"lseGmOffset": "firstRow + 1"})
    out = plan.run().outputs["out"]
    assert np.flatnonzero(np.isnan(out).any(axis=1)).tolist() == [149]


def test_a_core_that_overruns_spoils_the_next_cores_first_rows():
    plan = make(SMALL, SMALL_TILING | {"perCoreCount": 39}, formulas={"bshInLoopNum": "innerRows"})
    spoiled = np.flatnonzero(plan.run().mismatches["out"].any(axis=1))
    assert ("written-twice", "out") in found(plan)
    assert spoiled.tolist() == [39 * core + row for core in (1, 2, 3) for row in range(5)]


@pytest.mark.parametrize("part", range(3))
def test_locate_counts_through_the_parts(part):
    plan = make(SMALL, SMALL_TILING)

    def blocks(buffer, index):
        return plan.locate(buffer, index)[["core", "step"]].to_numpy().tolist()

    # Row 61 is row 23 of core 1: its second outer pass begins at step 3, and the row is in the next inner pass.
    assert blocks("go", (part * 150 + 61) * 24 + 5) == blocks("out", 61 * 24) == [[1, 4]]
    assert blocks("lse", part * 150 + 61) == blocks("lseOut", 61) == [[1, 3]]
    assert blocks("lse", 450) == blocks("go", -1) == []


@pytest.mark.parametrize(
    ("name", "formula", "finding"),
    [
        ("lseGmOffset", "core * perCoreCount", ("never-written", "lseOut")),
        ("perLoopCount", "coreLoops", ("never-written", "lseOut")),
        ("bshAlignNum", "perLoopCount", ("misaligned", "lseUb")),
        ("bshAlignNum", "8", ("buffer-overlap", "lseUb")),
        ("bshAlignNum", "24", ("out-of-bounds", "weightUb")),
        ("lseUbOffset", "0", ("differs", "lseUbOffset")),
        ("lseUbOffset", "bshInLoopCount * 8", ("uninitialised-read", "weightUb")),
        ("bshInLoopNum", "innerRows - 1", ("never-written", "out")),
        ("goOffset", "firstRow * dAlignNum", ("never-written", "out")),
        ("dAlignNum", "d", ("misaligned", "goUb")),
        ("goAlignNum", "bshInLoopNum * d", ("buffer-overlap", "goUb")),
    ],
)
def test_a_wrong_formula_is_found_and_spoils_the_run(name, formula, finding):
    plan = make(SMALL, SMALL_TILING, formulas={name: formula})
    assert finding in found(plan)
    assert plan.run().mismatches["out"].any()


@pytest.mark.parametrize("formula", ["bshInLoopCount * 6 + 1", "bshInLoopCount * 8"])
def test_a_read_past_the_computed_weights_is_reported_once(formula):
    findings = make(SMALL, SMALL_TILING, formulas={"lseUbOffset": formula}).check()
    assert [finding.field for finding in findings if finding.kind == "uninitialised-read"] == ["lseUbOffset"]


@pytest.mark.parametrize("name", make().log.blocks.formulas.built_in)
def test_no_formula_can_crash_a_run(name):
    built_in = make().log.blocks.formulas.built_in[name]
    for formula in ("0", "-3", f"({built_in}) + 1", f"({built_in}) * 2 - 1", "1L << 62", "~0UL", "-(1L << 62)"):
        plan = make(SMALL | {"bsh": 70}, SMALL_TILING, formulas={name: formula})
        assert ("differs", name) in found(plan)
        if plan.runner.memory_bytes() < 2**30:
            assert plan.run().outputs["out"].shape == (70, 24)


def test_seeded_lse_of_a_few_rows_is_the_runs():
    plan = make()
    assert np.array_equal(plan.runner.seeded_lse(range(61, 67), seed=5), plan.run(seed=5).inputs["lse"][:, 61:67])


@pytest.mark.parametrize("name", presets("attention_update"))
def test_presets(name):
    preset = presets("attention_update")[name]
    plan = explorer.plan(preset.case)
    assert any(finding.severity == "error" for finding in plan.check()) == preset.broken
    assert plan.kernel.columns.keys() == set(plan.blocks) - {"core", "step"}
    if name != "production":
        assert plan.run().ok != preset.broken


def test_cores_that_work_together_compute_what_single_cores_do(monkeypatch):
    problem = {"bsh": 5003, "d": 40, "sp": 3, "updateType": 1, "dtype": "float16"}
    for formulas in (
        {},
        {"goOffset": "core * perCoreCount * d + 8"},
        {"goOffset": "core * core * d"},
        {"lseUbOffset": "1"},
    ):
        plan = explorer.plan({"kernel": "attention_update", "problem": problem, "formulas": formulas})
        together = plan.run()
        with monkeypatch.context() as patch:
            patch.setattr("explorer.kernels.attention_update.crews.LARGEST_CREW", 1)
            alone = plan.run()
        np.testing.assert_equal(together.outputs, alone.outputs)
        assert together.out_of_bounds_counts == alone.out_of_bounds_counts and together.ok == (not formulas)
