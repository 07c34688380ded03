"""The one place where user code runs: a wasm instance with no files, no network, and bounded time and memory."""

import atexit
import ctypes
import hashlib
import math
import os
import platform
import re
import threading
import time
import weakref
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from explorer.basics.arith import Array
from explorer.basics.messages import Message, Series
from explorer.kernels.source.abi import RUNTIME_CALLS
from explorer.kernels.source.building import cube_tiler
from explorer.kernels.source.building.cache import kept
from explorer.kernels.source.building.diagnostics import SourceError, user_path
from explorer.kernels.source.building.header_texts import feature_named, remark
from explorer.kernels.source.building.printing import format_text
from explorer.kernels.source.building.toolchain import runtime_module
from explorer.kernels.source.limits import FUEL, MAX_PRINTED_CHARACTERS, SANDBOX_BYTES, TRACE_SECONDS

if TYPE_CHECKING:
    import wasmtime

_PRINT, _ANSWER, _BUFFER, _REMARK = range(4)
_STACK_BYTES = 2**20
_MOST_ANSWERS = 100_000
_FRAME = re.compile(r" - (?P<name>.*)\n +at (?P<path>.+?):(?P<line>\d+)")
_MATH: dict[str, Callable[..., Any]] = {"erf": math.erf, "round": lambda x: np.copysign(np.floor(abs(x) + 0.5), x)}
_IN_NUMPY = "acos asin atan atan2 acosh asinh atanh cbrt cos cosh exp exp2 expm1 fmax fmin fmod hypot log log10 log1p"
_MATH |= {name: getattr(np, name) for name in (*_IN_NUMPY.split(), "log2", "pow", "sin", "sinh", "tan", "tanh")}
_handles: weakref.WeakSet[Any] = weakref.WeakSet()
_current = threading.local()
_setting_up = threading.RLock()


class Frame(NamedTuple):
    """One level of a call stack in the user's code."""

    function: str
    file: str
    line: int


class Halt(NamedTuple):
    """Why a call into user code ended early. After "stopped" a report says why. `stack` starts innermost."""

    cause: Literal["stopped", "time", "memory", "stack", "undefined", "crash"]
    stack: list[Frame]
    detail: str = ""

    def describe(self) -> Message:
        if self.cause == "time":
            return Message(
                "The code was still running at this line when the time limit was reached. Is this loop endless?"
            )
        if self.cause == "memory":
            return Message("The code uses a pointer that is null, or that points outside all memory.")
        if self.cause == "stack":
            return Message("The calls are nested too deeply. Is this recursion endless?")
        if self.cause == "undefined":
            return Message(
                "The code calls {name}, which is not defined in any file and is not modelled.", name=self.detail
            )
        return Message(
            "The code aborted, or it allocated more than {limit:,} MiB of memory.", limit=SANDBOX_BYTES >> 20
        )

    def refusal(self) -> SourceError:
        return SourceError(self.describe(), *(self.stack[0][1:] if self.stack else ()))


def _closed_at_exit(handle: Any) -> Any:
    """wasmtime cannot free a handle once Python has begun to unload modules, and prints a traceback if it tries."""
    _handles.add(handle)
    return handle


@atexit.register
def _close_handles() -> None:
    for handle in list(_handles):
        handle.close()


@cache
def _engine() -> "wasmtime.Engine":
    import wasmtime

    # wasmtime reads this when a Config is made. It then gives files and lines in a trap.
    os.environ["WASMTIME_BACKTRACE_DETAILS"] = "1"
    config = wasmtime.Config()
    config.wasm_memory64 = config.consume_fuel = True
    config.cranelift_opt_level = "none"
    return _closed_at_exit(wasmtime.Engine(config))


def translate(wasm: bytes) -> "wasmtime.Module":
    import wasmtime

    with _setting_up:
        engine = _engine()
    return _closed_at_exit(wasmtime.Module(engine, wasm))


@cache
def _runtime() -> "wasmtime.Module":
    """Its machine code is kept on disk, because translating it takes longer than building an operator."""
    import wasmtime

    wasm = runtime_module()
    inputs = hashlib.sha256(wasm).hexdigest(), version("wasmtime"), platform.machine()
    code = kept(inputs, lambda: bytes(translate(wasm).serialize()))
    try:
        return _closed_at_exit(wasmtime.Module.deserialize(_engine(), code))
    except wasmtime.WasmtimeError:  # it was made for another processor, or with other settings
        return translate(wasm)


@cache
def _python_functions() -> "wasmtime.Linker":
    """Defined once, since wasmtime's table of callbacks is not safe to change from several threads."""
    from wasmtime import FuncType, Linker, ValType

    linker, i32, i64, f64 = Linker(_engine()), ValType.i32(), ValType.i64(), ValType.f64()
    for name, parameters, result in (
        ("format", [i32, i64, i64, i64, i64], i32),
        ("math", [i64, f64, f64], f64),
        ("launched", [], i32),
        ("drain", [], i32),
        ("cube_tiling", [i64, i64], i32),
    ):

        def relay(*arguments: Any, name: str = name) -> Any:
            return _current.sandbox.serve(name, arguments)

        linker.define_func("python", name, FuncType(parameters, [result]), relay)
    return _closed_at_exit(linker)


def _exports(instance: "wasmtime.Instance", store: "wasmtime.Store") -> Any:
    return instance.exports(store)


def _demangled(symbol: str) -> str:
    """The names at the start of a mangled symbol: 'a::other' for '_ZN1a5otherEi'."""
    names, rest = [], re.sub(r"^_Z[NKSt]*", "", symbol)
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        names.append(rest[length.end() : end])
        rest = rest[end:]
    return "::".join(names) or symbol


def _plain_name(function: str) -> str:
    """'Scale::Process' for 'void Scale<float>::Process<1>(unsigned int)'."""
    while (shorter := re.sub(r"<[^<>]*>", "", function)) != function:
        function = shorter
    return function.replace("(anonymous namespace)::", "").partition("(")[0].rpartition(" ")[2]


class Sandbox:
    """One instance of an operator's module, linked to its own instance of the runtime.

    `answers` are the lines that our C++ sent, split into fields. `printed` is what the user's code printed.
    The constructors of host code send the whole definition of the operator. `skips_definition` saves reading it again.
    """

    def __init__(self, module: "wasmtime.Module", extra_bytes: int = 0, skips_definition: bool = False) -> None:
        import wasmtime

        self.answers: list[list[str]] = []
        self.printed: list[str] = []
        self.on_drain: Callable[[], bool] = lambda: False
        self.on_launch: Callable[[], bool] = lambda: True
        self._room_to_print, self._takes_answers = MAX_PRINTED_CHARACTERS, not skips_definition
        self._store = store = _closed_at_exit(wasmtime.Store(_engine()))
        store.set_limits(memory_size=SANDBOX_BYTES + extra_bytes)
        store.set_fuel(FUEL)
        with _setting_up:
            python, runtime = _python_functions(), _runtime()
        # The first sandbox has built the runtime by now, which is not the user's time.
        self._deadline = time.monotonic() + TRACE_SECONDS
        self._runtime = _exports(python.instantiate(store, runtime), store)
        try:
            linker = wasmtime.Linker(_engine())
            for wanted in module.imports:
                name = wanted.name or ""
                if wanted.module == "python":
                    linker.define(store, "python", name, python.get(store, "python", name))
                elif wanted.module == "runtime" and name in RUNTIME_CALLS:
                    linker.define(store, "runtime", name, self._runtime[name])
            linker.define_unknown_imports_as_traps(module)
            self._user = _exports(linker.instantiate(store, module), store)
        except (wasmtime.WasmtimeError, wasmtime.Trap) as fault:
            raise SourceError(
                Message("the code cannot start in the sandbox: {cause}", cause=str(fault)[:200])
            ) from None
        self._stack_top = self._user["__stack_pointer"].value(store)
        self._saved = b""
        self.runtime("__wasm_call_ctors")
        self.runtime("begin_core", 0, 0, -1)
        self.require("__wasm_call_ctors")
        self._takes_answers = True

    def has(self, export: str) -> bool:
        return self._user.get(export) is not None

    def runtime(self, name: str, *arguments: int) -> Any:
        self._store.set_fuel(FUEL)
        return self._runtime[name](self._store, *arguments)

    def call(self, name: str, *arguments: int) -> Halt | None:
        import wasmtime

        _current.sandbox = self
        self._store.set_fuel(FUEL)
        try:
            self._user[name](self._store, *arguments)
        except (wasmtime.Trap, wasmtime.WasmtimeError) as trap:
            self._user["__stack_pointer"].set_value(self._store, self._stack_top)
            return _halt(str(trap))
        finally:
            _current.sandbox = None
        return None

    def tiler_gap(self) -> str:
        """The setting of the Matmul API's tiler that the code used and that is not modelled, if there is one."""
        return next((feature_named(fields[0]) for fields in self.answered("matmul_tiler")), "")

    def take_printed(self) -> str:
        """A Message if it includes remarks of ours."""
        has_remarks = any(isinstance(part, Message) for part in self.printed)
        text = Series("", self.printed) if has_remarks else "".join(self.printed)
        self.printed.clear()
        return text

    def require(self, name: str, *arguments: int) -> None:
        if halt := self.call(name, *arguments):
            raise halt.refusal()

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self._deadline

    def _bytes_of(self, exports: Any) -> Array:
        memory = exports["memory"]
        start = ctypes.cast(memory.data_ptr(self._store), ctypes.c_void_p).value
        return np.frombuffer((ctypes.c_ubyte * memory.data_len(self._store)).from_address(start or 0), np.uint8)

    @property
    def memory(self) -> Array:
        """The user module's memory. The view is valid only until the next call."""
        return self._bytes_of(self._user)

    @property
    def runtime_memory(self) -> Array:
        return self._bytes_of(self._runtime)

    def read(self, address: int, size: int) -> bytes:
        return self.memory[max(address, 0) :][:size].tobytes().ljust(size, b"\0")

    def string_at(self, address: int) -> str:
        text, end, _ = self.read(address, 256).partition(b"\0")
        return (text if end else self.read(address, 2**18).partition(b"\0")[0]).decode(errors="replace")

    def put(self, data: bytes) -> int:
        """Copy bytes to a new place in the user module's memory."""
        self._store.set_fuel(FUEL)
        address = self._user["tx_allocate"](self._store, len(data) + 1)
        self.memory[address : address + len(data)] = np.frombuffer(data, np.uint8)
        return address

    def save(self) -> None:
        """Remember the global variables and the heap, so that each core can start from them."""
        self._saved = self.memory[_STACK_BYTES : self.put(b"")].tobytes()

    def restore(self) -> None:
        memory = self.memory
        memory[_STACK_BYTES - 2**17 : _STACK_BYTES] = 0
        memory[_STACK_BYTES : _STACK_BYTES + len(self._saved)] = np.frombuffer(self._saved, np.uint8)

    def serve(self, name: str, arguments: tuple[Any, ...]) -> Any:
        """The calls from wasm to Python. Time spent here uses no fuel, so the deadline is checked as well."""
        result = getattr(self, f"_{name}")(*arguments)
        if self.is_overdue:
            self._store.set_fuel(0)
        return result

    def _drain(self) -> int:
        return int(self.on_drain())

    def _launched(self) -> int:
        return int(self.on_launch())

    def _cube_tiling(self, request: int, target: int) -> int:
        words = cube_tiler.answer(self.read(request, cube_tiler.REQUEST_BYTES))
        if words:
            self.write(target, words)
        return 0 if words else -1

    def write(self, address: int, data: bytes) -> None:
        place = self.memory[max(address, 0) :][: len(data)]
        place[:] = np.frombuffer(data, np.uint8)[: len(place)]

    def _math(self, name: int, first: float, second: float) -> float:
        function = _MATH.get(self.string_at(name), lambda x: math.nan)
        with np.errstate(all="ignore"):
            return float(function(first, second) if getattr(function, "nin", 1) == 2 else function(first))

    def _format(self, channel: int, buffer: int, capacity: int, template: int, arguments: int) -> int:
        if (channel in (_PRINT, _REMARK) and self._room_to_print <= 0) or (
            channel == _ANSWER and not self._takes_answers
        ):
            return 0
        text = format_text(self.string_at(template), self.read, self.string_at, arguments)
        if channel == _ANSWER and len(self.answers) < _MOST_ANSWERS:
            self.answers.append(text.split("\t"))
        elif channel == _PRINT:
            self._room_to_print -= len(text) + 1
            self.printed.append(text)
        elif channel == _REMARK:
            line = remark(text.split("\t"))
            self._room_to_print -= len(line) + 1
            self.printed += [line, "\n"]
        elif channel == _BUFFER and capacity:
            data = text.encode()[: capacity - 1 if capacity > 0 else None] + b"\0"
            self.write(buffer, data)
        return len(text.encode())

    def answered(self, kind: str) -> list[list[str]]:
        return [fields[1:] for fields in self.answers if fields[0] == kind]


def _halt(trap: str) -> Halt:
    frames = ((found["name"], user_path(found["path"]), int(found["line"])) for found in _FRAME.finditer(trap))
    stack = [Frame(_plain_name(name), path, line) for name, path, line in frames if path]
    innermost = next((line for line in trap.splitlines() if " - " in line), "")
    if undefined := re.search(r"unknown import: `\w*::(.*?)`", trap):
        return Halt("undefined", stack, _demangled(undefined[1]))
    causes: dict[str, Any] = {"fuel": "time", "out of bounds": "memory", "stack exhausted": "stack"}
    reason = trap.rpartition("wasm trap")[2]
    cause = next((cause for words, cause in causes.items() if words in reason), None)
    return Halt(cause or ("stopped" if "Stop" in innermost else "crash"), stack)
