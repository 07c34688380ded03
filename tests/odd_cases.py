"""Small preset cases with odd values in random fields."""

import copy
from functools import cache

import explorer
from explorer.core.cases.presets import presets
from explorer.hardware.chips import HardwareFields

NUMBERS = [0, 0, 1, 1, 2, 3, 17, 33, 100, 4097, -1, -5, 2**31 - 1, 2**32 - 1, 2**40, 2**63 - 1, -(2**63)]
WRONG_TYPES = [2**64, 1.5, float("inf"), "", "x", "1/0", [], [0], [1, 2], [[1]], [[]], {}, {"a": 1}, None, True]


@cache
def small_plans(kernel):
    plans = [explorer.plan(preset.case) for preset in presets(kernel).values()]
    return [plan for plan in plans if plan.log.blocks.count <= 300]


def places(section):
    """(container, key) of every value, however deep."""
    for key in range(len(section)) if isinstance(section, list) else section:
        yield section, key
        if isinstance(section[key], dict | list):
            yield from places(section[key])


def odd_case(rng, kernel):
    plan = rng.choice(small_plans(kernel))
    case = {"hardware": {}, "tiling": {}, "formulas": {}} | copy.deepcopy(plan.clean_case)
    formulas = {**plan.log.blocks.formulas.built_in, **case["formulas"]}
    models = {"problem": plan.kernel.problem, "tiling": plan.kernel.tiling, "hardware": HardwareFields}
    groups = [[(case[section], name) for name in model.model_fields] for section, model in models.items()]
    groups += [list(places(case["problem"]))] * 2 + [[(case["formulas"], name) for name in formulas]]
    for _ in range(rng.choice([1, 1, 2])):
        container, key = rng.choice(rng.choice([group for group in groups if group]))
        value = rng.choice(rng.choice([NUMBERS] * 5 + [WRONG_TYPES]))
        if container is case["formulas"]:
            value = rng.choice([value, f"({formulas[key]}) * {value}", f"({formulas[key]}) + {value}"])
        container[key] = copy.deepcopy(value)
    return case
