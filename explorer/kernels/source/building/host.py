"""An operator's host code as a wasm module, and what its definition declares."""

import posixpath
import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cachetools.func import lru_cache

from explorer.basics.messages import Message
from explorer.kernels.source.abi import TYPE_OF_CODE
from explorer.kernels.source.building.diagnostics import USER_ROOT, SourceError, user_path
from explorer.kernels.source.building.entries import Defines, define_lines
from explorer.kernels.source.building.examples import is_example
from explorer.kernels.source.building.project import Files, Project
from explorer.kernels.source.building.sandbox import Sandbox, translate
from explorer.kernels.source.building.structs import Layouts
from explorer.kernels.source.building.toolchain import GENERATED_ROOT, Compiled, workshop

if TYPE_CHECKING:
    import wasmtime

_FAILURE = re.compile(r"(?<=\breturn)[ \t]+((?:ge::)?GRAPH_(?:FAILED|PARAM_INVALID))(?=\s*[;)])")
_INITIALISED_ARRAY = re.compile(r"\b(\w+)\s*(\[[^\[\];]+\])\s*=?\s*(\{[^{};]*\})\s*;")
_PRESENCE = {1: "optional", 3: "dynamic"}


@dataclass
class DeclaredTensor:
    """An input or output of the definition. Entry i of every tensor's `dtypes` belongs to one allowed combination.

    A dtype that this product lacks is None.
    """

    name: str
    is_output: bool
    presence: str = "required"
    dtypes: list[str | None] = field(default_factory=list)
    follows: str | None = None
    needs_values: bool = False
    is_prefilled: bool = False


@dataclass
class DeclaredAttribute:
    """`type` is int, float, bool, string, ints, floats or bools. `default` is None if there is none."""

    name: str
    type: str
    default: list[str] | None = None


@dataclass
class Declaration:
    """What the operator's OpDef says."""

    name: str = ""
    tensors: list[DeclaredTensor] = field(default_factory=list)
    attributes: dict[str, DeclaredAttribute] = field(default_factory=dict)
    chips: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Host:
    """The built host code. `tiling_place` is where the tiling function is registered, or None if there is none.

    `inference_fault` says why the shape inference does not compile.
    """

    module: "wasmtime.Module"
    layouts: Layouts
    declaration: Declaration
    tiling_place: tuple[str | None, int] | None
    inference_fault: Message | None


def _declaration(answers: Iterable[list[str]]) -> Declaration:
    declared = Declaration()
    tensors: dict[tuple[str, ...], DeclaredTensor] = {}
    for kind, *fields in answers:
        if kind == "operator":
            if declared.name:
                break
            declared.name = fields[0]
        elif kind in ("input", "output", "chip_input", "chip_output"):
            tensors.setdefault((kind, fields[0]), DeclaredTensor(fields[0], kind.endswith("output")))
        elif tensor := tensors.get(tuple(fields[:2])):
            _describe(tensor, kind, fields[2])
        elif kind == "attribute":
            declared.attributes[fields[0]] = DeclaredAttribute(fields[0], fields[1])
        elif kind == "has_default":
            declared.attributes[fields[0]].default = []
        elif kind == "default":
            attribute = declared.attributes[fields[0]]
            attribute.default = [*(attribute.default or ()), fields[1]]
        elif kind == "chip":
            declared.chips.append(fields[0])
    general = [tensor for (kind, _), tensor in tensors.items() if not kind.startswith("chip_")]
    declared.tensors = sorted(general or tensors.values(), key=lambda tensor: tensor.is_output)
    return declared


def _describe(tensor: DeclaredTensor, kind: str, value: str) -> None:
    if kind == "presence":
        tensor.presence = _PRESENCE.get(int(value), "required")
    elif kind == "type":
        tensor.dtypes.append(TYPE_OF_CODE.get(int(value)))
    elif kind == "follows":
        tensor.follows = value
    elif kind == "needs_values":
        tensor.needs_values = True
    elif kind == "prefilled":
        tensor.is_prefilled = True


def _with_traced_failures(text: str) -> str:
    """A failure that logs nothing can then be shown at its line."""
    return _FAILURE.sub(r" ::tx::FailedAt(\1, __FILE__, __LINE__)", text)


def _with_plain_array(files: Files, error: SourceError) -> Files:
    """g++ accepts `int a[n] = {…};` with a variable n. For clang, the refused line becomes two statements."""
    texts = dict(files)
    if error.file in texts and error.line and "variable-sized object may not be initialized" in error.cause:
        lines = texts[error.file].split("\n")
        plain = r"\1\2; ::tx::Initialise(\1, sizeof(\1), \3);"
        lines[error.line - 1] = _INITIALISED_ARRAY.sub(plain, lines[error.line - 1])
        texts[error.file] = "\n".join(lines)
    return tuple(texts.items())


def _compile(files: Files, unit: str, defines: Defines, keeps: bool, rewrites_left: int = 16) -> Compiled:
    generated = {"host.cpp": "\n".join([*define_lines(defines), f'#include "{USER_ROOT}/{unit}"'])}
    try:
        with workshop(files, generated, keeps) as shop:
            return shop.compile("host", f"{GENERATED_ROOT}/host.cpp")
    except SourceError as error:
        rewritten = _with_plain_array(files, error)
        if rewritten == files or not rewrites_left:
            raise
    return _compile(rewritten, unit, defines, keeps, rewrites_left - 1)


@lru_cache(64)
def _compiled(files: Files, unit: str, defines: Defines) -> Compiled | Message:
    try:
        traced = tuple((path, _with_traced_failures(text)) for path, text in files)
        return _compile(traced, unit, defines, is_example(files))
    except SourceError as error:
        # Shape inference only saves typing: without it, the case must give the shapes of the outputs.
        if "infer" in posixpath.basename(unit).lower():
            return error.reason
        raise


@lru_cache(16)
def _linked(units: tuple[tuple[str, Files], ...], defines: Defines) -> Host:
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda unit: _compiled(unit[1], unit[0], defines), units))
    parts = [result for result in results if isinstance(result, Compiled)]
    fault = next((result for result in results if isinstance(result, Message)), None)
    with workshop(keeps=all(is_example(files) for _, files in units)) as shop:
        module = translate(shop.link("host", [part.code for part in parts]))
    sandbox = Sandbox(module)
    places = [(user_path(file), int(line)) for file, line in sandbox.answered("tiling_function")]
    layouts = Layouts("".join(part.layouts for part in parts))
    return Host(module, layouts, _declaration(sandbox.answers), places[-1] if places else None, fault)


def build_host(project: Project, defines: Defines) -> Host | None:
    units = tuple((unit, project.needed_by([unit])) for unit in project.host_units)
    return _linked(units, defines) if units else None
