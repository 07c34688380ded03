"""The public face of one case that has been worked out."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic, cast

import pandas as pd

from explorer.basics.errors import CaseError
from explorer.basics.limits import DEFAULT_RUN_BYTES
from explorer.basics.messages import Message, Series, sentences
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.usage import Usage
from explorer.core.cases.document import Case
from explorer.core.cases.overrides import Override, listed, overrides_in, without
from explorer.core.findings import Finding, ranked
from explorer.core.running.machine import Progress
from explorer.core.running.result import Run
from explorer.hardware.chips import HardwareFields, resolve_hardware
from explorer.offsets.comparison import compare
from explorer.planning.definition import ParsedCase
from explorer.planning.kernel import Kernel
from explorer.planning.runner import DefinitionT, Runner

# These say what they come from.
_SELF_EXPLAINED = "differs", "not-checked", "not-modelled"
# The most blocks that are planned again to tell which one of several overrides causes a finding.
_MOST_RETRIED_BLOCKS = 200_000
_MOST_RETRIES = 8


class Plan(Generic[DefinitionT]):
    """A facade over a kernel's definition for one case, its access log and its runner.

    Public are `tiling`, `blocks`, `formulas`, `check`, `run`, `locate`, `explain` and `diff`. A kernel with further
    public names has a subclass that adds them.
    """

    def __init__(self, kernel: Kernel, case: Case) -> None:
        self.kernel, self.case = kernel, case
        self.problem: Any = kernel.problem.parse(case.problem, "problem")
        as_host_sees_it = kernel.has_host_tiler and not kernel.has_full_sizes
        self.hardware = resolve_hardware(case.hardware, kernel.default_chip, as_host_sees_it)
        self.overrides = kernel.tiling.parse(case.tiling, "tiling").given()
        parsed = ParsedCase(self.problem, self.hardware, self.overrides, case.formulas)
        self.definition = cast(DefinitionT, kernel.define(parsed))
        self.runner: Runner[Any] | None = kernel.runner(self.definition) if kernel.runner else None
        # Not cached properties: in Python 3.11 all plans would share one lock, and wait for the slowest check.
        self._findings: list[Finding] | None = None
        self._traced: list[Finding] | None = None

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
        """Everything that is wrong with this plan, errors first, and those in writes before those in reads."""
        if self._findings is None:
            self._findings = self._find()
        return list(self._findings)

    def traced_findings(self) -> list[Finding]:
        """`check()`, where a finding also names the overrides that cause it. For that the case is planned again."""
        if self._traced is None:
            self._traced = self._trace(self.check())
        return list(self._traced)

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
                "a {kernel} kernel describes only its accesses and has no arithmetic, so it cannot be run",
                kernel=self.kernel.name,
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

    @property
    def derived_fields(self) -> list[str]:
        """The fields of the problem that follow from its others when they are left blank."""
        fields = {} if self.definition.has_user_names else self.kernel.problem.model_fields
        return [name for name in self.tiling if name in fields and fields[name].default is None]

    @cached_property
    def all_overrides(self) -> list[Override]:
        """What the case sets in place of the chip, the host tiler, the built-in formulas or its own other fields."""
        return overrides_in(self.clean_case, self.derived_fields, bool(self.log.blocks.formulas.built_in))

    def _trace(self, findings: list[Finding]) -> list[Finding]:
        causes = {_cause(finding) for finding in findings if finding.kind not in _SELF_EXPLAINED}
        if not causes or not (overrides := self.all_overrides):
            return findings
        cured_by_all = self._cured(causes, overrides)
        singly = 1 < len(overrides) <= _MOST_RETRIES and self.log.blocks.count * len(overrides) <= _MOST_RETRIED_BLOCKS
        cured = [(override, self._cured(cured_by_all, [override])) for override in overrides if singly]

        def traced(finding: Finding) -> Finding:
            if _cause(finding) not in cured_by_all:
                return finding
            cures = [override for override, gone in cured if _cause(finding) in gone]
            if len(cures) > 1:
                note = Message(
                    "It disappears if you clear any one of these overrides: {entries}.", entries=listed(cures)
                )
            elif cures or len(overrides) == 1:
                note = Message("The override {entry} causes this.", entry=listed(cures or overrides))
            else:
                note = Message("It disappears if you clear these overrides: {entries}.", entries=listed(overrides))
            return replace(finding, message=sentences(finding.message, note))

        return [traced(finding) for finding in findings]

    def _cured(self, causes: set[object], overrides: list[Override]) -> set[object]:
        """Those of `causes` that the case no longer has without `overrides`."""
        if not causes:
            return set()
        try:
            findings = Plan(self.kernel, Case.parse(without(self.clean_case, overrides), "")).check()
        except CaseError:
            return set()
        if any(finding.kind == "not-checked" for finding in findings):
            return set()
        return causes - {_cause(finding) for finding in findings}

    def _find(self) -> list[Finding]:
        found = [*self.kernel.chip_findings(self.hardware), *self.definition.own_findings()]
        # A kernel's own rule can name the formula behind an uninitialised read, so it speaks for that buffer.
        explained = {(finding.kind, finding.buffer) for finding in found if finding.kind == "uninitialised-read"}
        shared = map(self.definition.adjust_finding, self.definition.log_findings())
        found += [finding for finding in shared if (finding.kind, finding.buffer) not in explained]
        return ranked(found)


def _cause(finding: Finding) -> object:
    return finding.kind, finding.buffer, finding.field
