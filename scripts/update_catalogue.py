"""Bring the Chinese catalogue up to date with the code: `python -m scripts.update_catalogue`.

A new text gets an empty entry, and the entry of a text that is gone is removed.
"""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from babel.messages import Catalog, pofile

from explorer.basics.data_files import read_data_file
from explorer.basics.languages import CHINESE_CATALOGUE
from explorer.basics.messages import Message

ROOT = Path(__file__).parents[1]
# How many of a call's first arguments are templates.
TEMPLATE_COUNTS = {"Message": 1, "tr": 1, "Plural": 2}
# A template, or the singular and the plural one.
Text = str | tuple[str, ...]


def texts_in_code(path: Path) -> Iterator[Text]:
    calls = [node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        count = TEMPLATE_COUNTS.get(getattr(call.func, "id", ""), 0)
        if forms := tuple(str(form.value) for form in call.args[:count] if isinstance(form, ast.Constant)):
            yield forms if count > 1 else forms[0]


def texts_in_data(value: Any) -> Iterator[Text]:
    if isinstance(value, Message):
        yield value.template
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from texts_in_data(member)


def current_texts() -> Catalog:
    """Every text of the interface with the files that use it, untranslated."""
    texts = Catalog()
    for pattern in ("explorer/**/*.py", "pages/*.py", "data/**/*.toml"):
        for path in sorted(ROOT.glob(pattern)):
            for text in texts_in_code(path) if path.suffix == ".py" else texts_in_data(read_data_file(path)):
                # Without a line number, an edit elsewhere in the file leaves the catalogue as it is.
                texts.add(text, locations=[(path.relative_to(ROOT).as_posix(), 0)])
    return texts


def read_catalogue() -> Catalog:
    with CHINESE_CATALOGUE.open("rb") as file:
        return pofile.read_po(file)


def write_catalogue(catalogue: Catalog) -> None:
    for message in catalogue:
        # Babel takes the '% f' of '{fill:.0%} full' for a printf format.
        message.flags.discard("python-format")
    with CHINESE_CATALOGUE.open("wb") as file:
        pofile.write_po(file, catalogue, width=120, ignore_obsolete=True, include_lineno=False)


def main() -> None:
    catalogue = read_catalogue()
    catalogue.update(current_texts(), no_fuzzy_matching=True, update_creation_date=False)
    write_catalogue(catalogue)
    missing = sum(not any(message.string or "") for message in catalogue)
    print(f"{CHINESE_CATALOGUE.relative_to(ROOT)}: {missing} of {len(catalogue)} texts need a translation")


if __name__ == "__main__":
    main()
