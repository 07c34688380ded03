"""What a kernel supplies for one case: its tiling, its access log and its own rules."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any, Generic, NamedTuple, TypeVar

from explorer.basics.arith import Column
from explorer.basics.fields import Section
from explorer.core.accesses.blocks import Blocks, CoreKind
from explorer.core.accesses.buffers import Buffer, allocate
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.pipeline import CubeWork, DoubleBuffering, declared_double_buffering, logged_cube_work
from explorer.core.accesses.sites import FormulaSite, records_of
from explorer.core.accesses.usage import Usage, usage_of
from explorer.core.checking.shared import check_log
from explorer.core.findings import Finding
from explorer.core.formula.replacements import Formulas
from explorer.core.formula.table import Table, constants_from
from explorer.hardware.chips import Hardware
from explorer.planning.device_tiling import DeviceTiling

ProblemT = TypeVar("ProblemT", bound=Section)
TilingT = TypeVar("TilingT")


@dataclass(frozen=True)
class ParsedCase(Generic[ProblemT]):
    """A case after validation. `overrides` are the tiling fields that it sets."""

    problem: ProblemT
    hardware: Hardware
    overrides: dict[str, Any]
    formulas: Mapping[str, str]


class Extent(NamedTuple):
    """A size that the case holds at each of `paths`. By default, a search changes it if it `varies`."""

    value: int
    paths: tuple[tuple[str | int, ...], ...]
    varies: bool = True


class Definition(ABC, Generic[ProblemT]):
    """A kernel worked out for one case. A subclass sets `log` when it is made."""

    log: AccessLog
    # Whether the names in `tiling_fields` are the user's, and so say nothing about the problem's fields.
    has_user_names = False

    def __init__(self, case: ParsedCase[ProblemT]) -> None:
        self.problem, self.hardware, self.overrides = case.problem, case.hardware, case.overrides

    @abstractmethod
    def tiling_fields(self) -> dict[str, Any]:
        """Every resolved field and derived figure, under the vendor's names."""

    def own_findings(self) -> Iterable[Finding]:
        """The rules that only this kernel has."""
        return ()

    def log_findings(self) -> Iterable[Finding]:
        """The shared checks. A kernel whose log needs only some of them chooses those here."""
        return check_log(self.log, self.hardware)

    def adjust_finding(self, finding: Finding) -> Finding:
        """A chance to add a sentence to a shared check's finding, or to change its kind or severity."""
        return finding

    def variable_sections(self) -> dict[tuple[str, ...], Mapping[str, Any]]:
        """The named values whose whole numbers a sweep can vary, by the path of their section.

        If any is an `Extent`, only those make up the shape. The kernel's declared tiling fields need not be listed.
        """
        return {("problem",): self.problem.model_dump()}

    def cube_work(self) -> CubeWork:
        """A kernel whose records leave out the loop over K counts this from its blocks."""
        return logged_cube_work(self.log.records)

    def double_buffering(self) -> DoubleBuffering:
        return declared_double_buffering(self.log.buffers.values())

    def joint_changes(self) -> Iterable[dict[str, int]]:
        """Values to try for tiling fields that a search must change together, beside the kernel's `tunable` ones."""
        return ()

    def device_tiling(self, data: bytes | None, printed: Mapping[str, Any]) -> DeviceTiling | None:
        """A device's bytes and printed values, decoded. None unless the case itself declares the tiling struct."""
        return None

    @property
    def stored_layout(self) -> str:
        """The storage order of an output file, unless the user names another."""
        return "ND"

    @cached_property
    def usage(self) -> Usage:
        return usage_of(self.log, self.hardware)

    @property
    def table(self) -> Table:
        return self.log.blocks.table


class FormulaDefinition(Definition[ProblemT], Generic[ProblemT, TilingT]):
    """A definition whose accesses are formulas of a tiling and of loop indices. `TilingT` is a dataclass.

    `tail` and `work` are the formulas that `Blocks` describes. A replaced formula that gives other values is an
    error, unless it is listed as `harmless`: the kernel's own rules then decide which of its values are wrong.
    """

    core_kind: CoreKind = "vectorCores"
    tail = "0"
    work: str | None = "1"
    harmless: tuple[str, ...] = ()

    def __init__(self, case: ParsedCase[ProblemT]) -> None:
        super().__init__(case)
        self.tiling = self.resolve_tiling(case.overrides)
        self.buffers = allocate(self.declare_buffers())
        self.formulas = Formulas(self.constants, self.declare_formulas(), case.formulas, self.harmless)
        self.log = self.build_log()

    @abstractmethod
    def resolve_tiling(self, given: Mapping[str, Any]) -> TilingT:
        """The given fields as they are, and the rest derived from them as the host would."""

    @abstractmethod
    def declare_buffers(self) -> Iterable[Buffer]: ...

    def declare_constants(self) -> Mapping[str, Any]:
        """Names for formulas, beyond the hardware, problem and tiling fields."""
        return {}

    @abstractmethod
    def declare_formulas(self) -> dict[str, str]: ...

    @abstractmethod
    def schedule(self) -> dict[str, Column]:
        """`core`, `step` and the other loop indices, sorted by core and step."""

    @abstractmethod
    def declare_sites(self) -> Iterable[FormulaSite]:
        """In the order in which a block reaches them."""

    def least_bytes(self) -> int | None:
        """The traffic of moving each operand once, if that is not the size of the inputs and outputs."""
        return None

    def tiling_fields(self) -> dict[str, Any]:
        """A field that is None does not apply to this case."""
        return {name: value for name, value in vars(self.tiling).items() if value is not None}

    @cached_property
    def constants(self) -> dict[str, int | list[int]]:
        return constants_from(
            hardware=asdict(self.hardware),
            problem=self.problem.model_dump(),
            constants=self.declare_constants(),
            tiling=self.tiling_fields(),
        )

    def build_log(self) -> AccessLog:
        """A kernel with a folded loop replaces this."""
        table = self.formulas.table(self.schedule())
        self.formulas.require_known_names(table)
        blocks = Blocks(table, self.formulas, self.core_kind, tail=self.tail, work=self.work)
        records_for = partial(records_of, list(self.declare_sites()), self.buffers)
        return AccessLog(self.buffers, blocks, records_for(table), records_for, least_bytes=self.least_bytes())
