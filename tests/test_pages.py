"""Every tab of every preset, without a browser."""

import pytest

import explorer
from explorer.core.cases.document import to_link
from explorer.core.cases.presets import presets
from explorer.planning.registry import NAMES
from explorer.ui.kernel_page import page_of
from tests.english_left import english_on
from tests.headless import open_page

MOST_TABS = 6
PRESETS = [(kernel, name) for kernel in NAMES for name in presets(kernel)]


@pytest.mark.parametrize(("kernel", "name"), PRESETS)
def test_a_preset_has_errors_exactly_if_it_says_it_is_broken(kernel, name):
    preset = presets(kernel)[name]
    assert any(finding.severity == "error" for finding in explorer.plan(preset.case).check()) == preset.broken


@pytest.mark.parametrize(("kernel", "name"), PRESETS)
def test_every_view_draws_in_chinese(kernel, name):
    app = open_page(kernel, preset=name, lang="zh")
    english = set()
    for view in page_of(kernel).tabs:
        app.query_params["view"] = view.id
        assert not app.run().exception, view.id
        assert sum(bool(tab.children) for tab in app.tabs) == 1 and not app.error, view.id
        english.update(english_on(app))
    assert english == set()
    assert len(app.tabs) <= MOST_TABS


@pytest.mark.parametrize(
    "parameters",
    [
        {"case": "garbage"},
        {"preset": "nonesuch"},
        {"core": "3"},
        {"case": to_link(presets("slice")["production"].case)},
    ],
)
def test_a_bad_link_shows_no_case(parameters):
    app = open_page("sparse_matmul", **parameters)
    assert "cannot be opened" in app.error[0].value
    assert not app.tabs


def test_a_bad_entry_is_named_and_the_others_stay():
    app = open_page("sparse_matmul")
    app.text_input("sparse_matmul-problem-N").set_value("0x200").run()
    next(button for button in app.button if button.label == "Put them back").click().run()
    app.text_input("sparse_matmul-problem-M").set_value("![a](b)").run()
    assert "problem.M: '![a](b)' is not a whole number" in app.code[0].value
    assert "![a](b)" not in "".join(element.value for element in [*app.markdown, *app.error, *app.caption])
    app.text_input("sparse_matmul-problem-M").set_value("256").run()
    assert app.text_input("sparse_matmul-problem-N").value == "0x200"
    assert "16 tiles" in "".join(element.value for element in app.markdown)
