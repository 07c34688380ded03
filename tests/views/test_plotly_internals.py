"""Pictures are built without plotly.py's validation. Run this before raising the bound on plotly."""

import base64
import copy
import json

import numpy as np
import plotly.graph_objects as go
import pytest

import explorer
from explorer.core.cases.presets import presets
from explorer.planning.registry import NAMES
from explorer.views import canvas, pictures
from explorer.views.assignment import block_map
from explorer.views.following import Following
from explorer.views.footprint import footprint


def assert_valid(figure):
    """plotly.py accepts every property, and has no shortcut to expand: plotly.js would ignore those."""
    sent = json.loads(figure.to_json())
    validated = json.loads(go.Figure(sent).to_json())
    for side in (sent, validated):
        del side["layout"]["template"]
        for trace in side["data"]:
            if trace.get("colorscale") == "Viridis" or len(trace.get("colorscale", ())) == 10:
                del trace["colorscale"]  # plotly.js knows this name too
    assert sent == validated


@pytest.mark.parametrize("kernel", NAMES)
def test_every_kernel_draws_valid_figures(kernel):
    for figure in pictures(explorer.plan(next(iter(presets(kernel).values())).case)).values():
        assert_valid(figure)


def test_the_other_shared_figures_are_valid():
    log = explorer.plan(presets("sparse_matmul")["tails"].case).log
    assert_valid(block_map(log, "offsetC", selected=3, groups={"rows": "mOffset"}, following=Following("wave", 1)))
    assert_valid(footprint(log.block(1, 1)[1][:1]))


def test_a_shortcut_is_noticed():
    figure = canvas.blank("", "", 100)
    canvas.add_trace(figure, "scatter", line_color="red")
    with pytest.raises(AssertionError):
        assert_valid(figure)


def test_a_quick_figure_behaves_like_any_other():
    figure = canvas.blank("x", "y", 100)
    canvas.add_trace(figure, "scatter", x=[1], line={"width": 2})
    figure.add_bar(x=[2])
    figure.update_traces(line_color="red", selector={"type": "scatter"}).update_layout(xaxis_title_text="z")
    assert not figure.layout.shapes
    canvas.set_layout(figure, shapes=[{"type": "line"}], xaxis={"dtick": 4})
    for one in (figure, copy.deepcopy(figure), go.Figure(figure)):
        assert [trace.type for trace in one.data] == ["scatter", "bar"]
        assert one.to_dict()["data"][0]["line"] == {"width": 2, "color": "red"}
        assert (one.layout.xaxis.title.text, one.layout.xaxis.dtick, len(one.layout.shapes)) == ("z", 4, 1)
    with pytest.raises(ValueError, match="height"):
        figure.layout.height = "tall"


@pytest.mark.parametrize("largest", [127, 128, 2**15, 2**31 - 1, 2**31, 2**53 + 1, 0.1])
def test_numbers_are_sent_exactly(largest):
    numbers, figure = np.array([[0, 1, -2], [largest, 4, 5]]).T, canvas.blank("", "", 100)
    canvas.add_trace(figure, "heatmap", z=numbers)
    sent = json.loads(figure.to_json())["data"][0]["z"]
    if isinstance(sent, dict):
        sent = np.frombuffer(base64.b64decode(sent["bdata"]), sent["dtype"]).reshape(json.loads(f"[{sent['shape']}]"))
    assert np.array_equal(sent, numbers)
