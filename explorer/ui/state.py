"""One visitor's entries on one page, kept in step with the address bar."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError, quoted, unknown
from explorer.basics.messages import Message
from explorer.core.cases.document import from_link, to_link
from explorer.core.cases.presets import presets

PINNED = "pin"
# What stays in the view when another case is loaded.
_LASTING = {"view", PINNED}


@dataclass
class PageState:
    """`draft` is the case as typed, valid or not. `view` holds the tab, selection and zoom, as link parameters.

    `kernel` names the page and its presets. The page opens cases of the kernel that those presets have.
    """

    kernel: str
    draft: dict[str, Any]
    view: dict[str, str] = field(default_factory=dict)
    link_error: CaseError | None = None
    _published: dict[str, str] = field(default_factory=dict)
    _edited: bool = False

    def load(self, case: Mapping[str, Any], view: Mapping[str, str] | None = None) -> None:
        self.draft = copy.deepcopy(dict(case))
        self.view = dict(view) if view is not None else {name: self.view[name] for name in self.view.keys() & _LASTING}
        self.link_error, self._edited = None, True

    def edit(self, path: tuple[str, ...], value: object) -> None:
        """Set a field of the draft. None removes it."""
        section = self.draft
        for name in path[:-1]:
            if not isinstance(section.get(name), dict):
                section[name] = {}
            section = section[name]
        if value is None:
            section.pop(path[-1], None)
        else:
            section[path[-1]] = value
        self._edited = True

    def value(self, path: tuple[str, ...]) -> Any:
        found: Any = self.draft
        for name in path:
            found = found.get(name) if isinstance(found, Mapping) else None
        return found

    def show(self, **parameters: object) -> None:
        """Change the view. None removes a parameter."""
        merged = self.view | parameters
        self.view = {name: str(value) for name, value in merged.items() if value is not None}
        self._edited = True

    def publish(self, case: Mapping[str, Any]) -> None:
        self._published = {"case": to_link(case), **self.view}
        if st.query_params.to_dict() != self._published:
            st.query_params.from_dict(self._published)

    def follow_address(self) -> None:
        # Right after an edit the browser still reports the address from before it.
        edited, self._edited = self._edited, False
        parameters = st.query_params.to_dict()
        if edited or not parameters:
            self.link_error = None
        elif parameters != self._published:
            try:
                self.load(self._linked_case(parameters), parameters)
            except CaseError as refusal:
                self.link_error = refusal
            self._edited = False

    def _linked_case(self, parameters: dict[str, str]) -> Mapping[str, Any]:
        """Takes `case` and `preset` out of the parameters."""
        if any(len(st.query_params.get_all(name)) > 1 for name in parameters):
            raise CaseError("link", Message("it gives one parameter twice"))
        link, preset, known = parameters.pop("case", None), parameters.pop("preset", None), presets(self.kernel)
        if link is not None:
            case = from_link(link)
            if case.kernel != next(iter(known.values())).case["kernel"]:
                raise CaseError(
                    "link", Message("its case is for the kernel {name}, not for this page", name=quoted(case.kernel))
                )
            return case.as_dict()
        if preset is None:
            raise CaseError("link", Message("it has parameters, but neither 'case' nor 'preset'"))
        if preset not in known:
            raise CaseError("link", unknown(Message("preset"), preset, known))
        return known[preset].case


def state_of(kernel: str) -> PageState:
    key = f"page-state-{kernel}"
    if key not in st.session_state:
        st.session_state[key] = PageState(kernel, copy.deepcopy(next(iter(presets(kernel).values())).case))
    return st.session_state[key]
