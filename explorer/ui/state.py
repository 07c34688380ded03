"""One visitor's entries on one page, kept in step with the address bar."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError, quoted, unknown
from explorer.basics.messages import Message
from explorer.core.cases.document import to_link
from explorer.core.cases.overrides import Override, overrides_in, without
from explorer.core.cases.presets import presets
from explorer.planning.plan import Plan
from explorer.planning.registry import plan
from explorer.ui import address
from explorer.ui.links import brings_code, case_parameter, linked_case

PINNED = "pin"
# What stays in the view when another case is loaded.
_LASTING = {"view", PINNED}
_MOST_EARLIER = 20


@cache
def _first_plan(page: str) -> Plan[Any]:
    return plan(next(iter(presets(page).values())).case)


def has_built_in_formulas(page: str) -> bool:
    """Otherwise a case's formulas are the kernel itself."""
    return bool(_first_plan(page).log.blocks.formulas.built_in)


@dataclass
class PageState:
    """`draft` is the case as typed, valid or not. `view` holds the tab, selection and zoom, as link parameters.

    `kernel` names the page and its presets. The page opens cases of the kernel that those presets have.
    `earlier` are the visitor's own cases that another one has replaced, the latest last. `dropped` are the overrides
    of a preset that went when its shape was changed. `offered` is the case and view of a link with code, until the
    visitor accepts or declines it.
    """

    kernel: str
    draft: dict[str, Any]
    view: dict[str, str] = field(default_factory=dict)
    link_error: CaseError | None = None
    earlier: list[dict[str, Any]] = field(default_factory=list)
    dropped: list[Override] = field(default_factory=list)
    offered: tuple[Mapping[str, Any], dict[str, str]] | None = None
    _published: dict[str, str] = field(default_factory=dict)
    _edited: bool = False
    # The draft with every value in its plain form, once it has been shown.
    _clean: dict[str, Any] | None = None
    _typed: set[tuple[str, ...]] = field(default_factory=set)
    _dropped_from: dict[str, Any] | None = None
    _examples: set[str] = field(default_factory=set)

    def load(self, case: Mapping[str, Any], view: Mapping[str, str] | None = None) -> None:
        current = self._clean or self.draft
        if case != current:
            self.earlier = [other for other in self.earlier if other not in (case, current)][-_MOST_EARLIER:]
            self.earlier += [current] if self._is_own(current) else []
            self.dropped, self._typed = [], set()
        self.draft, self._clean = copy.deepcopy(dict(case)), None
        self.view = dict(view) if view is not None else {name: self.view[name] for name in self.view.keys() & _LASTING}
        self.link_error, self._edited = None, True

    def go_back(self) -> None:
        """Open the latest of `earlier`. The case that it replaces goes to the other end, so each comes in turn."""
        if self.earlier:
            others = self.earlier[:-1]
            self.load(self.earlier[-1])
            self.earlier.sort(key=lambda case: case in others)

    def offer_example(self, case: Mapping[str, Any]) -> None:
        """Note a case of the app's own. Like a preset, it is not kept when another case replaces it."""
        self._examples.add(to_link(case))

    def _is_own(self, case: Mapping[str, Any]) -> bool:
        is_preset = any(preset.case == case for preset in presets(self.kernel).values())
        return not is_preset and to_link(case) not in self._examples

    def edit(self, path: tuple[str, ...], value: object) -> None:
        """Set a field of the draft. None removes it. A preset's overrides apply only while its problem does."""
        is_shape = path[0] == "problem" and path[-1] not in _first_plan(self.kernel).derived_fields
        if is_shape and (inherited := self._inherited()):
            self.draft, self.dropped, self._dropped_from = without(self.draft, inherited), inherited, self._shape()
        self._set(path, value)
        self._typed.add(path)
        self.dropped = [override for override in self.dropped if override.path != path]
        if is_shape and self.dropped and self._shape() == self._dropped_from:
            self.restore_dropped()

    def restore_dropped(self) -> None:
        for override in self.dropped:
            self._set(override.path, override.value)
        self.dropped = []

    def _shape(self, case: Mapping[str, Any] | None = None) -> dict[str, Any] | None:
        """The problem of `case` or the draft, in plain values and without derived fields. None if it is refused."""
        first = _first_plan(self.kernel)
        try:
            problem = first.kernel.problem.parse((case or self.draft)["problem"], "problem")
        except CaseError:
            return None
        return problem.model_dump(exclude=set(first.derived_fields))

    def _inherited(self) -> list[Override]:
        """The overrides that came with a preset's problem. They are told by value, so a link keeps them apart too."""
        derived, shape, found = _first_plan(self.kernel).derived_fields, self._shape(), list[Override]()
        for preset in presets(self.kernel).values():
            overrides = overrides_in(preset.case, derived, has_built_in_formulas(self.kernel))
            kept = [one for one in overrides if one.path not in self._typed and self.value(one.path) == one.value]
            if len(kept) > len(found) and self._shape(preset.case) == shape:
                found = kept
        return found

    def _set(self, path: tuple[str, ...], value: object) -> None:
        section = self.draft
        for name in path[:-1]:
            if not isinstance(section.get(name), dict):
                section[name] = {}
            section = section[name]
        if value is None:
            section.pop(path[-1], None)
        else:
            section[path[-1]] = value
        self._edited, self._clean = True, None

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
        self._clean = copy.deepcopy(dict(case))
        self._published = {"case": case_parameter(case), **self.view}
        address.set_parameters(self._published)

    def follow_address(self) -> None:
        # Right after an edit the browser still reports the address from before it.
        edited, self._edited = self._edited, False
        parameters = address.parameters()
        self.offered = None
        # `kernel` alone opens no case. It only tells a tool page whose case to show.
        if edited or parameters.keys() <= {"kernel"}:
            self.link_error = None
        elif parameters != self._published:
            try:
                link, case = parameters.get("case"), self._linked_case(parameters)
                if link and brings_code(link):
                    self.offered, self.link_error = (case, parameters), None
                else:
                    self.load(case, parameters)
            except CaseError as refusal:
                self.link_error = refusal
            self._edited = False

    def _linked_case(self, parameters: dict[str, str]) -> Mapping[str, Any]:
        """Takes `case` and `preset` out of the parameters."""
        if any(len(st.query_params.get_all(name)) > 1 for name in parameters):
            raise CaseError("link", Message("one parameter occurs twice"))
        link, preset, known = parameters.pop("case", None), parameters.pop("preset", None), presets(self.kernel)
        if link is not None:
            case = linked_case(link)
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
