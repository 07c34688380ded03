"""Random copies and packings, some with a changed formula: each is refused, has an error, or runs right."""

import contextlib

import numpy as np
from hypothesis import event, given, settings
from hypothesis import strategies as st

import explorer
from explorer.hardware.dtypes import DTYPES
from explorer.hardware.layouts import FORMATS
from explorer.instructions.paths import PATHS
from explorer.kernels.instruction.fields import OPS, declared
from explorer.views import pictures

ODD_NUMBERS = [0, -1, 255, 256, 4096, 65535, 65536, 2**32 - 1, 2**40, 2**63 - 1, -(2**63)]
CHANGES = [
    "({}) + 1",
    "({}) + 256",
    "({}) - 16",
    "({}) * 2",
    "({}) / 2",
    "({}) + 0",
    "0",
    "(uint8_t)({})",
    "({}) / step",
]
CHANGES += ["({}) + ((int64_t)1 << 62)", "-({})"]


def random_parameter(rng, field):
    if field.options:
        return rng.choice(field.options)
    if field.name == "paddingValue":
        return rng.choice([0, 0, 1, -1, 0.5, 300, 70000, 1e300, 2**63 - 1, 2**70])
    if field.ctype.bits == 1:
        return rng.random() < 0.5
    return rng.choice(ODD_NUMBERS if rng.random() < 0.04 else [1, 2, 3, 16, 16, 32, 48, 64])


def random_copy(rng):
    op = rng.choice(OPS)
    fields = [field for field in declared(op) if field.default is None or rng.random() < 0.4]
    problem = {"op": op, "params": {field.name: random_parameter(rng, field) for field in fields}}
    problem["dtype"] = rng.choice(list(DTYPES) if rng.random() < 0.3 else ["float16", "float16", "float32"])
    if op in PATHS:
        problem["path"] = rng.choice(PATHS[op])
    for name in ("srcOffset", "dstOffset", "srcSize", "dstSize"):
        if rng.random() < 0.1:
            problem[name] = rng.choice([0, 1, 256, 8192, 2**40])
    chip = rng.choice(["910B2", "910B2", "950PR_9589", "310P3"])
    return {"kernel": "instruction", "problem": problem, "hardware": {"chip": chip}}


def random_packing(rng):
    problem = {name: rng.choice([1, 16, 32, rng.randint(1, 130)]) for name in ("rows", "cols")}
    problem |= {"dtype": rng.choice(list(DTYPES)), "layout": rng.choice(list(FORMATS))}
    return {"kernel": "layout", "problem": problem}


def assert_sound(case, rng):
    try:
        plan = explorer.plan(case)
        if rng.random() < 0.4:
            name, text = rng.choice(list(plan.definition.formulas.built_in.items()))
            plan = explorer.plan(case | {"formulas": {name: rng.choice(CHANGES).format(text)}})
    except explorer.CaseError as refusal:
        assert refusal.field
        event("refused")
        return
    has_errors = any(finding.severity == "error" for finding in plan.check())
    event("errors" if has_errors else "no errors")
    if rng.random() < 0.1:
        assert pictures(plan)
    with contextlib.suppress(explorer.CaseError):
        run = plan.run(memory_limit=2**24)
        assert run.ok or has_errors, plan.clean_case
        assert plan.source_map().size == np.prod(next(iter(run.outputs.values())).shape)


@settings(max_examples=300)
@given(st.randoms(use_true_random=True))
def test_a_copy_without_errors_runs_right(rng):
    assert_sound(random_copy(rng), rng)


@settings(max_examples=100)
@given(st.randoms(use_true_random=True))
def test_a_packing_without_errors_runs_right(rng):
    assert_sound(random_packing(rng), rng)
