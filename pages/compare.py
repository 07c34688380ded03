from explorer.ui.panels.comparing import show_comparison
from explorer.ui.tool_page import show_tool_page

show_tool_page("Compare two cases", "Pin a case as A, then change B on the left.", show_comparison)
