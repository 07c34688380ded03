"""What the app uses of Streamlit and plotly.js beyond their public interfaces. Run this before raising a bound."""

import ast
import inspect
import re
from pathlib import Path

from streamlit import net_util
from streamlit.web import cli

from explorer.ui import plotly_internals, streamlit_internals

PACKAGE = Path(streamlit_internals.__file__).parents[2]
PRIVATE = re.compile(r"data-testid|net_util|streamlit\.(web|runtime)|pushState|_fullLayout|\.l2p\(|heatmap-label")


def test_private_parts_are_touched_in_two_folders_only():
    files = [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".js", ".css")]
    assert {path.parent.name for path in files if PRIVATE.search(path.read_text("utf-8"))} == {
        "streamlit_internals",
        "plotly_internals",
    }


def test_streamlit_still_looks_up_its_address_through_the_function_that_is_replaced():
    source = inspect.getsource(net_util)
    asking = [
        node.name
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef) and "_AWS_CHECK_IP" in ast.unparse(node)
    ]
    assert asking == ["get_external_ip"]
    users = (path.read_text("utf-8") for path in Path(net_util.__file__).parent.rglob("*.py"))
    assert not any("net_util import" in text and "get_external_ip" in text for text in users)
    assert "run" in cli.main.commands


def test_the_styled_elements_of_streamlit_exist(visitor):
    visitor.open("sparse_matmul?preset=wrong-c0")
    for name in set(re.findall(r'data-testid="(\w+)"', streamlit_internals.STYLE)):
        assert visitor.page.get_by_test_id(name).count(), f"Streamlit has no {name} any more"


def test_streamlit_changes_the_address_through_the_function_that_is_wrapped(visitor):
    visitor.open("sparse_matmul")
    visitor.page.evaluate(
        """() => {
          const push = history.pushState;
          history.pushState = (...entry) => { window.pushed = true; push(...entry); };
        }"""
    )
    before = visitor.page.evaluate("history.length")
    visitor.tab("Memory")
    assert visitor.page.evaluate("[window.pushed, history.length]") == [True, before + 1]


def test_plotly_still_gives_pixel_positions_and_labels(visitor):
    visitor.open("layout?preset=ragged")
    start, length, ends, labels = visitor.page.locator(".explorer-chart").first.evaluate(
        f"""plot => {{
          {plotly_internals.SCRIPT}
          const axis = axisOf(plot, "xaxis");
          return [axis.start, axis.length, plot.layout.xaxis.range.map(axis.pixel), cellLabels(plot).length];
        }}"""
    )
    assert start > 0 and length > 100 and [round(end) for end in ends] == [0, round(length)] and labels
    visitor.open("sparse_matmul")
    for name in re.findall(r"\.(legend\w+|textpoint)", plotly_internals.STYLE):
        assert visitor.page.locator(f".explorer-chart .{name}").count(), f"plotly.js draws no {name} any more"
