"""The languages of the interface, and their gettext catalogues."""

import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from explorer.basics.messages import ENGLISH, catalogue
from explorer.basics.paths import DATA

LANGUAGES = ("en", "zh")
CHINESE_CATALOGUE = DATA / "locale" / "zh_CN" / "LC_MESSAGES" / "messages.po"


def language_of(tag: str) -> str | None:
    """The language that a tag such as 'zh-CN', 'zh_CN.UTF-8' or 'EN' means, if the interface has it."""
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    return code if code in LANGUAGES else None


@cache
def translations(language: str) -> gettext.NullTranslations:
    """Compiled at first use, so there is no compiled file that could be out of date."""
    if language == "en":
        return ENGLISH
    from babel.messages import mofile, pofile  # slow to import, and English does not need it

    compiled = io.BytesIO()
    with CHINESE_CATALOGUE.open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source), use_fuzzy=False)
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Messages that this thread renders in the body are in `language`."""
    token = catalogue.set(translations(language))
    try:
        yield
    finally:
        catalogue.reset(token)
