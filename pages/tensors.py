from explorer.basics.messages import Message
from explorer.ui.tools.frame import SHAPED_KERNELS, show_tool_page
from explorer.ui.tools.tensors.page import show_tensors

show_tool_page(
    Message("Compare my tensors"),
    Message("Upload an output and its golden to find the cores, steps and tails that wrote wrong values."),
    show_tensors,
    kernels=SHAPED_KERNELS,
)
