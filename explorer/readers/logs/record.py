"""One launch found in a file, and the case that reproduces it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from explorer.basics.errors import CaseError, InvalidValueError, unknown
from explorer.basics.fields import Section
from explorer.basics.messages import Message, sentences, verbatim
from explorer.core.cases.document import VERSION
from explorer.hardware.chips import HardwareFields
from explorer.hardware.structs import Values
from explorer.planning.registry import kernel_named
from explorer.readers.logs.kernel_formats import format_of
from explorer.readers.logs.parsed_launch import ParsedLaunch, same_value
from explorer.readers.logs.problems import InferredProblem, problem_by_name

_PROBLEM, _NAMED_DUMP, _WORD_DUMP = (
    Message("the problem"),
    Message("the dump of named fields"),
    Message("the dump of words"),
)


class _Accepted(NamedTuple):
    """The logged values that a section of a case accepts, and a warning for each that it refuses."""

    values: Values
    refusals: list[Message]


class Record:
    """One launch in a file.

    The public names are `kernel`, `source`, `values`, `missing`, `warnings`, `notes`, `faults`, `tiling_bytes` and
    `case`. `unread` is the part of `warnings` that tells of the file's lines that could not be read.
    `kernel` is None if the operator is not modelled. `page` names the page that reads this kind of data instead.
    """

    def __init__(self, launch: ParsedLaunch, unread: Sequence[Message] = ()) -> None:
        self._launch, self._format = launch, format_of(launch.kernel)
        self.kernel, self.source, self.page = launch.kernel, launch.source, launch.page
        self.faults, self.tiling_bytes, self.unread = launch.faults, launch.tiling_bytes, unread

    # A large log has thousands of records and few are looked at, so the rest is worked out on first use.
    @cached_property
    def _inferred(self) -> InferredProblem:
        return self._infer({})

    @cached_property
    def values(self) -> Values:
        launch, inferred = self._launch, self._inferred
        values = inferred.problem | inferred.derived | launch.stated | launch.named | launch.decoded
        return values | _fault_values(launch) | ({} if self.kernel else _operand_values(launch))

    @cached_property
    def missing(self) -> list[str]:
        return [name for name in self._inferred.needed if name not in self._inferred.problem]

    @cached_property
    def notes(self) -> list[Message]:
        return self._launch.notes + self._inferred.notes

    @cached_property
    def warnings(self) -> list[Message]:
        refusals = [*self._tiling.refusals, *self._hardware.refusals]
        return [*self._launch.warnings, *_disagreements(self._launch), *self.unread, *refusals]

    @property
    def logged_tiling(self) -> Values:
        return self._tiling.values

    @cached_property
    def _tiling(self) -> _Accepted:
        if self.kernel is None:
            return _Accepted({}, [])
        logged = self._launch.named | self._launch.decoded
        repeats = {name for name, value in self._inferred.problem.items() if logged.get(name) == value}
        tiling = {name: value for name, value in logged.items() if name not in repeats}
        return _accepted(kernel_named(self.kernel).tiling, tiling)

    @cached_property
    def _hardware(self) -> _Accepted:
        return _accepted(HardwareFields, self._inferred.hardware | self._launch.stated if self.kernel else {})

    def __repr__(self) -> str:
        return f"Record(kernel={self.kernel!r}, source={self.source!r}, missing={self.missing})"

    @property
    def has_shape(self) -> bool:
        return bool(self.logged_tiling) or set(self.missing) <= {"dtype", *self._format.non_shape_fields}

    @property
    def is_guessed(self) -> bool:
        return self._launch.is_guessed

    @property
    def printed(self) -> Values:
        """The tiling values that the file gives by name, with the launch's block count and key."""
        names = ("numBlocks",) if self._launch.is_key_from_struct else ("numBlocks", "tilingKey")
        return self._launch.named | {name: self.values[name] for name in names if name in self.values}

    def without_struct(self) -> "Record":
        """The launch as the file has it, with nothing that a modelled kernel's struct made of its bytes."""
        launch = self._launch
        plain = replace(
            launch,
            kernel=None,
            is_guessed=False,
            decoded={name: value for name, value in self.printed.items() if name == "tilingKey"},
            warnings=[warning for warning in launch.warnings if warning not in launch.struct_remarks],
            notes=[note for note in launch.notes if note not in launch.struct_remarks],
        )
        return Record(plain, self.unread)

    def case(self, /, **missing: Any) -> dict[str, Any]:
        """The launch as a case, with the logged tiling as overrides. Any field given here replaces the file's."""
        if self.kernel is None:
            reason = Message("no built-in kernel is named in {source}.", source=self.source)
            raise CaseError("kernel", sentences(reason, *self.notes))
        given = self.parse_answers(missing)
        inferred = self._infer(given["problem"])
        problem = inferred.problem | given["problem"]
        if absent := [name for name in inferred.needed if name not in problem]:
            raise CaseError(
                f"problem.{absent[0]}",
                Message("is not in the file; give a value for {fields}", fields=", ".join(absent)),
            )
        for group, model in self._format.problem_groups(problem).items():
            problem[group] = {name: problem.pop(name) for name in model.model_fields if name in problem}
        sections = {
            "problem": kernel_named(self.kernel).problem.parse(problem, "problem").given(),
            "hardware": self._hardware.values | given["hardware"],
            "tiling": self.logged_tiling | given["tiling"],
        }
        return {"version": VERSION, "kernel": self.kernel} | {name: part for name, part in sections.items() if part}

    def questions(self, answers: Mapping[str, Any]) -> dict[str, bool]:
        """The fields that the file leaves open, and whether each is required. An answer can raise further ones."""
        try:
            given = self.parse_answers(answers)["problem"]
        except CaseError:
            given = {}
        known, inferred = self._inferred.problem, self._infer(given)
        required = [name for name in inferred.needed if name not in inferred.problem or name in given]
        questions = dict.fromkeys([*self.missing, *required], True)
        return {name: questions.get(name, False) for name in [*questions, *inferred.optional] if name not in known}

    def fields(self) -> dict[str, tuple[str, FieldInfo]]:
        """Each name that `case` takes, with its section."""
        if self.kernel is None:
            return {}
        kernel = kernel_named(self.kernel)
        models: list[tuple[str, type[Section]]]
        models = [("tiling", kernel.tiling), ("hardware", HardwareFields), ("problem", kernel.problem)]
        groups = self._format.problem_groups(self.values)
        models += [("problem", model) for model in groups.values()]
        fields = {name: (section, info) for section, model in models for name, info in model.model_fields.items()}
        return {name: field for name, field in fields.items() if name not in (*self._format.fixed_fields, *groups)}

    def _infer(self, answers: Values) -> InferredProblem:
        launch = self._launch
        if self.kernel is None:
            return InferredProblem({}, [])
        known = launch.named | launch.decoded | launch.stated | answers
        if self._format.infer_problem:
            return self._format.infer_problem(known, launch)
        return problem_by_name(kernel_named(self.kernel).problem, known)

    def parse_answers(self, answers: Mapping[str, Any]) -> dict[str, Values]:
        fields = self.fields()
        sections: dict[str, Values] = {"problem": {}, "hardware": {}, "tiling": {}}
        for typed, value in answers.items():
            name = self._format.aliases.get(typed, typed)
            if name not in fields:
                raise CaseError(name[:60], unknown(Message("field"), name, fields))
            section, info = fields[name]
            try:
                sections[section] |= {} if value is None else {name: _adapter(info).validate_python(value)}
            except ValidationError as refusal:
                raise CaseError(f"{section}.{name}", _reason(refusal)) from None
        return sections


def _accepted(model: type[Section], values: Values) -> _Accepted:
    known, refusals = model.model_fields, list[Message]()
    fields = {name: value for name, value in values.items() if name in known}
    while fields:
        try:
            return _Accepted(model.parse(fields, "").given(), refusals)
        except CaseError as refusal:
            del fields[refusal.field]
            refusals.append(
                Message(
                    "The logged {field} is not used in the case: {reason}.", field=refusal.field, reason=refusal.reason
                )
            )
    return _Accepted({}, refusals)


@cache
def _adapter(info: FieldInfo) -> TypeAdapter[Any]:
    return TypeAdapter(info.rebuild_annotation())


def _reason(refusal: ValidationError) -> Message:
    error = refusal.errors()[0]
    cause = error.get("ctx", {}).get("error")
    return cause.reason if isinstance(cause, InvalidValueError) else verbatim(str(cause or error["msg"]))


def _disagreements(launch: ParsedLaunch) -> list[Message]:
    sources = {
        _PROBLEM: launch.stated,
        _NAMED_DUMP: format_of(launch.kernel).comparable_dump(launch),
        _WORD_DUMP: launch.decoded,
    }
    first: dict[str, tuple[Message, Any]] = {}
    warnings = []
    for source, values in sources.items():
        for name, value in values.items():
            earlier_source, earlier = first.setdefault(name, (source, value))
            if earlier is not value and not same_value(earlier, value):
                warnings.append(
                    Message(
                        "The file has two values for {name}: {earlier} in {earlier_source}, and {value} in {source}. "
                        "The tiling uses the second value.",
                        name=name,
                        earlier=earlier,
                        earlier_source=earlier_source,
                        value=value,
                        source=source,
                    )
                )
    return warnings


def _operand_values(launch: ParsedLaunch) -> Values:
    values: Values = {}
    for side, tensors in (("input", launch.inputs), ("output", launch.outputs)):
        for slot, tensor in sorted(tensors.items()):
            parts = {"Shape": tensor.shape, "Dtype": tensor.dtype, "Format": tensor.format}
            values |= {f"{side}{slot}{name}": value for name, value in parts.items() if value is not None}
    return values


def _fault_values(launch: ParsedLaunch) -> Values:
    faults = launch.faults
    columns = {
        "blk": list(dict.fromkeys(block for fault in faults for block in fault.blocks)),
        "coreId": [fault.core_id for fault in faults if fault.core_id is not None],
        "faultBytes": [fault.size for fault in faults if fault.size is not None],
    }
    return {name: column for name, column in columns.items() if column}
