from explorer.basics.messages import Message
from explorer.ui.tools.frame import SHAPED_KERNELS, show_tool_page
from explorer.ui.tools.tensors.page import show_tensors

show_tool_page(
    Message("Compare my tensors"),
    Message("Give an output and its golden to see which cores, steps and tails wrote the wrong values."),
    show_tensors,
    kernels=SHAPED_KERNELS,
)
