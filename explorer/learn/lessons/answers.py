"""The answers to the lessons' questions. Each is computed from a plan; none is stored."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from explorer.basics.messages import Message, Series, verbatim
from explorer.hardware.layouts import PADDING
from explorer.instructions.moves import Fill
from explorer.kernels.layout.calculator import explain_offset
from explorer.kernels.source.abi import WAIT, flag_name
from explorer.kernels.source.figures.lanes import Program
from explorer.learn.lessons.content import Lesson, Setting
from explorer.learn.lessons.product import FRACTAL, Product
from explorer.planning.plan import Plan

Planner = Callable[[dict[str, Any]], Plan[Any]]


class Answer(NamedTuple):
    """The right number for a lesson's question, and how it is reached."""

    value: int
    working: Message


def answer(lesson: Lesson, setting: Setting, planner: Planner) -> Answer:
    plan = planner(setting.case)
    match lesson.ask:
        case {"offset": [row, column]}:
            layout, bits = plan.definition.layout, plan.definition.dtype.bits
            return Answer(layout.offset(row, column), explain_offset(layout, row, column, bits))
        case {"destination": source}:
            return _destination(plan, source)
        case {"untouched": True}:
            return _untouched(plan)
        case {"rows_in_l0c": columns}:
            size = plan.hardware.l0cSize
            rows = size // (columns * 4)
            return Answer(rows, verbatim(f"l0cSize / ({columns} * sizeof(float)) = {size} / {columns * 4} = {rows}"))
        case {"last_fractal_of_b": True}:
            return _last_fractal_of_b(Product.of(plan), setting.option)
        case {"tile_row": [core, step]}:
            return _tile_row(plan, core, step)
        case {"column": name, "core": core, "step": step}:
            blocks = plan.log.blocks
            working = verbatim(f"{name} = {plan.explain(name, core, step)}")
            return Answer(int(blocks.table[name][blocks.row_of(core, step)]), working)
        case {"bytes_written": buffer}:
            return _bytes_written(plan, buffer)
        case {"waits": flag} if setting.fixed:
            return _waits(planner(setting.fixed), flag)
    raise ValueError(lesson.ask)


def _destination(plan: Plan[Any], source: int) -> Answer:
    call, place = plan.definition.call, int(np.flatnonzero(plan.definition.source_map() == source)[0])
    lines = [call.text(), f"dst[{place}] ← src[{source}]"]
    if call.count > 1:
        turn, within = divmod(place, call.target_step)
        start = turn * call.source_step
        loop = f"for (i = 0; i < {call.count}; i++)  // dst[i * {call.target_step}], src[i * {call.source_step}]"
        move = f"dst[{place - within} + {within}] ← src[{start} + {source - start}]"
        lines = [loop, f"  {lines[0]}", f"i = {turn}: {move}", lines[1]]
    return Answer(place, verbatim("\n".join(lines)))


def _untouched(plan: Plan[Any]) -> Answer:
    landed = plan.definition.source_map()
    data, zeros, stale = (int(part.sum()) for part in (landed >= 0, landed == PADDING, landed == Fill.UNTOUCHED))
    working = Message(
        "{total} elements - {data} with data - {zeros} zeros = {stale}",
        total=landed.size,
        data=data,
        zeros=zeros,
        stale=stale,
    )
    return Answer(stale, working)


def _last_fractal_of_b(product: Product, result: int) -> Answer:
    _, number = product.pairs(result)[-1]
    offset = number * FRACTAL
    return Answer(offset, Series("\n", [product.equation(result), f"B{number}: {number} * {FRACTAL} = {offset}"]))


def _tile_row(plan: Plan[Any], core: int, step: int) -> Answer:
    blocks, cores = plan.log.blocks, plan.hardware.cubeCores
    row, column = (int(blocks.table[name][blocks.row_of(core, step)]) for name in ("mIdx", "nIdx"))
    number = step * cores + core
    place = Message("Tile {number} has mIdx = {row} and nIdx = {column}.", number=number, row=row, column=column)
    return Answer(row, Series("\n", [f"step * cubeCores + core = {step} * {cores} + {core} = {number}", place]))


def _bytes_written(plan: Plan[Any], name: str) -> Answer:
    buffer = plan.log.buffers[name]
    written = sum(int(records.boxes.sizes().sum()) for records in plan.log.writes_to(name))
    size = buffer.dtype.bytes_of(written)
    working = Message(
        "DataCopy writes {written} of {total} elements: {written} * {each} = {size} bytes.",
        written=written,
        total=buffer.size,
        each=buffer.dtype.size,
        size=size,
    )
    return Answer(size, working)


def _waits(plan: Plan[Any], flag: str) -> Answer:
    program = Program(plan.definition.log.index, core=0)
    count = sum(flag_name(int(channel)).startswith(flag) for channel in program.channels[program.modes == WAIT])
    working = Message(
        "Core 0 waits once for each tile: CeilDiv({share}, {tile}) = {count}.",
        share=plan.tiling["perCore"],
        tile=plan.tiling["tileLen"],
        count=count,
    )
    return Answer(count, working)
