"""Small cases with plausible slips in their tiling and formulas, and what the checks and the run make of them."""

import contextlib
import copy

import explorer
from explorer import CaseError
from tests.odd_cases import small_plans

CHIPS = ["310P3", "910B2", "950PR_9589"]
SIDES = [1, 1, 2, 3, 7, 8, 15, 16, 17, 31, 32, 33, 48, 64, 65, 100, 129, 257]


def altered_case(rng, kernel):
    plan = explorer.plan(reshaped_case(rng, kernel))
    case = {"tiling": {}, "formulas": {}} | copy.deepcopy(plan.clean_case)
    fields = [name for name in plan.kernel.tiling.model_fields if name in plan.tiling]
    formulas = plan.log.blocks.formulas.built_in
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
        if fields and rng.random() < 0.65:
            name = rng.choice(fields)
            case["tiling"][name] = nearby(rng, plan.tiling[name])
        elif formulas:
            name = rng.choice(list(formulas))
            case["formulas"][name] = mutated(rng, formulas[name], list(formulas))
    return case


def reshaped_case(rng, kernel):
    """A small preset, often with other sizes and without its overrides. A shape that is refused is tried again."""
    for _ in range(10):
        case = copy.deepcopy(rng.choice(small_plans(kernel)).clean_case)
        if rng.random() < 0.3:
            break
        case["formulas"] = {}
        if rng.random() < 0.6:
            case["tiling"] = {}
        case["problem"] = {name: resized(rng, value) for name, value in case["problem"].items()}
        if rng.random() < 0.4:
            case["hardware"] = {"chip": rng.choice(CHIPS), "cubeCores": rng.randint(1, 5)}
        if kernel == "slice":
            case["problem"] |= random_window(rng)
        with contextlib.suppress(CaseError):
            return explorer.plan(case).clean_case
    return rng.choice(small_plans(kernel)).clean_case


def random_window(rng):
    shape = [rng.choice(SIDES[:7]) for _ in range(rng.randrange(4))] + [rng.choice(SIDES)]
    size = [rng.choice([extent, rng.randint(1, extent)]) for extent in shape]
    offsets = [rng.randint(0, extent - kept) for extent, kept in zip(shape, size, strict=True)]
    return {"shape": shape, "size": size, "offsets": offsets}


def resized(rng, value):
    is_size = type(value) is int and value > 8
    return rng.choice(SIDES) if is_size and rng.random() < 0.6 else value


def nearby(rng, value):
    if isinstance(value, list) and value:
        position = rng.randrange(len(value))
        return [nearby(rng, entry) if index == position else entry for index, entry in enumerate(value)]
    if type(value) is not int:
        return not value if isinstance(value, bool) else value
    return rng.choice([0, 1, 2, value - 1, value + 1, value // 2, value * 2, value + 16, value - 16, rng.choice(SIDES)])


def mutated(rng, formula, names):
    slips = ["({}) + 1", "({}) - 1", "({}) * 2", "({}) / 2", "({}) + 16", "AlignUp({}, 32)", "(uint8_t)({})", "({})"]
    return rng.choice([*slips, "0", "1", rng.choice(names)]).format(formula)


def outcome(case):
    """One of refused, reported, right and unnoticed. A plan with errors is run too, since that must not crash."""
    try:
        plan = explorer.plan(case)
        has_errors = any(finding.severity == "error" for finding in plan.check())
        if plan.log.blocks.count > 500:
            return "reported" if has_errors else "refused"
        ok = plan.run(memory_limit=2**26).ok
    except CaseError:
        return "refused"
    return "reported" if has_errors else "right" if ok else "unnoticed"
