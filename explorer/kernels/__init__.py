"""One package per kernel, named as in a case. Each exports its Plan subclass as `PLAN`."""

import importlib
import pkgutil
from typing import Any

from explorer.basics.errors import CaseError
from explorer.basics.parsing import parse_choice
from explorer.core.cases.document import Case, CaseSource, load_case
from explorer.planning.plan import Plan

NAMES = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]


def plan_type(kernel: str) -> type[Plan[Any]]:
    try:
        name = parse_choice(kernel.strip().replace("-", "_").replace(" ", "_"), NAMES, "kernel")
    except ValueError as fault:
        raise CaseError("kernel", str(fault)) from None
    return importlib.import_module(f"{__name__}.{name}").PLAN


def plan(case: CaseSource | Case) -> Plan[Any]:
    """Work out a case, given as a dict or as the path of a JSON file."""
    parsed = case if isinstance(case, Case) else load_case(case)
    return plan_type(parsed.kernel)(parsed)
