"""An operator as its source describes it, before any shape is known."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from explorer.kernels.source.abi import GRAPH_TYPES
from explorer.kernels.source.building.entries import Entry, choose_entry, entries_of
from explorer.kernels.source.building.host import Declaration, DeclaredTensor, Host, build_host
from explorer.kernels.source.building.kernel import BuiltKernel, Recipe, build_kernel
from explorer.kernels.source.building.project import Project
from explorer.kernels.source.building.structs import Struct

_AICORE = {2002: 200, 2201: 220, 3510: 310}
_MODE_TEST = re.compile(r"#\s*(?:el)?if.*\bHIGH_PERFORMANCE\b")


def is_workspace(name: str) -> bool:
    return bool(re.search(r"(?i)work_?space", name))


def is_tiling(name: str) -> bool:
    return "tiling" in name.lower()


@dataclass(frozen=True, eq=False)
class Operator:
    """The files of a case, with the entry function that is to be traced. Builds are cached by their inputs."""

    project: Project
    entry_name: str | None = None
    defines: Mapping[str, str | int] | None = None

    @cached_property
    def _defines(self) -> dict[str, str]:
        arch = self.project.arch
        chip = {"__NPU_ARCH__": arch, "__CCE_AICORE__": _AICORE[arch], "__NPU_DEVICE__": 1}
        return {name: str(value) for name, value in (chip | self._mode | dict(self.defines or {})).items()}

    @property
    def _mode(self) -> dict[str, int]:
        """The vendor's build of an operator with a definition sets one of two macros, and this one by default."""
        is_tested = any(_MODE_TEST.search(text) for text in self.project.files.values())
        is_default = is_tested and self.declaration.tensors and "HIGH_PRECISION" not in (self.defines or {})
        return {"HIGH_PERFORMANCE": 1} if is_default else {}

    @cached_property
    def host(self) -> Host | None:
        return build_host(self.project, tuple((name, str(value)) for name, value in (self.defines or {}).items()))

    @property
    def declaration(self) -> Declaration:
        return self.host.declaration if self.host else Declaration()

    @cached_property
    def entries(self) -> list[Entry]:
        return entries_of(self.project, {"TILING_KEY_VAR": "0"} | self._defines)

    @cached_property
    def entry(self) -> Entry:
        """Of several, the default is the one that is named after the operator, or the only one that is launched."""
        named = (one.name for one in self.entries if one.name.replace("_", "") == self.declaration.name.lower())
        launched = {one.name for one in self.entries if one.is_launched}
        return choose_entry(
            self.entries, self.entry_name or next(named, launched.pop() if len(launched) == 1 else None)
        )

    @cached_property
    def tensors(self) -> dict[str, DeclaredTensor]:
        """By parameter name. The definition's inputs and outputs are the first parameters, in their order.

        Without a definition, only a build can tell pointers from numbers, so every parameter is a candidate.
        """
        names = self.entry.parameters
        if declared := self.declaration.tensors:
            return dict(zip(names, declared, strict=False))
        return {name: DeclaredTensor(name, False) for name in names if not is_workspace(name) and not is_tiling(name)}

    def build(
        self, dtypes: Mapping[str, str], tiling_key: int, host_struct: Struct | None, platform: tuple[int, ...] = ()
    ) -> BuiltKernel:
        """`dtypes` are by parameter name."""
        defines = {"TILING_KEY_VAR": f"{tiling_key}UL"}
        for name, dtype in dtypes.items():
            code, c_name = GRAPH_TYPES[dtype]
            for macro in {name.upper(), self.tensors[name].name.upper()}:
                defines |= {f"DTYPE_{macro}": c_name, f"ORIG_DTYPE_{macro}": str(code), f"FORMAT_{macro}": "FORMAT_ND"}
        entry, key_header = self.entry, ""
        if entry.takes_types and not entry.declares_keys:
            key_header = next(
                (path for path, text in self.project.files.items() if "ASCENDC_TPL_ARGS_DECL" in text), ""
            )
        files = self.project.needed_by(filter(None, [entry.unit, key_header]))
        # A macro that the code does not use must not cause a new build.
        used = {
            name: value
            for name, value in defines.items()
            if name == "TILING_KEY_VAR" or any("DTYPE_" in text or "FORMAT_" in text for _, text in files)
        }
        by_macros = self.host.layouts.defined_by_macros() if self.host else []
        generated = {
            one.short_name: one
            for struct in by_macros
            for one in struct.nested()
            if one.short_name not in entry.structs and not one.is_provided
        }
        is_declared = host_struct and (host_struct.is_provided or host_struct.short_name in generated)
        name = host_struct.short_name if host_struct and is_declared else ""
        settings = tuple(sorted((used | self._defines).items()))
        return build_kernel(
            Recipe(
                files,
                entry,
                settings,
                tiling_key,
                tuple(generated.values()),
                name,
                key_header,
                platform if entry.has_main else (),
            )
        )
