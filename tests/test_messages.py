"""Messages are templates, and no code builds English out of pieces."""

import ast
import copy
import gettext
import json
import re
import string
from dataclasses import asdict
from pathlib import Path

import pytest

import explorer
from explorer.basics.messages import Message, Plural, catalogue, sentences, verbatim
from explorer.basics.quantities import element_count
from scripts.update_catalogue import TEMPLATE_COUNTS

ROOT = Path(__file__).parents[1]
SOURCES = sorted(path for folder in ("explorer", "pages") for path in (ROOT / folder).rglob("*.py"))
# These assemble the messages themselves, search patterns for C++, and LLVM text.
NOT_ENGLISH = ("basics/messages.py", "basics/data_files.py", "source/abi.py", "source/building/raw_pointers.py")
# Two words in a row, or one word beside a placeholder. Formulas, markup and patterns have an operator in between.
PROSE = re.compile(
    r"(?<![\w<.\\-])[A-Za-z][a-z]* [a-z]{2,}\b(?![=(_\[])"
    r"|(?:^|[,.:;] )[A-Z]?[a-z]{2,} \0|\0 [a-z]{2,}(?:$|[.,:;])"
)


class Marked(gettext.NullTranslations):
    def gettext(self, message):
        return f"«{message}»"

    def ngettext(self, singular, plural, count):
        return f"«{plural}»"


@pytest.fixture
def marked():
    token = catalogue.set(Marked())
    yield
    catalogue.reset(token)


def test_a_message_is_english_text_and_renders_in_the_readers_language(marked):
    message = sentences(Message("{name} has {size}.", name="{y}", size=element_count(1)), None, verbatim("a{0}"))
    for same in (message, copy.deepcopy(message)):
        assert same == "{y} has 1 element. a{0}"
        assert same.render() == "«{y} has «1 elements».» a{0}"
    assert Plural("one", "{count:,} of them", 1200) == "1,200 of them"


def test_findings_and_refusals_stay_english_in_python_and_json(marked):
    case = {"kernel": "sparse_matmul", "problem": {"M": 300, "N": 700, "Ka": 1024}, "formulas": {"offsetC": "1"}}
    for finding in explorer.plan(case).check():
        assert "«" not in json.dumps(asdict(finding), ensure_ascii=False)
        assert finding.message.render().startswith("«")
    with pytest.raises(explorer.CaseError) as refusal:
        explorer.plan(case | {"tiling": {"baseM": "many"}})
    assert "«" not in str(refusal.value) and "«'many' is not a whole number" in refusal.value.message.render()


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def template_faults(call):
    templates = call.args[: TEMPLATE_COUNTS[call.func.id]]
    if not all(map(is_text, templates)):
        yield "the template is not a literal"
    elif all(keyword.arg for keyword in call.keywords):
        given = {keyword.arg for keyword in call.keywords}
        fields = {field for one in templates for _, field, _, _ in string.Formatter().parse(one.value)} - {None}
        if (fields - {"count"} if call.func.id == "Plural" else fields) != given:
            yield f"the template has {sorted(fields)} and gets {sorted(given)}"


def assembled_text(node):
    """The literal parts of an f-string, a sum or a product of strings, with a NUL for everything else."""
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if is_text(part) else "\0" for part in node.values)
    if isinstance(node, ast.BinOp):
        return "".join(side.value if is_text(side) else "\0" for side in (node.left, node.right))
    if isinstance(node, ast.AugAssign) and is_text(node.value):
        return "\0" + node.value.value
    if isinstance(node, ast.Attribute) and node.attr == "format" and is_text(node.value):
        return re.sub(r"\{.*?\}", "\0", node.value.value)
    return ""


def faults_of(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in TEMPLATE_COUNTS:
            yield from (f"line {node.lineno}: {fault}" for fault in template_faults(node))
        elif PROSE.search(re.sub(r"<[a-z][^<>]*>", "<>", text := assembled_text(node))):
            yield f"line {node.lineno}: English is assembled from {text!r}"


@pytest.mark.parametrize(
    "source",
    ['f"{a} is too large"', 'f"{a} rows"', 'f"core {a}"', 'a + " and more"', "Message(a)", 'tr("{a}", b=1)'],
)
def test_the_scan_finds_assembled_english(source):
    assert list(faults_of(source))


def test_no_code_assembles_english():
    sources = [path for path in SOURCES if not path.as_posix().endswith(NOT_ENGLISH)]
    faults = [f"{path.relative_to(ROOT)}, {fault}" for path in sources for fault in faults_of(path.read_text("utf-8"))]
    assert not faults, "\n".join(faults)
