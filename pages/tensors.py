from explorer.basics.messages import Message
from explorer.planning.registry import all_kernels
from explorer.ui.tools.frame import TILED_KERNELS, show_tool_page
from explorer.ui.tools.tensors.page import show_tensors

show_tool_page(
    Message("Compare my tensors"),
    Message("Give an output and its golden to see which cores, steps and tails wrote the wrong values."),
    show_tensors,
    kernels=[*TILED_KERNELS, *(kernel.name for kernel in all_kernels() if kernel.bare_matrix)],
)
