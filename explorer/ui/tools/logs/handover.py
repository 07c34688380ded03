"""The way from "Read logs" to the pages that compare prints and tensors."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from explorer.basics.messages import render, tr
from explorer.planning.plan import Plan
from explorer.ui.links import case_parameter
from explorer.ui.navigation import page_title, switch_page
from explorer.ui.state import state_of
from explorer.ui.tools.frame import TILED_KERNELS
from explorer.ui.tools.logs.found import MAX_LAUNCHES, Found
from explorer.ui.tools.logs.menus import lasting_choice, optional_choice
from explorer.ui.tools.offsets import inputs as offset_inputs
from explorer.ui.tools.tensors import inputs as tensor_inputs
from explorer.ui.uploads import HeldFile

_GOLDEN_NAME = re.compile(
    r"gold|expect|(?<![a-z])(ref|exp|cpu|gt)(?![a-z])|reference|truth|标杆|期望|真值", re.IGNORECASE
)
_OUTPUT_NAME = re.compile(r"out|actual|result|npu|dump|输出", re.IGNORECASE)


def hand_over(chosen: Found, found: list[Found], plan_of: Callable[[Found], Plan[Any] | None]) -> None:
    """Take prints or tensors to the page that compares them, with the case of a launch that was found beside them."""
    page = chosen.record.page or ""
    tensors = _choose_tensors(chosen, found) if page == "tensors" else {}
    launches = {entry.key: entry for entry in found[:MAX_LAUNCHES] if entry.record.kernel in TILED_KERNELS}
    parameters = {}
    if launches:
        help = tr("The launch that produced this data. It comes from your other files.")
        labels = {key: entry.label for key, entry in launches.items()}
        launch = launches[lasting_choice(tr("Use the case of this launch"), f"launch-{chosen.key}", labels, help)]
        if not (planned := plan_of(launch)):
            return
        parameters["case"] = case_parameter(planned.clean_case)
    if st.button(page_title(page).render(), type="primary", icon=":material/arrow_forward:"):
        if page == "diff":
            offset_inputs.receive(HeldFile(chosen.file, chosen.data))
        for role, entry in tensors.items():
            tensor_inputs.receive(role, HeldFile(entry.file, entry.data))
        # An example that was open there, or options for other files, must not apply to these.
        for kernel in TILED_KERNELS:
            for name in (offset_inputs if page == "diff" else tensor_inputs).PARAMETERS:
                state_of(kernel).view.pop(name, None)
        switch_page(page, **parameters)


def _choose_tensors(chosen: Found, found: list[Found]) -> dict[str, Found]:
    """The file of each role. The names of the files suggest the roles, and the visitor can change them."""
    # A small raw tensor cannot be told from tiling data, so every .bin is on offer.
    tensors = [entry for entry in found if entry.record.page == "tensors"]
    binaries = [entry for entry in found if entry.file.lower().endswith(".bin")]
    files = {entry.file: entry for entry in (chosen, *tensors, *binaries)}
    suggested = _suggested_roles([name for name in files if "tiling" not in name.lower()] or [chosen.file])
    picked, names = {}, {name: render(name) for name in files}
    for column, (role, label) in zip(st.columns(2), tensor_inputs.ROLES.items(), strict=True):
        with column:
            key = f"{role}-{hash(tuple(files))}"
            if name := optional_choice(
                label.render(), key, names, tr("None of these files"), default=suggested.get(role)
            ):
                picked[role] = files[name]
    if len(picked) == 2 and picked["output"] is picked["golden"]:
        st.warning(tr("The output and the golden are the same file."), icon=":material/warning:")
    return picked


def _suggested_roles(names: list[str]) -> dict[str, str]:
    goldens = [name for name in names if _GOLDEN_NAME.search(name)]
    others = [name for name in names if name not in goldens]
    # A device writes raw bytes or a log, and a script writes .npy. "input" has "npu" in it, but is no output.
    others.sort(key=lambda name: ("input" in name.lower(), not _OUTPUT_NAME.search(name), name.endswith(".npy")))
    candidates = {"output": others, "golden": goldens + others[1:]}
    return {role: listed[0] for role, listed in candidates.items() if listed}
