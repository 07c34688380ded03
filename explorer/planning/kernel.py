"""What a kernel declares about itself. Shared code asks this, and never tests a kernel's name or class."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from explorer.basics.fields import Section
from explorer.basics.messages import Message
from explorer.core.findings import Finding, not_modelled
from explorer.hardware.chips import Hardware
from explorer.hardware.structs import TilingStruct
from explorer.planning.definition import Definition, ParsedCase
from explorer.planning.runner import Runner


class MenuEntry(NamedTuple):
    """A page's place in the navigation, and its line on the home page. A lower `position` comes first."""

    section: Literal["Learn", "Explore", "Debug"]
    position: int
    purpose: Message


@dataclass(frozen=True, kw_only=True)
class Kernel:
    """What is known about a kernel before there is a case.

    `problem` and `tiling` declare the fields that a case may give. `define` works a case out, and `runner` runs the
    result, if the kernel has arithmetic. A kernel that `is_tiled` assigns blocks to cores, so it has a balance and
    can be compared, swept and shrunk. `work_unit` is the unit of a core's load. `columns` gives the meaning and unit
    of each column of `blocks`. With a `showcase` caption, the home page draws its first preset. If a case stands for
    a bare matrix, `bare_matrix` names the buffer that tensor files are compared as. `modelled_archs` are the
    architectures on which the operator runs the modelled tiler, if not all do. The cases of a kernel that
    `runs_user_code` hold code to compile, so the app keeps them out of addresses and off shared servers. `kept_bytes`
    is the memory that a definition holds beside its table of blocks. `judged` says, under the verdict, what a
    definition was checked for. The home page opens with an `invitation`. A search for better tilings varies the
    `tunable` fields, each in multiples of its number. If none is listed, it varies every whole-number tiling field.
    """

    name: str
    title: Message
    menu: MenuEntry
    upstream: Message
    default_chip: str
    problem: type[Section]
    tiling: type[Section]
    define: Callable[[ParsedCase[Any]], Definition[Any]]
    work_unit: Message
    runner: Callable[[Any], Runner[Any]] | None = None
    is_tiled: bool = True
    has_host_tiler: bool = True
    # Whether its rules use the chip's full buffer sizes, and not the smaller ones that a host tiler is told.
    has_full_sizes: bool = False
    hardware_fields: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    structs: tuple[TilingStruct, ...] = ()
    modelled_archs: tuple[int, ...] | None = None
    showcase: Message | None = None
    bare_matrix: str | None = None
    runs_user_code: bool = False
    kept_bytes: Callable[[Any], int] = lambda definition: 0
    judged: Callable[[Any], Message | None] = lambda definition: None
    invitation: Message | None = None
    tunable: Mapping[str, int] = field(default_factory=dict)

    @property
    def has_shape(self) -> bool:
        """Whether its cases describe tensors, which can be compared and made smaller."""
        return self.is_tiled or self.bare_matrix is not None

    def chip_findings(self, hardware: Hardware) -> Iterator[Finding]:
        if self.modelled_archs is not None and hardware.arch not in self.modelled_archs:
            message = Message(
                "On the {chip}, {kernel} uses a different tiler or is not available, so a device can show other "
                "numbers. This plan uses the tiler of the {modelled} with the core counts and buffer sizes of the "
                "{chip}.",
                chip=hardware.chip,
                kernel=self.title,
                modelled=self.default_chip,
            )
            yield not_modelled("chip", message)
