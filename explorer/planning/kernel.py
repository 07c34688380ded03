"""A kernel's name, fields and structs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from explorer.basics.fields import Section
from explorer.hardware.structs import TilingStruct


@dataclass(frozen=True)
class Kernel:
    """What is known about a kernel before there is a case.

    `work` is a formula for one block's load, counted in `work_unit`; `tail` is not 0 in a block that is cut short.
    `columns` gives the meaning and unit of each column of `blocks`.
    """

    name: str
    title: str
    upstream: str
    default_chip: str
    problem: type[Section]
    tiling: type[Section]
    cores: Literal["cubeCores", "vectorCores"] = "vectorCores"
    hardware_fields: tuple[str, ...] = ()
    has_host_tiler: bool = True
    work: str = "1"
    work_unit: str = "blocks"
    block_noun: str = "block"
    tail: str = "0"
    columns: Mapping[str, str] = field(default_factory=dict)
    structs: tuple[TilingStruct, ...] = ()
