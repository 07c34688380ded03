"""The texts of the Constants and Formulas editors, which a case keeps as they were typed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from explorer.basics.errors import CaseError, InvalidValueError
from explorer.core.formula.listing import Listing, join_statements
from explorer.hardware.chips import CHIPS, HardwareFields
from explorer.kernels.custom.fields import parse_constant

CHIP_NAMES = tuple(name for name in HardwareFields.model_fields if name in next(iter(CHIPS.values())))


def _constant_meaning(value: object) -> object:
    try:
        return parse_constant(value)
    except InvalidValueError:
        return str(value)


@dataclass(frozen=True)
class Editor:
    """The link between a section of named values, at `path`, and the field of the problem that keeps their text."""

    path: tuple[str, ...]
    text_field: str
    meaning: Callable[[object], object] = str
    outside: tuple[str, ...] = ()

    def read(self, text: str) -> Listing:
        return Listing(text, f"problem.{self.text_field}", self.outside)

    def shown(self, text: object, values: Mapping[str, object]) -> str:
        """The kept text. The values are what counts, so one that was changed elsewhere is put in."""
        if not isinstance(text, str):
            return join_statements(values)
        try:
            return self.read(text).showing(values, self.meaning)
        except CaseError:
            return text

    def name_in(self, refusal: CaseError) -> str | None:
        section, _, name = refusal.field.rpartition(".")
        return name if section == ".".join(self.path) else None

    def placed(self, refusal: CaseError, text: str | None, values: Mapping[str, object]) -> CaseError:
        """The refusal with its line in the text, if it is about one of these values."""
        if text is None or (name := self.name_in(refusal)) is None:
            return refusal
        try:
            listing = self.read(self.shown(text, values))
        except CaseError:
            return refusal
        return listing.placed(name, refusal) if name in listing.formulas else refusal


CONSTANTS = Editor(("problem", "constants"), "constantsText", _constant_meaning, CHIP_NAMES)
FORMULAS = Editor(("formulas",), "formulasText")
