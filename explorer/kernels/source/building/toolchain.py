"""clang and wasm-ld from the ziglang wheel.

The compiler runs outside the sandbox, so it sees a virtual file system that holds only the operator's files, our
headers and the C++ library. Its time and memory are bounded.
"""

import contextlib
import hashlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from explorer.basics.messages import Message
from explorer.kernels.source.abi import CPP, PROVIDED_INCLUDES
from explorer.kernels.source.building.cache import cache_folder, kept, replacing
from explorer.kernels.source.building.diagnostics import USER_ROOT, SourceError, refusal
from explorer.kernels.source.building.project import Files
from explorer.kernels.source.limits import COMPILER_BYTES, COMPILER_SECONDS

Side = Literal["kernel", "host"]
GENERATED_ROOT = "/generated"
_LIBRARY_SETTINGS = (
    "ABI_NAMESPACE=__1 ABI_VERSION=1 ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE "
    "DISABLE_VISIBILITY_ANNOTATIONS HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE HAS_FILESYSTEM=0 HAS_LOCALIZATION=1 "
    "HAS_MONOTONIC_CLOCK=1 HAS_MUSL_LIBC=1 HAS_THREADS=0 HAS_UNICODE=1 HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0 "
    "HAS_WIDE_CHARACTERS=1 PSTL_BACKEND_SERIAL"
)
# wasm64 has no libc of its own. These headers have the same LP64 types as a device.
_SYSTEM_FOLDERS = (
    "libcxx/include",
    "libcxxabi/include",
    "include",
    "libc/include/aarch64-linux-musl",
    "libc/include/generic-musl",
)
TARGET = ["--target=wasm64-unknown-unknown", "-fno-crash-diagnostics"]
_LANGUAGE = [
    *TARGET,
    *(
        "-std=c++17",
        "-nostdinc",
        "-isystem/tracing/standard",
        *(f"-isystem/zig/{folder}" for folder in _SYSTEM_FOLDERS),
    ),
    *(
        "-fno-exceptions",
        "-fno-rtti",
        "-fno-threadsafe-statics",
        "-fno-strict-aliasing",
        "-fno-math-errno",
        "-fwrapv-pointer",
    ),
    # Without this, .incbin could read any file.
    "-fno-gnu-inline-asm",
    *("-D_GNU_SOURCE", *(f"-D_LIBCPP_{setting}" for setting in _LIBRARY_SETTINGS.split())),
    *("-Xclang", "-fnative-half-arguments-and-returns", "-w", "-Wno-c++11-narrowing", "-Wno-register"),
    *("-Wno-missing-template-arg-list-after-template-kw", "-fno-caret-diagnostics", "-ferror-limit=1"),
]
_CHECKED = [
    "-O0",
    "-gline-tables-only",
    "-fsanitize=signed-integer-overflow,unsigned-integer-overflow,implicit-integer-truncation,integer-divide-by-zero",
    *("-Xclang", "-fsanitize-ignorelist=/tracing/unchecked.txt"),
    "-fno-strict-return",
]
_LINKING = [
    "-mwasm64",
    "--no-entry",
    "--threads=1",
    "--stack-first",
    "-z",
    "stack-size=1048576",
    "--export=__wasm_call_ctors",
]
_building = threading.Lock()


class Compiled(NamedTuple):
    """An object file or LLVM text, and clang's dump of the structs that it laid out."""

    code: bytes
    layouts: str


@cache
def _zig_folder() -> Path:
    spec = importlib.util.find_spec("ziglang")
    assert spec and spec.origin, "the ziglang package is not installed"
    return Path(spec.origin).parent


def _run(tool: str, arguments: Sequence[str], folder: Path, is_timed: bool = True) -> str:
    command = [str(_zig_folder() / "zig"), tool, *arguments]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # The compiler must not take include folders or options from the environment.
    environment = {name: os.environ[name] for name in ("SYSTEMROOT", "TEMP") if name in os.environ}
    with subprocess.Popen(command, cwd=folder, env=environment, encoding="utf-8", errors="replace", **pipes) as process:  # type: ignore[call-overload]
        if sys.platform == "linux":
            import resource

            with contextlib.suppress(ProcessLookupError):
                resource.prlimit(process.pid, resource.RLIMIT_AS, (COMPILER_BYTES, COMPILER_BYTES))
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (2**28, 2**28))
        try:
            output, errors = process.communicate(timeout=COMPILER_SECONDS if is_timed else None)
        except subprocess.TimeoutExpired:
            process.kill()
            raise SourceError(
                Message("the compiler did not finish within the limit of {limit} s", limit=COMPILER_SECONDS)
            ) from None
    if process.returncode < 0 or "out of memory" in errors:
        reason = Message(
            "the compiler stopped unexpectedly; its memory limit is {limit} GiB", limit=COMPILER_BYTES >> 30
        )
        raise SourceError(reason)
    if process.returncode:
        raise refusal(errors)
    return output


def _digest(folders: Sequence[str]) -> str:
    """Of the compiler, its options, and our C++ in these folders."""
    digest = hashlib.sha256(f"{_zig_version()} {_LANGUAGE} {_CHECKED} {_LINKING}".encode())
    for path in sorted(path for folder in folders for path in (CPP / folder).rglob("*")):
        digest.update(path.read_bytes() if path.is_file() else b"")
    return digest.hexdigest()


@cache
def _zig_version() -> str:
    return version("ziglang")


@cache
def _whole_digest() -> str:
    """Of all that a build depends on beside its own files. This module holds the compiler's arguments."""
    return _digest(["."]) + hashlib.sha256(Path(__file__).read_bytes()).hexdigest()


class Workshop:
    """A temporary folder with an operator's files, in which the compiler runs. With `keeps`, results stay on disk."""

    def __init__(self, folder: Path, files: Files, generated: Mapping[str, str], keeps: bool) -> None:
        self.folder, self._contents, self._keeps = folder, (files, generated), keeps
        for root, contents in (("operator", files), ("generated", generated.items())):
            (folder / root).mkdir()
            for path, text in contents:
                (folder / root / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / root / path).write_text(text, encoding="utf-8", errors="replace", newline="")
        roots = {USER_ROOT: folder / "operator", GENERATED_ROOT: folder / "generated", "/tracing": CPP}
        roots |= {"/zig": _zig_folder() / "lib", "/cache": cache_folder()}
        entries = [
            {"type": "directory-remap", "name": name, "external-contents": str(path)} for name, path in roots.items()
        ]
        empty = str(CPP / "common" / "provided.h")
        entries += [
            {"type": "file", "name": f"/provided/{name}", "external-contents": empty}
            for name in sorted(PROVIDED_INCLUDES)
        ]
        real_input = (folder / "input.cpp").as_posix()
        entries.append({"type": "file", "name": real_input, "external-contents": real_input})
        overlay = {"version": 0, "use-external-names": False, "redirecting-with": "redirect-only", "roots": entries}
        (folder / "overlay.json").write_text(json.dumps(overlay), encoding="utf-8")
        parents = {str(parent) for path, _ in files for parent in PurePosixPath(USER_ROOT, path).parents} - {"/"}
        self._includes = [
            *(f"-iquote{parent}" for parent in sorted(parents)),
            *(f"-idirafter{parent}" for parent in sorted(parents)),
            "-I/provided",
        ]

    def input(self, unit: str) -> str:
        """The one input file. clang's driver must find it on the real disk, so it only includes the virtual `unit`."""
        (self.folder / "input.cpp").write_text(f'#include "{unit}"\n', encoding="utf-8")
        return (self.folder / "input.cpp").as_posix()

    def clang(self, arguments: Sequence[str], is_timed: bool = True) -> str:
        return _run(
            "clang",
            [*_LANGUAGE, "-ivfsoverlay", str(self.folder / "overlay.json"), *self._includes, *arguments],
            self.folder,
            is_timed,
        )

    def _result(self, request: object, build: Callable[[], bytes]) -> bytes:
        return kept((_whole_digest(), self._contents, request), build) if self._keeps else build()

    def compile(self, side: Side, unit: str, as_text: bool = False) -> Compiled:
        """With the precompiled header of `side`, and with checks for integers that wrap."""
        both = self._result(("compile", side, unit, as_text), lambda: self._layouts_and_code(side, unit, as_text))
        layouts, _, code = both.partition(b"\0")
        return Compiled(code, layouts.decode())

    def _layouts_and_code(self, side: Side, unit: str, as_text: bool) -> bytes:
        header = ["-include-pch", f"/cache/{_precompiled(side).name}", "-Xclang", "-fno-validate-pch"]
        dump = ["-Xclang", "-fdump-record-layouts", "-Xclang", "-fdump-record-layouts-canonical"]
        output = self.folder / "output"
        form = ["-S", "-emit-llvm"] if as_text else ["-c"]
        layouts = self.clang([*_CHECKED, *header, *dump, *form, "-xc++", self.input(unit), "-o", str(output)])
        return layouts.encode().replace(b"\0", b"") + b"\0" + output.read_bytes()

    def preprocess(self, unit: str) -> str:
        """The unit with only the macros of the kernel interface, and with entry functions marked."""
        text = self._result(("preprocess", unit), lambda: self._preprocessed(unit)).decode(errors="replace")
        return text.replace("\r\n", "\n")

    def _preprocessed(self, unit: str) -> bytes:
        macros = ["-DTX_FINDING_ENTRIES", "-imacros", "/tracing/kernel/macros.h"]
        self.clang(["-E", *macros, "-xc++", self.input(unit), "-o", str(self.folder / "preprocessed")])
        return (self.folder / "preprocessed").read_bytes()

    def assemble(self, llvm_text: str) -> bytes:
        (self.folder / "rewritten.ll").write_text(llvm_text, encoding="utf-8")
        _run("clang", [*TARGET, "-c", "rewritten.ll", "-o", "rewritten.o"], self.folder)
        return (self.folder / "rewritten.o").read_bytes()

    def link(self, side: Side, objects: Sequence[bytes], exports: Sequence[str] = ()) -> bytes:
        """A function that nothing defines becomes a trap that names it."""
        return self._result(("link", side, objects, exports), lambda: self._linked(side, objects, exports))

    def _linked(self, side: Side, objects: Sequence[bytes], exports: Sequence[str]) -> bytes:
        names = [f"{number}.o" for number in range(len(objects))]
        for name, code in zip(names, objects, strict=True):
            (self.folder / name).write_bytes(code)
        options = [
            "--allow-undefined",
            "--allow-multiple-definition",
            "--export=__stack_pointer",
            "--export=__heap_base",
        ]
        options += [f"--export-if-defined={name}" for name in exports]
        _run("wasm-ld", [*_LINKING, *options, *names, *map(str, _support(side)), "-o", "module.wasm"], self.folder)
        return (self.folder / "module.wasm").read_bytes()


@contextlib.contextmanager
def workshop(files: Files = (), generated: Mapping[str, str] | None = None, keeps: bool = False) -> Iterator[Workshop]:
    with tempfile.TemporaryDirectory(prefix="tiling-explorer-") as folder:
        yield Workshop(Path(folder), files, generated or {}, keeps)


def _built(name: str, folders: Sequence[str], build: Callable[[Workshop, str], object]) -> Path:
    """One of our own binaries, kept on disk under a digest of all that goes into it."""
    target = cache_folder() / f"{_digest(['common', 'standard', *folders])[:16]}-{name}"
    if not target.exists():
        with replacing(target) as partial, workshop() as shop:
            build(shop, str(partial))
    return target


@cache
def _precompiled(side: Side) -> Path:
    options = ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp", "-xc++-header"]
    with _building:
        return _built(
            f"{side}.pch",
            [side],
            lambda shop, output: shop.clang([*_CHECKED, *options, shop.input(f"/tracing/{side}/all.h"), "-o", output]),
        )


@cache
def _support(side: Side) -> list[Path]:
    def one(path: Path) -> Path:
        options = ["-Os", "-fno-builtin", "-c"]
        folders = ["support", "host"] if path.stem == "host" else ["support"]
        return _built(
            f"{path.stem}.o",
            folders,
            lambda shop, output: shop.clang([*options, shop.input(f"/tracing/support/{path.name}"), "-o", output]),
        )

    sources = [path for path in sorted((CPP / "support").glob("*.cpp")) if side == "host" or path.stem != "host"]
    with _building, ThreadPoolExecutor(2) as pool:
        return list(pool.map(one, sources))


def runtime_module() -> bytes:
    def build(shop: Workshop, output: str) -> None:
        shop.clang(
            [
                "-O2",
                "-msimd128",
                "-fwrapv",
                "-c",
                shop.input("/tracing/runtime/runtime.cpp"),
                "-o",
                str(shop.folder / "runtime.o"),
            ],
            is_timed=False,  # the limit is for the user's code, and a busy machine must still get its runtime
        )
        _run("wasm-ld", [*_LINKING, "runtime.o", "-o", output], shop.folder)

    with _building:
        return _built("runtime.wasm", ["runtime"], build).read_bytes()
