from explorer.basics.messages import Message
from explorer.ui.tools.frame import show_tool_page
from explorer.ui.tools.offsets.page import show_diff

show_tool_page(
    Message("Compare my offsets"),
    Message("Compares the values that your kernel printed with the plan of the case in the sidebar."),
    show_diff,
)
