from explorer.basics.messages import Message
from explorer.ui.tools.frame import SHAPED_KERNELS, show_tool_page
from explorer.ui.tools.shrink import show_shrinking

show_tool_page(
    Message("Probe and shrink"),
    Message(
        "Find the smallest shape that has the same error as this case, and a similar shape that passes. A bug is "
        "easier to understand when you compare the two."
    ),
    show_shrinking,
    kernels=SHAPED_KERNELS,
)
