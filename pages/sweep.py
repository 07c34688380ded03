from explorer.ui.panels.sweeping import show_sweep
from explorer.ui.tool_page import show_tool_page

show_tool_page(
    "Sweep", "Plan every combination of one or two fields, and see which tilings are worth trying.", show_sweep
)
