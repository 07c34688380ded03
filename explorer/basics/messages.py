"""Text for users, as whole-sentence templates with named parameters.

A message is its English text, so Python callers and JSON get a plain string. It also keeps its template, and `render`
fills that in the reader's language when it is shown: a cached plan and its findings serve every visitor.
"""

import gettext
from collections.abc import Iterable
from contextvars import ContextVar
from itertools import zip_longest
from typing import Any, Self

ENGLISH = gettext.NullTranslations()
catalogue: ContextVar[gettext.NullTranslations] = ContextVar("catalogue", default=ENGLISH)
# Full-width punctuation includes the space that follows it.
_FULL_WIDTH_MARKS = tuple("。：；？）")


class Message(str):
    """A sentence or a label. `template` is a literal in `str.format` style.

    A value is a number, a name, a user's text or a quantity with its unit. It is never a part of the grammar, such
    as a verb or a clause: write one template for each sentence that can occur.
    """

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        message = super().__new__(cls, template.format_map(values))
        message.template, message.values = template, values
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        # Copying must not take the finished text for a template.
        return str.__new__, (type(self), str(self)), vars(self)

    def render(self) -> str:
        return self._filled(catalogue.get().gettext(self.template))

    def _filled(self, template: str) -> str:
        values = {name: render(value) for name, value in self.values.items()}
        for name, value in self.values.items():
            if isinstance(value, Message) and values[name].endswith(_FULL_WIDTH_MARKS):
                template = template.replace(f"{{{name}}} ", f"{{{name}}}")
        return template.format_map(values)


class Plural(Message):
    """A message whose form depends on `count`, which is also one of its values."""

    forms: tuple[str, str]

    def __new__(cls, singular: str, plural: str, count: int, /, **values: Any) -> Self:
        message = super().__new__(cls, singular if count == 1 else plural, count=count, **values)
        message.forms = singular, plural
        return message

    def render(self) -> str:
        return self._filled(catalogue.get().ngettext(*self.forms, self.values["count"]))


class Series(Message):
    """Several complete texts in a row: sentences, lines, or the items of a list. None is left out."""

    separator: str
    parts: list[str]

    def __new__(cls, separator: str, parts: Iterable[str | None], /) -> Self:
        present = [part for part in parts if part is not None]
        series = str.__new__(cls, separator.join(present))
        series.separator, series.parts = separator, present
        return series

    def render(self) -> str:
        is_prose = any(isinstance(part, Message) for part in self.parts)
        separator = render(_SEPARATORS.get(self.separator, self.separator)) if is_prose else self.separator
        texts = [render(part) for part in self.parts]
        gaps = ["" if separator == " " and text.endswith(_FULL_WIDTH_MARKS) else separator for text in texts[:-1]]
        return "".join(text + gap for text, gap in zip_longest(texts, gaps, fillvalue=""))


_SEPARATORS = {", ": Message(", "), "; ": Message("; ")}


def sentences(*parts: Message | None) -> Message:
    return Series(" ", parts)


def verbatim(text: str) -> Message:
    """Text that has no translation: code, a user's words, or a library's error."""
    return Series("", [text])


def render(value: Any) -> Any:
    """A message in the reader's language. Any other value stays as it is."""
    return value.render() if isinstance(value, Message) else value


def tr(template: str, /, **values: Any) -> str:
    """A message that is shown at once, such as a caption or an axis title."""
    return Message(template, **values).render()
