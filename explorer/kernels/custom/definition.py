"""The definition of a kernel that the case itself declares."""

import graphlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from explorer.basics.arith import Column, expand
from explorer.basics.errors import CaseError, InvalidValueError, in_field, unknown
from explorer.basics.limits import MAX_BLOCKS, MAX_CORES, require_block_count
from explorer.basics.messages import Message, sentences
from explorer.basics.quantities import core_count
from explorer.core.accesses.blocks import Blocks
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.records import Records
from explorer.core.accesses.sites import FormulaSite, records_of
from explorer.core.checking.formulas import overflows
from explorer.core.findings import Finding, illegal, program_name
from explorer.core.formula.inspection import ambiguous_comments
from explorer.core.formula.nodes import bare_name
from explorer.core.formula.syntax import parse
from explorer.core.formula.table import PROGRAM_IDS, Table, constants_from, needed_formulas
from explorer.hardware.chips import CHIPS, Hardware
from explorer.kernels.custom.fields import AccessFields, Problem, require_name
from explorer.kernels.custom.grid import (
    GRID_INDICES,
    GRID_NAMES,
    ProgramGrid,
    blocks_of,
    reads_of_other_programs,
    with_programs,
)
from explorer.kernels.custom.rows import reads_across_rows
from explorer.kernels.custom.texts import CONSTANTS, FORMULAS
from explorer.planning.definition import FormulaDefinition, ParsedCase

_ONE_COPY = Message(
    "Offsets are relative to one copy of the buffer. To address several copies yourself, declare one larger buffer."
)
_ON_CHIP_ALIGNMENT = 32
_LOOP_INDICES = ("core", "step")
_EXPRESSION_SECTIONS = {"constants", "cores", "steps", "grid", "programSteps", "buffers", "accesses"}
_MAX_CELLS = 250_000_000


@dataclass(frozen=True)
class DeclaredTiling:
    """The values of the user's constants, in their order, and the number of cores."""

    constants: Mapping[str, int | list[int]]
    blockDim: int


class CustomKernel(FormulaDefinition[Problem, DeclaredTiling]):
    """A kernel whose constants, buffers and accesses are all given by the case."""

    has_user_names = True
    grid: ProgramGrid | None = None

    def __init__(self, case: ParsedCase[Problem]) -> None:
        self._early_findings: list[Finding] = []
        self._texts = case.formulas
        problem = case.problem
        on_the_cube = any(buffer.space not in ("GM", "UB") for buffer in problem.buffers.values())
        self.core_kind = "cubeCores" if on_the_cube else "vectorCores"
        editors = (CONSTANTS, problem.constantsText, problem.constants), (FORMULAS, problem.formulasText, case.formulas)
        for editor, text, _ in editors:
            editor.read(text or "")  # a text that cannot be read has not reached the values
        try:
            super().__init__(case)
        except CaseError as fault:
            refusal = fault
            for editor, text, values in editors:
                refusal = editor.placed(refusal, text, values)
            raise refusal from None

    def resolve_tiling(self, given: Mapping[str, Any]) -> DeclaredTiling:
        declared = self.problem.constants
        self._check_names()
        expressions = {name: value for name, value in declared.items() if isinstance(value, str)}
        plain_values = {name: value for name, value in declared.items() if name not in expressions}
        for name, value in plain_values.items():
            if isinstance(value, int) and not -(2**63) <= value < 2**63:
                raise CaseError(f"problem.constants.{name}", Message("does not fit int64_t"))
        self.constants = constants_from(hardware=_chip_sizes(self.hardware), tiling=plain_values)
        for name in self._in_order(expressions):
            field = f"problem.constants.{name}"
            table = self._before_the_loops(expressions[name], field, {})
            self.constants |= constants_from(tiling={name: table.constant(expressions[name], field)})
            self._keep_overflows(table)
        values = {name: int(value) if isinstance(value := self.constants[name], int) else value for name in declared}
        self.grid, usable = self._program_grid(), 1
        if self.grid:
            self.constants |= self.grid.constants()
            usable = min(self.grid.count, getattr(self.hardware, self.core_kind))
        cores = self._number(
            usable if self.problem.cores is None else self.problem.cores, "problem.cores", 1, MAX_CORES
        )
        self.constants.setdefault("cores", cores)
        return DeclaredTiling(values, cores)

    def _program_grid(self) -> ProgramGrid | None:
        if self.problem.grid is None:
            if self.problem.programSteps != 1:
                raise CaseError(
                    "problem.programSteps", Message("can be used only with a grid; without a grid, set steps")
                )
            return None
        if self.problem.steps != 1:
            reason = Message("is computed from the grid; clear it, and use programSteps for the loop inside a program")
            raise CaseError("problem.steps", reason)
        grid = ProgramGrid(tuple(self._number(size, "problem.grid", 1, MAX_BLOCKS) for size in self.problem.grid))
        require_block_count(grid.count, "problem.grid")
        return grid

    @property
    def assumption(self) -> Message | None:
        return self.grid.assumption(self.tiling.blockDim) if self.grid else None

    def tiling_fields(self) -> dict[str, Any]:
        return {**self.tiling.constants, "blockDim": self.tiling.blockDim}

    def variable_sections(self) -> dict[tuple[str, ...], Mapping[str, Any]]:
        with_types = {name: self.constants[name] for name in self.tiling.constants}
        return {("problem", "constants"): with_types, **super().variable_sections()}

    def _check_names(self) -> None:
        for name in self._texts:
            with in_field(f"formulas.{name[:60]}"):
                if require_name(name) != name:
                    raise InvalidValueError(Message("is not a valid name"))
            if name in self.problem.constants:
                raise CaseError(f"formulas.{name}", Message("is also defined as a constant; remove one of the two"))
        if taken := self.problem.constants.keys() & _LOOP_INDICES:
            raise CaseError(f"problem.constants.{min(taken)}", Message("is a loop index; choose another name"))
        for section, names in (("problem.constants", self.problem.constants), ("formulas", self._texts)):
            if self.problem.grid and (taken := names.keys() & GRID_NAMES):
                raise CaseError(
                    f"{section}.{min(taken)}", Message("is a name that the grid defines; choose another name")
                )

    def _in_order(self, constants: Mapping[str, str]) -> list[str]:
        """Each after the constants that it uses, directly or through formulas."""
        uses = {
            name: self._needed(text, f"problem.constants.{name}")[1] & constants.keys()
            for name, text in constants.items()
        }
        try:
            return list(graphlib.TopologicalSorter(uses).static_order())
        except graphlib.CycleError as fault:
            cycle = fault.args[1][::-1]
            reason = Message("is part of a cycle: {cycle}", cycle=" → ".join(cycle))
            raise CaseError(f"problem.constants.{cycle[0]}", reason) from None

    def _needed(self, formula: int | str, field: str) -> tuple[dict[str, str], set[str]]:
        symbols = [node.symbol for node in parse(str(formula), field).names()]
        members = [symbol.rpartition(".")[2] for symbol in symbols if not symbol.startswith("hardware.")]
        return needed_formulas(self._texts, [*members, *map(bare_name, members)])

    def _before_the_loops(self, formula: int | str, field: str, indices: Mapping[str, Column]) -> Table:
        needed, used = self._needed(formula, field)
        loops = {*_LOOP_INDICES, *(GRID_INDICES if self.problem.grid else ())}
        if later := used & loops - indices.keys() - self.constants.keys():
            reason = Message(
                "depends on {index}, but must be known before the loop over {index} starts", index=min(later)
            )
            raise CaseError(field, reason)
        return Table(self.constants, indices, needed)

    def _keep_overflows(self, table: Table) -> None:
        """Those of named formulas are reported later, by block."""
        self._early_findings += [found for found in overflows(table) if found.field not in self._texts]

    def _evaluated(self, formula: int | str, field: str, indices: Mapping[str, Column]) -> Column:
        table = self._before_the_loops(formula, field, indices)
        values = table.evaluate(formula, field)
        self._keep_overflows(table)
        return values

    def _number(self, formula: int | str, field: str, low: int, high: int = 2**56) -> int:
        number = formula if isinstance(formula, int) else int(self._evaluated(formula, field, {})[0])
        if not low <= number <= high:
            reason = Message("is {number:,}; it must be from {low:,} to {high:,}", number=number, low=low, high=high)
            raise CaseError(field, reason)
        return number

    def declare_buffers(self) -> Iterator[Buffer]:
        for name, fields in self.problem.buffers.items():
            path, on_chip = f"problem.buffers.{name}", fields.space != "GM"
            shape = tuple(self._number(extent, f"{path}.shape", 0) for extent in fields.shape)
            copies = self._number(fields.copies, f"{path}.copies", 1, 2**20)
            start = None if fields.start is None else self._number(fields.start, f"{path}.start", 0)
            if not on_chip and (start or copies > 1):
                raise CaseError(f"{path}.{'start' if start else 'copies'}", Message("is only for on-chip buffers"))
            if on_chip and fields.padded:
                raise CaseError(f"{path}.padded", Message("is only for buffers in GM"))
            role: Any = "output" if fields.output else "scratch" if on_chip else "input"
            yield Buffer(name, fields.dtype, shape, fields.space, role, copies, start, has_slack=fields.padded)

    def declare_formulas(self) -> dict[str, str]:
        return {}

    def schedule(self) -> dict[str, Column]:
        if self.grid:
            indices = self._blocks_of_programs(self.grid)
            counts = np.bincount(indices["core"])
        else:
            counts = self._steps_of_cores()
            indices = dict(zip(_LOOP_INDICES, expand(counts), strict=True))
        is_taken = "steps" in self._texts or "steps" in self.problem.constants
        return indices | ({} if is_taken else {"steps": counts[indices["core"]]})

    def _blocks_of_programs(self, grid: ProgramGrid) -> dict[str, Column]:
        self._require_room(grid.count, "problem.grid")
        programs = grid.assigned(self.tiling.blockDim)
        counts = self._evaluated(self.problem.programSteps, "problem.programSteps", programs)
        if negative := np.flatnonzero(counts < 0).tolist():
            message = Message(
                "programSteps is {steps} in {program}. Here this program runs no steps. With an unsigned counter, the "
                "loop would run far too long.",
                steps=int(counts[negative[0]]),
                program=program_name(int(programs[name][negative[0]]) for name in PROGRAM_IDS if name in programs),
            )
            found = Finding("field-range", message, "warning", field="programSteps", count=len(negative))
            self._early_findings.append(found)
        counts = np.maximum(counts, 0)
        self._require_room(sum(counts.tolist()), "problem.programSteps")
        return blocks_of(programs, counts)

    def _steps_of_cores(self) -> Column:
        counts = self._evaluated(self.problem.steps, "problem.steps", {"core": np.arange(self.tiling.blockDim)})
        if negative := np.flatnonzero(counts < 0).tolist():
            first = negative[0]
            message = Message(
                "steps is {steps} on core {core}. Here this core runs no steps. With an unsigned counter, the loop "
                "would run far too long.",
                steps=int(counts[first]),
                core=first,
            )
            found = Finding("field-range", message, "warning", field="steps", core=first, count=len(negative))
            self._early_findings.append(found)
        counts = np.maximum(counts, 0)
        self._require_room(sum(counts.tolist()), "problem.steps")
        return counts

    def _require_room(self, blocks: int, field: str) -> None:
        columns = len(self._texts) + 4 * len(self.problem.accesses)
        require_block_count(blocks, field)
        if blocks * columns > _MAX_CELLS:
            reason = Message(
                "{blocks:,} tiles with this many formulas and accesses exceed the limit of {limit:,} values",
                blocks=blocks,
                limit=_MAX_CELLS,
            )
            raise CaseError(field, reason)

    def declare_sites(self) -> Iterator[FormulaSite]:
        kinds = [(access.buffer, access.mode) for access in self.problem.accesses]
        for number, access in enumerate(self.problem.accesses):
            repeated = kinds.count((access.buffer, access.mode)) > 1
            label = Message("access {number}", number=number) if repeated else ""
            yield self._site(access, f"problem.accesses.{number}", label)

    def _site(self, access: AccessFields, path: str, label: str) -> FormulaSite:
        if access.buffer not in self.buffers:
            raise CaseError(f"{path}.buffer", unknown(Message("buffer"), access.buffer, self.buffers))
        extents = tuple(access.extents)
        packed = [
            " * ".join(_as_factor(inner, f"{path}.extents") for inner in extents[axis + 1 :]) or 1
            for axis in range(len(extents))
        ]
        strides = tuple(access.strides or packed)
        if len(strides) != len(extents):
            reason = Message(
                "has {strides} entries, and extents has {extents}", strides=len(strides), extents=len(extents)
            )
            raise CaseError(f"{path}.strides", reason)
        # The scalar unit reaches single elements at any address.
        by_blocks = self.buffers[access.buffer].space != "GM" and set(extents) != {1}
        alignment = _ON_CHIP_ALIGNMENT if by_blocks else 1
        if access.alignment is not None:
            alignment = self._number(access.alignment, f"{path}.alignment", 1, 2**20)
        mode: Any = access.mode
        return FormulaSite(
            access.buffer, mode, access.offset, extents, strides, access.when, access.payload, alignment, label
        )

    def build_log(self) -> AccessLog:
        table = self.formulas.table(self.schedule())
        sites = list(self.declare_sites())
        records_for = partial(records_of, sites, self.buffers)
        try:
            records = records_for(table)
        except CaseError:
            _refuse_by_place(sites, table)
            raise
        blocks = Blocks(table, self.formulas, self.core_kind, tail=_tail(sites, records, table))
        return AccessLog(self.buffers, blocks, records, records_for)

    def own_findings(self) -> Iterator[Finding]:
        yield from dict.fromkeys(self._early_findings)
        for field, text in _expressions(self.problem.model_dump(include=_EXPRESSION_SECTIONS), "problem"):
            yield from ambiguous_comments(text, field, self.table.knows)
        for records in self.log.records:
            yield from map(self._with_programs, reads_across_rows(records))
        kind = self.log.blocks.core_kind
        if (cores := self.tiling.blockDim) > (available := getattr(self.hardware, kind)):
            message = Message(
                "The case uses {cores}, but the chip has {field} = {available}.",
                cores=core_count(cores),
                available=available,
                field=kind,
            )
            yield illegal("cores", message, "warning")

    def log_findings(self) -> Iterator[Finding]:
        found = list(super().log_findings())
        yield from found
        if self.grid and self.grid.count > self.tiling.blockDim:
            reported = {one.buffer for one in found if one.kind in ("uninitialised-read", "not-checked")}
            yield from reads_of_other_programs(self.log, reported)

    def adjust_finding(self, finding: Finding) -> Finding:
        if finding.kind == "out-of-bounds" and finding.buffer and self.buffers[finding.buffer].copies > 1:
            finding = replace(finding, message=sentences(finding.message, _ONE_COPY))
        return self._with_programs(finding)

    def _with_programs(self, finding: Finding) -> Finding:
        return with_programs(finding, self.log.blocks) if self.grid else finding


def _chip_sizes(hardware: Hardware) -> dict[str, Any]:
    """Some chips tell a host function less UB and L1 than they have. A size that the case sets stands for both."""
    sizes, chip = asdict(hardware), CHIPS[hardware.chip]
    for name, physical, host in (
        ("ubSize", "physicalUbSize", "hostUbSize"),
        ("l1Size", "physicalL1Size", "hostL1Size"),
    ):
        sizes[physical] = sizes[name]
        sizes[host] = sizes[name] - (chip["hostReserve"] if sizes[name] == chip[name] else 0)
    return sizes


def _expressions(value: object, field: str) -> Iterator[tuple[str, str]]:
    """Every text below `value`, with its field."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _expressions(inner, f"{field}.{name}")
    elif isinstance(value, list):
        for number, inner in enumerate(value):
            yield from _expressions(inner, f"{field}.{number}")


def _as_factor(formula: int | str, field: str) -> str:
    """In brackets, and without what follows the expression, such as a comment."""
    expression = parse(str(formula), field)
    return f"({expression.text[expression.root.start : expression.root.end]})"


def _refuse_by_place(sites: list[FormulaSite], table: Table) -> None:
    """Evaluate each expression again, so that a fault is named by its place in the case."""
    for number, site in enumerate(sites):
        for name in ("offset", "when", "extents", "strides", "payload"):
            formulas = getattr(site, name)
            for formula in formulas if isinstance(formulas, tuple) else [formulas or 0]:
                table.evaluate(formula, f"problem.accesses.{number}.{name}")


def _tail(sites: list[FormulaSite], chunks: list[Records], table: Table) -> str:
    """A block is a tail if it moves less than the most, along an axis of the first GM access that varies."""
    for site, records in zip(sites, chunks, strict=True):
        if records.buffer.space == "GM" and records.boxes.live.any():
            lengths = zip(site.extents, (column[records.boxes.live] for column in records.boxes.extents), strict=True)
            if tests := [
                f"{name} < {column.max()}" for name, column in lengths if name in table.formulas and np.ptp(column)
            ]:
                return " || ".join(tests)
    return "0"
