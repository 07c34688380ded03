from explorer.basics.messages import Message
from explorer.ui.tools.frame import SHAPED_KERNELS, show_tool_page
from explorer.ui.tools.shrink import show_shrinking

show_tool_page(
    Message("Smallest failing shape"),
    Message("A bug is easiest to see in the smallest shape that has it, beside a shape that hides it."),
    show_shrinking,
    kernels=SHAPED_KERNELS,
)
