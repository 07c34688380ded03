"""Rules for single fields of a TCubeTiling. They hold in every kernel that passes one to the Matmul API.

A `remark` says what the kernel, or the plan, does when the rule is broken.
"""

from collections.abc import Iterator, Mapping

from explorer.basics.messages import Message, sentences
from explorer.core.findings import Finding, Severity, illegal
from explorer.cube.tiling import COPY_FIELDS


def agrees_with_problem(tiling: object, needed: Mapping[str, int], remark: Message | None = None) -> Iterator[Finding]:
    """`needed` has the value that each field must have as the struct's copy of the problem."""
    for name, wanted in needed.items():
        if (value := getattr(tiling, name)) != wanted:
            message = Message(
                "The tiling has {name} = {value}, but the problem needs {wanted}.",
                name=name,
                value=value,
                wanted=wanted,
            )
            yield illegal(name, sentences(message, remark))


def cores_exist(used: int, kind: str, available: int, remark: Message | None = None) -> Iterator[Finding]:
    if used > available:
        message = Message(
            "usedCoreNum is {used}, but the chip has only {kind} = {available}.",
            used=used,
            kind=kind,
            available=available,
        )
        yield illegal("usedCoreNum", sentences(message, remark))


def whole_fractals(name: str, value: int, unit: int) -> Iterator[Finding]:
    if value % unit:
        message = Message(
            "{name} is {value}, but must be a multiple of {unit}, the size of a fractal along this axis.",
            name=name,
            value=value,
            unit=unit,
        )
        yield illegal(name, message)


def l0_buffer_counts(tiling: object, remark: Message | None = None) -> Iterator[Finding]:
    for name in COPY_FIELDS:
        if (value := getattr(tiling, name)) not in (1, 2):
            message = Message("{name} is {value}, but must be 1 or 2.", name=name, value=value)
            yield illegal(name, sentences(message, remark))


def l1_depth(
    name: str, depth: int, load: str, pieces: int, severity: Severity = "error", remark: Message | None = None
) -> Iterator[Finding]:
    """L1 holds one or two loads. `load` is the formula for the `pieces` in one."""
    if depth not in (pieces, 2 * pieces):
        message = Message(
            "{name} is {value}, but should be 1 or 2 times {load}, that is {one} or {two}.",
            name=name,
            value=depth,
            load=load,
            one=pieces,
            two=2 * pieces,
        )
        yield illegal(name, sentences(message, remark), severity)
