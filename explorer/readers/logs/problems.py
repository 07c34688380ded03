"""A kernel's problem, as far as it follows from a file and the user's answers."""

from dataclasses import dataclass, field

from explorer.basics.fields import Section
from explorer.basics.messages import Message
from explorer.hardware.structs import Values
from explorer.readers.logs.parsed_launch import Operand


@dataclass
class InferredProblem:
    """The fields of a problem that are known, and those that are still open.

    `needed` must be in `problem` before it is planned; `optional` has a default that may be wrong for the launch.
    `derived` holds values that follow from the file and are not fields of the problem. `hardware` is what follows
    for the chip, where the file does not state it.
    """

    problem: Values
    needed: list[str]
    optional: list[str] = field(default_factory=list)
    derived: Values = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    hardware: Values = field(default_factory=dict)


def problem_by_name(model: type[Section], known: Values) -> InferredProblem:
    """The problem of a kernel whose log uses the names of the case."""
    problem = picked(known, *model.model_fields)
    needed = [name for name, info in model.model_fields.items() if info.is_required()]
    return InferredProblem(problem, needed, [name for name in model.model_fields if name not in needed])


def picked(known: Values, *names: str) -> Values:
    return {name: known[name] for name in names if name in known}


def known_dtype(known: Values, tensor: Operand | None) -> Values:
    return picked(known, "dtype") or ({"dtype": tensor.dtype} if tensor and tensor.dtype else {})
