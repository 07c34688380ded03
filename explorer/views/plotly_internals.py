"""Filling a figure without plotly.py's validation, which takes most of the time of a small picture.

This is the one place that uses plotly.py's private parts. Properties must be given as plotly.js reads them: as nested
dictionaries, without plotly.py's shortcuts. tests/views/test_plotly_internals.py validates the pictures afterwards.
"""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array

_TRACES = {"bar": go.Bar, "heatmap": go.Heatmap, "scatter": go.Scatter}
_INTEGERS = [np.iinfo(kind) for kind in (np.int8, np.int16, np.int32)]


class _QuickFigure(go.Figure):
    """A figure that is quick to send. plotly.py would copy every array, and test every number for being an array."""

    def to_dict(self) -> dict[str, Any]:
        if self.frames:
            return super().to_dict()
        return {"data": _plain(self._data), "layout": _plain(self._layout)}


def empty_figure() -> go.Figure:
    """A figure without a template. Later changes through plotly.py's own methods are validated as usual."""
    figure = _QuickFigure(layout={"template": {}}, _validate=False)
    figure._validate = figure.layout._validate = True
    return figure


def append_trace(figure: go.Figure, kind: str, properties: Mapping[str, Any]) -> None:
    trace = _TRACES[kind]()
    trace._orphan_props.clear()
    trace._parent, trace._trace_ind = figure, len(figure._data)
    figure._data.append(_merged({"type": kind}, properties))
    figure._data_defaults.append({})
    figure._data_objs.append(trace)


def merge_layout(figure: go.Figure, properties: Mapping[str, Any]) -> None:
    _merged(figure._layout, properties)
    for name in properties:
        figure.layout._compound_array_props.pop(name, None)


def _merged(target: dict[str, Any], properties: Mapping[str, Any]) -> dict[str, Any]:
    """Nested dictionaries are copied, so that a later change to one figure reaches no other."""
    for name, value in properties.items():
        if value is not None:
            target[name] = _merged(target.get(name, {}), value) if isinstance(value, dict) else value
    return target


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _typed_array(value) if isinstance(value, np.ndarray) else value


def _typed_array(array: Array) -> Any:
    """The binary form that plotly.js reads, or a list where it has none."""
    if array.dtype.kind in "iu" and array.dtype.itemsize == 8 and array.size:
        low, high = int(array.min()), int(array.max())
        fitting = (limits.dtype for limits in _INTEGERS if limits.min <= low and high <= limits.max)
        array = array.astype(next(fitting, array.dtype))
    code = array.dtype.str[1:]
    if not array.size or code not in ("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"):
        return array.tolist()
    typed = {"dtype": code, "bdata": base64.b64encode(array.tobytes()).decode()}
    return typed | {"shape": ", ".join(map(str, array.shape))} if array.ndim > 1 else typed
