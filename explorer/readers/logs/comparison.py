"""Compare a record with the model: its tiling with the host tiler's, and its faults with a plan's accesses."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, sentences
from explorer.basics.quantities import core_count
from explorer.core.accesses.records import Records
from explorer.planning.device_tiling import DeviceTiling
from explorer.planning.plan import Plan
from explorer.planning.registry import plan
from explorer.readers.logs.kernel_formats import format_of, operator_kernels
from explorer.readers.logs.parsed_launch import Fault, name_blocks, same_value
from explorer.readers.logs.record import Record

_DTYPE_OF_WIDTH = {1: "int8", 2: "float16", 4: "float32", 8: "int64"}


class Compared(NamedTuple):
    field: str
    logged: Any
    host: Any

    @property
    def differs(self) -> bool:
        return not same_value(self.logged, self.host)


def against_host(case: Mapping[str, Any]) -> list[Compared]:
    """Each tiling field of the case that the host tiler also sets, beside what it chooses when left alone."""
    if not case.get("tiling"):
        return []
    planned = plan({**case, "tiling": {}})
    host = dict(planned.tiling)
    for group in format_of(planned.kernel.name).tiling_groups:
        host |= host.get(group, {})
    return [Compared(name, value, host[name]) for name, value in case["tiling"].items() if name in host]


def dtype_clue(record: Record) -> Message | None:
    """What the tiling tells of an element type that the file does not name."""
    if "dtype" not in record.missing:
        return None
    if width := record.values.get("elementBytes"):
        return Message(
            "The log gives lengths both in bytes and in elements. They show that one element has {width} B.",
            width=width,
        )
    widths = []
    for width, dtype in _DTYPE_OF_WIDTH.items():
        try:
            compared = against_host(record.case(dtype=dtype))
        except CaseError:
            continue
        widths += [width] if compared and not any(field.differs for field in compared) else []
    if len(widths) != 1:
        return None
    return Message("The host tiler chooses this tiling only for elements of {width} B.", width=widths[0])


def is_case_for(record: Record, planned: Plan[Any]) -> bool:
    """A kernel that models no operator, such as the user's own, can stand for any."""
    return record.kernel in (None, planned.kernel.name) or planned.kernel.name not in operator_kernels()


def device_tiling(record: Record, planned: Plan[Any]) -> DeviceTiling | None:
    """The record's tiling under the names of the case's own struct, if its kernel has one for each case."""
    return planned.definition.device_tiling(record.tiling_bytes, record.printed)


def core_count_warning(record: Record, planned: Plan[Any]) -> Message | None:
    """A launch may have idle blocks, but only if it takes the whole chip."""
    launched, blocks = record.values.get("numBlocks"), planned.log.blocks
    if not (isinstance(launched, int) and launched and blocks.table.rows):
        return None
    used, available = int(blocks.table["core"].max()) + 1, getattr(planned.hardware, blocks.core_kind)
    if launched == used or used < launched == available:
        return None
    return Message(
        "The launch uses {launched}, but this case uses {used} on {chip}. Set chip or {field} to match the launch.",
        launched=core_count(launched),
        used=core_count(used),
        chip=planned.hardware.chip,
        field=blocks.core_kind,
    )


def cores_of(fault: Fault, planned: Plan[Any]) -> list[int]:
    """A sanitizer counts vector cores, of which a cube core has two. The runtime's blk is the block itself."""
    paired = bool(fault.space) and fault.unit == "aiv" and planned.log.blocks.core_kind == "cubeCores"
    return sorted({block // 2 if paired else block for block in fault.blocks})


class Clue(NamedTuple):
    """`core` and `step` are the block to look at, if there is one."""

    text: Message
    core: int | None = None
    step: int | None = None


def explain_fault(fault: Fault, planned: Plan[Any]) -> list[Clue]:
    """What the plan has that fits a fault. These are coincidences of numbers, and prove nothing."""
    cores = cores_of(fault, planned)
    if not cores:
        return []
    present = np.intersect1d(cores, planned.log.blocks.table["core"])
    if not present.size:
        return [
            Clue(
                Message(
                    "This plan assigns no work to {blocks}. Check that the case describes the same launch.",
                    blocks=name_blocks(tuple(cores)),
                )
            )
        ]
    clues = list(_findings_of(cores, planned))
    mode = next((mode for mode in ("read", "write") if mode in fault.kind and fault.size is not None), "")
    for records in planned.log.records:
        if records.buffer.space == (fault.space or "GM") and records.mode.startswith(mode):
            rows = np.flatnonzero(np.isin(records.core, present) & (records.boxes.sizes() > 0))
            if fault.size is not None:
                clues += _fitting_sizes(records, rows, fault.size)
            elif not fault.space:
                clues += _wide_offsets(records, rows)
    plain = Message("No size or offset of this core in the plan explains the fault.")
    blocks = planned.log.blocks
    first = blocks.first_steps[blocks.table["core"] == present[0]][0]
    return clues or [Clue(plain, int(present[0]), int(first))]


def _findings_of(cores: list[int], planned: Plan[Any]) -> Iterator[Clue]:
    """A finding names only the first block that its cause hits."""
    for found in planned.check():
        if found.core in cores:
            yield Clue(found.headline, found.core, found.step)
        elif found.core is not None and found.core < cores[-1] and found.count > 1 and found.severity == "error":
            text = Message(
                "This finding starts on an earlier core and may also affect this one: {finding}", finding=found.headline
            )
            yield Clue(text, found.core, found.step)


def _wide_offsets(records: Records, rows: np.ndarray) -> Iterator[Clue]:
    offsets = records.boxes.offset
    for limit, ctype in ((2**32, "uint32"), (2**31, "int32")):
        if (past := rows[offsets[rows] >= limit]).size:
            core, step = records.block_at(int(past[0]))
            first = records.core[offsets >= limit].min()
            text = Message(
                "{site} at step {step} starts at element {offset}, which overflows {ctype}.",
                site=records.site.title,
                step=step,
                offset=int(offsets[past[0]]),
                ctype=ctype,
            )
            if first == core:
                rank = Message("This is the first core with such an offset.")
            else:
                rank = Message("The first core with such an offset is core {block}.", block=int(first))
            yield Clue(sentences(text, rank), core, step)
            return


def _fitting_sizes(records: Records, rows: np.ndarray, size: int) -> Iterator[Clue]:
    """A size fits if it is what a tail lacks of a full tile, or else the length of one burst."""
    extents = records.boxes.extents
    width, name = records.buffer.dtype.size, records.site.title
    if not rows.size or not extents:
        return
    for axis, extent in enumerate(extents):
        unit_bytes = math.prod((inner[rows] for inner in extents[axis + 1 :]), start=np.full(rows.size, width))
        full = int(extent.max())
        if (fitting := rows[(full - extent[rows]) * unit_bytes == size]).size and size:
            core, step = records.block_at(int(fitting[0]))
            left = int(extent[fitting[0]])
            text = Message(
                "{site} at step {step} is a tail of length {left}. Copying the full length {full} would move {extra} "
                "× {each} B = {size} B too much, which is the size of the fault.",
                site=name,
                step=step,
                full=full,
                left=left,
                extra=full - left,
                each=size // (full - left),
                size=size,
            )
            yield Clue(text, core, step)
            return
    if (fitting := rows[extents[-1][rows] * width == size]).size:
        core, step = records.block_at(int(fitting[0]))
        values = {"site": name, "step": step, "length": size // width, "size": size}
        if records.buffer.space != "GM" and size % 32:
            text = Message(
                "{site} at step {step} copies bursts of {length} elements, which is {size} B. Without padding, the "
                "next burst would not start on a 32 B boundary.",
                **values,
            )
        else:
            text = Message("{site} at step {step} copies bursts of {length} elements, which is {size} B.", **values)
        yield Clue(text, core, step)
