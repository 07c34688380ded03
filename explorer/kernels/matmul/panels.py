"""The matmul's own tabs: one tile's journey through the core, and the formulas of both loops."""

import textwrap

import streamlit as st

from explorer.basics.errors import quoted
from explorer.basics.messages import Message, sentences, tr
from explorer.basics.parsing import parse_int
from explorer.kernels.matmul.calls import Mmad
from explorer.kernels.matmul.definition import Matmul
from explorer.kernels.matmul.figures import buffer_view
from explorer.kernels.matmul.journey import Journey
from explorer.ui.kernel_page import KernelPage, common_tabs
from explorer.ui.options import Tab
from explorer.ui.page import Page
from explorer.ui.panels.selection import show_picker
from explorer.ui.widgets import bound, show_formula

_PLAYING, _JUST_DRAWN = "matmul-playing", "matmul-just-drawn"
_SECONDS_PER_INSTRUCTION = 1.2
_CALL_COLUMNS, _CALL_HEIGHT = 110, 145
# By the buffer that is written: the helper, what it does, and the formulas behind its arguments.
_STAGES = {
    "aL1": (
        "Gm2L1_Nd2Nz",
        Message("One L1 step of a is copied from GM to L1 and converted to Nz."),
        ("gmOffsetA", "kActual"),
    ),
    "bL1": (
        "Gm2L1_Nd2Nz",
        Message("One L1 step of b is copied from GM to L1 and converted to Nz."),
        ("gmOffsetB", "kRound"),
    ),
    "aL0": (
        "L12L0_Nz2Zz",
        Message("One L0 step of a is copied from L1 to L0A in whole fractals."),
        ("l1OffsetA", "kPartRound"),
    ),
    "bL0": (
        "L12L0_Nz2Zn",
        Message("One L0 step of b is copied from L1 to L0B, and each fractal is transposed."),
        ("l1OffsetB", "kPartRound"),
    ),
    "cL0": (
        "",
        Message("The cube unit multiplies L0A by L0B, and the result goes to L0C."),
        ("mmadM", "mmadK", "initC"),
    ),
    "c": ("L0C2Gm_Nz2Nd", Message("The tile is copied from L0C to GM as float16, without its padding."), ("offsetC",)),
}


def show_journey(page: Page[Matmul]) -> None:
    if not (selection := page.selection):
        return
    left, right = st.columns([2, 3], vertical_alignment="bottom")
    with left:
        show_picker(page, selection)
    journey = Journey(page.definition, selection.row, _linked_number(page) - 1)
    with right:
        _show_controls(page, journey.position + 1, len(journey.program))
    with st.container(key="journey-call"):
        st.text(_headline(journey))
        # A fixed height keeps the pictures in place from one instruction to the next.
        with st.container(height=_CALL_HEIGHT, border=False):
            show_formula(_call_text(journey))
    for names in (("a", "aL1", "aL0"), ("b", "bL1", "bL0"), ("", "c", "cL0")):
        for column, name in zip(st.columns(3), names, strict=True):
            with column:
                if name:
                    page.chart(f"journey.{name}", buffer_view(journey, name, page.zoom(f"journey.{name}")))
                else:
                    _show_key()


def _show_key() -> None:
    st.caption(
        tr(
            "Data moves from left to right into L0A and L0B, then down into L0C, and back to GM. The inputs are "
            "diagonal stripes with values from 1 to 7; darker means larger. Each on-chip buffer is drawn as the "
            "matrix that it holds, and **the number on a 16 × 16 fractal is its position in memory**. Poison is stale "
            "memory, simulated as NaN. Thick frames mark what this instruction read and wrote. Point at an element to "
            "see its offset and where it came from. Drag a box to zoom."
        )
    )


def _linked_number(page: Page[Matmul]) -> int:
    text = page.state.view.get("instruction", "1")
    try:
        return parse_int(text)
    except ValueError:
        st.text(
            tr("The link's instruction, {text}, is not a number, so the first instruction is shown.", text=quoted(text))
        )
        return 1


def _show_controls(page: Page[Matmul], number: int, count: int) -> None:
    def go_to(target: int, play: bool = False) -> None:
        st.session_state[_PLAYING] = play
        page.state.show(instruction=target)

    playing = st.session_state[_PLAYING] = st.session_state.get(_PLAYING, False) and number < count
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.button(tr("Back"), on_click=go_to, args=(number - 1,), disabled=number == 1)
        st.button(tr("Next"), on_click=go_to, args=(number + 1,), disabled=number == count, type="primary")
        start = number if number < count else 1
        st.button(tr("Pause") if playing else tr("Play"), on_click=go_to, args=(start, not playing), key="matmul-play")
        meaning = tr("The tile's instructions in program order. The pictures show the buffers just after this one.")
        st.slider(tr("Instruction"), 1, count, help=meaning, **bound("matmul-instruction", number, go_to))

    @st.fragment(run_every=_SECONDS_PER_INSTRUCTION)
    def advance() -> None:
        # A fragment also runs with the page that declares it; only its timer may move on.
        if not st.session_state.pop(_JUST_DRAWN, False) and st.session_state[_PLAYING]:
            go_to(number + 1, play=True)
            st.rerun()

    if playing:
        st.session_state[_JUST_DRAWN] = True
        advance()


def _headline(journey: Journey) -> str:
    row, target = journey.current.row, journey.current.target.buffer
    at = {"number": journey.position + 1, "count": len(journey.program)}
    slab, part = (int(journey.slices[name][row]) for name in ("slab", "slice"))
    if target == "c":
        where = Message("Instruction {number} of {count}.", **at)
    elif target in ("aL1", "bL1"):
        where = Message("Instruction {number} of {count}, L1 step {slab}.", slab=slab, **at)
    else:
        where = Message(
            "Instruction {number} of {count}, L1 step {slab}, L0 step {slice}.", slab=slab, slice=part, **at
        )
    return sentences(where, _STAGES[target][1]).render()


def _call_text(journey: Journey) -> str:
    (row, sources, target, _), operation = journey.current, journey.operation
    helper, _, names = _STAGES[target.buffer]
    # A call has spaces only between its arguments, so it never breaks inside one.
    lines = textwrap.wrap(operation.text(), _CALL_COLUMNS, subsequent_indent="    ")
    if not isinstance(operation, Mmad):
        if target.buffer == "aL0" and journey.layout("aL0").name == "Nz":
            helper = tr("Nz to Nz for the 950")
        route = f"{helper}: " + " → ".join(f"{access.buffer}[{access.box.offset}]" for access in (*sources, target))
        if operation.count != 1:
            route = tr(
                "{route}, issued {count} times; each time the source advances by {source} elements and the "
                "destination by {target}",
                route=route,
                count=operation.count,
                source=operation.source_step,
                target=operation.target_step,
            )
        lines.append(f"// {route}")
    explained = (f"{name} = {journey.slices.explain(name, row)}" for name in names)
    return "\n".join([*lines, *(f"// {line}" for line in explained)])


PAGE = KernelPage(
    Message(
        "A step-by-step lesson: c = a · b in float16, with data moving from GM through L1 and L0 and back. For the "
        "tiling of the Matmul API, use the Cube matmul page."
    ),
    common_tabs(Tab("journey", Message("Data flow"), show_journey)),
    groups={Message("swizzle band border"): "(swizzleDirection ? nIdx : mIdx) / swizzleOffset"},
)
