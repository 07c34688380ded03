"""The public face of one case that has been worked out."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Generic, cast

import pandas as pd

from explorer.basics.errors import CaseError
from explorer.basics.limits import DEFAULT_RUN_BYTES
from explorer.basics.messages import Message, Series
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.usage import Usage
from explorer.core.cases.document import Case
from explorer.core.checking.shared import check_log
from explorer.core.findings import Finding
from explorer.core.running.machine import Progress
from explorer.core.running.result import Run
from explorer.hardware.chips import HardwareFields, resolve_hardware
from explorer.offsets.comparison import compare
from explorer.planning.definition import ParsedCase
from explorer.planning.kernel import Kernel
from explorer.planning.runner import DefinitionT, Runner


class Plan(Generic[DefinitionT]):
    """A facade over a kernel's definition for one case, its access log and its runner.

    Public are `tiling`, `blocks`, `formulas`, `check`, `run`, `locate`, `explain` and `diff`. A kernel with further
    public names has a subclass that adds them.
    """

    def __init__(self, kernel: Kernel, case: Case) -> None:
        self.kernel, self.case = kernel, case
        self.problem: Any = kernel.problem.parse(case.problem, "problem")
        self.hardware = resolve_hardware(case.hardware, kernel.default_chip, kernel.has_host_tiler)
        self.overrides = kernel.tiling.parse(case.tiling, "tiling").given()
        parsed = ParsedCase(self.problem, self.hardware, self.overrides, case.formulas)
        self.definition = cast(DefinitionT, kernel.define(parsed))
        self.runner: Runner[Any] | None = kernel.runner(self.definition) if kernel.runner else None

    @cached_property
    def tiling(self) -> dict[str, Any]:
        """Every resolved field."""
        return self.definition.tiling_fields()

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """One row per unit of work, sorted by core and step, with a column per loop index and formula."""
        return self.log.blocks.frame()

    @cached_property
    def formulas(self) -> pd.DataFrame:
        """Each formula's text and C type, the range that it passes through here, and the narrowest safe type."""
        return self.log.blocks.formula_ranges()

    def check(self) -> list[Finding]:
        """Everything that is wrong with this plan, errors first."""
        return list(self._findings)

    def locate(self, buffer: str, index: int) -> pd.DataFrame:
        """The rows of `blocks` that touch flat element `index` of `buffer`."""
        return self.log.locate(buffer, index)

    def explain(self, name: str, core: int, step: int) -> str:
        """Formula `name` with the numbers of one block substituted."""
        return self.log.blocks.explain(name, core, step)

    def diff(self, frame: pd.DataFrame, rename: Mapping[str, str] | None = None) -> pd.DataFrame:
        """`core, step, column, expected, actual` of what differs in `frame`. `attrs["notes"]` says what was skipped."""
        comparison = compare(self.log.blocks, frame, rename)
        if comparison.gaps:
            warning = Message("not compared in full:\n{gaps}", gaps=Series("\n", comparison.gaps))
            warnings.warn(warning, stacklevel=2)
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
        if not self.runner:
            reason = Message(
                "a {kernel} kernel declares only its accesses, so it has no arithmetic to run", kernel=self.kernel.name
            )
            raise CaseError("kernel", reason)
        return self.runner.run(inputs or {}, seed, memory_limit, progress)

    @property
    def log(self) -> AccessLog:
        return self.definition.log

    @property
    def usage(self) -> Usage:
        return self.definition.usage

    @cached_property
    def clean_case(self) -> dict[str, Any]:
        """The case as it is stored and shared: the same fields, with every value in its plain form."""
        hardware = HardwareFields.parse(self.case.hardware, "hardware").given()
        sections = {"problem": self.problem.given(), "hardware": hardware, "tiling": self.overrides}
        return self.case.model_copy(update={"kernel": self.kernel.name, **sections}).as_dict()

    @cached_property
    def _findings(self) -> list[Finding]:
        found = [*self.kernel.chip_findings(self.hardware), *self.definition.own_findings()]
        # A kernel's own rule can name the formula behind an uninitialised read, so it speaks for that buffer.
        explained = {(finding.kind, finding.buffer) for finding in found if finding.kind == "uninitialised-read"}
        shared = map(self.definition.adjust_finding, check_log(self.log, self.hardware))
        found += [finding for finding in shared if (finding.kind, finding.buffer) not in explained]
        return sorted(found, key=lambda finding: (finding.severity != "error", finding.kind == "differs"))
