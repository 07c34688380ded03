"""Ties the pictures to the source: whatever is selected in a picture also selects its line."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from explorer.basics.errors import CaseError, InvalidValueError
from explorer.basics.parsing import parse_int
from explorer.kernels.source.definition import TracedOperator
from explorer.ui.page import Page, Selection
from explorer.ui.state import PageState


class Focus(NamedTuple):
    """The selected line, and the position of the selected record if it is one of that line's."""

    file: str
    line: int | None = None
    position: int | None = None


def section(state: PageState, *path: str) -> Mapping[str, Any]:
    """A part of the draft, which may be of any form while it is refused."""
    found = state.value(path)
    return found if isinstance(found, Mapping) else {}


def files_of(state: PageState) -> dict[str, str]:
    return {path: text for path, text in section(state, "problem", "files").items() if isinstance(text, str)}


def linked_number(state: PageState, name: str) -> int | None:
    try:
        return parse_int(state.view.get(name, ""))
    except InvalidValueError:
        return None


class SourcePage(Page[TracedOperator]):
    """A page whose link also holds `file`, `line` and the record `at`."""

    @cached_property
    def selection(self) -> Selection | None:
        """By default the block of the first finding."""
        for finding in self.plan.check()[:1] if "core" not in self.state.view else ():
            core, step = finding.core, finding.step
            if core is None and (position := self.definition.position_of(finding)) is not None:
                core, step = self._block_at(position)
            if core is not None and step is not None:
                return Selection(core, step, self.log.blocks.row_of(core, step))
        return super().selection

    def _block_at(self, position: int) -> tuple[int, int | None]:
        trace = self.definition.trace
        core = trace.cores_at(np.array([min(position, len(trace.stream) - 1)]))[0]
        return self.definition.log.index.block_of(max(int(core), 0), position)

    @cached_property
    def focus(self) -> Focus:
        """By default the first finding, or else the first write to an output."""
        traced, trace, files = self.definition, self.definition.trace, self.definition.problem.files
        if (file := self.state.view.get("file", "")) in files:
            line, position = linked_number(self.state, "line"), linked_number(self.state, "at")
            if position is None or not 0 <= position < len(trace.stream):
                return Focus(file, line)
            return Focus(file, line, position if trace.place_at(position)[1:3] == (file, line) else None)
        for finding in self.plan.check():
            if finding.file in files:
                return Focus(finding.file, finding.line, traced.position_of(finding))
        if self.selection and (position := self._last_write(self.selection.row)) is not None:
            place = trace.place_at(position)
            if place.file in files:
                return Focus(place.file, place.line, position)
        return Focus(traced.operator.entry.file)

    def select_line(self, file: str | None, line: int | None, position: int | None = None) -> None:
        if file:
            self.state.show(file=file, line=line, at=position, first=None)

    def select_record(self, position: int) -> None:
        """Select a record's block and its line."""
        trace = self.definition.trace
        if 0 <= position < len(trace.stream):
            core, step = self._block_at(position)
            super().select(core, step or 0)
            place = trace.place_at(position)
            self.select_line(place.file, place.line, position)

    def select(self, core: int, step: int) -> None:
        super().select(core, step)
        with suppress(CaseError):  # the picker says that there is no such block
            if (position := self._last_write(self.log.blocks.row_of(core, step))) is not None:
                self.select_record(position)

    def select_among(self, buffer: str, index: int) -> None:
        log = self.definition.log
        try:
            positions = log.positions_touching(buffer, index)
        except CaseError:
            return  # the look-up's own panel shows the message
        if len(positions):
            here = positions[log.index.blocks_at(positions) == (self.selection.row if self.selection else -1)]
            self.select_record(int((here if len(here) else positions)[0]))

    def _last_write(self, row: int) -> int | None:
        """The record that ends a block: its write to an output, or else its last access to GM."""
        index = self.definition.log.index
        span = index.span_of(row)
        shapes = index.trace.stream[span.start : span.stop]
        for wanted in (index.writes_output, index.trace.in_gm):
            if len(found := np.flatnonzero(wanted[shapes])):
                return span.start + int(found[-1])
        return None
