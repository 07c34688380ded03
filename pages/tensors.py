from explorer.ui.panels.tensors import show_tensors
from explorer.ui.tool_page import TILED_KERNELS, show_tool_page

show_tool_page(
    "Compare my tensors",
    "Give an output and its golden to see which cores, steps and tails wrote the wrong values.",
    show_tensors,
    kernels=[*TILED_KERNELS, "layout"],
)
