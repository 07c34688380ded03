import math

import ml_dtypes
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import explorer
from explorer.core.cases.presets import presets
from explorer.kernels.slice.fields import Tiling
from explorer.kernels.slice.figures import Plane, window_figure
from explorer.views.following import Following

quick = settings(max_examples=60, deadline=None, derandomize=True)
SAMPLE = {"shape": [4, 30, 96], "offsets": [1, 3, 16], "size": [2, 23, 64], "dtype": "bfloat16"}
LARGE = {"shape": [40, 60000, 1024], "offsets": [33, 100, 24], "size": [4, 3000, 1000], "dtype": "float16"}
FIVE_AXES = {"shape": [3, 9, 5, 6, 20], "offsets": [1, 1, 1, 2, 3], "size": [2, 7, 3, 3, 13], "dtype": "float32"}
FOUR_AXES = {name: value if name == "dtype" else value[1:] for name, value in FIVE_AXES.items()}
MATRIX = {"shape": [30, 50], "offsets": [0, 7], "size": [30, 41], "dtype": "float16"}
COPY_AXES = {100: (2, 4), 101: (1, 1), 102: (2, 5), 103: (1, 1), 150: (2, 2), 300: (2, 4), 301: (2, 4)}


def split(key, core_axis, share, ub_axis, load):
    return {"tilingKey": key, "blkIndex": core_axis, "blkFactor": share, "ubIndex": ub_axis, "ubFactor": load}


BY_KEY = {
    100: (FIVE_AXES, split(100, 1, 5, 1, 3)),
    101: (MATRIX, split(101, 1, 30, 1, 8)),
    102: (FIVE_AXES, split(102, 0, 2, 1, 3)),
    103: (MATRIX, split(103, 0, 7, 1, 16)),
    150: (MATRIX, split(150, 0, 8, 0, 5)),
    300: (FOUR_AXES, split(300, 0, 5, 0, 3)),
    301: (FOUR_AXES, split(301, 1, 2, 2, 2)),
    400: (MATRIX, {"realCoreNum": 4}),
}


def plan(problem, **sections):
    return explorer.plan({"kernel": "slice", "problem": problem, **sections})


def errors(planned):
    return [finding for finding in planned.check() if finding.severity == "error"]


def causes(planned):
    return {(finding.kind, finding.field) for finding in errors(planned)}


def copies_the_window(planned):
    run, problem = planned.run(), planned.case.problem
    x, y = run.inputs["x"], run.outputs["y"]
    expected = x[tuple(slice(at, at + size) for at, size in zip(problem["offsets"], problem["size"], strict=True))]
    same = (y.shape, y.dtype, y.tobytes()) == (expected.shape, expected.dtype, expected.tobytes())
    assert run.ok == (same and not run.out_of_bounds_counts)
    return same


def block_by_block(planned):
    """A replaced formula, even by itself, makes the run take every block through UB."""
    formulas = {"inputGmAddr": planned.log.blocks.formulas.built_in["inputGmAddr"]}
    return explorer.plan(planned.case.as_dict() | {"formulas": formulas})


@st.composite
def problems(draw, elements, ranks=(1, 8)):
    rank = draw(st.integers(*ranks))
    shape = [draw(st.integers(1, 140))]
    for remaining in range(rank - 1, 0, -1):
        longest = max(round((elements / math.prod(shape)) ** (1 / remaining)), 1)
        shape.insert(0, longest + 1 - draw(st.integers(1, longest)))
    size = [extent - draw(st.integers(0, extent - 1)) for extent in shape]
    offsets = [draw(st.integers(0, extent - kept)) for extent, kept in zip(shape, size, strict=True)]
    dtype = draw(st.sampled_from(["float16", "int8", "bool", "bfloat16", "float32", "uint64", "float4_e2m1fn"]))
    for values in (shape, offsets, size) if dtype == "float4_e2m1fn" else ():
        values[-1] *= 2
    return {"shape": shape, "offsets": offsets, "size": size, "dtype": dtype, "isBeginConst": draw(st.booleans())}


chips = st.fixed_dictionaries(
    {"vectorCores": st.sampled_from([1, 3, 64]), "ubSize": st.sampled_from([16384, 65536, 253952])}
)


@quick
@given(problems(300_000), chips)
def test_host_tilings_copy_the_window(problem, hardware):
    assert copies_the_window(plan(problem, hardware=hardware))


@settings(quick, max_examples=80)
@given(problems(20_000_000, ranks=(1, 5)), chips)
def test_host_tilings_are_legal(problem, hardware):
    planned = plan(problem, hardware=hardware)
    allowed = {"capacity"} if planned.tiling["tilingKey"] == 300 else set()
    assert errors(planned) == []
    assert {finding.kind for finding in planned.check()} <= allowed


@pytest.mark.parametrize("key", COPY_AXES)
@settings(quick, max_examples=20)
@given(st.data())
def test_hand_set_tilings_copy_the_window(key, data):
    fewest, most = COPY_AXES[key]
    ranks = {150: (2, 2), 100: (3, 6), 300: (2, 4), 301: (2, 4)}.get(key, (fewest, 6))
    problem = data.draw(problems(1500, ranks)) | {"isBeginConst": False}
    sizes = plan(problem).log.buffers["y"].shape
    ub_axis = len(sizes) - data.draw(st.integers(fewest, min(most, len(sizes))))
    core_axis = data.draw(st.integers(0, ub_axis))
    share = data.draw(st.integers(1, sizes[core_axis]))
    load = data.draw(st.integers(1, share if core_axis == ub_axis else sizes[ub_axis]))
    tiling = split(key, core_axis, share, ub_axis, load) | ({"ubInLoopSteps": load} if key == 103 else {})
    planned = plan(problem, tiling=tiling, hardware={"vectorCores": 4096})
    assert causes(planned) <= ({("illegal-tiling", "tilingKey")} if key >= 300 else set())
    assert copies_the_window(planned)
    assert copies_the_window(block_by_block(planned))


@pytest.mark.parametrize("key", BY_KEY)
def test_every_key_runs_through_ub_and_takes_its_own_struct_back(key):
    problem, tiling = BY_KEY[key]
    planned = plan(problem, tiling=tiling)
    assert (planned.tiling["tilingKey"], errors(planned)) == (key, [])
    assert copies_the_window(planned)
    assert copies_the_window(block_by_block(planned))

    struct = next(struct for struct in planned.kernel.structs if key in struct.keys)
    record = np.zeros(1, struct.layout)
    for name in struct.layout.names:
        value = planned.tiling[name]
        if isinstance(value, list):
            record[name][0, : len(value)] = value
        else:
            record[name] = tuple(value.values()) if isinstance(value, dict) else value
    decoded = explorer.decode_tiling("slice", record.view("<i8").tolist())
    assert decoded.get("tilingKey") == (None if key in (300, 301) else key)
    for fields in (decoded | {"tilingKey": key}, planned.tiling):
        again = plan(problem, tiling=fields)
        assert (again.tiling, again.check()) == (planned.tiling, planned.check())


def test_decodes_the_vendors_unit_test_string():
    arrays = " ".join(f"{first} 0 0 0 0 0 0 0" for first in (1, 7, 8, 1))
    values = explorer.decode_tiling("slice", f"1 1 0 0 4295221248 0 65537 {arrays} 0 0 0 0 1 0 0 0 0 1")
    assert values == plan({"shape": [8], "offsets": [7], "size": [1], "dtype": "int64"}).tiling


@pytest.mark.parametrize("key", BY_KEY)
def test_a_field_that_disagrees_is_kept_and_reported(key):
    problem, tiling = BY_KEY[key]
    right = dict(plan(problem, tiling=tiling).tiling)
    right |= right.pop("moveAlignParams", {})
    for name in right.keys() - {"tilingKey", "blkIndex", "ubIndex", "blkFactor", "ubFactor", "realCoreNum"}:
        value = right[name]
        wrong = [*value[:-1], value[-1] + 1] if isinstance(value, list) else value + 1
        changed = plan(problem, tiling=right | {name: wrong})
        assert (changed.tiling | changed.tiling.get("moveAlignParams", {}))[name] == wrong
        assert ("illegal-tiling", name) in {(finding.kind, finding.field) for finding in changed.check()}


@pytest.mark.parametrize(
    ("key", "name", "value", "kind"),
    [
        (100, "blkTailFactor", 1, "never-written"),
        (100, "ubTailFactor", 1, "never-written"),
        (100, "realCoreNum", 3, "never-written"),
        (100, "realCoreNum", 5, "out-of-bounds"),
        (100, "ubOutLoopSteps", 0, "written-twice"),
        (100, "rowsOffsetSteps", [126, 63, 8, 3, 1], "never-written"),
        (100, "ubInLoopSteps", 600, None),
        (100, "begin", [1, 1, 1, 2, 2], None),
        (100, "inputSteps", [16200, 5400, 600, 120, 19], None),
        (100, "loop1DstStride", 192, None),
        (102, "nddmaTotalNum", 354, "uninitialised-read"),
        (102, "nddmaLoopSrcStride", [0, 600, 120, 19, 1], None),
        (150, "srcStride", 98, None),
        (300, "lastOneInputDim", 19, None),
        (400, "mainCoreNum", 1, "never-written"),
    ],
)
def test_fields_steer_the_run(key, name, value, kind):
    problem, tiling = BY_KEY[key]
    planned = plan(problem, tiling=tiling | {name: value})
    assert ("illegal-tiling", name) in causes(planned)
    assert kind is None or kind in {finding.kind for finding in errors(planned)}
    assert not planned.run().ok


@pytest.mark.parametrize("key", BY_KEY)
def test_a_store_longer_than_its_load_is_reported_once(key):
    problem, tiling = BY_KEY[key]
    count = plan(problem, tiling=tiling).log.blocks.formulas.built_in["outputCount"]
    found = plan(problem, tiling=tiling, formulas={"outputCount": f"({count}) + 1"}).check()
    assert [finding.buffer for finding in found if finding.kind == "uninitialised-read"] == ["ub"]


def test_every_field_that_a_case_may_give_has_a_typed_attribute():
    assert vars(plan(SAMPLE).definition.tiling).keys() - {"present"} == Tiling.model_fields.keys()


def test_a_lost_tail_leaves_its_rows_unwritten():
    planned = plan(SAMPLE, tiling={"ubTailTailFactor": 0})
    gap = next(finding for finding in planned.check() if finding.kind == "never-written")
    assert (gap.address, gap.count) == (1024, 896)
    assert planned.blocks["core"].tolist() == [0, 1, 3, 4]
    unwritten = np.isnan(planned.run().outputs["y"].astype(np.float32))
    assert unwritten[:, 16:].all()
    assert not unwritten[:, :16].any()


@pytest.mark.parametrize(
    ("problem", "tiling", "field"),
    [
        (SAMPLE, {"blkIndex": 1, "ubIndex": 0}, "ubIndex"),
        (SAMPLE, {"blkIndex": 3}, "blkIndex"),
        (SAMPLE, {"blkFactor": 24}, "blkFactor"),
        (SAMPLE, {"ubFactor": 9}, "ubFactor"),
        (SAMPLE, {"tilingKey": 101, "ubIndex": 1}, "ubIndex"),
        (SAMPLE, {"tilingKey": 201}, "tilingKey"),
        (SAMPLE, {"tilingKey": 400}, "tilingKey"),
        (SAMPLE, {"blkIndex": 2, "blkFactor": 32}, "realCoreNum"),
        (FIVE_AXES, {"tilingKey": 300}, "tilingKey"),
        (LARGE, {"ubFactor": 64}, "ubFactor"),
        (LARGE, {"ubIndex": 0}, "ubIndex"),
    ],
)
def test_illegal_tilings(problem, tiling, field):
    assert ("illegal-tiling", field) in causes(plan(problem, tiling=tiling))


@settings(quick, max_examples=80)
@given(st.data())
def test_no_override_breaks_the_run_in_silence(data):
    problem, tiling = BY_KEY[data.draw(st.sampled_from(list(BY_KEY)))]
    numbers = st.sampled_from([1, 2, 3, 0, -1, 7, 64, 100, 300, 400, 2**40, 2**63 - 1])
    for name in data.draw(st.sets(st.sampled_from(list(Tiling.model_fields)), min_size=1, max_size=2)):
        is_list = "list" in str(Tiling.model_fields[name].annotation)
        tiling = tiling | {name: data.draw(st.lists(numbers, max_size=8) if is_list else numbers)}
    try:
        planned = plan(problem, tiling=tiling)
        assume(planned.log.blocks.count < 300)
        ok = planned.run(memory_limit=2**24).ok
    except explorer.CaseError as refusal:
        assert refusal.field in ("tiling", "tiling.blkFactor", "tiling.ubFactor", "memory_limit")
    else:
        assert ok or errors(planned)


@pytest.mark.parametrize("key", BY_KEY)
def test_every_formula_can_be_replaced(key):
    problem, tiling = BY_KEY[key]
    built_in = plan(problem, tiling=tiling)
    for name, formula in built_in.log.blocks.formulas.built_in.items():
        planned = plan(problem, tiling=tiling, formulas={name: f"({formula}) - 1"})
        assert ("differs", name) in causes(planned)
        # A loop that runs once ignores its stride, and these gathers discard the last column that they load.
        is_idle = not built_in.blocks[name].any() if "Stride" in name else name == "loopSize0" and key in (300, 301)
        assert planned.run().ok == is_idle, name


def test_a_32_bit_address_overflows():
    formula = plan(LARGE).log.blocks.formulas.built_in["inputGmAddr"]
    found = plan(LARGE, formulas={"inputGmAddr": f"(int32_t)({formula})"}).check()
    overflow = next(finding for finding in found if finding.kind == "overflow")
    assert (overflow.core, overflow.step) == (32, 0)
    assert "2150502424 becomes -2144464872" in overflow.message


def test_key_103_reads_its_first_piece_again():
    planned = plan({"shape": [20], "offsets": [2], "size": [10], "dtype": "int32"}, tiling=split(103, 0, 10, 0, 4))
    assert planned.run({"x": np.arange(20)}).outputs["y"].tolist() == [2, 3, 4, 5, 2, 3, 4, 5, 2, 3]
    assert causes(planned) == {("illegal-tiling", "ubInLoopSteps")}


@pytest.mark.parametrize(("extra", "stride", "severity"), [(100, 100, "error"), (0, 2**30, "warning")])
def test_key_400_holds_its_pitch_in_32_bits(extra, stride, severity):
    planned = plan({"shape": [5, 2**30 + extra], "offsets": [0, 3], "size": [5, 10], "dtype": "float32"})
    assert planned.blocks["loopSrcStride1"].tolist() == [stride]
    assert [(finding.kind, finding.severity) for finding in planned.check()] == [("overflow", severity)]


def test_key_300_overruns_ub_with_a_warning_unless_the_case_makes_it_worse():
    case = presets("slice")["index-gather"].case
    assert [(finding.kind, finding.severity) for finding in explorer.plan(case).check()] == [("capacity", "warning")]
    assert ("capacity", "ubSize") in causes(explorer.plan(case | {"tiling": {"ubSizeInput": 8192}}))


@pytest.mark.parametrize("offsets", [[1, 3, 40], [3, 3, 16], [-1, 3, 16]])
def test_run_time_offsets_outside_x(offsets):
    planned = plan(SAMPLE | {"offsets": offsets, "isBeginConst": False})
    assert ("out-of-bounds", "offsets") in causes(planned)
    assert not planned.run().ok


def test_fp4_arrays_hold_one_value_an_element():
    x = (np.arange(32).reshape(4, 8) % 13).astype(np.uint8).view(ml_dtypes.float4_e2m1fn)
    planned = plan({"shape": [4, 8], "offsets": [1, 2], "size": [2, 4], "dtype": "fp4"})
    assert planned.blocks["inputGmAddr"].tolist() == [5]
    assert planned.run({"x": x}).outputs["y"].view(np.uint8).tolist() == [[10, 11, 12, 0], [5, 6, 7, 8]]


def test_an_empty_output_runs():
    planned = plan(SAMPLE | {"size": [2, 0, 64]})
    assert (planned.log.blocks.count, planned.check()) == (0, [])
    assert copies_the_window(planned)


def test_too_many_blocks_are_refused():
    with pytest.raises(explorer.CaseError, match="12,000,000 tiles"):
        plan(LARGE, tiling={"ubIndex": 2, "ubFactor": 1})


def test_the_route_and_the_merging_are_told_with_the_cases_numbers():
    planned = explorer.plan(presets("slice")["merged-axes"].case)
    assert "Axes 2..4" in planned.definition.merging[1]
    assert "shape [20, 336], begin [0, 112] and size [20, 168]" in planned.definition.merging[-1]
    rejected = "The small 2-D route does not apply: a row of y has 336 bytes (required: less than 256)."
    assert planned.definition.route[0] == rejected
    assert "key 150" in planned.definition.route[-1]


@pytest.mark.parametrize("preset", presets("slice").values(), ids=list(presets("slice")))
def test_presets_are_broken_only_when_they_say_so(preset):
    planned = explorer.plan(preset.case)
    assert bool(errors(planned)) == preset.broken
    assert "(key " not in preset.title or f"(key {planned.tiling['tilingKey']})" in preset.title


@settings(quick, max_examples=40)
@given(problems(4000, ranks=(2, 5)), st.data())
def test_a_plane_shows_the_block_that_writes_each_element(problem, data):
    planned = plan(problem, tiling={"ubFactor": 1} if data.draw(st.booleans()) else {})
    y = planned.log.buffers["y"]
    down, across = data.draw(st.permutations(range(len(y.shape))))[:2]
    selected = data.draw(st.integers(0, planned.log.blocks.count - 1))
    plane = Plane.of(planned.definition, down, across, selected)
    writers = np.repeat(np.arange(planned.log.blocks.count), planned.blocks["outputCount"]).reshape(y.shape)
    held = [index for axis, index in enumerate(plane.through) if axis not in (down, across)]
    expected, drawn = np.full(plane.extents, -1), np.full(plane.extents, -1)
    top, bottom, left, right = plane.kept
    expected[top:bottom, left:right] = np.moveaxis(writers, (down, across), (-2, -1))[tuple(held)]
    for row, top, bottom, left, right in zip(*plane.block_shapes(), strict=True):
        drawn[top:bottom, left:right] = row
    assert np.array_equal(drawn, expected)
    assert selected in drawn


@pytest.mark.parametrize("tiling", [{}, {"ubFactor": 1}, {"ubIndex": 2, "ubFactor": 37}, {"blkIndex": 9}])
@pytest.mark.parametrize("axes", [(1, 2), (1, 0), (0, 2)])
def test_the_window_chart_stays_small_at_production_size(tiling, axes):
    planned = plan(LARGE, tiling=tiling)
    selected = 0 if planned.log.blocks.count else None
    text = window_figure(Plane.of(planned.definition, *axes, selected), selected=selected).to_json()
    assert len(text) < 500_000
    assert ("selected tile" in text) == (selected is not None)


def test_a_tile_of_whole_rows_is_one_rectangle_and_a_core_can_be_followed():
    plane = Plane.of(explorer.plan(presets("slice")["tails"].case).definition, 1, 2)
    shapes = plane.block_shapes()
    assert [column[shapes.row == 0].tolist() for column in shapes[1:]] == [[3], [6], [16], [80]]
    figure = window_figure(plane, following=Following("core", 1))
    (lit,) = (trace for trace in figure.data if trace.type == "heatmap" and trace.opacity in (None, 1))
    assert set(lit.z[~np.isnan(lit.z)]) == {1}
