"""A case counts its heads as the API does, as the tiling does, or both ways."""

from typing import NamedTuple

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.kernels.flash_attention.fields import Problem

# For each field of the tiling, the API's field that stands in its place.
API_NAMES = {"gSize": "numHeads", "n2Size": "numKeyValueHeads"}


class Heads(NamedTuple):
    """The head counts under all four names."""

    numHeads: int
    numKeyValueHeads: int
    n2Size: int
    gSize: int


def count_heads(problem: Problem) -> Heads:
    """What the given fields imply. They must agree."""
    key_heads = _key_heads(problem)
    heads = problem.numHeads or key_heads * (problem.gSize or 1)
    if heads % key_heads:
        field = "numKeyValueHeads" if problem.numKeyValueHeads else "n2Size"
        raise _not_a_divisor(field, key_heads, heads)
    group = heads // key_heads
    if problem.gSize not in (None, group):
        reason = Message(
            "is {given:,}, but numHeads ÷ key heads is {heads:,} ÷ {key_heads:,} = {group:,}; clear one of them",
            given=problem.gSize,
            heads=heads,
            key_heads=key_heads,
            group=group,
        )
        raise CaseError("problem.gSize", reason)
    if problem.numKeyValueHeads == 0 and group > 1:
        reason = Message(
            "is 0, which means the same as numHeads, but n2Size or gSize gives {group:,} query heads per key head",
            group=group,
        )
        raise CaseError("problem.numKeyValueHeads", reason)
    return Heads(heads, key_heads, key_heads, group)


def _key_heads(problem: Problem) -> int:
    if problem.numKeyValueHeads and problem.n2Size not in (None, problem.numKeyValueHeads):
        reason = Message(
            "is {given:,}, but n2Size is {other:,}; both count the key heads, so clear one of them",
            given=problem.numKeyValueHeads,
            other=problem.n2Size,
        )
        raise CaseError("problem.numKeyValueHeads", reason)
    if given := problem.numKeyValueHeads or problem.n2Size:
        return given
    if problem.numHeads is None:
        return 1
    group = problem.gSize or 1
    if problem.numHeads % group:
        raise _not_a_divisor("gSize", group, problem.numHeads)
    return problem.numHeads // group


def _not_a_divisor(field: str, value: int, heads: int) -> CaseError:
    reason = Message("is {value:,}, which does not divide numHeads ({heads:,})", value=value, heads=heads)
    return CaseError(f"problem.{field}", reason)


def with_heads(problem: Problem) -> Problem:
    return problem.model_copy(update=count_heads(problem)._asdict())


def implied_fields(problem: Problem) -> set[str]:
    """The blank fields of one pair, if the case uses the other pair. To set one alone would make a conflict."""
    given = {name for name in Heads._fields if getattr(problem, name) is not None}
    api, tiling = set(API_NAMES.values()), set(API_NAMES)
    return ((tiling if given & api else set()) | (api if given & tiling else set())) - given


def as_given(field: str, problem: Problem) -> str:
    """The field to blame: the API's, if the case gives that in place of the tiling's."""
    return API_NAMES[field] if field in API_NAMES and field in implied_fields(problem) else field
