"""The form of a source case. Its fields come from the source, and grey text is what a blank field resolves to."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from explorer.basics.messages import tr
from explorer.kernels.source.abi import GRAPH_TYPES
from explorer.kernels.source.building.host import DeclaredTensor
from explorer.kernels.source.definition import TracedOperator
from explorer.kernels.source.panels.linking import section
from explorer.kernels.source.panels.outline import Outline, Path, leaves, outline_of
from explorer.kernels.source.tracing.host_calls import default_of
from explorer.planning.plan import Plan
from explorer.ui.form import Form, as_text
from explorer.ui.widgets import bound

_TENSORS = ("problem", "tensors")
_SIZE_NAME = re.compile(r"(?<![\w.])(?!x[\d\s]|torch)[A-Za-z_]\w*\b(?!\s*\()", re.ASCII)
_UNFOLDED_FIELDS = 24


def _label(name: str) -> str:
    """Labels are read as Markdown, and a name from a case can be any text."""
    plain = re.sub(r"[^\w. ]", "?", name[:60])
    return re.sub(r"(?<![^\W_])_|_(?![^\W_])|(?<=www)\.", lambda found: f"\\{found[0]}", plain) or "?"


class SourceForm:
    """The widgets for one draft. `traced` is None while the case is refused."""

    def __init__(self, form: Form, traced: TracedOperator | None) -> None:
        self.state, self.refusal, self.traced = form.state, form.refusal, traced
        self.outline: Outline = outline_of(form.state, traced, form.refusal)
        self._has_shown_refusal = False

    def _store(self, path: Path, entered: object) -> None:
        self.state.edit(path, (entered.strip() or None) if isinstance(entered, str) else entered)
        # An empty nested struct is no override. An empty tensor stays: it makes an optional input present.
        while path[0] == "tiling" and len(path := path[:-1]) > 1 and self.state.value(path) == {}:
            self.state.edit(path, None)

    def _bound(self, path: Path, value: object) -> dict[str, Any]:
        return bound("-".join([self.state.kernel, *path]), value, lambda entered: self._store(path, entered))

    def _text(self, path: Path, label: str, resolved: object = None, help: str | None = None) -> None:
        binding = self._bound(path, as_text(self.state.value(path)))
        resolved = f"{resolved:.7g}" if isinstance(resolved, float) else resolved
        st.text_input(_label(label), placeholder=as_text(resolved)[:200], help=help, **binding)

    def _menu(self, path: Path, label: str, options: Iterable[str], resolved: str | None, **style: Any) -> None:
        value = as_text(self.state.value(path)) or None
        choices = list(dict.fromkeys([*options, *filter(None, [value])]))
        st.selectbox(_label(label), choices, None, placeholder=resolved or "", **style, **self._bound(path, value))

    def _is_refused(self, path: Path) -> bool:
        return self.refusal is not None and f"{self.refusal.field}.".startswith(".".join(path) + ".")

    def _show_refusal(self, paths: Iterable[Path]) -> None:
        if self.refusal and any(map(self._is_refused, paths)) and not self._has_shown_refusal:
            self._has_shown_refusal = True
            with st.container(key="field-error"):
                st.text(f"{self.refusal.field.rpartition('.')[2]}: {self.refusal.reason.render()}")

    def _grid(self, prefix: Path, fields: Mapping[Path, object]) -> None:
        """Text fields, two in a row."""
        paths = list(fields)
        for start in range(0, len(paths), 2):
            row = paths[start : start + 2]
            for column, path in zip(st.columns(2, vertical_alignment="bottom"), row, strict=False):
                with column:
                    self._text((*prefix, *path), ".".join(path), fields[path])
            self._show_refusal((*prefix, *path) for path in row)

    def _tensors(self) -> dict[str, DeclaredTensor]:
        """By the name that the case uses: the parameter's, or else the definition's."""
        given = section(self.state, *_TENSORS)
        found = {
            one.name if one.name in given and one.name not in self.outline.tensors else name: one
            for name, one in self.outline.tensors.items()
        }
        return found | {name: DeclaredTensor(name, False) for name in given if name not in found}

    def show_entry(self) -> None:
        path = ("problem", "entry")
        if len(self.outline.entries) > 1 or self.state.value(path):
            resolved = self.traced.operator.entry.name if self.traced else None
            self._menu(path, tr("Kernel function"), self.outline.entries, resolved)
            self._show_refusal([path])

    def show_sizes(self) -> None:
        """A name that a shape uses gets a field."""
        shapes = (as_text(self.state.value((*_TENSORS, name, "shape"))) for name in section(self.state, *_TENSORS))
        used = [name for shape in shapes for name in _SIZE_NAME.findall(shape)][:16]
        self._grid(("problem", "sizes"), {(name,): None for name in (*section(self.state, "problem", "sizes"), *used)})

    def _resolved(self, name: str, declared: DeclaredTensor) -> tuple[Sequence[int] | None, str | None, bool]:
        """A tensor's shape, its type, and whether it is an output."""
        operands = self.traced.launch.operands if self.traced else {}
        operand = operands.get(name) or next((one for one in operands.values() if one.declared.name == name), None)
        if not operand or not self.traced:
            return None, None, declared.is_output or self.state.value((*_TENSORS, name, "output")) is True
        if not (buffer := self.traced.log.buffers.get(operand.name)):
            return operand.shape, operand.dtype, operand.is_output
        shape = buffer.shape if operand.shape is None else operand.shape
        return shape, operand.dtype or buffer.dtype_name, buffer.role == "output"

    def show_tensors(self) -> None:
        help = tr(
            "The shape, such as 1001x777. You can also use names and formulas, such as rows, 2 * cols. A field then "
            "appears for each name."
        )
        for number, (name, declared) in enumerate(self._tensors().items()):
            path = (*_TENSORS, name)
            is_stray = bool(self.outline.tensors) and all(declared is not one for one in self.outline.tensors.values())
            if is_stray or (declared.presence == "optional" and not declared.is_output):
                is_given = name in section(self.state, *_TENSORS)
                toggle = bound(f"source-given-{name}", is_given, partial(self._pass_tensor, path))
                st.checkbox(tr("Pass {name}", name=_label(name)), **toggle)
                if not is_given:
                    continue
            shape, dtype, is_output = self._resolved(name, declared)
            left, right = st.columns([5, 4], vertical_alignment="bottom")
            with left:
                label = tr("output {name}", name=name) if is_output else name
                self._text((*path, "shape"), label, None if shape is None else list(shape), None if number else help)
            with right:
                types = list(filter(None, declared.dtypes)) or GRAPH_TYPES
                self._menu((*path, "dtype"), f"{name}.dtype", types, dtype, label_visibility="collapsed")
            if declared.presence == "dynamic":
                self._text((*path, "count"), f"{name}.count", 1, tr("The number of tensors in the list."))
            if declared.needs_values:
                self._show_values(name)
            self._show_refusal([path])

    def _pass_tensor(self, path: Path, is_passed: bool) -> None:
        self.state.edit(path, {} if is_passed else None)

    def _show_values(self, name: str) -> None:
        help = tr(
            "The tensor's values in row-major order. They are needed if the host function reads them, or if they "
            "decide an address or a branch in the kernel."
        )
        self._text((*_TENSORS, name, "values"), f"{name}.values", None, help)

    def show_attributes(self) -> None:
        defaults = {(name,): default_of(attribute) for name, attribute in self.outline.attributes.items()}
        given = {(name,): None for name in section(self.state, "problem", "attrs")}
        # The host code may ask for one more than the definition declares.
        following = str(len(defaults | given))
        if self._is_refused(("problem", "attrs", following)):
            given[(following,)] = None
        self._grid(("problem", "attrs"), defaults | {path: None for path in given if path not in defaults})

    def show_rare_fields(self) -> None:
        with (fold := st.expander(tr("Values, outputs and defines"), key="source-rare-fields", on_change="rerun")):
            if fold.open:
                self._show_values_and_roles()
                self._show_defines()
        self._show_refusal([("problem", "defines")])

    def _show_values_and_roles(self) -> None:
        for name, declared in self._tensors().items():
            if declared.presence == "optional" and name not in section(self.state, *_TENSORS):
                continue
            left, right = st.columns([5, 3], vertical_alignment="bottom")
            if not declared.needs_values:
                with left:
                    self._show_values(name)
            binding = self._bound((*_TENSORS, name, "output"), self._resolved(name, declared)[2])
            right.checkbox(tr("{name} is an output", name=_label(name)), **binding)

    def _show_defines(self) -> None:
        def store_defines(text: str) -> None:
            pairs = (line.strip().removeprefix("-D").partition("=") for line in text.splitlines() if line.strip())
            defines = {name.strip(): value.strip() if equals else "1" for name, equals, value in pairs}
            self.state.edit(("problem", "defines"), defines or None)

        text = "\n".join(f"{name}={value}" for name, value in section(self.state, "problem", "defines").items())
        help = tr("Additional macros for the compiler (-D), one on each line.")
        st.text_area(tr("Defines"), placeholder="TILE=256", help=help, **bound("source-defines", text, store_defines))

    def show_tiling(self) -> None:
        st.subheader(tr("Tiling"))
        if self.outline.has_tiling_function:
            st.caption(
                tr(
                    "Grey values come from your host function. Type a value to override one field. The other fields "
                    "are not recomputed."
                )
            )
        else:
            st.caption(
                tr(
                    "There is no tiling function. Grey values come from main(), if there is one. Enter the other "
                    "values."
                )
            )
        resolved = leaves(self.traced.launch.fields) if self.traced else {}
        given = leaves(dict(section(self.state, "tiling")))
        fields = {path: resolved.get(path) for path in (*self.outline.tiling, *given)}
        paths = list(fields)
        self._grid(("tiling",), {path: fields[path] for path in paths[:_UNFOLDED_FIELDS]})
        if rest := paths[_UNFOLDED_FIELDS:]:
            with (fold := st.expander(tr("More fields"), key="source-more-fields", on_change="rerun")):
                if fold.open:
                    self._grid(("tiling",), {path: fields[path] for path in rest})
        if given:
            st.button(
                tr("Clear the tiling fields"), on_click=self.state.edit, args=(("tiling",), None), width="stretch"
            )


def show_form(form: Form, plan: Plan[Any] | None) -> None:
    fields = SourceForm(form, plan.definition if plan else None)
    fields.show_entry()
    fields.show_sizes()
    fields.show_tensors()
    fields.show_attributes()
    fields.show_rare_fields()
    fields.show_tiling()
