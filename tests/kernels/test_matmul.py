from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.core.cases.presets import presets
from explorer.core.checking.shared import check_log
from explorer.kernels.matmul import rules
from explorer.kernels.matmul.calls import SIZES, operation_of, sizes_at
from explorer.kernels.matmul.figures import buffer_view
from explorer.kernels.matmul.journey import Journey, address_of, sample

PRESETS = presets("matmul")
TAILS = PRESETS["tails"].case
CHIPS = ["910B2", PRESETS["ascend-950"].case["hardware"]["chip"]]
BUFFERS = ("a", "b", "c", "aL1", "bL1", "aL0", "bL0", "cL0")


def plan_of(rows, columns, depth, hardware=None, **tiling):
    problem = {"M": rows, "N": columns, "K": depth}
    return explorer.plan({"kernel": "matmul", "problem": problem, "hardware": hardware or {}, "tiling": tiling})


def with_formulas(**formulas):
    return explorer.plan({**TAILS, "formulas": formulas})


def errors(plan):
    return {(finding.kind, finding.field) for finding in plan.check() if finding.severity == "error"}


def assert_equals_numpy(plan):
    """Small integers, so that every order of summing gives the same bits."""
    problem, rng = plan.problem, np.random.default_rng(0)
    a, b = rng.integers(-3, 4, (problem.M, problem.K)), rng.integers(-3, 4, (problem.K, problem.N))
    run = plan.run({"a": a, "b": b})
    np.testing.assert_array_equal(run.outputs["c"], (a @ b).astype(np.float16))
    assert run.ok
    assert not errors(plan)


sides, tile_sides = st.integers(1, 100), st.sampled_from([16, 32, 48])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(sides, sides, st.integers(1, 200), tile_sides, tile_sides, tile_sides, st.integers(0, 3), st.sampled_from(CHIPS))
def test_ragged_shapes_equal_numpy(rows, columns, depth, height, width, part, extra, chip):
    hardware = {"chip": chip, "cubeCores": 3}
    tiling = {"l1M": height, "l1N": width, "l1K": part + 16 * extra, "l0K": part, "stages": 1 + extra % 3}
    assert_equals_numpy(plan_of(rows, columns, depth, hardware, **tiling))


@pytest.mark.parametrize("shape", [(1, 300, 700), (1, 1, 1), (19, 21, 65537), (3, 65536, 18), (129, 257, 1300)])
def test_extreme_shapes_equal_numpy(shape):
    plan = plan_of(*shape)
    assert_equals_numpy(plan)
    assert [finding.field for finding in plan.check()] == ["srcDValue"] * (max(shape) > 65535)


@pytest.mark.parametrize("direction", [0, 1])
def test_tiles_snake_through_bands(direction):
    counts = (7, 4) if direction == 0 else (4, 7)
    plan = plan_of(*(16 * n for n in counts), 16, {"cubeCores": 5}, l1M=16, l1N=16, swizzleDirection=direction)
    walk = []
    for number, band in enumerate([(0, 1, 2), (3, 4, 5), (6,)]):
        walk += [(across, along) for along in range(4)[:: -1 if number % 2 else 1] for across in band]
    expected = sorted([task % 5, task // 5, *tile[:: -1 if direction else 1]] for task, tile in enumerate(walk))
    assert plan.blocks[["core", "step", "mIdx", "nIdx"]].to_numpy().tolist() == expected


@pytest.mark.parametrize("name", [name for name in PRESETS if name != "production"])
def test_a_preset_is_broken_exactly_if_it_says_so(name):
    plan = explorer.plan(PRESETS[name].case)
    assert bool(errors(plan)) == PRESETS[name].broken
    assert plan.run().ok == (not plan.case.formulas)


def test_rounding_k_up_poisons_the_result_unless_k_is_round():
    plan = with_formulas(mmadK="kPartRound")
    assert ("uninitialised-read", "mmadK") in errors(plan)
    assert np.isnan(plan.run().outputs["c"]).all()
    assert_equals_numpy(explorer.plan({**plan.clean_case, "problem": {"M": 104, "N": 120, "K": 96}}))


def test_the_true_m_fails_only_in_a_tile_of_one_row():
    assert_equals_numpy(with_formulas(mmadM="mActual"))
    wrong = explorer.plan(PRESETS["gemv"].case).run().mismatches["c"]
    assert np.flatnonzero(wrong.any(axis=1)).tolist() == [64]


def test_keeping_the_full_tile_height_in_tails_is_sound():
    assert_equals_numpy(with_formulas(mRound="l1M"))


@pytest.mark.parametrize(
    ("formulas", "finding"),
    [
        ({"offsetA": "mIdx * l1M * N"}, ("out-of-bounds", "offsetA")),
        ({"offsetC": "nIdx * l1N"}, ("written-twice", None)),
        ({"gmOffsetB": "offsetB + depth * K", "depth": "kOffset"}, ("differs", "gmOffsetB")),
        ({"gmOffsetA": "offsetA - 1"}, ("out-of-bounds", "gmOffsetA")),
        ({"l1OffsetB": "kPartOffset * 16 + 8"}, ("misaligned", "l1OffsetB")),
        ({"mRound": "mActual"}, ("illegal-tiling", "mRound")),
        ({"initC": "0"}, ("differs", "initC")),
        ({"initC": "1"}, ("differs", "initC")),
        ({"mmadK": "4096"}, ("field-range", "k")),
        ({"nActual": "-5"}, ("field-range", "nSize")),
    ],
)
def test_a_wrong_formula_is_found_and_ruins_the_run(formulas, finding):
    plan = with_formulas(**formulas)
    assert finding in errors(plan)
    assert not plan.run().ok


def addresses(box):
    axes = np.ix_(*(np.arange(extent) * stride for extent, stride in zip(box.extents, box.strides, strict=True)))
    return np.ravel(box.offset + sum(axes))


def covered(boxes):
    """The addresses of several boxes, sorted, with repeats."""
    return sorted(address for box in boxes for address in addresses(box).tolist())


@st.composite
def legal_plans(draw, side=sides, tile_side=tile_sides):
    part, hardware = draw(tile_side), {"chip": draw(st.sampled_from(CHIPS)), "cubeCores": draw(st.integers(1, 3))}
    tiling = {"l1M": draw(tile_side), "l1N": draw(tile_side), "l1K": part + 16 * draw(st.integers(0, 3)), "l0K": part}
    return plan_of(draw(side), draw(side), draw(side), hardware, **tiling, stages=draw(st.integers(1, 3)))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(legal_plans())
def test_a_tiles_record_covers_exactly_what_its_loads_read(plan):
    log = plan.log
    unfolded = log.records_for(log.blocks.loop.unfold(log.blocks.table.positions))
    for name in "ab":
        (summary,) = log.of_buffer(name)
        loads = log.boxes_by_row(records for records in unfolded if records.buffer.name == name)
        for tile in range(log.blocks.count):
            assert covered(loads.take(loads.row == tile)) == covered([summary.boxes[tile]])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(legal_plans() | legal_plans(st.integers(1, 2500), st.sampled_from([128, 400, 1024])))
def test_a_loop_that_is_known_to_be_sound_passes_a_full_walk(plan):
    log = plan.log
    assert log.blocks.loop.known_sound
    walked = replace(log.blocks, loop=replace(log.blocks.loop, known_sound=False, edges_suffice=False))
    assert not list(rules.operands(walked.loop.unfold(walked.table.positions)))
    assert list(check_log(replace(log, blocks=walked), plan.hardware)) == list(check_log(log, plan.hardware))


tile_offsets = st.builds(
    "({})(mIdx * l1M * {} + nIdx * {} + {})".format,
    st.sampled_from(["int64_t", "uint64_t", "int32_t", "uint32_t", "int8_t", "uint8_t"]),
    st.sampled_from(["K", "N", "0"]),
    st.sampled_from(["l1N", "0"]),
    st.sampled_from([0, 0, -1, 7, 2**31 - 1, 2**32 - 1]),
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(legal_plans(), st.dictionaries(st.sampled_from(["offsetA", "offsetB", "offsetC"]), tile_offsets, min_size=1))
def test_replaced_tile_offsets_get_the_findings_and_counts_of_a_full_walk(legal, offsets):
    # A replaced formula of the loop makes the check walk it. This one changes no value.
    quick, walked = (
        explorer.plan({**legal.clean_case, "formulas": offsets | more}) for more in ({}, {"mmadK": "kPartActual"})
    )
    assert quick.log.blocks.loop.known_sound
    assert not walked.log.blocks.loop.known_sound
    loop = replace(quick.log.blocks.loop, known_sound=False, edges_suffice=False)
    assert list(check_log(replace(quick.log, blocks=replace(quick.log.blocks, loop=loop)), quick.hardware)) == list(
        check_log(quick.log, quick.hardware)
    )
    work, counted = quick.definition.cube_work(), walked.definition.cube_work()
    assert work == legal.definition.cube_work() == counted._replace(fill=work.fill)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(
    ("shape", "formulas"), [((20, 40, 24), {}), ((3, 65540, 18), {}), ((20, 40, 24), {"kRound": "65536 + 48"})]
)
def test_the_records_of_a_load_are_what_its_instruction_moves(chip, shape, formulas):
    plan = explorer.plan({**plan_of(*shape, {"chip": chip}).clean_case, "formulas": formulas})
    journey = Journey(plan.definition, 0, 0)
    loads = journey.program[:4]
    assert [load.target.buffer for load in loads] == list(SIZES)[:4]
    for row, (source,), target, _ in loads:
        sizes = sizes_at(journey.slices, row, target.buffer)
        call = operation_of(target.buffer, sizes, plan.problem, plan.hardware.arch)
        read = (call.over_all(move.source, source.box.offset, call.source_step) for move in call.moves if move.source)
        assert covered(read) == covered([source.box])
        assert covered(call.over_all(move.target, 0, call.target_step) for move in call.moves) == covered([target.box])


def with_one_record_moved(chunks, buffer, mode, distance):
    position = next(at for at, records in enumerate(chunks) if (records.buffer.name, records.mode) == (buffer, mode))
    boxes = chunks[position].boxes
    moved = replace(chunks[position], boxes=replace(boxes, offset=boxes.offset + distance * (boxes.row == 0)))
    return [*chunks[:position], moved, *chunks[position + 1 :]]


@pytest.mark.parametrize(
    ("buffer", "mode", "distance", "kind"),
    [
        ("a", "read", -1, "out-of-bounds"),
        ("bL1", "write", 256, "uninitialised-read"),
        ("aL1", "read", 8, "misaligned"),
        ("aL0", "write", 256, "uninitialised-read"),
        ("bL0", "read", 256, "out-of-bounds"),
        ("cL0", "write", 256, "uninitialised-read"),
        ("cL0", "accumulate", 256, "out-of-bounds"),
        ("cL0", "read", 256, "out-of-bounds"),
        ("c", "write", 1, "never-written"),
    ],
)
def test_one_altered_record_changes_both_the_check_and_the_run(buffer, mode, distance, kind):
    # Any given formula makes the check walk the loop. This one changes no value.
    intact, plan = (with_formulas(mmadK="kPartActual") for _ in range(2))
    assert not intact.check()
    assert intact.run().ok
    log = plan.log
    if buffer == "c":
        plan.definition.log = replace(log, records=with_one_record_moved(log.records, buffer, mode, distance))
    else:
        plan.definition.log = replace(
            log, records_for=lambda slices: with_one_record_moved(log.records_for(slices), buffer, mode, distance)
        )
    assert kind in {finding.kind for finding in plan.check()}
    assert not plan.run().ok


@pytest.mark.parametrize("emptied", [{"records": []}, {"records_for": lambda slices: []}])
def test_an_emptied_log_computes_nothing(emptied):
    plan = explorer.plan(TAILS)
    plan.definition.log = replace(plan.log, **emptied)
    assert np.isnan(plan.run().outputs["c"]).all()


@pytest.mark.parametrize(("formulas", "buffer"), [({"initC": "0"}, "cL0"), ({"l1OffsetA": "kPartOffset * l1M"}, "aL1")])
def test_the_shared_check_follows_the_order_inside_a_tile(formulas, buffer):
    found = with_formulas(**formulas).check()
    assert [finding.buffer for finding in found if finding.kind == "uninitialised-read"] == [buffer]


def test_a_misplaced_tile_is_not_reported_again_for_its_slabs():
    found = with_formulas(offsetA="mIdx * l1M * N").check()
    assert [finding.field for finding in found if finding.kind == "out-of-bounds"] == ["offsetA"]


def test_tile_sizes_are_reported_not_repaired():
    plan = plan_of(40, 40, 100, l1K=48, l0K=24)
    assert ("illegal-tiling", "l0K") in errors(plan)
    assert not plan.run().ok
    assert ("capacity", "l0cSize") in errors(plan_of(512, 512, 64, l1M=256))
    assert ("field-range", "repeatTimes") in errors(plan_of(16, 4096, 16, l1N=4096))


@pytest.mark.parametrize("formulas", [{"mmadk": "1"}, {"slab": "0"}, {"offsetA": "kOffset"}, {"mmadK": "nothing"}])
def test_a_slip_in_the_formulas_is_refused(formulas):
    with pytest.raises(explorer.CaseError) as refusal:
        with_formulas(**formulas)
    assert refusal.value.field == f"formulas.{next(iter(formulas))}"


def test_a_huge_instruction_is_refused_before_it_is_simulated():
    with pytest.raises(explorer.CaseError, match="limit"):
        with_formulas(mRound="1 << 30").run()


def test_a_long_replaced_loop_says_what_was_not_checked():
    case = {"kernel": "matmul", "problem": dict.fromkeys("MNK", 16385), "formulas": {"mmadK": "kPartRound"}}
    assert {"not-checked", "uninitialised-read"} <= {finding.kind for finding in explorer.plan(case).check()}


@pytest.mark.parametrize("chip", CHIPS)
def test_the_journey_shows_origins_zero_fill_and_poison(chip):
    plan = plan_of(24, 20, 24, {"chip": chip})
    journey = Journey(plan.definition, 0, 3)
    left, right = journey.content("aL0"), journey.content("bL0")
    np.testing.assert_array_equal(address_of(left[:24, :24]), np.arange(24 * 24).reshape(24, 24))
    np.testing.assert_array_equal(address_of(right[:24, :20]), np.arange(24 * 20).reshape(24, 20))
    assert (left[:24, 24:] == 0).all()
    assert (right[:24, 20:] == 0).all()
    assert np.isnan(left[24:]).all()
    assert np.isnan(right[24:]).all()
    assert np.isnan(journey.content("cL0")).all()
    assert journey.layout("aL0").name == ("Zz" if chip == "910B2" else "Nz")


def test_the_journey_ends_with_the_tile_and_alternates_buffers():
    plan = explorer.plan(TAILS)
    journey = Journey(plan.definition, plan.log.blocks.count - 1, 99)
    expected = (sample(*np.indices((104, 88))) @ sample(*np.indices((88, 120)))).astype(np.float16)
    tile = plan.blocks.iloc[-1]
    assert len(journey.output.values) == tile.mActual * tile.nActual
    np.testing.assert_array_equal(journey.output.values, expected.flat[journey.output.addresses])
    programs = (Journey(plan.definition, row, 0).program for row in (0, 1))
    assert [i.target.stage for program in programs for i in program if i.target.buffer == "aL0"] == [0, 1] * 3


@pytest.mark.parametrize(("name", "position"), [("production", 112), ("long-rows", 0), ("gemv", 4), ("rounded-k", 13)])
def test_journey_pictures_stay_small(name, position):
    plan = explorer.plan(PRESETS[name].case)
    journey = Journey(plan.definition, plan.log.blocks.row_of(0, 2 * (name == "gemv")), position)
    assert all(len(buffer_view(journey, buffer).to_json()) < 500_000 for buffer in BUFFERS)
