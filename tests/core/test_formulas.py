"""Formula arithmetic against a C compiler, and the messages for formulas that cannot work."""

import copy
import random
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer import CaseError
from explorer.core.formula.syntax import FormulaError
from explorer.core.formula.table import Table
from tests.c_compiler import compile_c

VALUES = [0, 1, -1, 7, -13, 65536, 2**31 - 1, -(2**31), 2**32 + 5, 2**63 - 1, -(2**63) + 1]
TYPES = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)] + ["unsigned", "long long", "bool"]
LITERALS = "0 1 3 31 017 0xff 2u 5L 9ull 2147483647 2147483648 0x80000000 0xffffffffffffffff".split(" ")  # noqa: SIM905


def table(constants=None, **formulas):
    return Table(constants or {}, {"core": np.arange(4), "step": np.zeros(4, np.int64)}, formulas)


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "a", "b", *rng.sample(LITERALS, 3)])
    left, right, third = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    plain = rng.choice(["+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"])
    return rng.choice(
        [
            f"{left} {plain} {right}",
            f"({left} {plain} {right})",
            # The divisor is never 0 or -1, and the shift count is in range: C defines nothing else.
            f"(({left}) {rng.choice('/%')} ({rng.choice(['', '-'])}((({right}) & 255) + 2)))",
            f"(({left}) {rng.choice(['<<', '>>'])} (({right}) & 31))",
            f"({rng.choice(TYPES)})({left})",
            f"{rng.choice('-~!+')}({left})",
            f"({left} ? {right} : {third})",
        ]
    )


def test_arithmetic_agrees_with_a_c_compiler(tmp_path):
    rng = random.Random(1)
    expressions = [random_expression(rng, 4) for _ in range(500)]
    pairs = [(a, b) for a in VALUES for b in VALUES]
    calls = "\n".join(f"SHOW({expression});" for expression in expressions)
    (tmp_path / "oracle.c").write_text(f"""
        #include <stdbool.h>
        #include <stdint.h>
        #include <stdio.h>
        #define SHOW(e) ((e) < 0 ? printf("%lld ", (long long)(e)) : printf("%llu ", (unsigned long long)(e)))
        int main(void) {{
            long a, b;
            while (scanf("%ld %ld", &a, &b) == 2) {{ {calls} puts(""); }}
        }}""")
    compile_c(tmp_path / "oracle.c")
    printed = subprocess.check_output(tmp_path / "oracle", input=" ".join(f"{a} {b}" for a, b in pairs), text=True)
    answers = list(zip(*(map(int, line.split()) for line in printed.splitlines()), strict=True))

    indices = dict(zip("ab", np.array(pairs).T, strict=True))
    for expression, expected in zip(expressions, answers, strict=True):
        assert tuple(Table({}, indices, {"f": expression}).exact("f").tolist()) == expected, expression


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("CeilDiv(core, 2)", [0, 1, 1, 2]),
        ("AlignUp(core, 2) + AlignDown(core, 3)", [0, 2, 2, 7]),
        ("Min(core, 2) * Max(core, 1)", [0, 1, 4, 6]),
        ("(core - 3) / 2", [-1, -1, 0, 0]),
        ("sizes[core % 2] + tiling->n", [15, 25, 15, 25]),
        ("core < 2 ? sizes[core] : 0", [10, 20, 0, 0]),
        ("core && 6 / core", [0, 1, 1, 1]),
        ("static_cast<uint8_t>(core) * sizeof(half); // bytes", [0, 2, 4, 6]),
        ("（AscendC::GetBlockIdx() ＋ 0x10）× 2", [32, 34, 36, 38]),
    ],
)
def test_functions_and_spellings(formula, expected):
    result = table({"sizes": [10, 20], "tiling.n": 5}, f=formula)
    assert result["f"].tolist() == expected
    assert not result.overflows


def test_overflow_reports_the_first_row_and_both_values():
    (overflow,) = table(f="(int32_t)core * 1073741824").overflows["f"]
    assert (overflow.row, overflow.count, overflow.true_value, overflow.wrapped_value) == (2, 2, 2**31, -(2**31))


@pytest.mark.parametrize("formula", ["core < 2 ? (int32_t)core * 1073741824 : 0", "core > 1 || (int8_t)(core * 100)"])
def test_the_side_not_taken_cannot_overflow(formula):
    assert not table(f=formula).overflows


def test_a_formula_passes_on_its_type():
    assert table(narrow="(uint32_t)core", f="narrow - 1")["f"][0] == 2**32 - 1


def test_explaining_substitutes_the_evaluated_text():
    result = table({"N": 1000, "shift": [-4, 5]}, row="core * 128", f="row * N + shift[core % 2]")
    assert result.explain("f", 2) == "row * N + shift[core % 2] = 256 * 1000 + (-4) = 255996"


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("cor + 1", "did you mean 'core'"),
        ("8 / (core - 2)", r"division by zero in 8 / \(core - 2\) at core 2"),
        ("g", "depends on itself: f → g → f"),
        ("(" * 900 + "1" + ")" * 900, "nested more than"),
        ("1+" * 5000 + "1", "the limit is"),
        ("core + * 2", "unexpected '\\*' \\(at column 8\\)"),
        ("core +", "is incomplete"),
        ("1.5 * core", "not an integer"),
        ("sizes[core]", "index 2 is out of range for sizes"),
        ("sizes", "needs an index"),
        ("__import__('os')", "unexpected"),
    ],
)
def test_refusals_name_the_formula_and_the_cause(formula, message):
    with pytest.raises(CaseError, match=message) as refusal:
        table({"sizes": [1, 2]}, f=formula, g="f")
    assert refusal.value.field in ("formulas.f", "formulas.g")


PIECES = [*"()[]?:,;+-*/%<>&|^~! ", "<<", "core", "sizes", "Min", "(uint64_t)", "sizeof", "static_cast", *LITERALS]


@given(st.one_of(st.text(max_size=20), st.lists(st.sampled_from(PIECES), max_size=9).map("".join)))
@settings(max_examples=500)
def test_any_text_evaluates_or_is_refused(text):
    try:
        result = table({"sizes": [1, 2]}, f=text)
    except CaseError as refusal:
        assert refusal.field == "formulas.f"
    else:
        assert result.explain("f", 3).endswith(str(result.exact("f")[3]))


@pytest.mark.parametrize(
    ("text", "line", "column", "ending"),
    [("1 + $", 1, 5, "(at column 5)"), ("a = 1;\nb = a + nope", 2, 9, "(at line 2, column 9)")],
)
def test_a_refused_formula_carries_its_line_and_column(text, line, column, ending):
    with pytest.raises(FormulaError) as refusal:
        Table({}, {}, {"b": text})
    for same in (refusal.value, copy.copy(refusal.value)):
        assert (same.field, same.line, same.column) == ("formulas.b", line, column)
        assert same.reason.endswith(ending)
