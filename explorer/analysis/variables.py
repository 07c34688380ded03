"""The whole-number fields of a case that a sweep or a search can vary, and the values to try."""

import copy
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from explorer.basics.errors import CaseError, InvalidValueError, in_field, quoted, unknown
from explorer.basics.fields import Section
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text, parse_int, parse_int_list
from explorer.core.cases.document import Case, load_case
from explorer.core.formula.ctypes import INT64
from explorer.core.formula.inspection import free_value
from explorer.hardware.chips import HardwareFields
from explorer.planning.definition import Extent
from explorer.planning.plan import Plan
from explorer.planning.registry import kernel_named, plan

_LISTED_ENTRIES = 8


class Variable(NamedTuple):
    """`name` is how users call it; `value` is the case's own or the host tiler's.

    A variable `is_free` unless the case works it out from other values. `declared` is its C type, if it has one.
    `extent` is set if the kernel declares it as one.
    """

    name: str
    path: tuple[str | int, ...]
    value: int
    is_free: bool = True
    declared: str | None = None
    extent: Extent | None = None

    @property
    def paths(self) -> tuple[tuple[str | int, ...], ...]:
        return self.extent.paths if self.extent else (self.path,)


def _variable(case: Mapping[str, Any], name: str, path: tuple[str, ...], value: int) -> Variable:
    written: Any = case
    for part in path:
        written = written.get(part, {})
    if not isinstance(written, str):
        return Variable(name, path, int(value))
    free, ctype = free_value(written), getattr(value, "ctype", INT64)
    return Variable(name, path, free.number if free else int(value), bool(free), None if ctype == INT64 else str(ctype))


def variables_of(plan: Plan[Any]) -> dict[str, Variable]:
    """By name. A name that an earlier section has taken gets its section in front, as in `tiling.preTokens`."""
    sections = dict(plan.definition.variable_sections())
    sections.setdefault(("tiling",), {name: plan.tiling.get(name) for name in plan.kernel.tiling.model_fields})
    sections["hardware",] = {name: getattr(plan.hardware, name) for name in plan.kernel.hardware_fields}
    found: dict[str, Variable] = {}
    for path, fields in sections.items():
        for field, value in fields.items():
            name = ".".join((*path, field)) if path[0] == "tiling" and path[1:] else field
            name = f"{path[0]}.{name}" if name in found else name
            if isinstance(value, Extent):
                found[name] = Variable(name, value.paths[0], value.value, extent=value)
            elif isinstance(value, int) and not isinstance(value, bool):
                found[name] = _variable(plan.clean_case, name, (*path, field), value)
            elif isinstance(value, list) and path[0] == "problem" and len(value) <= _LISTED_ENTRIES:
                entries = {f"{name}[{axis}]": (axis, entry) for axis, entry in enumerate(value) if type(entry) is int}
                found |= {
                    label: Variable(label, (*path, field, axis), entry) for label, (axis, entry) in entries.items()
                }
    return found


def _other_names(variable: Variable) -> set[str]:
    """Each path and its endings, such as `sizes.rows`. A shape's entry may also go by its tensor, as in `y[0]`."""
    names = {f"{variable.path[0]}.{variable.name}"}
    for path in variable.paths:
        dotted = ".".join(map(str, path))
        parts = re.sub(r"\.(\d+)$", r"[\1]", dotted).split(".")
        names |= {dotted, *(".".join(parts[start:]) for start in range(len(parts) - 1))}
    return names | {name.replace(".shape[", "[") for name in names}


def variable_named(plan: Plan[Any], name: str, field: str) -> Variable:
    variables, typed = variables_of(plan), re.sub(r"\s", "", normalize_text(str(name)))
    if typed in variables:
        return variables[typed]
    for variable in variables.values():
        if typed in _other_names(variable):
            return variable
    raise CaseError(field, unknown(Message("whole-number field"), name, variables))


def with_values(case: Mapping[str, Any], values: Mapping[Variable, int]) -> dict[str, Any]:
    """A copy of the case with other values. A constant keeps its declared type."""
    changed = copy.deepcopy(dict(case))
    for variable, value in values.items():
        for *names, last in variable.paths:
            section: Any = changed
            for name in names:
                section = section.setdefault(name, {})
            section[last] = f"{variable.declared} {last} = {value};" if variable.declared else value
    return changed


def with_settings(case: Case, settings: Mapping[str, str], field: str) -> Case:
    """A name is a field of the problem, the tiling or the hardware, in that order, or else any variable."""
    kernel = kernel_named(case.kernel)
    sections: dict[str, type[Section]] = {
        "problem": kernel.problem,
        "tiling": kernel.tiling,
        "hardware": HardwareFields,
    }
    declared = [(section, name) for section, model in sections.items() for name in model.model_fields]
    changed, others = copy.deepcopy(case.as_dict()), {}
    for typed, value in settings.items():
        if found := [(section, name) for section, name in declared if typed in (name, f"{section}.{name}")]:
            changed.setdefault(found[0][0], {})[found[0][1]] = value.strip()
        else:
            others[typed] = value
    if others:
        planned = plan(changed)
        variables = {variable_named(planned, name, field): value for name, value in others.items()}
        with in_field(field):
            changed = with_values(planned.clean_case, {one: parse_int(value) for one, value in variables.items()})
    return load_case(changed)


def parse_values(given: object, field: str) -> range | list[int]:
    """'16, 32, 64', a range with both ends such as '1..300', or one with a step: '16..256:16', '16..256:x2'."""
    try:
        if isinstance(given, range):
            values: range | list[int] = given
        elif isinstance(given, str) and (
            span := re.fullmatch(
                r"(.+?)(?:\.{2,3}|~|:|(?<=\w)\s*-| to )(.+?)(?:(?::|step)(.+))?", normalize_text(given[:200]).lower()
            )
        ):
            values = _stepped(parse_int(span[1]), parse_int(span[2]), (span[3] or "1").strip())
        else:
            values = list(dict.fromkeys(parse_int_list(given)))
    except InvalidValueError as fault:
        reason = Message("{reason}; give values as 16, 32, 64 or a range as 16..256 or 16..256:16", reason=fault.reason)
        raise CaseError(field, reason) from None
    if not values:
        raise CaseError(field, Message("{value} contains no value", value=quoted(given)))
    if max(abs(values[0]), abs(values[-1])) >= 2**62:
        raise CaseError(field, Message("values must be less than 2^62"))
    return values


def _stepped(low: int, high: int, step: str) -> range | list[int]:
    if step[:1] in ("x", "*", "×"):
        factor = parse_int(step[1:])
        if factor < 2 or low < 1:
            raise InvalidValueError(
                Message(
                    "a range with a factor, such as 16..256:x2, needs a start of at least 1 and a factor of at least 2"
                )
            )
        return [value for power in range(64) if (value := low * factor**power) <= high]
    if parse_int(step) < 1:
        raise InvalidValueError(Message("the step must be at least 1"))
    return range(low, high + 1, parse_int(step))
