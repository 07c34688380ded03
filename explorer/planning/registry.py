"""Finds the kernels: one folder each under explorer/kernels, named as in a case. Nothing loads before it is needed."""

import importlib
import importlib.util
import pkgutil
from functools import cache
from pathlib import Path
from typing import Any

from explorer.basics.errors import in_field
from explorer.basics.messages import Message
from explorer.basics.parsing import parse_choice
from explorer.core.cases.document import Case, CaseSource, load_case
from explorer.planning.kernel import Kernel
from explorer.planning.plan import Plan

_FOLDER = Path(__file__).parents[1] / "kernels"
NAMES = [module.name for module in pkgutil.iter_modules([str(_FOLDER)]) if module.ispkg]


def kernel_name(text: str) -> str:
    with in_field("kernel"):
        return parse_choice(text.strip().replace("-", "_").replace(" ", "_"), NAMES, Message("kernel"))


def kernel_named(name: str) -> Kernel:
    return importlib.import_module(f"explorer.kernels.{kernel_name(name)}").KERNEL


def all_kernels() -> list[Kernel]:
    """In the order of the menu."""
    return sorted(map(kernel_named, NAMES), key=lambda kernel: kernel.menu.position)


def kernels_with(module: str) -> list[str]:
    """The kernels that have this optional module. None of them is imported."""
    return [name for name in NAMES if (_FOLDER / name / f"{module}.py").is_file()]


@cache
def kernel_part(name: str, module: str, attribute: str) -> Any:
    """What a kernel's optional module exports, such as `PAGE` in `panels`. None if the kernel has no such part."""
    path = f"explorer.kernels.{name}.{module}"
    return getattr(importlib.import_module(path), attribute, None) if importlib.util.find_spec(path) else None


def plan(case: CaseSource | Case) -> Plan[Any]:
    """Work out a case, given as a dict or as the path of a JSON file."""
    parsed = case if isinstance(case, Case) else load_case(case)
    kernel = kernel_named(parsed.kernel)
    return (kernel_part(kernel.name, "plan", "PLAN") or Plan)(kernel, parsed)
