"""A kernel's built-in formulas, with the replacements that a case gives."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from explorer.basics.arith import Column
from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import Message
from explorer.core.findings import Finding
from explorer.core.formula.inspection import ambiguous_comments
from explorer.core.formula.table import Constants, Table, needed_formulas


@dataclass(frozen=True, eq=False)
class Formulas:
    """All formulas of one case. `harmless` names those that may differ from the built-in ones without an error."""

    constants: Constants = field(default_factory=dict)
    built_in: Mapping[str, str] = field(default_factory=dict)
    given: Mapping[str, str] = field(default_factory=dict)
    harmless: Collection[str] = ()

    @cached_property
    def texts(self) -> dict[str, str]:
        return {**self.built_in, **self.given}

    @cached_property
    def replaced(self) -> list[str]:
        return [name for name in self.built_in if name in self.given]

    def table(self, indices: Mapping[str, Column], only: Iterable[str] | None = None) -> Table:
        """With `only`, just the named formulas and those that they use are evaluated."""
        if clash := next((name for name in self.given if name in indices), None):
            raise CaseError(
                f"formulas.{clash}", Message("is a loop index. The scheduler sets it, so it cannot have a formula")
            )
        return Table(self.constants, indices, self.texts if only is None else needed_formulas(self.texts, only)[0])

    def require_known_names(self, table: Table) -> None:
        """A new name is a helper if a replaced formula uses it, and otherwise a mistake. `table` has all formulas."""
        if not self.built_in or not self.given:
            return
        used = table.upstream(set(self.built_in))
        for name in self.given:
            if name not in used:
                raise CaseError(f"formulas.{name[:60]}", unknown(Message("formula"), name, self.built_in))
            if name not in self.built_in and name in self.constants:
                reason = Message("is a field of the case, not a formula; set it under problem, hardware or tiling")
                raise CaseError(f"formulas.{name}", reason)

    def ambiguities(self, table: Table) -> Iterator[Finding]:
        for name, text in self.given.items():
            yield from ambiguous_comments(text, name, lambda symbol: symbol in self.texts or table.knows(symbol))

    def restored(self, table: Table, names: Collection[str] | None = None) -> Table:
        """The same rows with the built-in text of the named formulas, by default of all."""
        undone = {name: self.built_in[name] for name in self.replaced if names is None or name in names}
        undone = {name: text for name, text in undone.items() if name in table.formulas}
        if not undone:
            return table
        texts = self.texts | undone
        return Table(self.constants, table.indices, needed_formulas(texts, table.formulas)[0])
