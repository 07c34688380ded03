"""A plan: one case worked out into tiling, blocks and accesses. Each kernel subclasses it."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from explorer.basics.arith import Array, Column, Mask
from explorer.basics.errors import CaseError, quoted, unknown
from explorer.basics.fields import Section
from explorer.basics.limits import DEFAULT_RUN_BYTES
from explorer.basics.messages import Message
from explorer.core.accesses.boxes import FAR, Boxes, TooManyBoxesError
from explorer.core.accesses.buffers import Buffer, allocate
from explorer.core.accesses.sites import Access, Site
from explorer.core.cases.document import Case
from explorer.core.checking import checks
from explorer.core.findings import Finding
from explorer.core.formula.ctypes import narrowest_type
from explorer.core.formula.table import Table, constants_from
from explorer.core.running.memory import Machine, Progress
from explorer.core.running.result import Run, Tensors, Tolerance
from explorer.core.running.tensors import Tensor
from explorer.hardware.chips import HardwareFields, resolve_hardware
from explorer.offsets.comparison import compare
from explorer.planning.kernel import Kernel

ProblemT = TypeVar("ProblemT", bound=Section)


class Plan(ABC, Generic[ProblemT]):
    """Public are `tiling`, `blocks`, `check`, `run`, `locate`, `explain` and `diff`. The rest serves the app."""

    kernel: Kernel
    problem: ProblemT
    # Formulas that set how often a loop runs. Like offsets, they decide what is touched.
    loop_bounds: ClassVar[tuple[str, ...]] = ()

    def __init__(self, case: Case) -> None:
        kernel = self.kernel
        self.case = case
        self.problem = kernel.problem.parse(case.problem, "problem")  # type: ignore[assignment]
        self.hardware = resolve_hardware(case.hardware, kernel.default_chip, kernel.has_host_tiler)
        self.overrides = kernel.tiling.parse(case.tiling, "tiling").given()
        self.tiling = self.resolve_tiling(self.overrides)
        self.buffers = allocate(self.declare_buffers())
        self.built_in_formulas = self.declare_formulas()
        self.table = self.tabulate(self.schedule())
        self.accesses = self.bind(self.declare_sites(), self.table)

    # What a kernel supplies, in the order of use.

    @abstractmethod
    def resolve_tiling(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every tiling field: the given ones as they are, and the rest derived from them as the host would."""

    @abstractmethod
    def declare_buffers(self) -> Iterable[Buffer]: ...

    @abstractmethod
    def declare_formulas(self) -> dict[str, str]: ...

    def declare_constants(self) -> Mapping[str, Any]:
        """Names for formulas, beyond the hardware, problem and tiling fields."""
        return {}

    @abstractmethod
    def schedule(self) -> dict[str, Column]:
        """`core`, `step` and the other loop indices, sorted by core and step."""

    @abstractmethod
    def declare_sites(self) -> Iterable[Site]: ...

    def own_findings(self) -> Iterable[Finding]:
        """The rules that only this kernel has."""
        return ()

    def review(self, finding: Finding) -> Finding:
        """A chance to reword a shared check's finding, or to lower its severity."""
        return finding

    def prefilled(self, buffer: str) -> Boxes:
        """The part of an output that is filled beforehand, and that no block has to write."""
        return Boxes.join([])

    def input_tensors(self) -> dict[str, Tensor]:
        inputs = (buffer for buffer in self.buffers.values() if buffer.role == "input")
        return {buffer.name: Tensor(buffer.shape, buffer.dtype_name) for buffer in inputs}

    def seeded_input(self, name: str, tensor: Tensor, rng: np.random.Generator) -> Array:
        return tensor.random(rng)

    @abstractmethod
    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        """Run block by block, moving data only through `machine`."""

    @abstractmethod
    def compute_reference(self, inputs: Tensors) -> Tensors:
        """The same outputs from untiled numpy."""

    def tolerance(self, output: str) -> Tolerance:
        return Tolerance()

    def run_bytes(self) -> int:
        """An estimate of a run's peak memory: GM, its reference, and the address lists of the largest access."""
        tensors = sum(buffer.size * buffer.dtype.size for buffer in self.buffers.values() if buffer.space == "GM")
        largest = max((access.boxes.sizes().max(initial=0) for access in self.accesses), default=0)
        return 3 * tensors + 32 * int(min(largest, FAR))

    # The public contract.

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """One row per unit of work, sorted by core and step, with a column per loop index and formula."""
        return self.table.frame()

    @cached_property
    def formulas(self) -> pd.DataFrame:
        """Each formula's text and C type, the range that it passes through here, and the narrowest safe type."""
        found: dict[str, dict[str, Any]] = {}
        for table in self.formula_tables():
            for name, expression in table.formulas.items():
                low, high = table.true_range(name)
                row = found.setdefault(name, {"formula": expression.text, "type": str(table.values[name].ctype)})
                row |= {"low": min(low, row.get("low", 0)), "high": max(high, row.get("high", 0))}
                row["narrowest"] = str(narrowest_type(row["low"], row["high"]) or "none")
        columns = ["formula", "type", "low", "high", "narrowest"]
        return pd.DataFrame(list(found.values()), pd.Index(list(found), name="name"), columns, dtype=object)

    def check(self) -> list[Finding]:
        """Everything that is wrong with this plan, errors first."""
        return list(self._findings)

    def locate(self, buffer: str, index: int) -> pd.DataFrame:
        """The rows of `blocks` that touch flat element `index` of `buffer`."""
        return self.table.frame(self.rows_touching(buffer, index))

    def explain(self, name: str, core: int, step: int) -> str:
        """Formula `name` with the numbers of one block substituted."""
        return self.block(core, step)[0].explain(name, 0)

    def diff(self, frame: pd.DataFrame, rename: Mapping[str, str] | None = None) -> pd.DataFrame:
        """`core, step, column, expected, actual` of what differs in `frame`. `attrs["notes"]` says what was skipped."""
        comparison = compare(self, frame, rename)
        if comparison.unmatched:
            warnings.warn(f"not compared, as the plan has no such column: {comparison.unmatched}", stacklevel=2)
        comparison.differences.attrs["notes"] = comparison.remarks()
        return comparison.differences

    def run(
        self,
        inputs: Mapping[str, Any] | None = None,
        *,
        seed: int = 0,
        memory_limit: int = DEFAULT_RUN_BYTES,
        progress: Progress | None = None,
    ) -> Run:
        """Move and compute real data through the plan's accesses. Inputs that are not given are seeded."""
        if (needed := self.run_bytes()) > memory_limit:
            reason = f"this run needs about {needed / 2**20:,.0f} MiB and the limit is {memory_limit / 2**20:,.0f} MiB"
            raise CaseError("memory_limit", f"{reason}; raise the limit or use a smaller shape")
        notes: list[str] = []
        arrays = self.complete_inputs(inputs or {}, seed, notes)
        machine = Machine(self.buffers, self.accesses, progress)
        with np.errstate(all="ignore"):
            outputs = self.execute(arrays, machine)
        out_of_bounds_counts = {
            name: memory.out_of_bounds_count for name, memory in machine.memories.items() if memory.out_of_bounds_count
        }
        tolerances = {name: self.tolerance(name) for name in outputs}
        return Run(arrays, outputs, out_of_bounds_counts, notes + machine.notes, tolerances, self.compute_reference)

    # Shared machinery.

    @cached_property
    def constants(self) -> dict[str, int | list[int]]:
        return constants_from(
            hardware=asdict(self.hardware),
            problem=self.problem.model_dump(),
            constants=self.declare_constants(),
            tiling=self.tiling,
        )

    @cached_property
    def clean_case(self) -> dict[str, Any]:
        """The case as it is stored and shared: the same fields, with every value in its plain form."""
        hardware = HardwareFields.parse(self.case.hardware, "hardware").given()
        sections = {"problem": self.problem.given(), "hardware": hardware, "tiling": self.overrides}
        return self.case.model_copy(update={"kernel": self.kernel.name, **sections}).as_dict()

    @property
    def replaced(self) -> list[str]:
        return [name for name in self.built_in_formulas if name in self.case.formulas]

    @property
    def block_count(self) -> int:
        return self.table.rows

    @property
    def available_cores(self) -> int:
        return getattr(self.hardware, self.kernel.cores)

    @property
    def outputs(self) -> list[Buffer]:
        return [buffer for buffer in self.buffers.values() if buffer.role == "output"]

    def tabulate(self, indices: Mapping[str, Column]) -> Table:
        """A new name in the case's formulas is a helper if a replaced formula uses it, and otherwise a slip."""
        for name in self.case.formulas.keys() & indices.keys():
            raise CaseError(f"formulas.{name}", "is a loop index, which the scheduler sets; it has no formula")
        table = Table(self.constants, indices, self.built_in_formulas | self.case.formulas)
        used = table.upstream(set(self.built_in_formulas))
        for name in self.case.formulas:
            if self.built_in_formulas and name not in used:
                raise CaseError(f"formulas.{name[:60]}", unknown(Message("formula"), name, self.built_in_formulas))
            if self.built_in_formulas and name not in self.built_in_formulas and name in self.constants:
                raise CaseError(f"formulas.{name}", "is a field of the case, not a formula; set it in its own section")
        return table

    def bind(self, sites: Iterable[Site], table: Table) -> list[Access]:
        return [Access.bind(site, self.buffers[site.buffer], table) for site in sites]

    def accesses_of(self, buffer: str) -> list[Access]:
        if buffer not in self.buffers:
            raise CaseError("buffer", unknown(Message("buffer"), buffer, self.buffers))
        return [access for access in self.accesses if access.buffer.name == buffer]

    def rows_touching(self, buffer: str, index: int) -> Column:
        if not isinstance(index, int | np.integer) or abs(index) >= FAR:
            raise CaseError("index", f"{quoted(index)} is not an element index")
        try:
            found = [access.boxes.rows_holding(int(index)) for access in self.accesses_of(buffer)]
        except TooManyBoxesError:
            raise CaseError("index", f"the accesses to {buffer} overlap themselves too much to search") from None
        return np.unique(np.concatenate([np.zeros(0, np.int64), *found]))

    def work(self) -> Array:
        """The load of each row of `table`, in the kernel's `work_unit`."""
        return np.maximum(self.table.evaluate(self.kernel.work), 0)

    def copies(self) -> Iterable[Access]:
        """The accesses as the kernel issues them, with folded loops unfolded."""
        return self.accesses

    def least_traffic(self) -> int:
        """The bytes of moving each input and output between GM and a core once."""
        operands = [buffer for buffer in self.buffers.values() if buffer.space == "GM" and buffer.role != "scratch"]
        return sum(buffer.dtype.bytes_of(buffer.size) for buffer in operands)

    @property
    def editable_formulas(self) -> Mapping[str, str]:
        """The built-in text of every formula that a case may replace, those of folded loops included."""
        return self.built_in_formulas

    def formula_tables(self) -> Iterable[Table]:
        """Tables in which every formula takes its extreme values."""
        return [self.table]

    def differing_rows(self) -> Mask:
        """The rows of `table` that a replaced formula changes."""
        return checks.differing(self.table, self.built_in_table, self.replaced)

    def block_tables(self) -> Iterator[Table]:
        """All of `blocks`, in stretches. A kernel that keeps a loop folded has more than one."""
        return iter([self.table])

    def blocks_at(self, cores: Column, steps: Column) -> tuple[Mask, Table]:
        """Which of the (core, step) pairs exist, and a table of those that do."""
        known = pd.MultiIndex.from_arrays([self.table["core"], self.table["step"]])
        rows = known.get_indexer(pd.MultiIndex.from_arrays([cores, steps]))
        return rows >= 0, self.table.subset(rows[rows >= 0])

    def row_of(self, core: int, step: int) -> int:
        rows = np.flatnonzero((self.table["core"] == core) & (self.table["step"] == step))
        if not rows.size:
            field = "step" if (self.table["core"] == core).any() else "core"
            raise CaseError(field, f"this plan has no block at core {core}, step {step}")
        return int(rows[0])

    def block(self, core: int, step: int) -> tuple[Table, list[Access]]:
        """One block alone: a table of one row, and its accesses."""
        table = self.table.subset(np.array([self.row_of(core, step)]))
        return table, self.bind(self.declare_sites(), table)

    def built_in(self, table: Table) -> Table:
        """The same blocks under the built-in formulas."""
        return Table(self.constants, table.indices, self.built_in_formulas) if self.replaced else table

    @cached_property
    def built_in_table(self) -> Table:
        return self.built_in(self.table)

    @cached_property
    def _findings(self) -> list[Finding]:
        found = [*self.own_findings(), *map(self.review, self._shared_findings())]
        return sorted(found, key=lambda finding: (finding.severity != "error", finding.kind == "differs"))

    def _shared_findings(self) -> Iterator[Finding]:
        yield from checks.allocations(self.buffers, self.hardware)
        yield from self.block_findings()
        for buffer in self.outputs:
            yield from checks.exactly_once(buffer, self.accesses_of(buffer.name), self.prefilled(buffer.name))

    def block_findings(self) -> Iterable[Finding]:
        return self.table_findings(self.table, self.accesses)

    def table_findings(self, table: Table, accesses: list[Access]) -> Iterator[Finding]:
        """The faults that a block has by itself."""
        yield from checks.overflows(table)
        for access in accesses:
            yield from checks.negative_lengths(access)
            yield from checks.out_of_bounds(access)
            yield from checks.misaligned(access)
        if self.replaced:
            steering = table.upstream(
                {*self.loop_bounds, *(name for access in accesses for name in access.site.uses())}
            )
            yield from checks.differences(table, self.built_in(table), self.replaced, steering)

    def complete_inputs(self, given: Mapping[str, Any], seed: int, notes: list[str]) -> Tensors:
        tensors = self.input_tensors()
        for name in given:
            if name not in tensors:
                raise CaseError(f"inputs.{name}", unknown(Message("input"), name, tensors))
        arrays = {}
        for position, (name, tensor) in enumerate(tensors.items()):
            if name in given:
                arrays[name] = tensor.accept(name, given[name], notes)
            else:
                arrays[name] = self.seeded_input(name, tensor, np.random.default_rng([seed, position]))
                notes += [f"{name} was not given and is seeded."] if given else []
        return arrays
