"""Statements pasted from a kernel, against a C compiler, and the narrowest safe type."""

import random
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.core.cases.presets import presets
from explorer.core.formula.table import Table
from tests.c_compiler import compile_c
from tests.core.test_formulas import TYPES, VALUES, random_expression, table


def test_declarations_agree_with_a_c_compiler(tmp_path):
    rng = random.Random(2)
    programs = [
        f"const {rng.choice(TYPES)} t = {random_expression(rng, 2)}; /* ; */ {rng.choice(TYPES)} f = t * a; // x = 1;\n"
        f"f {rng.choice('+-*')}= {random_expression(rng, 2)}; {rng.choice(TYPES)} unused = f + 1;"
        for _ in range(100)
    ]
    pairs = list(zip(VALUES, reversed(VALUES), strict=True))
    body = "".join(
        f'{{ {text} f < 0 ? printf("%lld ", (long long)f) : printf("%llu ", (unsigned long long)f); }}'
        for text in programs
    )
    includes = "".join(f"#include <{name}.h>\n" for name in ("stdbool", "stdint", "stdio"))
    (tmp_path / "p.c").write_text(
        f'{includes}int main() {{ long a, b; while (scanf("%ld %ld", &a, &b) == 2) {{ {body} }} }}'
    )
    compile_c(tmp_path / "p.c")
    printed = subprocess.check_output(tmp_path / "p", input=" ".join(f"{a} {b}" for a, b in pairs), text=True).split()
    indices = dict(zip("ab", np.array(pairs).T, strict=True))
    for number, text in enumerate(programs):
        assert Table({}, indices, {"f": text}).exact("f").tolist() == list(map(int, printed[number::100])), text


@pytest.mark.parametrize(
    "text",
    [
        "uint64_t offsetB = nOffset * 32;",
        "params_.offsetB = params_.nOffset * 32 * sizeof(int8_t);  // bytes",
        "auto step32 = 32UL;\nreturn this->nOffset_ * step32;",
        "int64_t offset = static_cast<int64_t>(nOffset) * (tilingData_->baseM / tiling->baseM) * 32;",
    ],
)
def test_pasted_lines_mean_what_the_built_in_formula_means(text):
    case = next(iter(presets("sparse_matmul").values())).case
    plan = explorer.plan(case | {"formulas": {"offsetB": text}})
    assert plan.check() == [] and plan.explain("offsetB", 1, 0).endswith(
        str(plan.blocks.set_index(["core", "step"]).offsetB[1, 0])
    )


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("core * 42", (0, 126)),
        ("core * 65536 * 16384 / 65536", (0, 3 * 2**30)),
        ("int32_t f = core * 1073741824;", (0, 3 * 2**30)),
        ("core < 2 ? core * 100 : core - 5", (-3, 100)),
    ],
)
def test_the_range_covers_intermediate_values_of_the_taken_side(formula, expected):
    assert table(f=formula).true_range("f") == expected


@pytest.mark.parametrize(("columns", "narrowest"), [(32767, "int32_t"), (32769, "uint32_t"), (65538, "int64_t")])
def test_the_narrowest_type_follows_the_shape(columns, narrowest):
    problem = {"M": 65536 + 128, "N": columns, "K": 16}
    assert explorer.plan({"kernel": "matmul", "problem": problem}).formulas.narrowest["offsetC"] == narrowest


WORDS = "f x core step 0 7 1u 0x 09 = += ; ; ( ) [ ] ? : , + - * / %"
WORDS += " << < > ! ~ -> . int uint8_t auto const return sizeof Min /* */ // \n"


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=12).map(" ".join) | st.text(max_size=30))
def test_only_a_case_error_escapes_the_parser(text):
    try:
        parsed = table(f=text)
    except explorer.CaseError as refusal:
        assert refusal.field == "formulas.f"
    else:
        assert parsed.explain("f", 1).endswith(str(parsed.values["f"].at(1)))
