"""The tabs that only cube_matmul has."""

import streamlit as st

from explorer.basics.errors import CaseError, in_field
from explorer.basics.messages import Message, Series, sentences, tr
from explorer.basics.quantities import byte_count, element_count
from explorer.cube.operands import Operand
from explorer.kernels.cube_matmul.definition import CubeMatmul
from explorer.kernels.cube_matmul.figures import SHARE_BORDERS, l1_map, reload_chart, share_map, share_span
from explorer.kernels.cube_matmul.formulas import COLUMNS, holds_groups
from explorer.kernels.cube_matmul.struct_text import read_tiling, setter_calls
from explorer.ui.kernel_page import CORES, MEMORY, KernelPage, common_tabs
from explorer.ui.options import Tab
from explorer.ui.page import Page
from explorer.ui.panels.selection import show_following, show_picker
from explorer.ui.plans import cached_plan
from explorer.ui.widgets import show_refusal, show_text
from explorer.views.assignment import block_map

_PASTED, _OUTCOME = "cube_matmul-pasted", "cube_matmul-paste-outcome"


def show_shares(page: Page[CubeMatmul]) -> None:
    if not (selection := page.selection):
        return
    matmul, tiling = page.definition, page.plan.tiling
    (top, bottom), (left, right) = (share_span(matmul, operand, selection.row) for operand in matmul.operands)
    following = show_following(page)
    whole, one = st.columns(2)
    with whole:
        st.caption(
            tr(
                "c is divided into {down} × {across} shares of {rows} × {columns}. The colours and numbers show the "
                "cores. Click a base block to select it.",
                down=tiling["mCnt"],
                across=tiling["nCnt"],
                rows=tiling["singleCoreM"],
                columns=tiling["singleCoreN"],
            )
        )
        figure = block_map(
            page.log,
            zoom=page.zoom("output"),
            selected=selection.row,
            groups=page.groups,
            height=420,
            following=following,
        )
        page.chart("shares", figure, zoom="output")
    with one:
        st.caption(
            tr(
                "The selected share is {rows} × {columns}. Its base blocks are {height} × {width}, and each shows its "
                "step number.",
                rows=bottom - top,
                columns=right - left,
                height=tiling["baseM"],
                width=tiling["baseN"],
            )
        )
        figure = share_map(matmul, selection.row)
        page.chart("share", figure.update_layout(meta=figure.layout.meta | {"zoom": False}))
    with st.columns([3, 5])[0]:
        show_picker(page, selection)


def _l1_policy(operand: Operand) -> Message:
    values = {"name": operand.name, "slices": operand.slices, "step_k": operand.names.step_k, "covered": operand.step_k}
    if operand.problem.template == "Norm":
        return Message(
            "The Norm template copies {name} to L1 in pieces, one for each L0 step. The number of pieces in one base "
            "block is {slices}. Of the {depth} = {room} pieces that L1 can hold, {cached} stay there for later base "
            "blocks.",
            name=operand.name,
            slices=operand.slices,
            cached=operand.cached_pieces,
            depth=operand.names.depth,
            room=operand.depth,
        )
    if holds_groups(operand):
        return Message(
            "{step_k} = {covered} covers all of K, so the data of {name} for one group stays in L1 until another "
            "group is needed.",
            name=operand.name,
            step_k=operand.names.step_k,
            covered=operand.step_k,
        )
    return Message(
        "{step_k} covers only {covered} of {slices} L0 steps, so every base block loads {name} from GM again.", **values
    )


def show_l1(page: Page[CubeMatmul]) -> None:
    if not (selection := page.selection):
        return
    matmul = page.definition
    with st.columns([3, 5])[0]:
        show_picker(page, selection)
    for operand, column in zip(matmul.operands, st.columns(2), strict=True):
        with column:
            page.chart(f"l1-{operand.name}", l1_map(matmul, operand, selection.row))
            fetched = element_count(int(matmul.table[COLUMNS[operand.name].load][selection.row]))
            amounts = Message(
                "L1 reserves {reserved} for it. This base block loads {fetched} from GM.",
                reserved=byte_count(operand.l1_bytes),
                fetched=fetched,
            )
            st.caption(sentences(_l1_policy(operand), amounts).render())
    page.chart("reloads", reload_chart(matmul, selection.row))
    st.caption(tr("Click a step to show it above. L1 is empty at the start of each share and each batch."))


def _open_pasted(page: Page[CubeMatmul]) -> None:
    """The case changes only if the pasted one can be planned."""
    st.session_state.pop(_OUTCOME, None)
    if not (text := st.session_state[_PASTED]).strip():
        return
    try:
        with in_field("TCubeTiling"):
            pasted = read_tiling(text)
        case = cached_plan(pasted.applied_to(page.state.draft)).clean_case
    except CaseError as refusal:
        st.session_state[_OUTCOME] = page.plan.overrides, refusal
        return
    page.state.load(case)
    count = Message("Fields read: {count} of 50.", count=len(pasted.words))
    st.session_state[_OUTCOME] = case.get("tiling", {}), Series("\n", [count, *pasted.notes])


def show_struct(page: Page[CubeMatmul]) -> None:
    paste, copy = st.columns([5, 3])
    with paste:
        st.text_area(
            tr("Paste a TCubeTiling"),
            key=_PASTED,
            height=260,
            placeholder="MatmulTiling: baseM = 128 …\nmValue: 8 nValue: 256 kValue: 7168 …\n24 4096 11008 4096 4096 …",
            help=tr(
                "Paste log lines with names and values, C++ setter calls, or the struct as 50 or 70 decimal words."
            ),
            on_change=_open_pasted,
            args=(page,),
        )
        st.caption(
            tr(
                "The struct does not contain the element types, transposes, formats or template. Set them in the "
                "sidebar."
            )
        )
        tiling, outcome = st.session_state.get(_OUTCOME, (None, None))
        if tiling == page.plan.overrides:
            with st.container(key="paste-outcome"):
                if isinstance(outcome, CaseError):
                    show_refusal(outcome, tr("This text was not used. The verdict above is for the earlier tiling."))
                else:
                    st.text(outcome.render())
    with copy:
        st.caption(
            tr("The current tiling as C++ calls for the host. Fields that are 0 and have no effect are omitted.")
        )
        with st.container(key="setter-calls"):
            show_text(setter_calls(page.definition.tiling), language="cpp", height=480)


PAGE = KernelPage(
    Message("c = a · b + bias, tiled by a TCubeTiling. You can paste your own tiling in the TCubeTiling tab."),
    common_tabs(
        Tab("shares", Message("Shares"), show_shares, group=CORES.title),
        Tab("l1", Message("L1"), show_l1, group=MEMORY),
        Tab("tcubetiling", Message("TCubeTiling"), show_struct),
    ),
    groups=SHARE_BORDERS,
)
