from explorer.ui.panels.diff import show_diff
from explorer.ui.tool_page import show_tool_page

show_tool_page("Compare my offsets", "Holds what your kernel printed against the case on the left.", show_diff)
