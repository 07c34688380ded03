"""Our C++ headers give codes, and each reaches the user as a sentence in the user's language."""

import re

from explorer.basics.languages import speaking
from explorer.kernels.source.abi import CPP, RULES
from explorer.kernels.source.building import header_texts
from explorer.kernels.source.summary import prints_by_core
from tests.kernels.source.small_kernel import Variants
from tests.kernels.source.test_host import REFUSALS, refusal_by

DUMP = 'printf("mine "); DumpTensor(x, 7, 3); printf("{end}\\n\\n");'
MATMUL = """using Plain = MatmulType<TPosition::GM, CubeFormat::ND, float>;
    Matmul<MatmulType<TPosition::GM, CubeFormat::FORMAT, float>, Plain, Plain> mm;
    """
NO_TILING = MATMUL.replace("FORMAT", "ND") + "mm.IterateAll(y); // here"
NZ_INPUT = MATMUL.replace("FORMAT", "NZ") + "TCubeTiling t; mm.Init(&t); // here"
KERNEL = Variants([DUMP, NO_TILING, NZ_INPUT])


def in_chinese(message):
    with speaking("zh"):
        return message.render()


def test_every_code_has_its_words():
    code = "".join(path.read_text(encoding="utf-8") for path in CPP.rglob("*.h"))
    assert set(re.findall(r'"((?:matmul|tiler|rows)_\w+)"', code)) == header_texts._FEATURES.keys()
    assert set(re.findall(r'TX_LOG_INVALID\("(\w+)"', code)) == header_texts._INVALID.keys()
    assert set(RULES) == header_texts.BROKEN_RULES.keys()


def test_a_remark_is_translated_and_the_printed_text_around_it_is_not():
    (printed,) = prints_by_core(KERNEL.plan(DUMP).definition.trace.printed)
    assert printed.endswith("A run shows them.\n{end}")
    assert re.search("\nmine DumpTensor: desc=7，共 3 个元素.*\n{end}$", in_chinese(printed))


def test_a_broken_rule_of_the_api_is_a_misuse_at_its_line():
    (finding,) = KERNEL.plan(NO_TILING).check()
    assert (finding.kind, finding.severity, finding.line) == ("misuse", "error", KERNEL.marked_line(NO_TILING))
    assert "has no tiling" in finding.message and "没有 Tiling" in in_chinese(finding.message)


def test_a_feature_that_is_not_modelled_is_named():
    (finding,) = KERNEL.plan(NZ_INPUT).check()
    assert finding.message.startswith("Matmul with an input in CubeFormat::NZ is not modelled")
    assert "CubeFormat::NZ 格式输入" in in_chinese(finding.message)


def test_a_log_macro_is_translated_and_the_users_own_message_is_not():
    own, by_macro = (in_chinese(refusal_by(body).message) for body, _ in REFUSALS[:2])
    assert own.endswith("rank 2 is too low")
    assert "x 的 dtype int8 不合法" in by_macro
