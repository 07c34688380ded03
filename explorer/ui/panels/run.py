"""The Run tab: real data through the plan's accesses, against the reference."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError, in_field
from explorer.basics.limits import DEFAULT_RUN_BYTES
from explorer.basics.messages import Message, Series, sentences, tr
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
_LIMIT = Message("memory limit")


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
    about = Message("The run reads and writes data only at the plan's offsets, so a wrong offset gives a wrong result.")
    show_start(page, about)
    if run := last_run(page):
        _show_result(page, run)


def show_start(page: Page[Any], about: Message) -> None:
    """The inputs, and the button that starts a run."""
    runner = page.plan.runner
    if not runner:
        return
    poison = Message("Memory that was never written contains poison values.")
    size = Message("This case needs about {size:,.0f} MiB.", size=runner.memory_bytes() / _MIB)
    st.caption(sentences(about, poison, size).render())
    with st.container(horizontal=True, vertical_alignment="top"):
        start = st.button(tr("Run"), type="primary", icon=":material/play_arrow:", key="start-run")
        with st.expander(tr("Your own inputs, and the memory limit")):
            help = tr("A run that needs more memory than this does not start.")
            limit = page.text(
                tr("Memory limit in MiB"), "memory", help, default=str(min(DEFAULT_RUN_BYTES, MOST_RUN_BYTES) // _MIB)
            )
            for name, tensor in runner.input_tensors().items():
                help = tr(
                    "A .npy file, or raw bytes in a .bin file. Without a file, the input has random values from a "
                    "fixed seed."
                )
                upload_field(f"{name}: {tensor.dtype_name} {list(tensor.shape)}", _upload_key(page, name), help=help)
    with st.container(key="run-inputs"):
        st.text(_sources(runner.input_tensors(), input_files(page)).render())
    if start:
        _run(page, limit)


def _sources(names: Iterable[str], files: Mapping[str, HeldFile]) -> Message:
    sources = (
        Message("{name} from {file}", name=name, file=files[name].name)
        if name in files
        else Message("{name} random", name=name)
        for name in names
    )
    return Message("Inputs: {sources}.", sources=Series(", ", sources))


def _run(page: Page[Any], limit: str) -> None:
    keep_result("run", None, None)  # frees the last run's memory
    with in_field(_LIMIT):
        memory_limit = parse_int(limit) * _MIB
    if memory_limit > MOST_RUN_BYTES:
        reason = Message(
            "this server allows at most {limit:,} MiB; start it with a higher --max-run-memory",
            limit=MOST_RUN_BYTES // _MIB,
        )
        raise CaseError(_LIMIT, reason)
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
        return Message("The output matches the reference, for random inputs with a fixed seed.")
    if given < needed:
        return Message("The output matches the reference, for your inputs and random values in the other inputs.")
    return Message("The output matches the reference, for your inputs.")


def _show_result(page: Page[Any], run: Run) -> None:
    with st.container(key="run-verdict"):
        if run.ok:
            st.success(_match(len(input_files(page)), len(run.inputs)).render(), icon=":material/check:")
        else:
            st.error(tr("The run found errors."), icon=":material/close:")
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
