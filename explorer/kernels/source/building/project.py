"""Which of an operator's files are kernel code, which are host code, and which are neither."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from explorer.kernels.source.building.diagnostics import USER_ROOT
from explorer.kernels.source.building.includes import INCLUDE, INCLUDED, included_file

UNIT_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".asc", ".cce")
SOURCE_SUFFIXES = (*UNIT_SUFFIXES, ".h", ".hpp", ".hh", ".inc", ".inl")
_SKIPPED_FOLDERS = re.compile(
    r"(^|/)(tests?|testcases?|examples?|op_graph|op_api|op_kernel_aicpu|framework|build|build_out|\.git|__MACOSX)/"
)
_HOST_MARKS = re.compile(r"\b(TilingContext|InferShapeContext|OpDef|IMPL_OP\w*)\b")
_ARCH_FOLDERS = {2201: ("arch22", "arch32"), 3510: ("arch35",), 2002: ("arch20",)}
_COMMENT = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\\n])*")', re.DOTALL)
_FROM_REPOSITORY = re.compile(r'(#\s*include\s*)"(?:[\w.-]+/)*(\w+)/(op_(?:host|kernel)/[^"\n]+)"')

Files = tuple[tuple[str, str], ...]


def is_skipped(path: str) -> bool:
    """Tests, examples and graph code are no part of what runs."""
    return bool(_SKIPPED_FOLDERS.search(path)) or not path.lower().endswith(SOURCE_SUFFIXES)


def without_comments(text: str) -> str:
    """Lines keep their numbers."""
    return _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)


@dataclass(frozen=True, eq=False)
class Project:
    """An operator's files, for one architecture."""

    files: Mapping[str, str]
    arch: int

    @cached_property
    def _units(self) -> list[str]:
        units = sorted(
            path for path in self.files if path.lower().endswith(UNIT_SUFFIXES) and not path.startswith(INCLUDED)
        )
        return [path for path in units if not is_skipped(path)] or units

    @cached_property
    def kernel_units(self) -> list[str]:
        """The files that may hold an entry function. A pasted header counts if there is nothing else."""
        named = [path for path in self._units if "__global__" in self.files[path]]
        others = [path for path in self._units if not _HOST_MARKS.search(self.files[path]) and "op_host/" not in path]
        return self._for_this_arch(named or others or [path for path in self.files if "__global__" in self.files[path]])

    @cached_property
    def host_units(self) -> list[str]:
        def is_host(path: str) -> bool:
            text = self.files[path]
            return "__global__" not in text and ("op_host/" in path or bool(_HOST_MARKS.search(text)))

        units = list(filter(is_host, self._units))
        own, tilings = self._for_this_arch(units), [path for path in units if "TilingContext" in self.files[path]]
        # The only tiling function serves every chip, whatever its folder is called.
        return own if set(own) & set(tilings) else sorted(own + self._for_this_arch(tilings))

    def _for_this_arch(self, paths: Iterable[str]) -> list[str]:
        """Where a project has code for several architectures, the file for ours replaces the general one."""

        def arch_of(path: str) -> str:
            found = re.search(r"(?:^|/)(arch\d\d)/", path)
            return found[1] if found else "arch35" if path.endswith("_apt.cpp") else ""

        def job(path: str) -> str:
            return re.sub(r"_(apt|arch\d\d)\b", "", posixpath.basename(path))

        paths = list(paths)
        own = [path for path in paths if arch_of(path) in _ARCH_FOLDERS.get(self.arch, ())]
        general = [path for path in paths if not arch_of(path) and job(path) not in map(job, own)]
        return sorted(own + general) or paths

    def needed_by(self, units: Iterable[str]) -> Files:
        """The units and every file that they may include. A build is cached under these."""
        by_name: dict[str, list[str]] = {}
        for path in self.files:
            by_name.setdefault(posixpath.basename(path), []).append(path)
        needed, pending = set(), list(units)
        while pending:
            if (path := pending.pop()) not in needed:
                needed.add(path)
                for name, macro in re.findall(r'#\s*include\s*(?:[<"]([^>"\n]+)|(\w))', self.files[path]):
                    pending += self.files if macro else by_name.get(posixpath.basename(name.replace("\\", "/")), [])
        return tuple((path, as_compiled(path, self.files)) for path in sorted(needed))


def as_compiled(path: str, files: Mapping[str, str]) -> str:
    """A header of tiling keys may have no guard. The vendor's macros can be repeated, but ours define a table."""

    def placed(found: re.Match[str]) -> str:
        target = included_file(found[2] or found[3], path, files)
        return f'{found[1]}"{USER_ROOT}/{target}"' if target else found[0]

    text = INCLUDE.sub(placed, files[path])
    guard = "\n\n#pragma once\n" if "ASCENDC_TPL_ARGS_DECL" in text else ""
    return _FROM_REPOSITORY.sub(lambda found: _own_include(found, files), text) + guard


def _own_include(found: re.Match[str], files: Mapping[str, str]) -> str:
    """An operator may name its own header from the root of its repository, which the case does not hold."""
    directive, folder, path = found.groups()
    is_own = path in files and any(folder in posixpath.basename(other) for other in files)
    return f'{directive}"{USER_ROOT}/{path}"' if is_own else found[0]
