"""The entry functions of a kernel file, found after clang's preprocessor has expanded macros and conditions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cachetools.func import lru_cache

from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import Message
from explorer.kernels.source.building.core_mix import CoreChoice, core_choice
from explorer.kernels.source.building.diagnostics import USER_ROOT, SourceError, user_path
from explorer.kernels.source.building.examples import is_example
from explorer.kernels.source.building.project import Files, Project
from explorer.kernels.source.building.toolchain import GENERATED_ROOT, workshop

_LINE_MARK = re.compile(r'^# (\d+) "(.*)".*\n', re.MULTILINE)
_SIGNATURE = re.compile(r"\btx_entry\b[^;{}]*?\bvoid\s+(\w+)\s*\(([^;{}]*)\)\s*\{")
_TEMPLATE = re.compile(r"template\s*<([^;{}]*)>[\w\s\"]*$")
_SCOPE = re.compile(r'\bnamespace\s+([\w:]+)\s*\{|[{}]|"(?:\\.|[^"\\\n])*"' + r"|'(?:\\.|[^'\\\n])'")

Defines = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Entry:
    """A `__global__` function of `unit`. `takes_types` says, for each template parameter, whether it is a type."""

    name: str
    qualified_name: str
    unit: str
    file: str
    line: int
    parameters: tuple[str, ...]
    takes_types: tuple[bool, ...]
    has_main: bool
    is_launched: bool
    declares_keys: bool
    structs: frozenset[str]
    cores: CoreChoice


def define_lines(defines: Defines) -> list[str]:
    return [f"#define {name} {' '.join(value.splitlines())}" for name, value in defines]


def _split(text: str) -> list[str]:
    """At the commas that lie in no brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "<([") - (character in ">)]")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip() not in ("", "void")]


def _parameter_name(declaration: str, number: int) -> str:
    named = re.fullmatch(r"(?s).*[\w>*&][\s*&]*?(?<!\w)(?<!::)(\w+)", declaration.partition("=")[0].strip())
    return named[1] if named else f"argument{number}"


def _namespaces(code: str) -> Iterator[str]:
    """Those that are open at the end of `code`."""
    scopes: list[str | None] = []
    for found in _SCOPE.finditer(code):
        if found[0].endswith("{"):
            scopes.append(found[1])
        elif found[0] == "}" and scopes:
            scopes.pop()
    return (name for name in scopes if name)


@lru_cache(64)
def _entries_of(files: Files, unit: str, defines: Defines) -> tuple[Entry, ...]:
    probe = "\n".join([*define_lines(defines), f'#include "{USER_ROOT}/{unit}"'])
    with workshop(files, {"probe.cpp": probe}, is_example(files)) as shop:
        pieces = _LINE_MARK.split(shop.preprocess(f"{GENERATED_ROOT}/probe.cpp"))
    lines = [
        (path, int(first) + number, line)
        for first, name, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True)
        if (path := user_path(name))
        for number, line in enumerate(text.split("\n"))
    ]
    code = "\n".join(line for _, _, line in lines)
    has_main = bool(re.search(r"\bmain\s*\(", code)) and "<<<" in code
    structs = frozenset(re.findall(r"\b(?:struct|class)\s+(\w+)\s*[{:]", code))
    entries = []
    for found in _SIGNATURE.finditer(code):
        before = code[: found.start()]
        leading = before[max(before.rfind(mark) for mark in ";{}") + 1 :]
        header = _TEMPLATE.search(leading)
        cores = core_choice(code, leading + found[0], code[found.end() :].partition("tx_entry")[0])
        takes_types = tuple(bool(re.match(r"(typename|class)\b", one)) for one in _split(header[1] if header else ""))
        names = tuple(_parameter_name(one, number) for number, one in enumerate(_split(found[2])))
        file, line, _ = lines[code.count("\n", 0, found.start(1))]
        qualified = "::".join([*_namespaces(before), found[1]])
        entries.append(
            Entry(
                found[1],
                qualified,
                unit,
                file,
                line,
                names,
                takes_types,
                has_main,
                bool(re.search(rf"\b{found[1]}\s*(<[^;{{}}]*>)?\s*<<<", code)),
                "ASCENDC_TPL_ARGS_DECL" in code,
                structs,
                # The cores of this chip each have both units.
                CoreChoice() if ("__NPU_ARCH__", "2002") in defines else cores,
            )
        )
    return tuple(entries)


def entries_of(project: Project, defines: Mapping[str, str]) -> list[Entry]:
    settings = tuple(defines.items())
    return [entry for unit in project.kernel_units for entry in _entries_of(project.needed_by([unit]), unit, settings)]


def choose_entry(entries: list[Entry], wanted: str | None) -> Entry:
    by_name = {entry.name: entry for entry in reversed(entries)}
    if not by_name:
        raise SourceError(Message("no file defines a __global__ function, so there is no kernel to trace"))
    if wanted is None and len(by_name) > 1:
        names = ", ".join(sorted(by_name))
        raise CaseError(
            "problem.entry", Message("is required, because there are several kernel functions: {names}", names=names)
        )
    if wanted is not None and wanted not in by_name:
        raise CaseError("problem.entry", unknown(Message("kernel function"), wanted, by_name))
    return by_name[wanted or entries[0].name]
