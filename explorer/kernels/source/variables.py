"""The numbers of a source case that a sweep or a search can vary."""

from collections.abc import Iterator, Mapping
from typing import Any

from explorer.kernels.source.fields import Problem
from explorer.kernels.source.launch import Launch
from explorer.planning.definition import Extent

Sections = dict[tuple[str, ...], Mapping[str, Any]]


def _extents(problem: Problem) -> dict[str, Extent]:
    """Equal extents move together. An extent of 1 is usually a broadcast or a reduced axis, so it stands alone."""
    extents = {name: Extent(value, (("problem", "sizes", name),)) for name, value in problem.sizes.items()}
    for tensor, fields in problem.tensors.items():
        for axis, value in enumerate(fields.shape or ()):
            if isinstance(value, int):
                equal = (name for name, extent in extents.items() if extent.value == value > 1)
                name = next(equal, f"{tensor}.shape[{axis}]")
                _, paths, varies = extents.get(name, Extent(value, (), value > 1))
                path = "problem", "tensors", tensor, "shape", axis
                # Given contents fit only one shape.
                extents[name] = Extent(value, (*paths, path), varies and fields.values is None)
    return extents


def _structs(path: tuple[str, ...], fields: Mapping[str, Any]) -> Iterator[tuple[tuple[str, ...], Mapping[str, Any]]]:
    yield path, fields
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from _structs((*path, name), value)


def variable_sections(problem: Problem, launch: Launch) -> Sections:
    # An attribute that is a list may be absent from the case, and then has no entry to change.
    attributes = {name: value for name, value in launch.attributes.items() if isinstance(value, int)}
    sections: Sections = {("problem",): _extents(problem), ("problem", "attrs"): attributes}
    return sections | dict(_structs(("tiling",), launch.fields))
