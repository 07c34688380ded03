"""The arguments of a data mover, as a kernel prints them on the device."""

from collections.abc import Iterator

from explorer.basics.messages import Message
from explorer.hardware.structs import Values
from explorer.instructions.helpers import HELPERS
from explorer.kernels.instruction.fields import parameter_model
from explorer.readers.logs.formats import LogFormat
from explorer.readers.logs.lines import Line, place_in_file
from explorer.readers.logs.parsed_launch import ParsedLaunch, require_room
from explorer.readers.logs.problems import InferredProblem, picked

_ARGUMENTS = {op: {parameter.name for parameter in helper.parameters} for op, helper in HELPERS.items()}
_REQUIRED = {
    op: {parameter.name for parameter in helper.parameters if parameter.default is None}
    for op, helper in HELPERS.items()
}
_SPELLING = {name.lower(): name for names in _ARGUMENTS.values() for name in names}


class _PrintedCalls:
    """The calls whose arguments are printed in one file."""

    def __init__(self) -> None:
        self._calls: list[ParsedLaunch] = []
        self._latest: dict[str, ParsedLaunch] = {}

    def feed(self, line: Line, core: str, pairs: list[tuple[str, int]]) -> bool:
        arguments = {_SPELLING[name.lower()]: value for name, value in pairs if name.lower() in _SPELLING}
        if arguments:
            self._add_arguments(line, core, arguments)
        return bool(arguments)

    def _add_arguments(self, line: Line, core: str, arguments: dict[str, int]) -> None:
        """One call's arguments may be printed over several lines."""
        call = self._latest.get(core)
        known = call.stated.keys() - {"op"} if call else set()
        if (
            not call
            or known & arguments.keys()
            or not any(known | arguments.keys() <= own for own in _ARGUMENTS.values())
        ):
            source = Message("printed arguments: {place}", place=place_in_file(line.number, core))
            call = self._latest[core] = ParsedLaunch(source, line.number, "instruction")
            self._calls.append(call)
            require_room(len(self._calls))
        call.stated |= arguments | next(({"op": op} for op in HELPERS if op in line.message), {})

    def finish(self) -> Iterator[ParsedLaunch]:
        seen = set()
        for call in self._calls:
            names = call.stated.keys() - {"op"}
            if len(names) > 1 and (content := frozenset(call.stated.items())) not in seen:
                seen.add(content)
                nearest = min(HELPERS, key=lambda op: (len(names - _ARGUMENTS[op]), len(_REQUIRED[op] - names)))
                call.stated = {"op": nearest} | call.stated
                yield call


def _infer_problem(known: Values, launch: ParsedLaunch) -> InferredProblem:
    """The arguments stay flat here; a case nests them under `params`."""
    helper = HELPERS[known["op"]]
    needed = [parameter.name for parameter in helper.parameters if parameter.default is None]
    problem = picked(known, "op", *(parameter.name for parameter in helper.parameters))
    return InferredProblem(problem, needed + ["dtype"] * (not helper.half_only))


LOG_FORMAT = LogFormat(
    print_parser=_PrintedCalls,
    infer_problem=_infer_problem,
    fixed_fields=("op",),
    problem_groups=lambda problem: {"params": parameter_model(problem["op"])},
)
