"""The Run tab: the user's own code with values, and its output against the user's golden."""

import io
import zipfile
from functools import partial
from typing import Any

import streamlit as st

from explorer.analysis.tensors.comparison import Comparison, compare_tensors
from explorer.analysis.tensors.options import Options
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Series, render, tr
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.arrays import npy_bytes, raw_bytes
from explorer.kernels.source.panels.origins import show_operands, show_origin
from explorer.kernels.source.panels.tabs import show_printed
from explorer.kernels.source.running.result import SourceRun
from explorer.readers.tensors.files import Upload
from explorer.ui.page import Page
from explorer.ui.panels.comparison import show_comparison
from explorer.ui.panels.run import input_files, last_run, run_inputs, show_start
from explorer.ui.results import keep_result, result_for
from explorer.ui.uploads import upload_field
from explorer.ui.widgets import show_refusal
from explorer.views.values import error_map, shared_range, value_map

_OPTIONS = {
    "rtol": Message("Relative tolerance"),
    "atol": Message("Absolute tolerance"),
    "golden_dtype": Message("Golden dtype"),
}


def show_run(page: Any) -> None:
    show_start(page, Message("A run executes your own code with real values, and computes the kernel's outputs."))
    if not isinstance(run := last_run(page), SourceRun):
        return
    _show_verdict(run)
    if names := [name for name, output in run.outputs.items() if output.size]:
        if len(names) > 1:
            names = [page.choice(tr("Output"), "output", names, tr("The output tensor to draw."), buttons=True)]
        _show_output(page, run, names[0])
    show_operands(page, run)
    if run.printed:
        with st.expander(tr("What the run printed"), expanded=True):
            show_printed(run.transcript())


def _show_verdict(run: SourceRun) -> None:
    with st.container(key="run-verdict"):
        if run.ok:
            st.info(tr("The run ended without a fault. Only your golden file can show whether the values are right."))
        else:
            st.error(tr("The run had faults."), icon=":material/close:")
        st.text(Series("\n", [*run.summary(), *run.notes]).render())


def _show_output(page: Any, run: SourceRun, name: str) -> None:
    output, zoom = run.outputs[name], f"run.{name}"
    buffer = page.plan.runner.output_buffer(name)
    shared = {"zoom": zoom, "on_pick": lambda numbers: page.state.show(element=numbers[0])}
    try:
        found = _compare(page, run, name)
    except CaseError as refusal:
        show_refusal(refusal)
        found = None
    if found:
        show_comparison(found)
    if found and not found.ok and found.mismatches.size == buffer.size:
        page.chart("errors", error_map(buffer, found.mismatches, None, page.zoom(zoom), height=330), **shared)
    limits = shared_range(output[~run.poisoned[name]] if name in run.poisoned else output)
    figure = value_map(buffer, output, tr("Output"), limits, page.zoom(zoom), undefined=run.mismatches[name])
    page.chart("output", figure, **shared)
    _show_downloads(run, buffer)
    try:
        show_origin(page, run, buffer)
    except CaseError as refusal:
        show_refusal(refusal)


def _compare(page: Page[Any], run: SourceRun, name: str) -> Comparison | None:
    help = tr("A .npy file, raw little-endian bytes (.bin), or a log with DumpTensor text.")
    golden = upload_field(tr("Your golden file, to compare with the output"), f"source-golden-{name}", help=help)
    if not golden:
        return None
    if set(run.inputs) - set(input_files(page)):
        st.warning(
            tr(
                "Some inputs were generated, and do not come from your files. The golden file must be computed from "
                "the same inputs. You can download them below."
            ),
            icon=":material/warning:",
        )
    options = {}
    for column, (option, label) in zip(st.columns(len(_OPTIONS)), _OPTIONS.items(), strict=True):
        with column:
            help = render(Options.model_fields[option].description or "")
            typed = page.text(label.render(), option, help, placeholder=tr("default"))
        options[option] = typed.strip() or None
    inputs = run_inputs(page), name, golden.name, golden.digest, options
    if (found := result_for("run-comparison", inputs)) is None:
        with st.spinner(tr("Comparing")):
            found = compare_tensors(
                page.plan, run.outputs[name], Upload(golden.name, golden.data), buffer=name, **options
            )
        keep_result("run-comparison", inputs, found, len(golden.data) + found.mismatches.nbytes)
    return found


def _show_downloads(run: SourceRun, buffer: Buffer) -> None:
    name, output = buffer.name, run.outputs[buffer.name]
    download = partial(st.download_button, on_click="ignore")
    with st.container(horizontal=True):
        download(tr("Download the output (.npy)"), partial(npy_bytes, output), f"{name}-output.npy")
        download(tr("Download as raw bytes (.bin)"), partial(raw_bytes, output, buffer.dtype), f"{name}-output.bin")
        if run.inputs:
            download(tr("Download the inputs (.zip)"), partial(_zipped_inputs, run), "inputs.zip")


def _zipped_inputs(run: SourceRun) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in run.inputs.items():
            archive.writestr(f"{name}.npy", npy_bytes(array))
    return file.getvalue()
