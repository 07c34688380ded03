"""One launch found in a file, and the case that reproduces it."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from explorer.basics.errors import CaseError, unknown
from explorer.basics.fields import Section
from explorer.basics.messages import Message
from explorer.core.cases.document import VERSION
from explorer.hardware.chips import HardwareFields
from explorer.hardware.structs import Values
from explorer.kernels.instruction.fields import parameter_model
from explorer.planning.registry import kernel_named
from explorer.readers.logs.parsed_launch import ParsedLaunch, same_value
from explorer.readers.logs.problems import SKETCHERS, InferredProblem

# Slice's log and its operator give the same things different names.
_SLICE_NAMES = {"inputShape": "shape", "begin": "offsets", "outputShape": "size"}


class Record:
    """The public names are `kernel`, `source`, `values`, `missing`, `warnings`, `notes`, `faults` and `case`.

    `kernel` is None if the operator is not modelled. `page` names the page that reads this kind of data instead.
    """

    def __init__(self, evidence: ParsedLaunch) -> None:
        self._evidence = evidence
        self.kernel, self.source, self.page = evidence.kernel, evidence.source, evidence.page
        self.faults = evidence.faults
        self.warnings = [*evidence.warnings, *_disagreements(evidence)]
        logged = evidence.named | evidence.decoded
        sketch = self._sketch({})
        self.notes = evidence.notes + sketch.notes
        self.values = sketch.problem | sketch.derived | evidence.stated | logged | _fault_values(evidence)
        self.missing = [name for name in sketch.needed if name not in sketch.problem]
        self.logged_tiling: Values = {}
        self._hardware: Values = {}
        if self.kernel:
            repeats = {name for name, value in sketch.problem.items() if logged.get(name) == value}
            tiling = {name: value for name, value in logged.items() if name not in repeats}
            self.logged_tiling = self._accepted(kernel_named(self.kernel).tiling, tiling)
            self._hardware = self._accepted(HardwareFields, evidence.stated)

    def __repr__(self) -> str:
        return f"<Record {self.kernel} from {self.source}; missing {self.missing}>"

    def case(self, /, **missing: Any) -> dict[str, Any]:
        """The launch as a case, with the logged tiling as overrides. Any field given here replaces the file's."""
        if self.kernel is None:
            raise CaseError("kernel", " ".join([f"no modelled kernel is named in {self.source}.", *self.notes]))
        given = self.parse_answers(missing)
        sketch = self._sketch(given["problem"])
        problem = sketch.problem | given["problem"]
        if absent := [name for name in sketch.needed if name not in problem]:
            raise CaseError(f"problem.{absent[0]}", f"is not in the file; give {', '.join(absent)}")
        if self.kernel == "instruction":
            arguments = parameter_model(problem["op"]).model_fields
            problem["params"] = {name: problem.pop(name) for name in arguments if name in problem}
        sections = {
            "problem": kernel_named(self.kernel).problem.parse(problem, "problem").given(),
            "hardware": self._hardware | given["hardware"],
            "tiling": self.logged_tiling | given["tiling"],
        }
        return {"version": VERSION, "kernel": self.kernel} | {name: part for name, part in sections.items() if part}

    def questions(self, answers: Mapping[str, Any]) -> dict[str, bool]:
        """The fields that the file leaves open, and whether each is required. An answer can raise further ones."""
        try:
            given = self.parse_answers(answers)["problem"]
        except CaseError:
            given = {}
        known, sketch = self._sketch({}).problem, self._sketch(given)
        required = [name for name in sketch.needed if name not in sketch.problem or name in given]
        questions = dict.fromkeys([*self.missing, *required], True)
        return {name: questions.get(name, False) for name in [*questions, *sketch.optional] if name not in known}

    def fields(self) -> dict[str, tuple[str, FieldInfo]]:
        """Each name that `case` takes, with its section."""
        if self.kernel is None:
            return {}
        kernel = kernel_named(self.kernel)
        models: list[tuple[str, type[Section]]]
        models = [("tiling", kernel.tiling), ("hardware", HardwareFields), ("problem", kernel.problem)]
        if self.kernel == "instruction":
            models.append(("problem", parameter_model(self.values["op"])))
        fields = {name: (section, info) for section, model in models for name, info in model.model_fields.items()}
        return {name: field for name, field in fields.items() if name not in ("op", "params")}

    def _sketch(self, answers: Values) -> InferredProblem:
        evidence = self._evidence
        if self.kernel is None:
            return InferredProblem({}, [])
        return SKETCHERS[self.kernel](evidence.named | evidence.decoded | evidence.stated | answers, evidence)

    def parse_answers(self, answers: Mapping[str, Any]) -> dict[str, Values]:
        fields = self.fields()
        sections: dict[str, Values] = {"problem": {}, "hardware": {}, "tiling": {}}
        for typed, value in answers.items():
            name = _SLICE_NAMES.get(typed, typed) if self.kernel == "slice" else typed
            if name not in fields:
                raise CaseError(name[:60], unknown(Message("field"), name, fields))
            section, info = fields[name]
            try:
                sections[section] |= {} if value is None else {name: _adapter(info).validate_python(value)}
            except ValidationError as refusal:
                raise CaseError(f"{section}.{name}", refusal.errors()[0]["msg"].removeprefix("Value error, ")) from None
        return sections

    def _accepted(self, model: type[Section], values: Values) -> Values:
        """The values that are fields of `model`, less those that it refuses."""
        known = model.model_fields
        fields = {name: value for name, value in values.items() if name in known}
        while fields:
            try:
                return model.parse(fields, "").given()
            except CaseError as refusal:
                del fields[refusal.field]
                self.warnings.append(f"The logged {refusal.field} is left out of the case: {refusal.reason}.")
        return {}


@cache
def _adapter(info: FieldInfo) -> TypeAdapter[Any]:
    return TypeAdapter(info.rebuild_annotation())


def _disagreements(evidence: ParsedLaunch) -> list[str]:
    sources = {"the problem": evidence.stated, "the named dump": evidence.named, "the dump of words": evidence.decoded}
    if (
        evidence.kernel == "slice"
        and evidence.named.get("tilingKey") == 300 == evidence.decoded.get("tilingKey", 0) - 1
    ):
        # Keys 300 and 301 print the same struct name.
        sources["the named dump"] = evidence.named | {"tilingKey": 301}
    first: dict[str, tuple[str, Any]] = {}
    warnings = []
    for source, values in sources.items():
        for name, value in values.items():
            earlier_source, earlier = first.setdefault(name, (source, value))
            if earlier is not value and not same_value(earlier, value):
                warnings.append(
                    f"The file disagrees with itself on {name}: {earlier} in {earlier_source}, {value} in {source}. "
                    "The tiling takes the latter."
                )
    return warnings


def _fault_values(evidence: ParsedLaunch) -> Values:
    faults = evidence.faults
    columns = {
        "blk": list(dict.fromkeys(block for fault in faults for block in fault.blocks)),
        "coreId": [fault.core_id for fault in faults if fault.core_id is not None],
        "faultBytes": [fault.size for fault in faults if fault.size is not None],
    }
    return {name: column for name, column in columns.items() if column}
