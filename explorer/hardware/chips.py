"""The chip table, and the hardware that a case resolves to."""

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator

from explorer.basics.fields import Positive, Section, form_field, int_range
from explorer.basics.limits import MAX_CORES
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text, parse_choice
from explorer.basics.paths import DATA

CHIPS: dict[str, dict[str, int]] = {
    row.pop("chip"): {name: int(value) for name, value in row.items()}
    for row in csv.DictReader((DATA / "chips.csv").read_text(encoding="utf-8").splitlines())
}
SIZE_FIELDS = {"UB": "ubSize", "L1": "l1Size", "L0A": "l0aSize", "L0B": "l0bSize", "L0C": "l0cSize"}
# The bias table and the buffer of Fixpipe's scales, in bytes by architecture. A case cannot change them.
TABLE_SIZES = {"BT": {2201: 1024, 3510: 4096}, "FB": {2201: 2048, 3510: 4096}}


def _chip_name(value: object) -> str:
    return parse_choice(re.sub(r"(?i)^\s*ascend[\s_-]*", "", normalize_text(str(value))), list(CHIPS), Message("chip"))


Cores = Annotated[int, int_range(1, MAX_CORES)]
_SIZES = Message("Core counts and buffer sizes")


class HardwareFields(Section):
    chip: Annotated[str, BeforeValidator(_chip_name)] | None = form_field(
        Message("The SoC model. Each core count and buffer size that you leave blank uses this chip's value."),
        None,
        options=tuple(CHIPS),
    )
    cubeCores: Cores | None = form_field(Message("Number of cube (AIC) cores."), None, group=_SIZES)
    vectorCores: Cores | None = form_field(Message("Number of vector (AIV) cores."), None, group=_SIZES)
    ubSize: Positive | None = form_field(Message("Unified Buffer of one vector core, in bytes."), None, group=_SIZES)
    l1Size: Positive | None = form_field(Message("L1 buffer of one cube core, in bytes."), None, group=_SIZES)
    l0aSize: Positive | None = form_field(Message("L0A (left operand) of one cube core, in bytes."), None, group=_SIZES)
    l0bSize: Positive | None = form_field(
        Message("L0B (right operand) of one cube core, in bytes."), None, group=_SIZES
    )
    l0cSize: Positive | None = form_field(Message("L0C (accumulator) of one cube core, in bytes."), None, group=_SIZES)
    l2Size: Annotated[int, int_range(0, 2**40)] | None = form_field(
        Message("Shared L2 cache, in bytes."), None, group=_SIZES
    )


@dataclass(frozen=True)
class Hardware:
    chip: str
    arch: int
    cubeCores: int
    vectorCores: int
    ubSize: int
    l1Size: int
    l0aSize: int
    l0bSize: int
    l0cSize: int
    l2Size: int

    def capacity(self, space: str) -> int:
        return TABLE_SIZES[space].get(self.arch, 0) if space in TABLE_SIZES else getattr(self, SIZE_FIELDS[space])


def resolve_hardware(fields: Mapping[str, Any], default_chip: str, as_host_sees_it: bool) -> Hardware:
    """The chip's figures with the case's on top. On architecture 2201 a host tiler is told less UB and L1."""
    given = HardwareFields.parse(fields, "hardware").given()
    chip = given.pop("chip", default_chip)
    figures = dict(CHIPS[chip])
    reserve = figures.pop("hostReserve")
    if as_host_sees_it:
        figures["ubSize"] -= reserve
        figures["l1Size"] -= reserve
    if "cubeCores" in given and figures["vectorCores"] == 2 * figures["cubeCores"]:
        figures["vectorCores"] = 2 * given["cubeCores"]
    return Hardware(chip, **figures | given)
