"""The page's pictures and words, and the tool pages on a source case, without a browser."""

import pytest

import explorer
from explorer.core.cases.presets import presets
from explorer.kernels.source.figures.lanes import WINDOW, Program, lanes
from explorer.kernels.source.figures.memory import memory_map
from explorer.kernels.source.panels import PAGE
from explorer.kernels.source.summary import cores_in_words
from explorer.ui import plans
from explorer.ui.links import case_parameter
from explorer.views import palette
from explorer.views.overview import pictures
from tests.headless import open_page


def example(name):
    return explorer.plan(presets("source")[name].case)


def line_of(program, number):
    place = program.trace.place_at(program.starts[number])
    return place.call, program.pipe(number)


def test_the_cores_in_words_add_up_to_the_output():
    plan = example("sq-diff")
    words = cores_in_words(plan.definition, plan.log.outputs[0])
    assert words == (
        "Written to z by cores 0–38: 20,608 elements each; cores 39–46: 20,480 elements each; core 47: 20,475 elements."
    )
    assert 39 * 20608 + 8 * 20480 + 20475 == 997 * 991


def test_each_dequeue_has_an_arrow_from_its_enqueue():
    program = Program(example("sq-diff").log.index, 5)
    waits = [number for number in range(len(program)) if line_of(program, number)[0] == "DeQue"]
    pairs = {(line_of(program, program.signal_for(wait)), line_of(program, wait)) for wait in waits}
    assert pairs == {(("EnQue", "MTE2"), ("DeQue", "V")), (("EnQue", "V"), ("DeQue", "MTE3"))}


def test_both_ends_of_a_race_are_drawn_even_outside_the_window():
    program = Program(example("early-flag").log.index, 0)
    [(earlier, later)] = program.races()
    assert (line_of(program, earlier), line_of(program, later)) == (("Div", "V"), ("DataCopyPad", "MTE2"))
    numbers = lanes(program, later).layout.yaxis.ticktext
    assert numbers[:2] == (str(earlier), str(later))
    assert len(numbers) == WINDOW + 1


def test_the_memory_map_marks_what_does_not_fit_and_goes_into_reports():
    plan = example("full-ub")
    assert palette.MISSING in memory_map(plan.definition, 0).data[0].marker.color
    assert palette.MISSING not in memory_map(example("row-rms-norm").definition, 0).data[0].marker.color
    assert "rowBuf" in "".join(pictures(plan)["On-chip memory"].layout.yaxis.ticktext)
    assert "Instructions of core 0" in pictures(plan)


def test_the_cache_counts_a_trace():
    case = presets("source")["row-rms-norm"].case
    large = explorer.plan(case | {"problem": case["problem"] | {"sizes": {"rows": 100_000, "cols": 203}}})
    grown = plans._estimated_bytes(large) - plans._estimated_bytes(explorer.plan(case))
    assert grown > large.definition.trace.stream.nbytes > 10**6


def test_home_compiles_only_its_example(monkeypatch):
    planned, plan = [], plans.plan
    monkeypatch.setattr(plans, "plan", lambda case: planned.append(case) or plan(case))
    plans._plan_of.cache_clear()
    open_page("home")
    compiled = [case.problem["files"] for case in planned if case.kernel == "source"]
    assert compiled == [presets("source")["lost-tail"].case["problem"]["files"]]


def test_every_view_opens_in_one_of_six_tabs():
    for tab in PAGE.tabs:
        app = open_page("source", preset="banded-matmul", view=tab.id)
        assert [one.label for one in app.tabs] == ["Cores", "Offsets", "Memory", "Pipes", "Run", "Tiling"]
        if tab.id != "prints":  # this example prints nothing
            assert [one.label for one in app.tabs if one.children] == [tab.group or tab.title]


def test_a_key_that_the_server_lacks_opens_no_case():
    app = open_page("source", case="source.0123456789abcdef")
    assert "Drop the files again" in app.code[0].value
    assert not app.tabs


@pytest.mark.parametrize("page", ["sweep", "shrink", "diff", "tensors", "compare"])
def test_a_tool_page_works_and_keeps_the_source_out_of_its_address(page):
    case = presets("source")["lost-tail"].case
    app = open_page(page, case=case_parameter(case | {"problem": case["problem"] | {"sizes": {"rows": 9, "cols": 31}}}))
    for button in [one for one in app.button if one.label in ("Search", "Sweep")]:
        button.click().run()
    assert not app.exception
    assert not [error for error in app.error if error.icon == ":material/block:"]
    assert app.text_input("source-problem-sizes-rows").value == "9"
    assert len(str(app.query_params)) < 200


def test_printed_offsets_are_compared_with_the_trace():
    app = open_page("diff", case="source.sq-diff")
    app.main.text_area[0].set_value("core,step,zOffset\n0,0,0\n1,0,20600\n").run()
    assert [error.icon for error in app.error] == [":material/difference:"]
    assert "20608" in "".join(table.value.to_csv() for table in app.dataframe)
