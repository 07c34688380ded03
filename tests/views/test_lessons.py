"""The lessons: their answers, the numbers in their texts, and their pictures."""

import re
from functools import cache
from itertools import combinations

import numpy as np
import pytest
import streamlit as st

import explorer
from explorer.basics.limits import ALLOW_SOURCE_VARIABLE
from explorer.core.cases.document import case_json, parse_case
from explorer.core.cases.presets import presets
from explorer.hardware.chips import CHIPS
from explorer.hardware.layouts import Layout
from explorer.kernels.layout.figures import marks
from explorer.kernels.layout.figures.pairs import matrix_and_memory
from explorer.learn.lessons import page
from explorer.learn.lessons.answers import answer
from explorer.learn.lessons.content import lessons
from explorer.learn.lessons.figures import figures
from explorer.learn.lessons.listings import listings
from explorer.learn.lessons.product import Product
from tests.headless import open_page
from tests.views.vision import VISIONS, distance, rgb

# Worked out from the layout rules, the chips' sizes and the examples' code, in the order of each lesson's settings.
ANSWERS = {
    "fractals": [32, 16],
    "nd-to-nz": [256, 512, 768],
    "memories-and-pipes": [256, 256, 512],
    "zz-and-zn": [513, 257, 272],
    "product": [4 * 256, 4 * 256, 5 * 256, 5 * 256],
    "c0": [96, 48, 24],
    "padding": [352, 160, 0],
    "pitch-and-gap": [32, 48, 64],
    "nz-to-zn": [256 + 2 * 16 + 1, 512 + 2 * 16 + 1, 768 + 2 * 16 + 1],
    "tile-order": [2, 3, 1],
    "cores-and-tails": [64, 64 * 150 + 64, 128],
    "journey": [128, 512, 512],
    "lost-tail": [80 * 4, 96 * 4, 104 * 4],
    "missing-flag": [4, 4],
}
# The values of `lesson` in released links, with the title and the first setting that each opens.
RELEASED = {
    "fractals": ("Why fractals", "Nz"),
    "nd-to-nz": ("From ND to Nz", "32"),
    "zz-and-zn": ("Zz and Zn", "Zn"),
    "c0": ("C0 and the element type", "int8"),
    "padding": ("Padding", "11"),
    "pitch-and-gap": ("Pitch and gap", "1"),
    "cores-and-tails": ("Cores and tails", "4"),
    "journey": ("The whole data path", "GM → L1"),
}
SOURCE_LESSONS = ["lost-tail", "missing-flag"]


@cache
def _planned(text):
    return explorer.plan(parse_case(text))


def planner(case):
    return _planned(case_json(case))


def setting_of(name, option=None):
    lesson = lessons()[name]
    return lesson.settings[lesson.first_setting if option is None else str(option)]


def plan_of(name, option=None):
    return planner(setting_of(name, option).case)


def figures_of(name, option=None):
    return figures(lessons()[name], setting_of(name, option), plan_of(name, option))


def trace_named(figure, name):
    return next(trace for trace in figure.data if trace.name == name)


@pytest.mark.parametrize("name", lessons())
def test_every_setting_draws_and_has_the_right_answer(name):
    lesson = lessons()[name]
    answers = [answer(lesson, setting, planner) for setting in lesson.settings.values()]
    assert [one.value for one in answers] == ANSWERS[name]
    assert all(re.search(rf"\b{one.value}\b", one.working) for one in answers)
    assert lesson.first_setting in lesson.settings
    for setting in lesson.settings.values():
        plan = planner(setting.fixed or setting.case)
        assert len(figures(lesson, setting, plan)) >= (1 if setting.fixed else 2)
        assert not [finding for finding in plan.check() if finding.severity == "error"]


@pytest.mark.parametrize("name", [None, *RELEASED])
def test_a_released_link_opens_the_same_lesson(name):
    app = open_page("learn", **({"lesson": name} if name else {}))
    title, setting = RELEASED[name or "fractals"]
    assert app.subheader[0].value.partition(". ")[2] == title
    assert app.session_state[f"knob-{name or 'fractals'}"] == setting


def shape(layout):
    return f"{layout.rows} × {layout.columns}"


def fractal(layout):
    return "{} × {}".format(*layout.fractal_shape)


def fractals_facts(plan, ask):
    layout = plan.definition.layout
    height, width = layout.fractal_shape
    memory = figures_of("fractals")[1]
    squares = np.unique(figures_of("fractals")[0].data[0].z // 2, return_counts=True)[1]
    assert set(squares) == {height * width}
    return [
        f"{fractal(layout)} elements",
        f"the {height} rows",
        f"{height * width * 2} contiguous bytes",
        f"{memory.data[0].z.shape[1] * 2} bytes in each line",
        f"{fractal(layout)} square",
        f"(0, 0) is at offset {layout.offset(0, 0)}",
        f"Element {tuple(ask['offset'])}",
    ]


def nd_to_nz_facts(plan, ask):
    width = plan.definition.layout.fractal_shape[1]
    assert ask["offset"] == [0, width]
    return [f"{width} elements wide", f"(0, {width}) starts the second column"]


def product_facts(plan, ask):
    a, b, c = product = Product.of(plan)
    assert plan.hardware.chip.startswith("910B")
    return [
        f"A is {shape(a)} in **{a.name}**",
        f"B is {shape(b)} in **{b.name}**",
        f"C is {shape(c)}",
        f"a fractal is {fractal(c)}",
        f"the {len(product.pairs(0))} products",
    ]


def c0_facts(plan, ask):
    c0 = {dtype: plan_of("c0", dtype).tiling["C0"] for dtype in ("float16", "int8", "float32")}
    return [
        f"{plan.tiling['fractalRows']} rows of **{c0['int8']} bytes**",
        f"elements in {c0['int8']} bytes",
        "{float16} for float16, {int8} for int8 and {float32} for float32".format(**c0),
        f"squares of {fractal(plan_of('c0', 'float16').definition.layout)}",
        f"the constant {c0['float16']}",
        f"row {ask['offset'][0]}",
    ]


def pitch_facts(plan, ask):
    fields = plan.definition.call.fields
    burst = plan.tiling["srcSize"] // fields["blockCount"]
    assert ask["destination"] == 2 * burst
    return [
        f"{burst * 4 // fields['blockLen']}-byte data blocks",
        f"{fields['blockCount']} bursts of float32, each of {fields['blockLen']} data blocks",
        f"element {2 * burst} starts the third",
    ]


def nz_to_zn_facts(plan, ask):
    rows = plan.definition.arguments["l0b_kActualRound_loop"]
    assert plan.definition.call.fields["ifTranspose"]
    for dtype, is_legal in (("int8", False), ("bfloat16", True), ("float32", False)):
        problem = {
            "op": "LoadData2D",
            "dtype": dtype,
            "params": {"repeatTimes": 1, "srcStride": 1, "ifTranspose": True},
        }
        assert (not explorer.plan({"kernel": "instruction", "problem": problem}).check()) == is_legal
    return [
        f"{rows} rows of float16, so {plan.tiling['calls']} calls",
        "only for 2-byte types",
        f"{Layout('Nz', rows, 32, 16).place(ask['destination'])} of B is at offset {ask['destination']}",
    ]


def tile_order_facts(plan, ask):
    cores, (core, step) = plan.hardware.cubeCores, ask["tile_row"]
    return [
        f"With {cores} cores, tiles 0 to {cores - 1} are **step** 0 of cores 0 to {cores - 1}",
        f"tiles {cores} to {2 * cores - 1} are step 1",
        f"from {plan.blocks['mIdx'].min()})",
        f"core {core} computes at step {step}",
    ]


def tails_facts(plan, ask):
    rows, columns = plan.log.buffers["c"].shape
    return [
        f"C is {rows} × {columns}",
        "tile is {l1M} × {l1N}".format(**plan.tiling),
        f"{plan.tiling['swizzleOffset']} rows of tiles",
        f"row × {columns}",
        "core {core} at step {step}".format(**ask),
    ]


def journey_facts(plan, ask):
    sizes = {plan_of("journey", stage).tiling["dstSize"] for stage in lessons()["journey"].settings}
    assert sizes == {32 * 32}
    return ["one 32 × 32 tile", f"offset {ask['destination']}"]


def lost_tail_facts(plan, ask):
    z = plan.log.buffers["z"]
    assert (z.dtype.name, plan.check()[0].count) == ("float32", z.size % 8)
    assert not plan_of("lost-tail", 8).check()
    return [f"{z.shape[0]} rows of float32", f"{8 * z.dtype.size} bytes (8 elements)", "`cols` to 8", "multiple of 8"]


def missing_flag_facts(plan, ask):
    reads = plan.trace.query("core == 0 and buffer == 'x'")["length"]
    return ["of core 0", f"Core 0 processes {reads.sum()} elements", f"at most {reads.max()}"]


FACTS = {
    "fractals": fractals_facts,
    "nd-to-nz": nd_to_nz_facts,
    "memories-and-pipes": lambda plan, ask: [f"{ask['rows_in_l0c']} columns", f"{np.float32().nbytes} bytes"],
    "zz-and-zn": lambda plan, ask: [f"element {tuple(ask['offset'])}"],
    "product": product_facts,
    "c0": c0_facts,
    "padding": lambda plan, ask: [
        f"rows of {plan.definition.call.fields['dValue']} float16",
        f"the {plan.tiling['dstSize']} elements",
    ],
    "pitch-and-gap": pitch_facts,
    "nz-to-zn": nz_to_zn_facts,
    "tile-order": tile_order_facts,
    "cores-and-tails": tails_facts,
    "journey": journey_facts,
    "lost-tail": lost_tail_facts,
    "missing-flag": missing_flag_facts,
}


@pytest.mark.parametrize("name", lessons())
def test_every_number_in_a_text_follows_from_its_case(name):
    lesson = lessons()[name]
    text = f"{lesson.text} {lesson.question}"
    for phrase in FACTS[name](plan_of(name), lesson.ask):
        assert phrase in text
        text = text.replace(phrase, "")
    numbering_or_chip = r"(?m)^\d\. |the 950"
    assert not re.findall(r"\b\d+\b", re.sub(numbering_or_chip, "", text))


def coloured_elements(figure):
    cells = figure.data[0]
    shown = ~np.isnan(cells.z)
    assert len(cells.colorscale) == 4 * len(marks.HUES)
    colours = [cells.colorscale[2 * int(code)][1] for code in cells.z[shown]]
    return zip(map(tuple, cells.customdata[shown][:, 2:].tolist()), colours, strict=True)


def test_an_element_has_one_colour_in_all_lessons_and_squares_in_a_picture_differ():
    colours = dict(coloured_elements(figures_of("fractals")[0]))
    drawn = [name for name, lesson in lessons().items() if lesson.picture in ("layout", "copy", "product")]
    assert len(drawn) == 9
    for figure in (one for name in drawn for option in lessons()[name].settings for one in figures_of(name, option)):
        elements = dict(coloured_elements(figure))
        assert all(colours.setdefault(element, colour) == colour for element, colour in elements.items())
        assert len(set(elements.values())) == len({(row // 16, column // 16, row % 2) for row, column in elements})
    on_layouts_page = matrix_and_memory(plan_of("fractals").definition.layout)[0].data[0]
    assert np.array_equal(on_layouts_page.z, figures_of("fractals")[0].data[0].z)


@pytest.mark.parametrize("vision", VISIONS)
def test_the_hues_differ_for_colour_blind_readers(vision):
    colours = [rgb(f"#{hue}") for hue in marks.HUES] + [rgb(marks.CATEGORIES[marks.PADDING].colour)]
    assert min(distance(first, second, vision) for first, second in combinations(colours, 2)) >= 10
    assert min(distance(colour, rgb(page), vision) for colour in colours for page in ("#ffffff", "#0e1117")) >= 10


@pytest.mark.parametrize(
    ("name", "option", "axes"),
    [
        ("nz-to-zn", 48, (0, 2, 3, 1)),
        ("journey", "GM → L1", (2, 0, 1, 3)),
        ("journey", "L1 → L0A", (0, 2, 1, 3)),
        ("journey", "L0C → GM", (0, 1, 2, 3)),
    ],
)
def test_a_destination_holds_the_elements_in_the_layout_that_the_text_names(name, option, axes):
    cells = figures_of(name, option)[-1].data[0].customdata.reshape(-1, 4)
    columns = len(cells) // 32
    expected = np.arange(len(cells)).reshape(2, 16, -1, 16).transpose(axes).ravel()
    assert np.array_equal(cells[:, 2] * columns + cells[:, 3], expected)


@pytest.mark.parametrize(
    ("layout", "ends"),
    [
        ("Nz", [(0, 0), (0, 15), (1, 0), (1, 15), (15, 0), (15, 15)]),
        ("Zn", [(0, 0), (15, 0), (0, 1), (15, 1), (0, 15), (15, 15)]),
    ],
)
def test_arrows_show_the_order_inside_a_fractal_beside_the_order_of_fractals(layout, ends):
    matrix = figures_of("zz-and-zn", layout)[0]
    inside, between = trace_named(matrix, "order inside a fractal"), trace_named(matrix, "order of fractals")
    assert [point for point in zip(inside.y, inside.x, strict=True) if not np.isnan(point[0])] == ends
    assert (between.y[1], between.x[1]) == ((23.5, 7.5) if layout == "Nz" else (7.5, 23.5))


@pytest.mark.parametrize("result", range(4))
def test_the_fractals_in_the_equation_give_that_fractal_of_c(result):
    rng = np.random.default_rng(0)
    a, b = rng.integers(-9, 9, (32, 48)), rng.integers(-9, 9, (48, 32))
    l0a = a.reshape(2, 16, 3, 16).transpose(0, 2, 1, 3).reshape(-1, 16, 16)
    l0b = b.reshape(3, 16, 2, 16).transpose(0, 2, 3, 1).reshape(-1, 16, 16)
    l0c = (a @ b).reshape(2, 16, 2, 16).transpose(2, 0, 1, 3).reshape(-1, 16, 16)
    drawn = figures_of("product", result)
    pairs = [tuple(map(int, pair)) for pair in re.findall(r"A(\d) × B(\d)", drawn[2].layout.title.text)]
    assert np.array_equal(sum(l0a[left] @ l0b[right].T for left, right in pairs), l0c[result])
    corners = [list(zip(one.data[-1].y[::6] + 0.5, one.data[-1].x[::6] + 0.5, strict=True)) for one in drawn]
    top, left = result % 2 * 16, result // 2 * 16
    assert corners == [[(top, k) for k in (0, 16, 32)], [(k, left) for k in (0, 16, 32)], [(top, left)]]


@pytest.mark.parametrize("chip", lessons()["memories-and-pipes"].settings)
def test_the_diagrams_have_the_sizes_of_the_chip_table(chip):
    cube, vector = figures_of("memories-and-pipes", chip)
    text = " ".join(note.text for figure in (cube, vector) for note in figure.layout.annotations)
    sizes = {f"{space.lower()}Size": int(size) * 1024 for space, size in re.findall(r"(\w+)</b><br>(\d+) KiB", text)}
    assert sizes == {name: CHIPS[chip][name] for name in ("l1Size", "l0aSize", "l0bSize", "l0cSize", "ubSize")}
    assert f"{CHIPS[chip]['cubeCores']} cube" in cube.layout.title.text
    assert f"{CHIPS[chip]['vectorCores']} vector" in vector.layout.title.text


def test_the_diagrams_connect_the_memories_as_traced_kernels_do():
    drawn = set()
    for figure in figures_of("memories-and-pipes"):
        notes = figure.layout.annotations
        boxes = [box for box in figure.layout.shapes if box.fillcolor]
        names = {(note.x, note.y): re.sub(r"<b>|</b>.*", "", note.text) for note in notes}
        for arrow in (note for note in notes if note.name):
            for mode, x, y in (("read", arrow.ax, arrow.ay), ("write", arrow.x, arrow.y)):
                (box,) = (box for box in boxes if box.x0 <= x <= box.x1 and box.y0 <= y <= box.y1)
                drawn.add((arrow.name, mode, names[(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2]))
    traced = set()
    for plan in (planner(presets("source")[name].case) for name in ("banded-matmul", "softsign")):
        accesses = plan.trace[["pipe", "mode", "buffer"]].drop_duplicates().itertuples(index=False)
        traced |= {
            (pipe, mode.replace("accumulate", "write"), plan.log.buffers[name].space) for pipe, mode, name in accesses
        }
    accumulation = ("M", "read", "L0C")  # drawn as "C +="
    assert {access for access in drawn if not access[2].endswith("unit")} | {accumulation} == traced


@pytest.mark.parametrize(
    ("band", "numbers"),
    [
        (1, [[0, 1, 2], [5, 4, 3], [6, 7, 8], [11, 10, 9]]),
        (2, [[0, 2, 4], [1, 3, 5], [10, 8, 6], [11, 9, 7]]),
        (3, [[0, 3, 6], [1, 4, 7], [2, 5, 8], [11, 10, 9]]),
    ],
)
def test_the_arrows_follow_the_snake(band, numbers):
    for name in ("tile-order", "cores-and-tails") if band == 3 else ("tile-order",):
        path = trace_named(figures_of(name, band if name == "tile-order" else None)[0], "order of tiles")
        assert [numbers[int(down)][int(across)] for down, across in zip(path.y, path.x, strict=True)] == [*range(12)]


@pytest.mark.parametrize(
    ("name", "option", "kind", "call", "fixes"),
    [
        ("lost-tail", 10, "never-written", "DataCopy(zGm", ["DataCopyPad(zGm"]),
        (
            "missing-flag",
            "SetFlag + WaitFlag",
            "race",
            "Abs(",
            ["SetFlag<HardEvent::MTE2_V", "WaitFlag<HardEvent::MTE2_V"],
        ),
        ("missing-flag", "SetFlag", "deadlock", "WaitFlag<HardEvent::MTE2_V", ["SetFlag<HardEvent::MTE2_V"]),
    ],
)
def test_a_source_lesson_shows_the_line_of_its_finding_and_the_fix(name, option, kind, call, fixes):
    setting, findings = setting_of(name, option), plan_of(name, option).check()
    broken, fixed = listings(setting.case, setting.fixed)
    assert {(finding.kind, finding.severity, finding.file) for finding in findings} == {(kind, "error", broken.file)}
    assert call in re.search(rf"(?m)^. {findings[0].line} .*", broken.text)[0]
    marked = re.findall(r"(?m)^>.*", fixed.text)
    assert all(fix in line for fix, line in zip(fixes, marked, strict=True))
    assert not planner(setting.fixed).check()


@pytest.mark.parametrize("name", SOURCE_LESSONS)
def test_a_source_lesson_shows_the_computed_finding(name):
    app = open_page("learn", lesson=name)
    assert [text.value for text in app.text] == list(map(str, plan_of(name).check()))
    assert not app.info


@pytest.mark.parametrize("name", SOURCE_LESSONS)
def test_a_source_lesson_compiles_nothing_where_source_is_turned_off(name, monkeypatch):
    planned, option = [], st.get_option
    monkeypatch.delenv(ALLOW_SOURCE_VARIABLE, raising=False)
    monkeypatch.setattr(st, "get_option", lambda key: None if key == "server.address" else option(key))
    monkeypatch.setattr(page, "cached_plan", planned.append)
    app = open_page("learn", lesson=name)
    assert "Source code is turned off" in app.info[0].value
    assert (len(app.code), planned, list(app.text), list(app.text_input)) == (2, [], [], [])
