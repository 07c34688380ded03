"""A source case worked out: the operator is built, its host function gives the tiling, and every core is traced."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.accesses.usage import Usage, usage_of
from explorer.core.findings import Finding
from explorer.hardware.chips import CHIPS, Hardware
from explorer.kernels.source.building.project import Project
from explorer.kernels.source.building.sandbox import Frame
from explorer.kernels.source.checking.findings import Placed, find_all
from explorer.kernels.source.cores import call_stack, trace_launch
from explorer.kernels.source.decoding import decode_tiling
from explorer.kernels.source.fields import Problem
from explorer.kernels.source.launch import plan_launch
from explorer.kernels.source.log import SourceLog, build_log
from explorer.kernels.source.operator import Operator
from explorer.kernels.source.variables import variable_sections
from explorer.planning.definition import Definition, ParsedCase
from explorer.planning.device_tiling import DeviceTiling


class TracedOperator(Definition[Problem]):
    """The user's own operator, traced for one set of shapes."""

    log: SourceLog

    def __init__(self, case: ParsedCase[Problem]) -> None:
        super().__init__(case)
        problem = case.problem
        if case.formulas:
            raise CaseError("formulas", Message("a source case has no formulas; edit its files instead"))
        self.operator = Operator(Project(problem.files, case.hardware.arch), problem.entry, problem.defines)
        self.launch = plan_launch(self.operator, problem, case.hardware, case.overrides)
        self.trace = trace_launch(self.launch)
        self.log = build_log(self.trace, self.launch.buffers, problem.files)

    def tiling_fields(self) -> dict[str, Any]:
        return self.launch.fields

    def device_tiling(self, data: bytes | None, printed: Mapping[str, Any]) -> DeviceTiling:
        return decode_tiling(self.launch, data, printed)

    def variable_sections(self) -> dict[tuple[str, ...], Mapping[str, Any]]:
        return variable_sections(self.problem, self.launch)

    @cached_property
    def physical_hardware(self) -> Hardware:
        """A kernel may use the bytes that a host function is not told about."""
        reserve = CHIPS[self.hardware.chip]["hostReserve"]
        return replace(self.hardware, ubSize=self.hardware.ubSize + reserve, l1Size=self.hardware.l1Size + reserve)

    @cached_property
    def usage(self) -> Usage:
        hardware, mix = self.physical_hardware, self.launch.mix
        # The log counts all cores of a launch as one kind.
        available = hardware.cubeCores * sum(mix) if mix.cube else hardware.vectorCores
        return usage_of(self.log, replace(hardware, vectorCores=available))

    @cached_property
    def placed_findings(self) -> list[Placed]:
        return find_all(self.log, self.launch, self.physical_hardware)

    def log_findings(self) -> Iterable[Finding]:
        return [finding for finding, _ in self.placed_findings]

    def position_of(self, finding: Finding) -> int | None:
        """The record of the trace that a finding is about."""
        return next((position for other, position in self.placed_findings if other == finding), None)

    def call_stack(self, position: int) -> list[Frame]:
        return call_stack(self.launch, self.trace, position)
