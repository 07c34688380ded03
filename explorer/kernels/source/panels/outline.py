"""What the form asks for, as far as the source can be read. It also works while a case is refused."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.hardware.chips import resolve_hardware
from explorer.kernels.source import KERNEL
from explorer.kernels.source.building.diagnostics import SourceError
from explorer.kernels.source.building.host import DeclaredAttribute, DeclaredTensor
from explorer.kernels.source.building.project import Project
from explorer.kernels.source.definition import TracedOperator
from explorer.kernels.source.fields import Problem
from explorer.kernels.source.operator import Operator
from explorer.kernels.source.panels.linking import files_of, section
from explorer.ui.state import PageState
from explorer.ui.work import turn

Path = tuple[str, ...]
_LAST = "source-outline"
_LAUNCH_FIELDS = [("blockDim",), ("tilingKey",), ("workspaceSize",)]


@dataclass
class Outline:
    """The names that an operator declares. `tiling` has the path of each field, through nested structs."""

    entries: list[str] = field(default_factory=list)
    tensors: dict[str, DeclaredTensor] = field(default_factory=dict)
    attributes: dict[str, DeclaredAttribute] = field(default_factory=dict)
    tiling: list[Path] = field(default_factory=lambda: list(_LAUNCH_FIELDS))
    has_tiling_function: bool = True


def leaves(fields: Any, path: Path = ()) -> dict[Path, Any]:
    if not isinstance(fields, dict):
        return {path: fields}
    return {inner: leaf for name, value in fields.items() for inner, leaf in leaves(value, (*path, name)).items()}


def _read_declarations(outline: Outline, operator: Operator) -> None:
    outline.entries = list(dict.fromkeys(entry.name for entry in operator.entries))
    outline.attributes, outline.tensors = operator.declaration.attributes, dict(operator.tensors)
    outline.has_tiling_function = bool(operator.host and operator.host.tiling_place)


def _read_parameters(outline: Outline, operator: Operator) -> None:
    """Without a tiling function, only a build shows which fields the visitor must give."""
    kernel = operator.build(dict.fromkeys(operator.tensors, "float32"), 0, None)
    fields: dict[str, Any] = kernel.struct.decode(b"") if kernel.struct else {}
    for parameter in kernel.parameters:
        if parameter.struct or not parameter.is_pointer:
            fields |= parameter.struct.decode(b"") if parameter.struct else {parameter.name: 0}
            outline.tensors.pop(parameter.name, None)
    outline.tiling = [*_LAUNCH_FIELDS, *leaves(fields)]


def outline_of(state: PageState, traced: TracedOperator | None, refusal: CaseError | None) -> Outline:
    """What cannot be read now stays as it last was for these files, so a typing error does not empty the form."""
    paths = list(files_of(state))
    last_paths, last = st.session_state.get(_LAST, (None, None))
    outline = replace(last) if last_paths == paths else Outline()
    if traced:
        _read_declarations(outline, traced.operator)
        if kernel := traced.launch.kernel:
            for name in (one.name for one in kernel.parameters if one.struct or not one.is_pointer):
                outline.tensors.pop(name, None)
            outline.tiling = list(dict.fromkeys([*_LAUNCH_FIELDS, *leaves(traced.launch.fields)]))
    elif not isinstance(refusal, SourceError):
        with suppress(CaseError), turn():  # the page shows the refusal of the whole case
            given = {
                name: value
                for name, value in section(state, "problem").items()
                if name in ("files", "entry", "defines")
            }
            problem = Problem.parse(given, "problem")
            arch = resolve_hardware(section(state, "hardware"), KERNEL.default_chip, True).arch
            operator = Operator(Project(problem.files, arch), problem.entry, problem.defines)
            _read_declarations(outline, operator)
            if not outline.has_tiling_function:
                _read_parameters(outline, operator)
    st.session_state[_LAST] = paths, outline
    return outline
