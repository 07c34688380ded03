"""What a kernel declares about its logs, as `LOG_FORMAT` in its module `logs`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, Protocol

from explorer.basics.fields import Section
from explorer.hardware.structs import Values
from explorer.readers.logs.lines import Line
from explorer.readers.logs.parsed_launch import ParsedLaunch
from explorer.readers.logs.problems import InferredProblem

Row = dict[str, str]


class Stage(IntEnum):
    """A launch logs these in order, so a step back begins the next launch."""

    PROBLEM = 0
    NAMED = 1
    WORDS = 2
    LAUNCH = 3


class Part(NamedTuple):
    """The values in one message of a host log. A launch has each `name` once, so a repeat begins the next launch.

    `shared` wording is used by other operators too: it is skipped in a line that names one of them.
    A part that only `continues` a launch cannot begin one, unless its line names the operator.
    """

    values: Values
    name: str = "tiling"
    stage: Stage = Stage.NAMED
    shared: bool = False
    continues: bool = False


@dataclass(frozen=True)
class UnitTestTable:
    """A kernel's columns in a CSV table of unit tests, in lower case and without punctuation."""

    # Columns of whole numbers, and the field of each. A table that has all the `sizes` belongs to this kernel.
    sizes: Mapping[str, str]
    hardware: Mapping[str, str] = field(default_factory=dict)
    # The fields in the other columns. It may raise InvalidValueError.
    read_row: Callable[[Row], Iterable[tuple[str, object]]] = lambda row: ()


class PrintParser(Protocol):
    """A reader of the lines that a kernel prints on the device. Each file gets a new one."""

    def feed(self, line: Line, core: str, pairs: list[tuple[str, int]]) -> bool:
        """Take a line with its names and numbers, and say whether it is this kernel's."""

    def finish(self) -> Iterable[ParsedLaunch]: ...


@dataclass(frozen=True)
class LogFormat:
    """How one kernel appears in logs, unit tests and profiler tables. Its structs are those of its `Kernel`."""

    # The operator's name, then other spellings. Letter case and punctuation do not matter.
    operators: tuple[str, ...] = ()

    # The parts in one message of a host log; none if the message is not this kernel's.
    parse_message: Callable[[str], Sequence[Part]] = lambda message: ()
    # Each message that `parse_message` reads holds one of these texts. The default is `operators`.
    cues: tuple[str, ...] = ()
    # If several kernels can read a message, the lowest rank gets it.
    rank: int = 0
    # Names so common that they alone are not a launch.
    common_names: frozenset[str] = frozenset()
    # The named dump as it is compared with the dump of words.
    comparable_dump: Callable[[ParsedLaunch], Values] = lambda launch: launch.named

    test_table: UnitTestTable | None = None
    print_parser: Callable[[], PrintParser] | None = None

    # The problem, from all known values and the launch. The default takes the problem's fields by name.
    infer_problem: Callable[[Values, ParsedLaunch], InferredProblem] | None = None
    # Other names that a user may give for fields of the problem.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # Fields of the problem that a user cannot replace.
    fixed_fields: tuple[str, ...] = ()
    # A launch that lacks only these fields, or its dtype, still has a shape.
    non_shape_fields: tuple[str, ...] = ()
    # Fields that are flat in a log and nested in a case or a plan: each group's name, and in a problem its model.
    problem_groups: Callable[[Values], Mapping[str, type[Section]]] = lambda problem: {}
    tiling_groups: tuple[str, ...] = ()
