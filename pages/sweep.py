from explorer.basics.messages import Message
from explorer.ui.tools.frame import show_tool_page
from explorer.ui.tools.sweep import show_sweep

show_tool_page(
    Message("Sweep"),
    Message("Plan every combination of one or two fields, and see which tilings are worth trying."),
    show_sweep,
)
