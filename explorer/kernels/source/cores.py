"""Run the kernel once for each core of a launch."""

import struct
import weakref
from collections.abc import Mapping
from functools import partial

import numpy as np

from explorer.basics.arith import Array, Column
from explorer.kernels.source.building.kernel import BuiltKernel
from explorer.kernels.source.building.sandbox import Frame, Halt, Sandbox
from explorer.kernels.source.launch import GmBuffer, Launch
from explorer.kernels.source.limits import MAX_GM_RECORDS, MAX_RECORDS
from explorer.kernels.source.tracing.trace import Tables, Trace

_RETRACED_CORES = 4
# `CoreRequest` of cpp/support/support.cpp. It is passed in memory, because each argument of a wasm call is slow.
_CORE_REQUEST = struct.Struct("<6q2?6x2q")


def run_bytes(launch: Launch) -> int:
    """The memory that a run needs in the sandbox: the values of GM, their states, and a copy of those."""
    return 3 * sum(buffer.byte_size for buffer in launch.buffers)


class Cores:
    """A sandbox that is set up for one launch. Each core starts from the same memory."""

    def __init__(self, launch: Launch, kernel: BuiltKernel, data: Mapping[str, Array] | None = None) -> None:
        """`data` has the bytes of the inputs, and makes this a run with values."""
        self.launch, self.kernel = launch, kernel
        self.sandbox = sandbox = Sandbox(kernel.module, 0 if data is None else run_bytes(launch))
        sandbox.runtime("set_team", launch.vector_cores, launch.core_count - launch.vector_cores)
        if data is not None:
            sandbox.runtime("use_values", launch.core_count)
        self.addresses = [self._add(buffer, (data or {}).get(buffer.name)) for buffer in launch.buffers]
        block, offsets = launch.parameter_block()
        self._arguments = sandbox.put((np.array(offsets, np.int64) + sandbox.put(block)).tobytes())
        self._request = sandbox.put(bytes(_CORE_REQUEST.size))
        sandbox.save()
        self.streams: list[tuple[Array, Column]] = []
        self._records = self._gm_records = 0
        # A strong reference would form a cycle, and keep the sandbox's memory until the next collection.
        sandbox.on_drain = partial(Cores.drain, weakref.proxy(self))

    def _add(self, buffer: GmBuffer, contents: Array | None) -> int:
        if contents is None and buffer.contents is not None:
            contents = np.frombuffer(buffer.contents.ljust(buffer.byte_size, b"\0"), np.uint8)[: buffer.byte_size]
        address = self.sandbox.runtime("add_gm", buffer.byte_size, contents is not None, buffer.role != "scratch")
        if contents is not None:
            self.sandbox.runtime_memory[address:][: buffer.byte_size] = contents
        return address

    def drain(self) -> bool:
        """Take the runtime's records. False when there are too many."""
        self.streams.append(Tables(self.sandbox).streams())
        self._records += len(self.streams[-1][0])
        self._gm_records += len(self.streams[-1][1])
        return self._records < MAX_RECORDS and self._gm_records < MAX_GM_RECORDS

    def forget(self) -> None:
        self.streams.clear()
        self._records = self._gm_records = 0

    def run(self, core: int, unknown: int = 0, stop_after: int = -1) -> tuple[Halt | None, int]:
        """How the core ended, and the digest of its addresses. `unknown` chooses what unknown data reads as."""
        sandbox, launch = self.sandbox, self.launch
        sandbox.restore()
        sandbox.runtime("begin_core", core, unknown, stop_after)
        is_cube = core >= launch.vector_cores
        number, ratio = (core - launch.vector_cores, 1) if is_cube else (core, launch.mix.vector)
        place = number, launch.block_dim, ratio, is_cube, launch.mix.is_mixed, *launch.workspaces
        request = _CORE_REQUEST.pack(self.kernel.invoker, self.kernel.entry, self._arguments, *place)
        sandbox.write(self._request, request)
        halt = sandbox.call("tx_run_core", self._request)
        return halt, sandbox.runtime("end_core", halt is None)


def _trace_with(launch: Launch, kernel: BuiltKernel) -> Trace | None:
    """None if the kernel uses a raw pointer that this build cannot follow."""
    cores, trace = Cores(launch, kernel), Trace(is_whole=True)
    sandbox, starts, digests = cores.sandbox, [0], []
    for core in range(launch.core_count):
        halt, digest = cores.run(core)
        starts.append(sandbox.runtime("position"))
        digests.append(digest)
        if sandbox.printed:
            trace.printed[core] = sandbox.take_printed()
        if sandbox.is_overdue and not halt and core + 1 < launch.core_count:
            halt = Halt("time", [])
        if halt:
            if halt.cause == "memory" and not kernel.recipe.traces_pointers:
                return None
            trace.halts[core] = halt
            cores.drain()
            if halt.cause == "time" or any(report.event == "Budget" for report in Tables(sandbox).reports()):
                trace.is_whole = False
                break
    cores.drain()
    tables = Tables(sandbox)
    trace.stream, trace.offsets = (np.concatenate(parts) for parts in zip(*cores.streams, strict=True))
    trace.core_starts, trace.places, trace.reports = np.array(starts), tables.places, tables.reports()
    trace.shapes, trace.pools = tables.shapes(), tables.pools()
    _find_dependence_on_data(cores, trace, digests)
    return trace


def _find_dependence_on_data(cores: Cores, trace: Trace, digests: list[int]) -> None:
    """Values that are not known read as 0. Some cores run again with 3, to see whether any address changes."""
    readers = sorted({report.core for report in trace.reports if report.event == "DataRead"})
    for core in dict.fromkeys([*readers[:_RETRACED_CORES], len(digests) - 1]) if readers else ():
        cores.forget()
        halt, digest = cores.run(core, unknown=3)
        changed = digest ^ digests[core]
        trace.gm_follows_data |= bool(changed >> 32) or bool(halt) != (core in trace.halts)
        trace.chip_follows_data |= bool(changed % 2**32)


def trace_launch(launch: Launch) -> Trace:
    if not launch.kernel:
        return Trace()
    if trace := _trace_with(launch, launch.kernel):
        return trace
    launch.kernel = launch.kernel.with_traced_pointers()
    return _trace_with(launch, launch.kernel) or Trace()


def call_stack(launch: Launch, trace: Trace, position: int) -> list[Frame]:
    """The user's calls that lead to a record, innermost first. The core runs again up to that record."""
    core = int(trace.cores_at(np.array([position]))[0])
    if not launch.kernel or position >= len(trace.stream):
        return []
    cores = Cores(launch, launch.kernel)
    halt, _ = cores.run(core, stop_after=position - int(trace.core_starts[core]))
    return halt.stack if halt else []
