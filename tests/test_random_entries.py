"""Every page under seeded random entries, valid and invalid: no traceback, and no entry lost.

RANDOM_ENTRIES=200 makes each walk longer, and RANDOM_SEED=1 picks other walks.
"""

import json
import os
import random

import pytest
from streamlit.proto.WidgetStates_pb2 import WidgetState
from streamlit.testing.v1 import AppTest

from explorer.core.cases.document import to_link
from explorer.planning.registry import NAMES
from explorer.ui.navigation import page_names, page_path
from explorer.ui.page import Page
from explorer.ui.tools.frame import TILED_KERNELS
from tests.odd_cases import odd_case

PAGES = page_names()
ENTRIES = int(os.environ.get("RANDOM_ENTRIES", "8"))
SEED = os.environ.get("RANDOM_SEED", "0")

NUMBERS = ["0", "1", "2", "3", "7", "16", "33", "64", "100", "0x80", " 48 ", "１２８", "1,024"]
ODD_TEXTS = [
    *("", " ", "-1", "-64", "1.5", "1e3", "nan", "inf", "4294967295", "9223372036854775807", "9" * 30, "-" + "9" * 30),
    *(
        "1, 2",
        "3，4，5",
        "0, 0, 0, 0",
        "0,9,0,9",
        "9,2,-4,1",
        "0,99999999999999999999,0,5",
        "1 2; 3",
        "[]",
        "[[1]]",
        "{}",
    ),
    *("1..4", "4..1", "core", "step * 2", "1 / 0", "core > 1", "(", "a = 1;", "core,step\n0,0", "float16", "true"),
    *("abc", "形状", "²", "<b>x</b>", "![a](b)", "%s {0}", "x" * 3000),
]
LINK_PARAMETERS = [
    *("view", "core", "step", "buffer", "index", "unit", "formula", "pin", "element", "example", "record", "vary"),
    *("instruction", "byte", "offset", "row", "column", "kernel", "lesson", "bug", "batch", "case", "preset"),
]
MENUS = ("selectbox", "radio", "button_group", "multiselect")
# These are meant to replace other entries.
LOADERS = ("Preset", "Kernel", "op", "Edit or paste a case", "Constants")


class Visitor:
    """Sends widget states as the browser does, since AppTest itself cannot open a fold or tab, or edit a table."""

    def __init__(self, page, rng, zoom_parameters):
        self.page, self.rng, self.zoom_parameters = page, rng, zoom_parameters
        self.history = []
        self.app = AppTest.from_string("from explorer.ui.shell import main\nmain()", default_timeout=120).run()
        self.open({})

    def open(self, parameters):
        self.history.append(("open", parameters))
        self.app.switch_page(str(page_path(self.page)))
        self.app.query_params = dict(parameters)
        self.send()

    def send(self, *changed):
        states = self.app._tree.get_widget_states()
        folds = [WidgetState(id=fold.proto.id, bool_value=True) for fold in self.nodes("expander", "status")]
        by_id = {state.id: state for state in [*states.widgets, *folds, *changed] if state.id}
        self.app._run(type(states)(widgets=by_id.values()))
        assert not self.app.exception, (self.app.exception[0].message, self.app.query_params, self.history[-3:])

    def nodes(self, *kinds):
        return [node for node in self.app._tree if node.type in kinds and not getattr(node, "disabled", False)]

    def text(self):
        return self.rng.choice(self.rng.choice([NUMBERS, ODD_TEXTS]))

    def entries(self):
        return {field.key: field.value.strip() for field in self.app.sidebar.text_input}

    def offered_back(self):
        """A preset's overrides go when its shape changes. The page says so, and has a button to restore them."""
        states = (
            self.app.session_state[key] for name in NAMES if (key := f"page-state-{name}") in self.app.session_state
        )
        return {"-".join([state.kernel, *override.path]) for state in states for override in state.dropped}

    def enter(self, widget, **value):
        before = self.entries()
        self.history.append((widget.key or widget.label, value))
        self.send(WidgetState(id=widget.id, **value))
        if widget.type != "button" and widget.label not in LOADERS:
            if widget.key in before:
                before[widget.key] = value["string_value"].strip()
            after = self.entries()
            lost = {key: (text, after.get(key)) for key, text in before.items() if text and after.get(key) != text}
            assert lost.keys() <= self.offered_back(), (lost, self.history[-3:])

    def use_a_widget(self):
        area = self.rng.choice([self.app.main, self.app.main, self.app.sidebar])
        kinds = (*MENUS, "text_input", "text_area", "checkbox", "button", "slider", "number_input")
        usable = self.nodes(*kinds)
        if not usable:
            return
        widget = self.rng.choice([node for node in area if any(node is other for other in usable)] or usable)
        if widget.type in ("text_input", "text_area"):
            earlier = widget.value or ""
            self.enter(widget, string_value=self.text())
            if self.app.error and self.rng.random() < 0.8:
                self.enter(widget, string_value=earlier)
        elif widget.type in ("selectbox", "radio") and widget.options:
            self.enter(widget, string_value=self.rng.choice(widget.options))
        elif widget.type in MENUS and widget.options:
            self.enter(widget, string_array_value={"data": [self.rng.choice(widget.options)]})
        elif widget.type == "checkbox":
            self.enter(widget, bool_value=not widget.value)
        elif widget.type == "slider":
            self.enter(widget, double_array_value={"data": [self.rng.choice([widget.min, widget.max])]})
        elif widget.type == "number_input":
            self.enter(widget, double_value=self.rng.choice([widget.proto.min, widget.proto.min + 1]))
        elif widget.type == "button" and widget.label != "Search":
            self.enter(widget, trigger_value=True)

    def change_tab(self):
        for tabs in self.nodes("tab_container")[:1]:
            title = self.rng.choice([tab.label for tab in tabs.children.values()])
            self.history.append(("tab", title))
            before = self.entries()
            self.send(WidgetState(id=tabs.proto.tab_container.id, string_value=title))
            assert next(tab for tab in self.app.tabs if tab.label == title).children
            assert before.items() <= self.entries().items()

    def edit_a_table(self):
        editors = [table for table in self.app.dataframe if table.proto.editing_mode]
        if editors:
            table = self.rng.choice(editors)
            cell = {self.rng.choice([name for name in table.value if name not in ("output", "padded")]): self.text()}
            change = self.rng.choice([{"edited_rows": {0: cell}}, {"added_rows": [cell]}, {"deleted_rows": [0]}])
            self.history.append(("table", change))
            unchanged = {"edited_rows": {}, "added_rows": [], "deleted_rows": []}
            self.send(WidgetState(id=table.proto.id, string_value=json.dumps(unchanged | change)))

    def change_the_link(self):
        link = dict(self.app.query_params)
        bound = [node.key.partition("-view-")[2] for node in self.nodes("text_input", *MENUS) if node.key]
        names = self.rng.choice([LINK_PARAMETERS, [*filter(None, bound), *link], sorted(self.zoom_parameters)])
        self.open(link | {self.rng.choice(names or LINK_PARAMETERS): self.text()})
        if self.app.error:
            self.open(link)

    def open_an_odd_case(self):
        kernel = self.page
        if any(text.value.startswith("Current case") for text in self.app.sidebar.markdown):
            kernel = self.rng.choice(TILED_KERNELS)
        if kernel in (*NAMES, "masks"):
            link = dict(self.app.query_params)
            self.open({"case": to_link(odd_case(self.rng, kernel))})
            self.change_tab()
            if self.app.error:
                self.open(link)

    def act(self):
        actions = {self.use_a_widget: 12, self.change_tab: 3, self.change_the_link: 4}
        actions |= {self.open_an_odd_case: 3, self.edit_a_table: 2}
        self.rng.choices(list(actions), list(actions.values()))[0]()


@pytest.fixture
def zoom_parameters(monkeypatch):
    """The names of the zooms that the page has asked for so far."""
    names, zoom = set(), Page.zoom
    monkeypatch.setattr(Page, "zoom", lambda page, name: names.add(f"zoom.{name}") or zoom(page, name))
    return names


@pytest.mark.usefixtures("small_trace_budgets")
@pytest.mark.parametrize("page", PAGES)
def test_random_entries_give_no_traceback_and_lose_nothing(page, zoom_parameters):
    visitor = Visitor(page, random.Random(f"{page} {SEED}"), zoom_parameters)
    for _ in range(ENTRIES):
        visitor.act()
