"""Field types for the sections of a case. The same declarations validate files and build the forms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from explorer.basics.errors import CaseError, InvalidValueError, quoted, unknown
from explorer.basics.messages import Message, verbatim
from explorer.basics.parsing import parse_bool, parse_choice, parse_int, parse_int_list, parse_int_rows, parse_real

INT32_MAX = 2**31 - 1
INT64_MAX = 2**63 - 1


def int_range(low: int, high: int) -> BeforeValidator:
    """Annotates an `int` field that lies in low..high."""

    def parse(value: object) -> int:
        number = parse_int(value)
        if number < low:
            raise InvalidValueError(Message("must be at least {low:,}, not {value}", low=low, value=quoted(value)))
        if number > high:
            raise InvalidValueError(Message("must be at most {high:,}, not {value}", high=high, value=quoted(value)))
        return number

    return BeforeValidator(parse)


def one_of(*options: str) -> BeforeValidator:
    """Annotates a `str` field that takes one of `options`, in any letter case."""
    return BeforeValidator(lambda value: parse_choice(value, options))


Int = Annotated[int, int_range(-INT64_MAX - 1, INT64_MAX)]
Count = Annotated[int, int_range(0, 2**32 - 1)]
Positive = Annotated[int, int_range(1, 2**32 - 1)]
IntList = Annotated[list[Int], BeforeValidator(parse_int_list)]
IntRows = Annotated[list[list[Int]], BeforeValidator(parse_int_rows)]
Real = Annotated[float, BeforeValidator(parse_real)]
Flag = Annotated[bool, BeforeValidator(parse_bool)]


@dataclass(frozen=True)
class FormHint:
    """How a form shows a field: folded away under `group`, and as a menu if there are `options`."""

    group: Message | None = None
    options: tuple[str, ...] = ()


def form_field(
    meaning: Message, default: Any = ..., *, group: Message | None = None, options: tuple[str, ...] = ()
) -> Any:
    """Declare a field. `meaning` is its help text and states the unit."""
    info = Field(default, description=meaning)
    info.metadata.append(FormHint(group, options))
    return info


class Section(BaseModel):
    """One object in a case. Unknown names are refused; null stands for "not given"."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_names_only(cls, data: object) -> object:
        if not isinstance(data, Mapping):
            raise InvalidValueError(Message("expected an object of named fields, not {value}", value=quoted(data)))
        for name in data:
            if name not in cls.model_fields:
                raise CaseError(str(name)[:60], unknown(Message("field"), name, cls.model_fields))
        return {name: value for name, value in data.items() if value is not None}

    @classmethod
    def parse(cls, data: object, path: str) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as refusal:
            raise _first_error(refusal, path) from None

    def given(self) -> dict[str, Any]:
        """The fields that the case sets."""
        return self.model_dump(exclude_unset=True)


def _first_error(refusal: ValidationError, path: str) -> CaseError:
    error = refusal.errors()[0]
    parts = [path, *(str(part) for part in error["loc"] if not isinstance(part, int))]
    cause = error.get("ctx", {}).get("error")
    code = None
    if isinstance(cause, CaseError):
        parts.append(cause.field)
        reason, code = cause.reason, cause.code
    elif isinstance(cause, InvalidValueError):
        reason = cause.reason
    elif error["type"] == "missing":
        reason = Message("is required")
    else:
        reason = verbatim(str(cause or error["msg"]))
    return CaseError(".".join(filter(None, parts)) or "case", reason, code)
