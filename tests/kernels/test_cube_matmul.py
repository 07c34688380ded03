"""cube_matmul beyond its vectors: the run, the loop over K, and a TCubeTiling as text."""

import json
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.basics.errors import InvalidValueError
from explorer.core.accesses.traffic import traffic_of
from explorer.core.cases.presets import presets
from explorer.core.checking.bounds import out_of_bounds
from explorer.cube.tiling import FIELD_NAMES, LAYOUT, SIZE_FIELDS
from explorer.kernels.cube_matmul.figures import l1_contents
from explorer.kernels.cube_matmul.struct_text import read_tiling, setter_calls
from tests.headless import open_page

SMALL = {"kernel": "cube_matmul", "problem": {"M": 8, "N": 8, "K": 8}}
V3_LINE = (
    "[INFO] OP(71,python):2025-03-01-10:00:00.123.456 [matmul_v3_base_tiling.cpp:310] mValue: 8 nValue: 256 "
    "kValue: 7168 singleCoreM: 16 singleCoreN: 128 singleCoreK: 7168 baseM: 16 baseN: 128 baseK: 128 "
    "stepM: 1 stepN: 1 stepKa: 4 stepKb: 4 depthA1: 8 depthB1: 8"
)


def plan_of(tiling=None, formulas=None, **problem):
    return explorer.plan(
        {"kernel": "cube_matmul", "problem": problem, "tiling": tiling or {}, "formulas": formulas or {}}
    )


def errors(plan):
    return [finding for finding in plan.check() if finding.severity == "error"]


def random_plan(seed):
    """A legal tiling with several blocks in a share, in any format, and with every kind of reuse in L1."""
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    problem = {side: int(rng.integers(1, 200)) for side in "MNK"}
    problem |= {flag: pick(False, True) for flag in ("transA", "transB", "hasBias", "broadcastB")}
    problem |= {"formatA": pick("ND", "NZ"), "formatB": pick("ND", "NZ"), "template": pick("Norm", "MDL")}
    problem |= {"dtype": pick("float16", "bfloat16", "float32", "int8"), "batch": pick(1, 2), "launch": "loop"}
    has_k_rows, is_norm = problem["transA"] or not problem["transB"], problem["template"] == "Norm"
    least_k = {"float32": 8, "int8": 16 if has_k_rows and is_norm else 32}.get(problem["dtype"], 16)
    tiling = {"singleCoreK": problem["K"], "baseK": pick(least_k, 32), "usedCoreNum": pick(1, 3)}
    tiling["iterateOrder"] = pick(0, 1)
    for side, name, k_rows in (("M", "A", problem["transA"]), ("N", "B", not problem["transB"])):
        step_k = pick(1, 2, 32)
        step = pick(1, 2, 3) if is_norm or step_k == 32 else 1
        share = pick(96, 160) if k_rows and problem[f"format{name}"] == "NZ" else pick(75, 96, 150)
        tiling |= {f"singleCore{side}": share, f"base{side}": 32, f"step{side}": step, f"stepK{name.lower()}": step_k}
        tiling[f"depth{name}1"] = int(rng.integers(1, 14)) if is_norm else step * step_k * (1 if step_k == 32 else 2)
    hardware = {"l1Size": 2**22}
    return explorer.plan({"kernel": "cube_matmul", "problem": problem, "tiling": tiling, "hardware": hardware})


@pytest.mark.parametrize("seed", range(150))
def test_a_legal_tiling_is_clean_and_computes_the_product(seed):
    plan = random_plan(seed)
    assert errors(plan) == []
    run, problem = plan.run(), plan.problem
    assert run.ok, run.summary()
    a, b = (run.inputs[name].astype(np.float64) for name in "ab")
    subscripts = f"...{'km' if problem.transA else 'mk'},...{'nk' if problem.transB else 'kn'}->...mn"
    expected = np.einsum(subscripts, a, b) + run.inputs.get("bias", 0)
    relative, absolute = (0, 0) if problem.dtype == "int8" else (2**-7, 1e-3)
    assert np.allclose(run.outputs["c"].astype(np.float64), expected, relative, absolute)


@pytest.mark.parametrize("seed", range(60))
def test_the_slices_add_up_to_their_blocks_and_stay_in_their_buffers(seed):
    plan = random_plan(seed)
    log, loop = plan.log, plan.log.blocks.loop
    slices = log.records_for(loop.unfold(log.blocks.table.positions))
    assert not any(any(out_of_bounds(records)) for records in slices if records.buffer.space != "GM")
    for name in "ab":
        loaded = plan.blocks[f"load{name.upper()}"].sum()
        for chunks in (log.records, slices, log.issued()):
            assert sum(records.payload().sum() for records in chunks if records.buffer.name == name) == loaded
    assert traffic_of(log.issued()).data_bytes == traffic_of(log.records).data_bytes


@pytest.mark.parametrize("seed", range(30))
def test_the_picture_of_l1_fits_l1_and_shows_what_is_fetched(seed):
    matmul = random_plan(seed).definition
    for operand in matmul.operands:
        for row in range(min(matmul.table.rows, 30)):
            pieces = {"loaded in this step": set(), "already in L1": set(), "in L1 for other base blocks": set()}
            for state, first, end, left, right in l1_contents(matmul, operand, row):
                pieces[state] |= {(i, k) for i in range(first, end) for k in range(left, right, operand.base_k)}
            assert bool(pieces["loaded in this step"]) == bool(matmul.table[f"load{operand.name.upper()}"][row])
            held = pieces["already in L1"] | pieces["in L1 for other base blocks"]
            assert len(held) <= operand.copy_pieces * operand.l1_copies


@pytest.mark.parametrize("seed", range(40))
def test_a_run_block_by_block_gives_the_product_too(seed):
    plan = explorer.plan(random_plan(seed).clean_case | {"formulas": {"offsetBias": "nOffset + 0"}})
    assert plan.definition.formulas.replaced and plan.run().ok


def test_a_wrong_offset_inside_the_buffer_is_found_by_check_and_run():
    plan = explorer.plan(presets("cube_matmul")["forgot-transpose"].case)
    assert [(finding.kind, finding.field) for finding in errors(plan)] == [("differs", "offsetB")]
    assert plan.run().mismatches["c"].any()


def test_an_offset_is_not_used_where_l1_already_holds_the_data():
    formulas = {"offsetB": "keptB == K ? 0 : nOffset"}
    plan = plan_of(formulas=formulas, M=1024, N=2048, K=256, template="MDL", dim=4)
    assert plan.log.blocks.changed_rows.any() and plan.run().ok


def test_an_offset_in_int32_overflows():
    plan = plan_of(formulas={"offsetC": "(int32_t)mOffset * (int32_t)N + nOffset"}, M=65536, N=49152, K=64)
    assert ("overflow", "offsetC") in {(finding.kind, finding.field) for finding in errors(plan)}


def test_a_share_that_cuts_a_strip_gives_a_wrong_result():
    assert not explorer.plan(presets("cube_matmul")["nz-share"].case).run().ok


def test_the_tiler_is_told_less_l1_than_the_rules_allow():
    plan = explorer.plan(presets("cube_matmul")["matmul-v3"].case)
    assert plan.usage.fill["L1"] == 1 and plan.check() == []


@pytest.mark.parametrize(
    ("problem", "field"),
    [
        ({"dtype": "int32"}, "dtype"),
        ({"dtype": "int8", "outDtype": "float16"}, "outDtype"),
        ({"biasDtype": "bfloat16"}, "biasDtype"),
    ],
)
def test_types_that_the_api_lacks_are_refused(problem, field):
    with pytest.raises(explorer.CaseError) as refusal:
        plan_of(M=16, N=16, K=16, **problem)
    assert refusal.value.field == f"problem.{field}"


def test_the_struct_has_the_words_of_the_compiled_tiler_in_order():
    vector = json.loads((Path(__file__).parents[1] / "vectors/cube_matmul.jsonl").read_text().splitlines()[0])
    assert tuple(vector["expect"]["tiling"]) == FIELD_NAMES and LAYOUT.itemsize == 200


def library_log(words):
    words = {name: value for name, value in words.items() if name != "usedCoreNum" and not name.startswith("db")}
    lines = (
        f"[INFO] ASCENDCKERNEL(9,main):2025-03-01 [tiling.cpp:88] MatmulTiling: {n:14}= {v}" for n, v in words.items()
    )
    return "\n".join(lines).replace("shareL1", "usedL1").replace("shareL0C", "usedL0C").replace("shareUb", "usedUB")


@pytest.mark.parametrize(
    "printed",
    [
        lambda tiling: library_log(vars(tiling)),
        lambda tiling: "\n".join(f"tiling.{name:14}= {value}" for name, value in vars(tiling).items()),
        lambda tiling: " ".join(map(str, vars(tiling).values())),
        lambda tiling: '"' + ", ".join(map(str, vars(tiling).values())) + '"',
        setter_calls,
    ],
)
def test_a_printed_tiling_comes_back_whole(printed):
    plan = plan_of(M=1000, N=2000, K=520, hasBias=True, batch=2)
    pasted = read_tiling(printed(plan.definition.tiling))
    assert explorer.plan(pasted.applied_to(SMALL)).tiling == plan.tiling
    assert not any("Not read" in note for note in pasted.notes)


def test_matmul_v3_replaces_the_library_s_draft():
    draft = library_log(vars(plan_of(M=8, N=256, K=7168, hasBias=True).definition.tiling))
    pasted = read_tiling(f"{draft}\n{V3_LINE}")
    case = pasted.applied_to(SMALL)
    assert case["problem"] == {"M": 8, "N": 256, "K": 7168, "hasBias": True, "template": "MDL", "launch": "loop"}
    assert case["tiling"].keys() == set(SIZE_FIELDS) and case["tiling"]["baseK"] == 128
    assert any("draft" in note for note in pasted.notes) and explorer.plan(case).check() == []


def test_seventy_words_hold_the_transposes_and_formats():
    words = [*vars(plan_of(M=64, N=64, K=64).definition.tiling).values(), *[0] * 20]
    words[57] = words[60] = 1
    assert read_tiling(" ".join(map(str, words))).problem == {
        "transA": False,
        "transB": True,
        "formatA": "NZ",
        "formatB": "ND",
        "template": "MDL",
        "launch": "loop",
    }


def test_the_spellings_of_the_quantised_matmuls():
    pasted = read_tiling("used_core_num: 20, depth_a1 8, stepka: 4, step_m: 1step_n: 2, db_l0c 1 iterateOrder: orderM")
    assert pasted.words == {
        "usedCoreNum": 20,
        "depthA1": 8,
        "stepKa": 4,
        "stepM": 1,
        "stepN": 2,
        "dbL0C": 1,
        "iterateOrder": 1,
    }


def test_what_is_not_read_is_named():
    notes = " ".join(read_tiling("baseM: 16 calOrder: 1\ntiling.L1Ratio = 0.5\nbaseM: 32").notes)
    assert "calOrder" in notes and "L1Ratio" in notes and "baseM more than once" in notes


@pytest.mark.parametrize(
    "value", ["128 * 4", "128u*4", "1 << 7", "2 * baseM", "130 & ~15", "4,096", "4'096", "1e3", "4k"]
)
def test_a_value_is_never_cut_to_its_first_number(value):
    with pytest.raises(InvalidValueError, match=r"line 2 has .*baseK"):
        read_tiling(f"tiling.set_baseM(64);\ntiling.set_baseK({value});")


@pytest.mark.parametrize("comment", ["// set_baseK(64);", "/* old:\r\nset_baseK(64); */", "\n# baseK = 64"])
def test_a_comment_sets_nothing(comment):
    pasted = read_tiling(f"tiling.set_baseK(128); {comment}\n[/src//a.cpp:3] baseM=16/baseN=32")
    assert pasted.words == {"baseK": 128, "baseM": 16, "baseN": 32}
    assert any("It is a comment" in note for note in pasted.notes)


@pytest.mark.parametrize("text", ["1 2 3", "no tiling here"])
def test_other_text_is_refused(text):
    with pytest.raises(InvalidValueError):
        read_tiling(text)


def test_the_page_opens_a_pasted_tiling_and_keeps_its_case_after_a_bad_one():
    app = open_page("cube_matmul", preset="tails", view="tcubetiling")
    state = app.session_state["page-state-cube_matmul"]
    app.text_area("cube_matmul-pasted").set_value(V3_LINE).run()
    assert state.draft["problem"]["K"] == 7168 and any("set_baseK(128);" in code.value for code in app.code)
    app.text_area("cube_matmul-pasted").set_value("baseM = 0").run()
    assert state.draft["tiling"]["baseM"] == 16 and any("tiling.baseM" in code.value for code in app.code)
