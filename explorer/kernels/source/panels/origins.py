"""Where an element of a run's output came from, and the operands of the selected instruction."""

import posixpath
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from explorer.basics.arith import Column
from explorer.basics.messages import Message, Plural, Series, tr, verbatim
from explorer.basics.quantities import element_count
from explorer.core.accesses.buffers import Buffer
from explorer.kernels.source.running.journal import journal_of
from explorer.kernels.source.running.operands import Contents, SeenOperand, operands_at
from explorer.kernels.source.running.origins import Step, ValueOrigin, origin_of
from explorer.kernels.source.running.result import SourceRun
from explorer.ui.panels.footprints import element_index
from explorer.ui.panels.run import run_inputs
from explorer.ui.results import keep_result, result_for
from explorer.ui.work import heavy_work

_LISTED_STEPS = 60
_LISTED_RUNS = 4
_LONGEST_CODE = 160


def show_origin(page: Any, run: SourceRun, buffer: Buffer) -> None:
    help = tr(
        "A flat index, or one coordinate for each axis. Only the flow of values is traced, not the data that decided "
        "an address or a branch."
    )
    text = page.text(
        tr("Where did this value come from?"), "element", help, placeholder=tr("Click the output, or type an index")
    )
    if not text.strip():
        return
    index = element_index(buffer, text, "")
    origin = _origin(page, run, buffer.name, index)
    value = Contents(
        run.outputs[buffer.name].flat[index : index + 1], run.mismatches[buffer.name].flat[index : index + 1]
    )
    heading = Message("{element} is {value}.", element=buffer.element(index), value=_texts(value)[0])
    with st.container(key="origin", border=True):
        st.text(Series("\n", [heading, *_inputs_in_words(origin, run), *origin.notes]).render())
        if origin.steps:
            st.caption(
                tr(
                    "The lines are listed from the output backwards. Click a line to show it in the source code, and "
                    "to show its operands below."
                )
            )
        for number, step in enumerate(origin.steps[:_LISTED_STEPS]):
            _show_step(page, step, number)
        if len(origin.steps) > _LISTED_STEPS:
            st.text(tr("Earlier lines that are not listed: {count:,}.", count=len(origin.steps) - _LISTED_STEPS))


def _origin(page: Any, run: SourceRun, name: str, index: int) -> ValueOrigin:
    inputs, runner = run_inputs(page), page.plan.runner
    if (origin := result_for("origin", (inputs, name, index))) is None:
        with heavy_work(tr("Tracing the value")) as progress:
            if (journal := result_for("journal", inputs)) is None:
                journal = journal_of(runner, run.inputs, progress)
                keep_result("journal", inputs, journal, journal.nbytes)
            origin = origin_of(runner, journal, name, index, progress)
        keep_result("origin", (inputs, name, index), origin, sum(part.nbytes for part in origin.inputs.values()))
    return origin


def _inputs_in_words(origin: ValueOrigin, run: SourceRun) -> Iterator[Message]:
    if origin.inputs:
        yield Message("It depends on:") if origin.is_exact else Message("It may depend on:")
    elif origin.steps:
        yield Message("It does not depend on any input that could be traced.")
    for name, indices in origin.inputs.items():
        array = run.inputs[name]
        if len(indices) == 1:
            element = _element_name(name, array.shape, indices[0])
            yield Message("  {element} = {value}", element=element, value=str(array.flat[indices[0]]))
        else:
            runs = _runs(name, array.shape, indices)
            yield Message("  {count} of {name}: {runs}", count=element_count(len(indices)), name=name, runs=runs)
    if not origin.is_complete:
        yield Message("It may depend on more elements, because a part of the computation could not be traced.")


def _element_name(name: str, shape: tuple[int, ...], index: int) -> Message:
    return verbatim(f"{name}{[int(part) for part in np.unravel_index(index, shape or (1,))]}")


def _runs(name: str, shape: tuple[int, ...], indices: Column) -> Message:
    starts = np.flatnonzero(np.diff(indices, prepend=-2) > 1)
    ends = np.append(starts[1:], len(indices)) - 1
    parts = [
        Series(" … ", [_element_name(name, shape, index) for index in dict.fromkeys(indices[[start, end]])])
        for start, end in zip(starts[:_LISTED_RUNS], ends, strict=False)
    ]
    if len(starts) <= _LISTED_RUNS:
        return Series(", ", parts)
    rest = len(indices) - int(starts[_LISTED_RUNS])
    return Message("{runs} and {count:,} more", runs=Series(", ", parts), count=rest)


def _show_step(page: Any, step: Step, number: int) -> None:
    def select() -> None:
        if step.position is None:
            page.select_line(step.place.file, step.place.line)
        else:
            page.select_record(step.position)

    place = step.place
    is_selected = (place.file, place.line) == page.focus[:2] and page.focus.position in (None, step.position)
    cores = Message("core {core}", core=step.core)
    if len(step.cores) > 1:
        cores = Plural("{count:,} core", "{count:,} cores", len(step.cores))
    lines = page.definition.problem.files.get(place.file, "").split("\n")
    code = " ".join(lines[place.line - 1 : place.line]).strip() or place.call
    parts = [
        verbatim(" ← ".join(", ".join(names) for names in (step.targets or [place.call], step.sources) if names)),
        verbatim(posixpath.basename(place.file or "")),
        cores,
        Plural("{count:,} time", "{count:,} times", step.times) if step.times > 1 else None,
    ]
    left, right = st.columns([1, 4], gap="xsmall")
    left.button(
        tr("Line {line}", line=place.line),
        key=f"origin-step-{number}",
        on_click=select,
        type="primary" if is_selected else "secondary",
        disabled=not place.file,
        width="stretch",
    )
    right.text(Series("\n", [verbatim(code[:_LONGEST_CODE]), Series(" · ", parts), *step.notes]).render())


def show_operands(page: Any, run: SourceRun) -> None:
    """Each instruction needs a run of its own, so this waits until one is selected."""
    position = page.focus.position
    if position is None or "at" not in page.state.view:
        st.caption(tr("Click a line of the source code to see its operands before and after it runs."))
        return
    inputs, trace = (run_inputs(page), int(position)), page.definition.trace
    if (operands := result_for("operands", inputs)) is None:
        with heavy_work(tr("Running the instruction")) as progress:
            operands = operands_at(page.plan.runner, run.inputs, position, progress)
        keep_result("operands", inputs, operands)
    place, core = trace.place_at(position), int(trace.cores_at(np.array([position]))[0])
    lines = [Message("{call} at {place}, on core {core}:", call=place.call, place=place.label, core=core)]
    lines += map(_describe, operands)
    if not operands:
        lines.append(Message("In this run, the instruction moves no data at this point."))
    if trace.gm_follows_data or trace.chip_follows_data:
        lines.append(Message("The addresses depend on data, so they can differ from those that the check lists."))
    with st.container(key="operands"):
        st.text(Series("\n", lines).render())
        if operands:
            st.dataframe(_table(operands), height=min(35 * max(len(one.offsets) for one in operands) + 38, 320))


def _describe(operand: SeenOperand) -> Message:
    values = {"name": operand.buffer, "count": element_count(operand.size), "dtype": operand.dtype}
    if operand.is_written:
        whole = Message("It writes {count} of {name}, as {dtype}.", **values)
    else:
        whole = Message("It reads {count} of {name}, as {dtype}.", **values)
    if len(operand.offsets) == operand.size:
        return whole
    return Message("{operand} The first {count:,} are listed.", operand=whole, count=len(operand.offsets))


def _texts(contents: Contents) -> list[str]:
    poison = tr("poison")
    return [poison if undefined else str(value) for value, undefined in zip(*contents, strict=True)]


def _table(operands: list[SeenOperand]) -> pd.DataFrame:
    """Row i has element i of each operand, with its offset in the buffer."""
    columns: dict[str, pd.Series] = {}
    for number, operand in enumerate(operands, 1):
        names = {"number": number, "name": operand.buffer}
        columns[tr("{number}: offset", number=number)] = pd.Series(operand.offsets.astype(str))
        if operand.is_written:
            columns[tr("{number}: {name} before", **names)] = pd.Series(_texts(operand.before))
            columns[tr("{number}: {name} after", **names)] = pd.Series(_texts(operand.after))
        else:
            columns[tr("{number}: {name}", **names)] = pd.Series(_texts(operand.before))
    return pd.DataFrame(columns).fillna("")
