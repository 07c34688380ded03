from explorer.ui.panels.shrinking import show_shrinking
from explorer.ui.tool_page import show_tool_page

show_tool_page(
    "Smallest failing shape",
    "A bug is easiest to see in the smallest shape that has it, beside a shape that hides it.",
    show_shrinking,
)
