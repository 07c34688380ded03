"""The Run tab: real data through the plan's accesses, against the reference."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError, in_field
from explorer.basics.limits import DEFAULT_RUN_BYTES
from explorer.basics.messages import Message, Series, tr
from explorer.basics.parsing import parse_int
from explorer.core.running.arrays import load_input, npy_bytes
from explorer.core.running.result import Run
from explorer.ui.page import Page
from explorer.ui.panels.footprints import output_choice, show_lookup
from explorer.ui.results import keep_result, result_for
from explorer.ui.uploads import HeldFile, held_file, upload_field
from explorer.ui.work import MOST_RUN_BYTES, heavy_work
from explorer.views.assignment import block_cells
from explorer.views.grid import Window
from explorer.views.values import error_map, shared_range, value_map

_MIB = 2**20


def _upload_key(page: Page[Any], name: str) -> str:
    return f"{page.plan.kernel.name}-input-{name}"


def input_files(page: Page[Any]) -> dict[str, HeldFile]:
    names = page.plan.runner.input_tensors() if page.plan.runner else ()
    return {name: file for name in names if (file := held_file(_upload_key(page, name)))}


def run_inputs(page: Page[Any]) -> object:
    """All that a run's result depends on."""
    return page.plan.clean_case, {name: file.digest for name, file in input_files(page).items()}


def last_run(page: Page[Any]) -> Run | None:
    """The visitor's latest run, if it is of this case and these input files."""
    return result_for("run", run_inputs(page))


def show_run(page: Page[Any]) -> None:
    about = Message("The run moves data only through the plan's offsets, so a wrong offset gives a wrong tensor.")
    show_start(page, about)
    if run := last_run(page):
        _show_result(page, run)


def show_start(page: Page[Any], about: Message) -> None:
    """The inputs, and the button that starts a run."""
    runner = page.plan.runner
    if not runner:
        return
    st.caption(
        tr(
            "{about} Memory that was never written holds poison. This case needs about {size:,.0f} MiB.",
            about=about,
            size=runner.memory_bytes() / _MIB,
        )
    )
    with st.container(horizontal=True, vertical_alignment="top"):
        start = st.button(tr("Run"), type="primary", icon=":material/play_arrow:", key="start-run")
        with st.expander(tr("Your own inputs, and the memory limit")):
            help = "A run that would need more is refused, in MiB."
            limit = page.text(
                tr("Memory limit in MiB"), "memory", help, default=str(min(DEFAULT_RUN_BYTES, MOST_RUN_BYTES) // _MIB)
            )
            for name, tensor in runner.input_tensors().items():
                help = "A .npy file, or raw bytes in a .bin file. Without one, the input has seeded random values."
                upload_field(f"{name}: {tensor.dtype_name} {list(tensor.shape)}", _upload_key(page, name), help=help)
    with st.container(key="run-inputs"):
        st.text(_sources(runner.input_tensors(), input_files(page)).render())
    if start:
        _run(page, limit)


def _sources(names: Iterable[str], files: Mapping[str, HeldFile]) -> Message:
    sources = (
        Message("{name} from {file}", name=name, file=files[name].name)
        if name in files
        else Message("{name} seeded", name=name)
        for name in names
    )
    return Message("Inputs: {sources}.", sources=Series(", ", sources))


def _run(page: Page[Any], limit: str) -> None:
    keep_result("run", None, None)  # frees the last run's memory
    with in_field("memory limit"):
        memory_limit = parse_int(limit) * _MIB
    if memory_limit > MOST_RUN_BYTES:
        reason = Message(
            "this server allows at most {limit:,} MiB; start it with a higher --max-run-memory",
            limit=MOST_RUN_BYTES // _MIB,
        )
        raise CaseError("memory limit", reason)
    inputs = {name: load_input(file.name, f"inputs.{name}", file.data) for name, file in input_files(page).items()}
    with heavy_work(tr("Running")) as progress:
        run = page.plan.run(inputs, memory_limit=memory_limit, progress=progress)
        run.summary()
    size = sum(
        array.nbytes for arrays in (run.inputs, run.outputs, run.reference, run.mismatches) for array in arrays.values()
    )
    keep_result("run", run_inputs(page), run, size)


def _match(given: int, needed: int) -> Message:
    if not given:
        return Message("The output matches the reference, for seeded random inputs.")
    if given < needed:
        return Message("The output matches the reference, for inputs that are partly yours and partly seeded.")
    return Message("The output matches the reference, for your inputs.")


def _show_result(page: Page[Any], run: Run) -> None:
    with st.container(key="run-verdict"):
        if run.ok:
            st.success(_match(len(input_files(page)), len(run.inputs)).render(), icon=":material/check:")
        else:
            st.error(tr("The run went wrong."), icon=":material/close:")
        st.text(Series("\n", [*run.summary(), *run.notes]).render())
    stored = output_choice(page)
    name = stored.name
    output, reference = run.outputs[name], run.reference[name]
    if not output.size:
        return
    # Packed 4-bit tensors have more values than their buffer has elements.
    same_size = output.size == stored.size
    buffer = stored if same_size else replace(stored, shape=output.shape, column_axes=1)
    zoom_name = f"run.{name}"
    zoom, limits = page.zoom(zoom_name), shared_range(reference)
    shared: dict[str, Any] = {"buffer": name, "zoom": zoom_name}
    shared["on_pick"] = lambda numbers: page.select_element(name, numbers[0] * stored.size // output.size)
    blocks = block_cells(page.log, buffer, Window.of(buffer, zoom)) if same_size else None
    page.chart("errors", error_map(buffer, run.mismatches[name], blocks, zoom), **shared)
    sides = (
        ("output", output, tr("Output"), tr("Download the output (.npy)")),
        ("reference", reference, tr("Reference"), tr("Download the reference (.npy)")),
    )
    for column, (side, tensor, title, label) in zip(st.columns(2), sides, strict=True):
        with column:
            page.chart(side, value_map(buffer, tensor, title, limits, zoom), **shared)
            st.download_button(label, partial(npy_bytes, tensor), f"{name}-{side}.npy", on_click="ignore")
    show_lookup(page)
