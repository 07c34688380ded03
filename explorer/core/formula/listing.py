"""Several named formulas as one piece of C text, and back.

A name's formula gives the value that the name has at the end of the text. It holds the statements that lead there,
in their order, and refers by name only to variables that no later statement changes.
"""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from explorer.basics.errors import CaseError, quoted
from explorer.basics.limits import MAX_FORMULAS
from explorer.basics.messages import Message
from explorer.core.formula.nodes import MisreadError
from explorer.core.formula.statements import Statement, aligned_ascii, statements_of, terminated, without_comments
from explorer.core.formula.syntax import FormulaError, formula_error

MAX_LISTING_LENGTH = 100_000
_MAX_STATEMENTS = 5 * MAX_FORMULAS


class Listing:
    """A text of statements, and the `formulas` that it defines. `outside` names values that exist before it."""

    def __init__(self, text: str, field: str = "text", outside: Sequence[str] = ()) -> None:
        self.text, self.field = text, field
        self._ascii = aligned_ascii(text)
        self._statements: list[Statement] = []
        self._writers: dict[str, list[int]] = {}
        try:
            for statement in statements_of(self._ascii):
                self._add(statement)
            self._require_values(outside)
        except MisreadError as fault:
            raise self._refusal(field, fault.offset, fault.reason) from None
        self._parts = {
            name: self._leading_to(name)
            for name, writers in self._writers.items()
            if not all(self._statements[number].only_declares for number in writers)
        }
        self.formulas = {name: self._formula(parts) for name, parts in self._parts.items()}

    def _add(self, statement: Statement) -> None:
        for name in statement.writes:
            if not name.isidentifier():
                reason = Message(
                    "cannot assign to the struct member {name}; use a name without a dot", name=quoted(name)
                )
                raise MisreadError(statement.start, reason)
            self._writers.setdefault(name, []).append(len(self._statements))
        self._statements.append(statement)
        if len(self._statements) > _MAX_STATEMENTS or len(self._writers) > MAX_FORMULAS:
            reason = Message(
                "the limit is {names} names and {statements:,} statements",
                names=MAX_FORMULAS,
                statements=_MAX_STATEMENTS,
            )
            raise MisreadError(statement.start, reason)

    def _require_values(self, outside: Sequence[str]) -> None:
        """A name may be used above its statement only where that can mean just one value."""
        for number, statement in enumerate(self._statements):
            for name, place in statement.reads.items():
                writers = self._writers.get(name)
                if not writers or writers[0] < number:
                    continue
                if name in outside:
                    reason = Message(
                        "{name} is a value of the chip and is also assigned here; to read the chip's value, write "
                        "hardware.{name}",
                        name=name,
                    )
                    raise MisreadError(place, reason)
                if len(writers) > 1 or writers[0] == number:
                    raise MisreadError(place, Message("{name} is used before it has a value", name=name))

    def _leading_to(self, name: str) -> list[Statement]:
        last = self._writers[name][-1]
        taken, variables, pending = set[int](), {name}, [name]
        while pending:
            for number in self._writers[pending.pop()]:
                if number <= last and number not in taken:
                    taken.add(number)
                    statement = self._statements[number]
                    changing = [
                        read
                        for read in statement.reads
                        if (writers := self._writers.get(read)) and writers[0] < number <= writers[-1]
                    ]
                    pending += (new := {*statement.writes, *changing} - variables)
                    variables |= new
        return [self._statements[number] for number in sorted(taken)]

    def _formula(self, parts: Sequence[Statement]) -> str:
        if len(parts) == 1 and parts[0].value:
            return self._ascii[parts[0].value].strip()
        return "\n".join(terminated(part.source) for part in parts)

    def _refusal(self, field: str, offset: int, reason: Message) -> FormulaError:
        return formula_error(field, self.text, offset, reason, always_with_line=True)

    def placed(self, name: str, refusal: CaseError) -> FormulaError:
        """The refusal of one of the formulas, at its line in this text."""
        parts = self._parts[name]
        if not isinstance(refusal, FormulaError):
            return self._refusal(refusal.field, parts[-1].start, refusal.reason)
        if len(parts) == 1 and (value := parts[0].value):
            blanks = len(self._ascii[value]) - len(self._ascii[value].lstrip())
            return self._refusal(refusal.field, value.start + blanks + refusal.offset, refusal.cause)
        offset = refusal.offset
        for part in parts:
            if offset <= (length := len(terminated(part.source))):
                break
            offset -= length + 1
        return self._refusal(refusal.field, part.start + max(offset - len(part.shared_type), 0), refusal.cause)

    def showing(self, formulas: Mapping[str, object], meaning: Callable[[object], object] = str) -> str:
        """This text, with the formulas that were changed elsewhere put in. `meaning` reads a formula's text."""

        def changed(own: Mapping[str, str]) -> list[str]:
            return [
                name
                for name in {**own, **formulas}
                if name not in own or name not in formulas or meaning(own[name]) != meaning(formulas[name])
            ]

        text, names = self.text, changed(self.formulas)
        if not names:
            return text
        replaced = {name: self._parts[name][-1] for name in names if name in self._parts and name in formulas}
        for name, part in sorted(replaced.items(), key=lambda item: -item[1].start):
            statement = _statement_for(name, str(formulas[name])).removesuffix(";").removeprefix(part.shared_type)
            text = text[: part.start] + statement + text[part.end :]
        with contextlib.suppress(CaseError):
            if not changed(Listing(text).formulas):
                return text
        return join_statements(formulas)


@lru_cache(256)  # an editor is written out several times in each rerun of its page
def _statement_for(name: str, text: str) -> str:
    code = without_comments(aligned_ascii(text)).strip()
    try:
        writes = {written for statement in statements_of(aligned_ascii(text)) for written in statement.writes}
    except MisreadError:
        writes = set()
    if writes == {name}:
        return text
    if writes or ";" in code.rstrip(";") or code.startswith("return "):
        # The formula's own variables must stay apart from those of the other formulas.
        return f"{name} = ({{\n{text}\n}});"
    return f"{name} = {text}" + ";" * (";" not in code and "//" not in text)


def join_statements(formulas: Mapping[str, object]) -> str:
    return "\n".join(_statement_for(name, str(formula)) for name, formula in formulas.items())
