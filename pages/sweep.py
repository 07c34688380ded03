from explorer.basics.messages import Message
from explorer.ui.tools.frame import show_tool_page
from explorer.ui.tools.sweep import show_sweep

show_tool_page(
    Message("Sweep"),
    Message("Plan many tilings or shapes at once, and see which tiling to try first."),
    show_sweep,
)
