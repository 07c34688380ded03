"""A page keeps what its visitor entered, shows what else is set, and stops when nobody waits."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

import explorer
from explorer.basics.limits import at_a_checkpoint
from explorer.cli import app as cli
from explorer.core.cases.document import case_json, to_link
from explorer.core.cases.presets import presets
from explorer.planning.plan import Plan
from explorer.planning.registry import NAMES
from explorer.ui.panels import table
from explorer.ui.state import PageState
from explorer.views.footprint import footprint
from explorer.views.writes import write_map
from tests.headless import open_page


def state_on(kernel, preset=None):
    state = PageState(kernel, {"problem": {}})
    state.load(presets(kernel)[preset or next(iter(presets(kernel)))].case)
    state.earlier.clear()
    return state


def texts(app):
    return "\n".join(element.value for element in [*app.text, *app.code, *app.caption])


def labels(app):
    return [button.label for button in app.button]


@pytest.mark.parametrize(
    ("kernel", "preset", "path", "value"),
    [
        ("sparse_matmul", "tails", ("N",), "333"),
        ("sparse_matmul", "wrong-c0", ("N",), "333"),
        ("instruction", "nd2nz", ("params", "nValue"), "16"),
        ("slice", "tails", ("shape",), "4, 30, 960"),
        ("matmul", "ascend-950", ("M",), "777"),
        ("flash_attention", "causal", ("s1Size",), "777"),
        ("attention_update", "tails", ("bsh",), "777"),
    ],
)
def test_an_own_shape_gets_the_real_chip_and_the_hosts_tiling(kernel, preset, path, value):
    state, before = state_on(kernel, preset), explorer.plan(presets(kernel)[preset].case)
    state.edit(("problem", *path), value)
    plan = explorer.plan(state.draft)
    assert plan.all_overrides == []
    assert plan.hardware.chip == before.hardware.chip
    assert [finding for finding in plan.check() if finding.severity == "error"] == []
    state.restore_dropped()
    state.edit(("problem", *path), f"{value} ")
    assert explorer.plan(state.draft).all_overrides == before.all_overrides


def test_a_mended_typing_error_gives_the_preset_back():
    state = state_on("slice", "lost-tail")
    for text in ("nonsense", "4, 30, 96"):
        state.edit(("problem", "shape"), text)
    assert explorer.plan(state.draft).clean_case == presets("slice")["lost-tail"].case
    state.edit(("problem", "shape"), "4, 30, 97")
    assert explorer.plan(state.draft).all_overrides == []


def test_typed_overrides_and_an_own_kernels_formulas_outlive_the_shape():
    state = state_on("sparse_matmul")
    state.edit(("tiling", "baseM"), "32")
    reloaded = state_on("sparse_matmul")
    reloaded.load(explorer.plan(state.draft).clean_case)
    for each in (state, reloaded):
        each.edit(("problem", "N"), "333")
        assert [override.text for override in explorer.plan(each.draft).all_overrides] == ["baseM = 32"]
    own = state_on("custom")
    own.edit(("problem", "constants", "n"), "999")
    assert own.draft["formulas"] == presets("custom")["elementwise"].case["formulas"]


@pytest.mark.parametrize("kernel", NAMES)
def test_a_link_holds_a_preset_unchanged(kernel):
    small = [preset.case for name, preset in presets(kernel).items() if name != "production"]
    assert [explorer.plan(case).clean_case for case in small] == small


def test_an_override_is_listed_and_cleared():
    app = open_page("slice")
    assert "ubSize = 16384" in texts(app)
    app.button("clear-hardware-ubSize").click().run()
    assert "ubSize = 16384" not in texts(app)
    app.button("clear-overrides").click().run()
    assert "Overrides:" not in texts(app)


def test_a_finding_names_the_override_that_causes_it(tmp_path):
    case = presets("sparse_matmul")["tails"].case
    (path := tmp_path / "case.json").write_text(case_json(case | {"problem": case["problem"] | {"N": 333}}))
    errors = [line for line in CliRunner().invoke(cli, ["check", str(path)]).output.splitlines() if "error [" in line]
    assert errors
    assert all("nTileBlock = 4" in line and "cubeCores" not in line for line in errors)


def test_only_a_cause_is_blamed_and_a_clean_plan_is_not_planned_again(monkeypatch):
    case = presets("custom")["elementwise"].case
    broken = case | {"hardware": {"vectorCores": 20}, "formulas": case["formulas"] | {"len": "tile"}}
    plan, clean = explorer.plan(broken), explorer.plan(presets("slice")["tails"].case)
    assert plan.traced_findings() == plan.check() != []
    monkeypatch.delattr(Plan, "__init__")
    assert clean.traced_findings() == []


def test_examples_do_not_push_out_the_own_case():
    state = state_on("custom")
    state.edit(("formulas", "len"), "7")
    own = json.loads(case_json(state.draft))
    for length in "89":
        example = own | {"formulas": own["formulas"] | {"len": length}}
        state.offer_example(example)
        state.load(example)
    state.go_back()
    assert (state.draft, state.earlier) == (own, [])


@pytest.mark.parametrize(("kernel", "name", "has_reset"), [("custom", "at", False), ("sparse_matmul", "offsetB", True)])
def test_only_a_replaced_formula_can_be_reset(kernel, name, has_reset):
    case = state_on(kernel).draft
    app = open_page("diff", case=to_link(case | {"formulas": case.get("formulas", {}) | {name: "1 +"}}))
    assert ("Reset" in labels(app)) == has_reset


@pytest.mark.parametrize("kernel", ["sparse_matmul", "flash_attention"])
def test_a_step_past_the_last_stays_on_its_core(kernel):
    blocks = explorer.plan(state_on(kernel).draft).blocks
    app = open_page(kernel, preset=next(iter(presets(kernel))), core="3", step="999")
    shown = app.number_input(f"{kernel}-core").value, app.number_input(f"{kernel}-step").value
    assert shown == (3, blocks[blocks["core"] == 3]["step"].max())


def test_an_unfinished_case_opens_and_one_with_an_unknown_field_does_not():
    app = open_page("matmul")
    for problem, refusal in (({"M": 5, "Z": 1}, "was not opened"), ({"M": "77x", "N": 5}, "cannot be planned")):
        data = case_json({"kernel": "matmul", "problem": problem}).encode()
        app.file_uploader("matmul-upload").set_value(("case.json", data, "application/json")).run()
        assert refusal in app.error[0].value
    assert app.text_input("matmul-problem-M").value == "77x"


def test_an_unknown_lesson_is_refused_in_the_main_area():
    assert "cannot be opened" in open_page("learn", lesson="zzz").main.error[0].value


def test_show_is_offered_only_where_it_leads_somewhere():
    assert "Show" not in labels(open_page("instruction", preset="unpadded-height"))
    app = open_page("sparse_matmul", preset="row-gaps")
    assert "Show" in labels(app)
    assert "shrink" in [link.proto.page for link in app.get("page_link")]


@pytest.mark.parametrize(("condition", "advice"), [("core = 3", "write '=='"), ("1 < core < 3", "does not chain")])
def test_a_filter_that_would_pass_every_row_is_refused(condition, advice):
    app = open_page("sparse_matmul", preset="tails", view="offsets", filter=condition)
    assert advice in texts(app)
    assert not app.dataframe


def test_a_short_table_keeps_the_rows_above_the_selection():
    app = open_page("sparse_matmul", preset="tails", view="offsets", core="5", step="2")
    assert len(app.dataframe[0].value) == 30


def test_the_filter_covers_every_core_of_a_folded_plan(monkeypatch):
    case = {"kernel": "flash_attention", "problem": {"n2Size": 24, "s1Size": 4096, "s2Size": 4096, "dSize": 128}}
    blocks, condition = explorer.plan(case).blocks, "step == 40 && keyOffset > 0"
    assert len(blocks) > 20_000
    app = open_page("flash_attention", case=to_link(case), view="offsets", filter=condition)
    expected = blocks[(blocks["step"] == 40) & (blocks["keyOffset"] > 0)]
    assert expected["core"].nunique() > 1
    assert np.array_equal(app.dataframe[0].value[expected.columns], expected)
    monkeypatch.setattr(table, "MOST_FILTERED", 20_000)
    assert "can search at most 20,000" in texts(app.run())


def test_offsets_are_given_in_elements_and_bytes():
    log = explorer.plan(presets("sparse_matmul")["tails"].case).log
    stores = [records for records in log.block(1, 0)[1] if records.buffer.name == "y"]
    for cells in (write_map(log).data[0], footprint(stores).data[0]):
        assert "byte %{text:d}" in cells.hovertemplate
        assert np.array_equal(cells.text, 2 * cells.customdata[..., 0].astype(int))
    start = int(stores[0].boxes.offset[0])
    assert f"y: element {start}, byte {2 * start}" in texts(open_page("sparse_matmul", preset="tails", core="1"))


def test_a_check_stops_at_a_checkpoint_and_can_start_again():
    def leave():
        raise KeyboardInterrupt

    plan, token = explorer.plan(presets("sparse_matmul")["row-gaps"].case), at_a_checkpoint.set(leave)
    with pytest.raises(KeyboardInterrupt):
        plan.check()
    at_a_checkpoint.reset(token)
    assert "never-written" in {finding.kind for finding in plan.check()}
