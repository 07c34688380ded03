from explorer.ui.tools.frame import TILED_KERNELS, show_tool_page
from explorer.ui.tools.tensors.page import show_tensors

show_tool_page(
    "Compare my tensors",
    "Give an output and its golden to see which cores, steps and tails wrote the wrong values.",
    show_tensors,
    kernels=[*TILED_KERNELS, "layout"],
)
