"""The counts by which tilings are chosen, against element-by-element oracles."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np
import pytest

import explorer
from explorer.analysis import metrics
from explorer.analysis.metrics import METRICS, figures_of
from explorer.analysis.ranking import gains, unbeaten
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.waves import distinct_elements
from explorer.core.cases.presets import presets

LARGE = {"kernel": "matmul", "problem": {"M": 4096, "N": 11008, "K": 4096}}
SMALL_MATMUL = {
    "kernel": "matmul",
    "problem": {"M": 100, "N": 90, "K": 75},
    "hardware": {"cubeCores": 5},
    "tiling": {"l1M": 32, "l1N": 16, "l1K": 48, "l0K": 32},
}
SMALL_SPARSE = {
    "kernel": "sparse_matmul",
    "problem": {"M": 70, "N": 100, "Ka": 200},
    "hardware": {"cubeCores": 4},
    "tiling": {"baseM": 32, "baseN": 32, "baseK": 128},
}
SMALL_CUBES = [
    {
        "kernel": "cube_matmul",
        "problem": {"M": 150, "N": 170, "K": 200, **problem},
        "hardware": {"cubeCores": 4},
        "tiling": {"baseM": 32, "baseN": 32, "baseK": 64, "depthA1": 3, "stepKa": 1, "stepM": 1},
    }
    for problem in (
        {"dtype": "int8", "hasBias": True},
        {"dtype": "float32", "transA": True, "template": "MDL"},
        {"formatA": "NZ", "formatB": "NZ", "batch": 2},
    )
]


def addresses(box):
    found = np.array([box.offset])
    for extent, stride in zip(box.extents, box.strides, strict=True):
        found = np.add.outer(found, np.arange(extent) * stride).ravel()
    return found.tolist()


@pytest.mark.parametrize("seed", range(40))
def test_the_union_of_any_boxes(seed):
    rng = np.random.default_rng(seed)
    rank, count = rng.integers(1, 4), rng.integers(1, 30)
    extents = tuple(rng.integers(0, 9, count) for _ in range(rank))
    strides = tuple(rng.choice([1, 1, 1, 0, -1, 2, 3, 7, 7, -7, 20], count) for _ in range(rank))
    boxes = Boxes(rng.integers(0, 3, count), rng.integers(-20, 90, count), extents, strides)
    expected = [set(), set(), set()]
    for wave, box in zip(boxes.row, boxes, strict=True):
        expected[wave].update(addresses(box))
    assert distinct_elements(boxes, 3).tolist() == list(map(len, expected))


def waves_by_element(plan):
    last_steps = defaultdict(list)
    for core, step in zip(plan.log.blocks.table["core"], plan.log.blocks.table["step"], strict=True):
        last_steps[core].append(step)
    reads, writes = defaultdict(list), defaultdict(list)
    for records in (one for one in plan.log.issued() if one.buffer.space == "GM"):
        for core, step, box in zip(records.core, records.step, records.boxes, strict=True):
            wave = sum(last < step for last in last_steps[core])
            touched = [(records.buffer.name, address, records.buffer.dtype.bits / 8) for address in addresses(box)]
            (reads if records.mode == "read" else writes)[wave] += touched

    def size(elements):
        return sum(width for _, _, width in elements)

    sets = {wave: size({*reads[wave], *writes[wave]}) for wave in {*reads, *writes}}
    fits = {wave: held <= plan.hardware.l2Size for wave, held in sets.items()}
    hbm = sum(size(set(reads[wave]) - set(writes[wave]) if fits[wave] else reads[wave]) for wave in sets)
    return hbm, sum(map(size, reads.values())) - hbm, max(sets.values())


@pytest.mark.parametrize(
    "case",
    [
        SMALL_MATMUL,
        SMALL_MATMUL | {"hardware": {"cubeCores": 5, "l2Size": 20_000}},
        SMALL_MATMUL | {"tiling": SMALL_MATMUL["tiling"] | {"swizzleOffset": 2, "swizzleDirection": 1}},
        SMALL_SPARSE,
        *SMALL_CUBES,
        SMALL_SPARSE | {"problem": SMALL_SPARSE["problem"] | {"x1Format": "NZ", "hasBias": True}},
        {
            "kernel": "flash_attention",
            "problem": {"s1Size": 300, "s2Size": 200, "dSize": 16, "gSize": 2},
            "hardware": {"cubeCores": 4},
        },
        {
            "kernel": "slice",
            "problem": {"shape": [4, 30, 96], "offsets": [1, 2, 3], "size": [2, 23, 64], "dtype": "int8"},
        },
        {"kernel": "attention_update", "problem": {"bsh": 300, "d": 16, "sp": 3}},
        next(iter(presets("custom").values())).case,
    ],
)
def test_hbm_and_l2_bytes_equal_those_of_sets_of_elements(case):
    plan = explorer.plan(case)
    figures = figures_of(plan)
    assert (figures["hbmBytes"], figures["l2Bytes"], figures["waveBytes"]) == waves_by_element(plan)


def pieces(size, step):
    return [min(step, size - start) for start in range(0, size, step)]


def cube_by_mmad(heights, widths, depths, fractal_depth, left_bytes, right_bytes):
    loaded = useful = padded = mmads = 0
    for m, n, k in itertools.product(heights, widths, depths):
        high, wide, deep = -(-m // 16) * 16, -(-n // 16) * 16, -(-k // fractal_depth) * fractal_depth
        loaded += high * deep * left_bytes + deep * wide * right_bytes
        useful, padded, mmads = useful + m * n * k, padded + high * wide * deep, mmads + 1
    return loaded, mmads, pytest.approx(useful / padded)


def cube_figures(case):
    figures = figures_of(explorer.plan(case))
    return figures["l0Bytes"], figures["mmads"], figures["mmadFill"]


def test_the_cubes_work_equals_a_walk_over_every_mmad():
    depths = [depth for slab in pieces(75, 48) for depth in pieces(slab, 32)]
    expected = cube_by_mmad(pieces(100, 32), pieces(90, 16), depths, 16, 2, 2)
    assert cube_figures(SMALL_MATMUL) == expected
    # With a replaced formula, the counts come from the records of the loop.
    assert cube_figures(SMALL_MATMUL | {"formulas": {"kOffset": "l1K * slab"}})[:2] == expected[:2]
    assert cube_figures(SMALL_SPARSE) == cube_by_mmad(pieces(70, 32), pieces(100, 32), pieces(200, 128), 64, 1, 0.5)


@pytest.mark.parametrize("case", SMALL_CUBES)
def test_the_matmul_apis_work_equals_that_of_its_slices(case):
    plan = explorer.plan(case)
    slices = plan.log.blocks.loop.unfold(plan.log.blocks.table.positions)
    chunks = plan.log.records_for(slices)
    loads = [one for one in chunks if one.buffer.space in ("L0A", "L0B") and one.mode == "write"]
    loaded = sum(one.boxes.sizes().sum() * one.buffer.dtype.size for one in loads)
    sizes = list(zip(slices["mActual"], slices["nActual"], slices["kActual"], strict=True))
    c0 = 32 // loads[0].buffer.dtype.size
    padded = sum(-(-m // 16) * -(-n // 16) * -(-k // c0) * 256 * c0 for m, n, k in sizes)
    assert cube_figures(case) == (loaded, len(sizes), pytest.approx(sum(map(math.prod, sizes)) / padded))


@pytest.mark.parametrize("case", [SMALL_MATMUL, SMALL_SPARSE, *SMALL_CUBES])
def test_the_busiest_cores_counts_equal_a_walk_over_every_access(case):
    plan = explorer.plan(case)
    moved, copies, work, loaded = (Counter() for _ in range(4))
    for records in (one for one in plan.log.issued() if one.buffer.space == "GM"):
        for core, box in zip(records.core, records.boxes, strict=True):
            moved[core] += len(addresses(box)) * records.buffer.dtype.size
            copies[core] += bool(addresses(box))
            work[core] += len(addresses(box)) * (records.buffer.role == "output")
    figures = figures_of(plan)
    counted = figures["coreGmBytes"], figures["coreCopies"], figures["coreWork"]
    assert counted == (max(moved.values()), max(copies.values()), max(work.values()))
    if case in SMALL_CUBES:
        for records in plan.log.records_for(plan.log.blocks.loop.unfold(plan.log.blocks.table.positions)):
            if records.buffer.space in ("L0A", "L0B") and records.mode == "write":
                for core, size in zip(records.core, records.boxes.sizes(), strict=True):
                    loaded[core] += size * records.buffer.dtype.size
        assert figures["coreL0Bytes"] == max(loaded.values())


def test_each_stage_says_whether_it_is_double_buffered():
    def stages(case, **tiling):
        figures = figures_of(explorer.plan(case | {"tiling": case["tiling"] | tiling}))
        return [METRICS[name].text(figures[name]) for name in ("doubleL1", "doubleL0", "doubleL0C", "doubleUB")]

    assert stages(SMALL_MATMUL) == ["yes", "yes", "no", "not counted"]
    assert stages(SMALL_MATMUL, stages=1) == ["no", "no", "no", "not counted"]
    assert stages(SMALL_SPARSE) == ["yes"] * 4
    assert stages(SMALL_SPARSE, stepKa=4, depthA1=4, dbL0B=1) == ["no", "no", "yes", "yes"]
    assert stages(SMALL_CUBES[0], depthB1=2)[:3] == ["yes", "yes", "no"]
    assert stages(SMALL_CUBES[0], depthA1=1, dbL0A=1, dbL0C=2)[:3] == ["no", "no", "yes"]


def test_swizzles_differ_in_hbm_bytes_alone():
    cells = explorer.sweep(LARGE, {"swizzleOffset": "1..8"})
    assert cells.gmBytes.nunique() == 1 and cells.hbmBytes.nunique() == 8
    assert (cells.hbmBytes + cells.l2Bytes == cells.gmBytes - 2 * 4096 * 11008).all()
    assert cells.index[cells.unbeaten].tolist() == [cells.hbmBytes.idxmin()]


def test_single_buffering_never_wins():
    cells = explorer.sweep(LARGE, {"stages": [1, 2], "l1K": [256, 512]}).set_index(["stages", "l1K"])
    assert cells.status[1, 512] == "legal" and cells.copies[1, 512] < cells.copies[2, 256]
    assert cells.index[cells.unbeaten].tolist() == [(2, 256)]


def test_a_difference_that_does_not_show_is_a_tie():
    first = figures_of(explorer.plan(SMALL_MATMUL)) | {"hbmBytes": 412_100_000, "balance": 0.9501}
    close, far = first | {"hbmBytes": 412_400_000, "balance": 0.9498}, first | {"hbmBytes": 413_000_000}
    assert METRICS["hbmBytes"].text(close["hbmBytes"]) == "412 MB"
    assert (gains(first, close), gains(first, far)) == ([], ["hbmBytes"])
    assert unbeaten([first, close, far]).tolist() == [True, True, False]


def test_too_many_accesses_leave_the_waves_uncounted(monkeypatch):
    monkeypatch.setattr(metrics, "MAX_WAVE_ACCESSES", 10)
    figures = figures_of(explorer.plan(SMALL_MATMUL))
    assert math.isnan(figures["hbmBytes"]) and figures["gmBytes"] > 0
