"""Pasted statements against a C compiler, and the text that an editor keeps."""

import random
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer import CaseError
from explorer.core.formula.listing import Listing, join_statements
from explorer.core.formula.table import Table
from tests.c_compiler import compile_c
from tests.core.test_formulas import TYPES, table

NAMES = ["p", "q", "r", "s"]
INPUTS = [0, 1, -1, 7, 130, 65536, 2**31 - 1, -(2**31)]


def random_value(rng, names):
    left, right = (rng.choice([*names, "a", "3", "200u"]) for _ in range(2))
    return f"{left} {rng.choice(['+', '-', '*', '<', '^', '&'])} {right}"


def random_statement(rng, depth):
    name, value = rng.choice(NAMES), random_value(rng, NAMES)
    simple = [f"{name} {rng.choice(['', '+', '-', '*', '|', '&', '^'])}= {value};", f"{name}++;", f"--{name};"]
    simple += [f"{name} >>= 1;", f"{name} /= 3;"]
    if depth == 0:
        return rng.choice(simple)
    first, second = (random_statement(rng, rng.randrange(depth)) for _ in range(2))
    hiding = f"{rng.choice(TYPES)} {name} = {random_value(rng, [other for other in NAMES if other != name])};"
    return rng.choice(
        [
            rng.choice(simple),
            f"if ({value}) {first}",
            f"if ({value})\n  {first}\nelse\n  {second}",
            f"if ({value}) {{ // note\n{hiding}\n{first}\n{second}\n}} else if (a) {{ {second} }}",
        ]
    )


def random_program(rng):
    declarations = [
        f"{rng.choice(TYPES)} p = a, q = p + 1;",
        f"auto r = {random_value(rng, ['p', 'q'])} | 0;",
        f"{rng.choice(TYPES)} s;\nif (a > 1) s = r; else s = q;",
    ]
    return "\n".join([*declarations, *(random_statement(rng, 2) for _ in range(5))])


def test_statements_agree_with_a_c_compiler(tmp_path):
    rng = random.Random(2)
    programs = [random_program(rng) for _ in range(80)]
    blocks = "\n".join(f"{{ {program}\nSHOW(p); SHOW(q); SHOW(r); SHOW(s); }}" for program in programs)
    (tmp_path / "oracle.c").write_text(f"""
        #include <stdbool.h>
        #include <stdint.h>
        #include <stdio.h>
        #define auto __auto_type
        #define SHOW(e) ((e) < 0 ? printf("%lld ", (long long)(e)) : printf("%llu ", (unsigned long long)(e)))
        int main(void) {{
            long a;
            while (scanf("%ld", &a) == 1) {{ {blocks} puts(""); }}
        }}""")
    compile_c(tmp_path / "oracle.c")
    printed = subprocess.check_output(tmp_path / "oracle", input=" ".join(map(str, INPUTS)), text=True)
    answers = zip(*(map(int, line.split()) for line in printed.splitlines()), strict=True)

    for program in programs:
        formulas = Listing(program).formulas
        assert Listing(join_statements(formulas)).formulas == formulas, program
        as_listing = Table({}, {"a": np.array(INPUTS)}, formulas)
        for name in NAMES:
            as_one_formula = Table({}, {"a": np.array(INPUTS)}, {name: program})
            expected = list(next(answers))
            assert as_listing.exact(name).tolist() == as_one_formula.exact(name).tolist() == expected, (name, program)


def test_a_branch_that_is_not_taken_cannot_fault():
    result = table({"tile": 3}, f="if (core > 0 && tile > 2) tile = 6 / core; f = tile;")
    assert result["f"].tolist() == [3, 6, 3, 2]
    assert result.explain("f", 2).endswith("= 3")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("if (core < 2) f = 1;", "f has no value, because .* is executed at core 2"),
        ("int g; f = g;", "g has no value"),
        ("if (core) { int g = 1; } f = g;", "unknown name 'g'"),
        ("g = 1; f = --g;", "-- can be used only as a separate statement"),
        ("g = 1; f = g++ + 1;", r"\+\+ can be used only as a separate statement"),
        ("if (core) return 1; f = 2;", "unexpected"),
        ("f = 0; while (f < 3) f++;", "/source"),
    ],
)
def test_what_has_no_sure_meaning_is_refused(formula, message):
    with pytest.raises(CaseError, match=message):
        table(f=formula)


def test_a_flat_sum_is_not_nested():
    result = table(f="+".join(["1"] * 990 + ["core"]))
    assert result["f"].tolist() == [990, 991, 992, 993]
    assert result.explain("f", 1).endswith("= 991") and result.true_range("f") == (0, 993)


def test_a_value_changed_elsewhere_is_put_into_the_kept_text():
    text = "// 形状，单位：元素\nconst uint32_t M = 100,  N = 0x20; /* why */\ntile=8\nif (M > 4) { part = 1; }"
    listing = Listing(text)
    assert listing.showing(listing.formulas) == text
    changed = listing.formulas | {"N": "const uint32_t N = 7;", "tile": 16}
    assert listing.showing(changed) == text.replace("0x20", "7").replace("tile=8", "tile = 16")


PIECES = [*"(){};,\n=+ ", "if (a) ", "else ", "int ", "a", "b = 1", "a += b", "// c", "/*", "*/", "++", "[1]", "auto "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@settings(max_examples=300)
def test_any_text_is_read_or_refused_at_one_of_its_lines(text):
    try:
        listing = Listing(text)
    except CaseError as refusal:
        assert 1 <= refusal.line <= text.count("\n") + 1
    else:
        assert listing.showing(listing.formulas) == text
        assert isinstance(join_statements(listing.formulas), str)
