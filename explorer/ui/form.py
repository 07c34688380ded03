"""A form for any section of a case, built from its field declarations."""

from collections.abc import Container, Iterable, Mapping
from itertools import groupby
from typing import Any

import streamlit as st
from pydantic.fields import FieldInfo

from explorer.basics.errors import CaseError
from explorer.basics.fields import FormHint, Section
from explorer.basics.messages import render, tr
from explorer.basics.parsing import parse_bool
from explorer.core.cases.document import case_json
from explorer.ui.state import PageState
from explorer.ui.widgets import bound

Path = tuple[str, ...]


def _hint(info: FieldInfo) -> FormHint:
    return next((item for item in info.metadata if isinstance(item, FormHint)), FormHint())


def as_text(value: object) -> str:
    """A field's value as it is typed."""
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return ", ".join(map(str, value)) or "[]"
    if isinstance(value, list) and all(isinstance(row, list) and row and "[" not in str(row)[1:] for row in value):
        return "; ".join(map(as_text, value))
    if isinstance(value, list | dict):
        return case_json(value)  # type: ignore[arg-type]
    return "" if value is None else str(value)


class Form:
    """`derived` gives what a blank field resolves to; it shows greyed in the field.

    Fields in `unread` are left out unless they are set. `option_names` spells out the codes of a menu. An entry in
    a key of `replaces` clears the field that it stands in place of.
    """

    def __init__(self, state: PageState, refusal: CaseError | None) -> None:
        self.state = state
        self.refusal = refusal
        self.unread: set[Path] = set()
        self.wide: set[Path] = set()
        self.option_names: dict[Path, Mapping[str, str]] = {}
        self.replaces: dict[Path, Path] = {}

    def section(
        self,
        path: Path,
        model: type[Section],
        derived: Mapping[str, Any],
        only: Iterable[str] | None = None,
        unfolded: Container[str] = (),
    ) -> None:
        fields = {name: model.model_fields[name] for name in (model.model_fields if only is None else only)}
        fields = {name: info for name, info in fields.items() if self._is_shown((*path, name))}
        groups = {name: None if name in unfolded else _hint(info).group for name, info in fields.items()}
        for group in dict.fromkeys([None, *groups.values()]):
            members = {(*path, name): info for name, info in fields.items() if groups[name] == group}
            if not group:
                self._fields(members, derived)
                continue
            is_set = any(self.state.value(field) is not None for field in members)
            icon = ":material/error:" if any(map(self._is_refused, members)) else None
            icon = icon or (":material/edit:" if is_set else None)
            # A new icon makes a new widget, which would start closed.
            key = self._key(*path, group)
            st.session_state[key] = st.session_state.get(key, False)
            with (fold := st.expander(group.render(), key=key, icon=icon, on_change="rerun")):
                if fold.open:
                    self._fields(members, derived)

    def _fields(self, members: Mapping[Path, FieldInfo], derived: Mapping[str, Any]) -> None:
        def is_wide(path: Path) -> bool:
            if path in self.option_names or path in self.wide:
                return True
            return "list" in str(members[path].annotation) or len(path[-1]) > 15 or path[-1] == "chip"

        for wide, run in groupby(members, is_wide):
            paths = list(run)
            across = 1 if wide else 3 if len(paths) == 3 and all(len(path[-1]) <= 4 for path in paths) else 2
            for start in range(0, len(paths), across):
                line = paths[start : start + across]
                for column, path in zip(st.columns(across, vertical_alignment="bottom"), line, strict=False):
                    with column:
                        self._field(path, members[path], derived.get(path[-1]))
                if self.refusal and any(map(self._is_refused, line)):
                    with st.container(key="field-error"):
                        st.text(f"{self.refusal.field.rpartition('.')[2]}: {self.refusal.reason.render()}")

    def _field(self, path: Path, info: FieldInfo, derived: object) -> None:
        name, value, options = path[-1], self.state.value(path), _hint(info).options
        default = derived if info.is_required() or info.default is None else info.default
        common: dict[str, Any] = {"label": name, "help": render(info.description)}
        if options and (default is not None or value is not None):
            shown = as_text(default if value is None else value)
            choices = options if shown in options else (*options, shown)
            if names := self.option_names.get(path):
                common["format_func"] = lambda code: f"{code} {render(names.get(code, ''))}".strip()
            st.selectbox(options=choices, **common, **self._bound(path, shown))
        elif options:
            st.selectbox(options=options, index=None, placeholder=tr("auto"), **common, **self._bound(path, None))
        elif info.annotation is bool:
            try:
                checked = parse_bool(default if value is None else value)
            except ValueError:
                checked = False
            st.checkbox(**common, **self._bound(path, checked))
        else:
            st.text_input(placeholder=as_text(default), **common, **self._bound(path, as_text(value)))

    def _bound(self, path: Path, value: object) -> dict[str, Any]:
        def store(entered: object) -> None:
            self.state.edit(path, (entered.strip() or None) if isinstance(entered, str) else entered)
            if path in self.replaces and self.state.value(path) is not None:
                self.state.edit(self.replaces[path], None)

        return bound(self._key(*path), value, store)

    def _key(self, *path: str) -> str:
        return "-".join([self.state.kernel, *path])

    def _is_shown(self, path: Path) -> bool:
        return path not in self.unread or self.state.value(path) is not None or self._is_refused(path)

    def _is_refused(self, path: Path) -> bool:
        return self.refusal is not None and self.refusal.field == ".".join(path)
