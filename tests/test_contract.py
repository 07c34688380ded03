"""What every later release must keep. Add to these lists; never take from them."""

import inspect
import json
import re
from operator import attrgetter
from pathlib import Path

import pytest
import typer

import explorer
import explorer.views
from explorer import cli
from explorer.core.cases.document import from_link, to_link
from explorer.core.cases.presets import presets
from explorer.kernels.flash_attention.panels.masks.frame import TABS as MASK_TABS
from explorer.planning.registry import NAMES
from explorer.ui.kernel_page import page_of
from explorer.ui.navigation import page_names, page_path
from tests.headless import open_page
from tests.saved_operator import open_with

SAVED, SAMPLES = (Path(__file__).parent / name for name in ("saved", "samples"))
PINS = {pin["kernel"]: pin for pin in map(json.loads, (SAVED / "pins.jsonl").read_text().splitlines())}
# Positional parameters, then after "*" those given by keyword.
FUNCTIONS = {
    "plan": "case",
    "read": "path kernel tiling_key",
    "read_operator": "path * include",
    "probe": "case ranges * trials progress",
    "read_blocks": "path rename",
    "decode_tiling": "kernel words tiling_key",
    "compress_4to2": "weight",
    "compare_tensors": "case output golden",
    "shrink": "case ranges * trials progress",
    "sweep": "case fields * shapes times repeats operator progress",
    "find_tilings": "case * trials count progress",
    "views.pictures": "plan",
    "views.report": "plan",
    "views.block_map": "plan colour * buffer",
    "views.sweep_map": "sweep figure current",
    "Plan.check": "self",
    "Plan.run": "self inputs * seed memory_limit progress",
    "Plan.locate": "self buffer index",
    "Plan.explain": "self name core step",
    "Plan.diff": "self frame rename",
}
FLAGS = {
    "": "--port --host --max-run-memory --allow-source",
    "check": "--set -s --json",
    "blocks": "",
    "formulas": "",
    "run": "--input -i --output -o --seed --memory-limit --json",
    "read": "--record -r --set -s --output -o --against --kernel --tiling-key --json",
    "diff": "--rename --json",
    "tensors": "--buffer --rtol --atol --dtype --golden-dtype --layout --golden-layout --pitch --start --dump "
    "--golden-dump --json",
    "shrink": "--trials --output -o --json",
    "probe": "--trials --output -o --json",
    "trace": "--tensor -t --attr -a --set -s --entry --chip --define -D --include -I --output -o --json",
    "sweep": "--shapes --set -s --times --repeats --operator --json",
    "find": "--set -s --trials --count --output -o --json",
    "report": "--output -o",
}
PAGES = "home learn masks compare sweep read diff tensors shrink gallery source"


def saved(kernel):
    return explorer.plan(SAVED / f"{kernel}.json")


def test_nothing_is_exported_by_accident():
    exported = {*explorer.__all__, *(f"views.{name}" for name in explorer.views.__all__)}
    assert exported == {name for name in FUNCTIONS if "Plan." not in name} | {"CaseError", "Finding", "Plan", "Run"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_calls_keep_working(name):
    positional, _, keywords = (part.split() for part in FUNCTIONS[name].partition("*"))
    signature = inspect.signature(attrgetter(name)(explorer))
    assert list(signature.bind(*positional, **dict.fromkeys(keywords)).arguments) == positional + keywords


def test_results_keep_their_attributes():
    tensors = SAMPLES / "slice_output_bf16.bin", SAMPLES / "slice_golden_bf16.npy"
    record = explorer.read(SAMPLES / "plog_slice.log")[0]
    for result, names in (
        (saved("matmul"), "tiling blocks formulas"),
        (saved("sparse_matmul"), "chunks"),
        (saved("flash_attention"), "mask"),
        (saved("layout"), "source_map pack unpack"),
        (saved("instruction"), "source_map instructions"),
        (saved("matmul").check()[0], "kind severity message count buffer field core step address file line"),
        (saved("source"), "tiling blocks trace"),
        (saved("source").trace, "core step file line call pipe mode buffer offset"),
        (saved("matmul").run(), "inputs outputs reference ok"),
        (explorer.CaseError("field", "reason"), "field"),
        (record, "kernel source values missing warnings notes faults case"),
        (
            explorer.compare_tensors(record.case(dtype="bfloat16"), *tensors),
            "ok compared wrong first mismatches blocks explanations notes summary",
        ),
        (
            explorer.shrink(SAVED / "matmul.json", {"K": (1, 2)}),
            "failing passing failing_values passing_values smallest",
        ),
        (
            explorer.probe(SAVED / "source.json", trials=10)[0],
            "failing passing failing_values passing_values smallest finding",
        ),
        (
            explorer.sweep(SAVED / "matmul.json", {"K": [1]}),
            "status rule host unbeaten balance traffic padding copies burst fill gmBytes cores blocks hbmBytes l2Bytes "
            "waveBytes l0Bytes mmads mmadFill doubleL1 doubleL0 doubleL0C doubleUB coreWork coreGmBytes coreL0Bytes "
            "coreCopies l2Fill warning",
        ),
        (
            explorer.find_tilings(SAVED / "matmul.json", trials=3),
            "host legal tiling gains losses case balance hbmBytes",
        ),
    ):
        assert [name for name in names.split() if not hasattr(result, name)] == []


@pytest.mark.parametrize("name", FLAGS)
def test_flags_stay(name):
    program = typer.main.get_command(cli.app)
    command = program.commands[name] if name else program
    assert {*FLAGS[name].split(), "--lang"} <= {flag for parameter in command.params for flag in parameter.opts}


def test_pages_stay():
    served = {name for name in page_names() if page_path(name).exists()}
    assert {*PAGES.split(), *PINS} <= served and set(NAMES) == set(PINS)


@pytest.mark.parametrize("kernel", PINS)
def test_a_saved_case_and_its_link_open_whole(kernel):
    pin, plan = PINS[kernel], saved(kernel)
    assert plan.clean_case == json.loads((SAVED / f"{kernel}.json").read_text())
    assert plan.blocks[list(pin["columnSums"])].sum().to_dict() == pin["columnSums"]
    assert set(pin["findings"]) <= {finding.kind for finding in plan.check()}
    assert explorer.plan(from_link(pin["link"])).clean_case == plan.clean_case
    page = open_with(kernel, pin["link"]) if kernel == "source" else open_page(kernel, case=pin["link"])
    assert page.tabs and not page.error and page.session_state[f"page-state-{kernel}"].draft == plan.clean_case
    for section in ("problem", "tiling"):
        assert set(pin[section]) <= getattr(plan.kernel, section).model_fields.keys()
    assert set(pin["presets"]) <= presets(kernel).keys()


def test_a_grid_keeps_its_names():
    case = presets("custom")["program-grid"].case
    names = "program programId0 programId1 programId2 programStep programSteps programs numPrograms0 numPrograms1"
    formulas = {f"the_{name}": name for name in (*names.split(), "numPrograms2")}
    blocks = explorer.plan(case | {"formulas": case["formulas"] | formulas}).blocks
    assert blocks[list(formulas)].max().tolist() == [79, 9, 7, 0, 0, 1, 80, 10, 8, 1]


COMMON_VIEWS = ["Cores", "Offsets", "Footprints", "Writes", "Run", "Formulas", "Tiling"]
# Links of version 1 hold the title that the view had then. Later links hold its id.
RELEASED_VIEWS = {
    "sparse_matmul": [*COMMON_VIEWS, "4:2 groups", "Vector stage"],
    "slice": [*COMMON_VIEWS, "Window", "Route"],
    "matmul": [*COMMON_VIEWS, "Journey"],
    "cube_matmul": [*COMMON_VIEWS, "shares", "l1", "tcubetiling"],
    "attention_update": [*COMMON_VIEWS, "Merge weights"],
    "flash_attention": [*COMMON_VIEWS, "RunInfo", "Pipeline", "CVSharedParams", "tiles"],
    "custom": ["Declare", "Types", "Footprints", "Writes"],
    "instruction": ["Copy", "Formulas"],
    "layout": ["Matrix and memory", "Two layouts", "Written as, read as", "Names", "Your data"],
    "masks": ["Mask and tiles", "Two settings", "Mask window", "Your mask"],
    "source": ["cores", "load", "offsets", "footprints", "writes", "memory", "pipes", "run", "tiling", "device"],
}


@pytest.mark.parametrize("page", RELEASED_VIEWS)
def test_released_view_values_open_the_same_view(page):
    views = {view.id: view for view in (MASK_TABS if page == "masks" else page_of(page).tabs)}
    app = open_page(page, preset=next(iter(presets(page))))
    for value in RELEASED_VIEWS[page]:
        view = views[re.sub(r"\W+", "-", value.lower())]
        app.query_params["view"] = value
        (opened,) = (tab for tab in app.run().tabs if tab.children)
        assert opened.label == (view.group or view.title)
        assert [row.value for row in opened.button_group if row.key == f"{page}-views"] in ([], [view.id])


@pytest.mark.parametrize(
    ("page", "view", "key", "option"),
    [
        ("sparse_matmul", {"colour": "step"}, "colour", "step"),
        ("sparse_matmul", {"follow": "wave"}, "follow", "wave"),
        ("sweep", {"figure": "GM bytes ÷ minimum"}, "figure", "traffic"),
        ("sweep", {"figure": "Mean burst, in bytes"}, "figure", "burst"),
    ],
)
def test_released_option_values_choose_the_same_option(page, view, key, option):
    app = open_page(page, case=to_link(presets("sparse_matmul")["tails"].case), **view)
    assert app.session_state[f"sparse_matmul-view-{key}"] == option


@pytest.mark.parametrize("page", ["compare", "sweep", "shrink", "diff", "tensors"])
def test_a_link_still_chooses_the_kernel_of_a_tool_page(page):
    for parameters in (
        {"kernel": "slice"},
        {"kernel": "slice", "preset": "production"},
        {"case": PINS["slice"]["link"]},
    ):
        app = open_page(page, **parameters)
        assert app.sidebar.markdown[0].value == "Current case: **Slice**" and not app.error
