"""The Chinese catalogue is complete and current, and a Chinese page shows no English."""

import re
import string
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from streamlit.testing.v1 import AppTest

from explorer.basics.languages import language_of, speaking
from explorer.basics.messages import Message
from explorer.basics.quantities import element_count
from explorer.planning.registry import NAMES
from explorer.ui.navigation import page_names
from scripts.update_catalogue import current_texts, read_catalogue
from tests.english_left import english_in, english_on
from tests.headless import open_page

HOW = "run `python -m scripts.update_catalogue`, and fill in the empty entries"


@pytest.fixture(scope="module")
def translations():
    """The Chinese text by its English one. Chinese has one form, which is that of the English plural."""
    entries = [entry for entry in read_catalogue() if entry.id]
    assert not any(entry.fuzzy for entry in entries)
    return {entry.id: entry.string[0] if entry.pluralizable else entry.string for entry in entries}


def english_of(text):
    return text if isinstance(text, str) else text[1]


def placeholders(template):
    return {(name, form) for _, name, form, _ in string.Formatter().parse(template) if name is not None}


def test_no_translation_is_missing_or_stale(translations):
    current = {entry.id for entry in current_texts() if entry.id}
    assert current - {text for text, chinese in translations.items() if chinese} == set(), f"missing: {HOW}"
    assert translations.keys() - current == set(), f"stale: {HOW}"


def test_a_translation_keeps_the_placeholders_and_the_markup(translations):
    def parts(text):
        return placeholders(text), text.count("**"), text.count("`"), sorted(re.findall(r"</?[a-z]+>", text))

    assert [chinese for text, chinese in translations.items() if parts(english_of(text)) != parts(chinese)] == []


def test_no_sentence_is_left_in_english(translations):
    assert [chinese for chinese in translations.values() if english_in(chinese)] == []


@pytest.mark.parametrize("text", ["Colour by", "the first tile", "12 tiles", "核 3 writes to the buffer"])
def test_the_scan_finds_english(text):
    assert english_in(text)


@pytest.mark.parametrize("page", [name for name in page_names() if name not in NAMES])
def test_a_chinese_page_shows_no_english(page):
    """tests/test_pages.py does this for every tab of every kernel."""
    assert english_on(open_page(page, lang="zh")) == []
    assert english_on(open_page(page, lang="en"))


@pytest.mark.parametrize(
    ("tag", "language"),
    [("zh", "zh"), ("zh-CN", "zh"), (" ZH_cn.UTF-8", "zh"), ("en-GB", "en"), ("fr", None), ("", None)],
)
def test_language_tags(tag, language):
    assert language_of(tag) == language


def test_two_threads_render_one_message_in_two_languages():
    message, both_speak = element_count(1200), Barrier(2)

    def read(language):
        with speaking(language):
            both_speak.wait()
            return message.render()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(read, ["zh", "en"])) == ["1,200 个元素", "1,200 elements"]
    assert message == "1,200 elements"


def test_an_unknown_language_is_named_and_the_page_opens():
    app = AppTest.from_string("from explorer.ui.shell import main\nmain()", default_timeout=120)
    app.query_params["lang"] = "fr"
    assert "'fr'" in app.run().text[0].value and app.title[0].value == "Tiling Explorer"


def test_no_space_follows_a_full_width_bracket():
    amount = Message("keys {numbers} ({count:,} keys)", numbers="2..5", count=4)
    with speaking("zh"):
        assert "）的值" in Message("{element} is {value}.", element=amount, value=1).render()
