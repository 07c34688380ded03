"""What a file says about one launch, as the parsers collect it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from explorer.basics.errors import CaseError
from explorer.hardware.dtypes import dtype_name
from explorer.hardware.structs import Values

MAX_RECORDS = 500_000
OPERATORS = {
    "slice": "slice",
    "attentionupdate": "attention_update",
    "sparse4to2quantmatmul": "sparse_matmul",
    "sparsematmul": "sparse_matmul",
    "flashattentionscore": "flash_attention",
}
_OPERATOR = re.compile(
    rf"(?:aclnn|test|ut|plog)*({'|'.join(OPERATORS)})(?:weightnz|aicore|custom|apt|v\d)*(?:$|\d|tiling|cases|test)"
)
_WHOLE = re.compile(r"-?\d{1,20}")


class Operand(NamedTuple):
    shape: list[int]
    dtype: str | None = None
    format: str = "ND"


@dataclass(frozen=True)
class Fault:
    """A device error or a sanitizer finding. `blocks` are block indices; `core_id` is the physical core."""

    kind: str
    blocks: tuple[int, ...] = ()
    unit: str = ""
    core_id: int | None = None
    size: int | None = None
    space: str = ""
    address: int | None = None
    place: str = ""

    def __str__(self) -> str:
        parts = [
            f"{name_blocks(self.blocks)}: {self.kind}",
            "" if self.size is None else f" of {self.size} B",
            "" if self.address is None else f" at {self.address:#x}",
            f" on {self.space}" if self.space else "",
            "" if self.core_id is None else f" (physical core {self.core_id})",
            f" ({self.place})" if self.place else "",
        ]
        return "".join(parts)


@dataclass
class ParsedLaunch:
    """`stated` describes the problem. `named` and `decoded` are the tiling, printed by name and as bytes."""

    source: str
    line: int = 0
    kernel: str | None = None
    stated: Values = field(default_factory=dict)
    named: Values = field(default_factory=dict)
    decoded: Values = field(default_factory=dict)
    inputs: dict[int, Operand] = field(default_factory=dict)
    outputs: dict[int, Operand] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    page: str | None = None


class Hint(NamedTuple):
    """What the user says about data that does not name its own struct."""

    kernel: str | None = None
    tiling_key: int | None = None


def require_room(count: int) -> None:
    if count > MAX_RECORDS:
        raise CaseError("file", f"holds more than {MAX_RECORDS:,} launches or faults, which is the limit; cut it")


@lru_cache(1024)
def kernel_named(name: str) -> str | None:
    """The kernel behind an operator, node, test or file name. StridedSlice and FlashAttentionScoreGrad are none."""
    # One aclnn call can launch several operators: the last part of aclnnSlice_0_Cast says which.
    own = re.sub(r"^aclnn[A-Za-z0-9]+_\d+_", "", name.rpartition("/")[2].partition(".")[0])
    own = re.sub(r"_[0-9a-f]{16,}.*", "", own)
    match = _OPERATOR.match(re.sub(r"[\W_]", "", own.lower()))
    return OPERATORS[match[1]] if match else None


def whole_numbers(text: str) -> list[int]:
    return [int(number) for number in _WHOLE.findall(text)]


def operand(shape: str, dtype: str, layout: str) -> Operand:
    try:
        known = dtype_name(dtype)
    except ValueError:
        known = None
    return Operand(whole_numbers(shape)[:64], known, layout.strip().upper())


def name_blocks(blocks: tuple[int, ...]) -> str:
    if not blocks:
        return "block not reported"
    if len(blocks) > 2 and blocks[-1] - blocks[0] == len(blocks) - 1:
        return f"blocks {blocks[0]}..{blocks[-1]}"
    return f"block{'s' * (len(blocks) > 1)} {', '.join(map(str, blocks))}"


def same_value(first: object, second: object) -> bool:
    """A struct pads its arrays with zeros, and a log may print them or not."""
    if isinstance(first, list) and isinstance(second, list):
        return first + [0] * (len(second) - len(first)) == second + [0] * (len(first) - len(second))
    return first == second
