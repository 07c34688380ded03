from explorer.basics.messages import Message
from explorer.ui.tools.compare import show_comparison
from explorer.ui.tools.frame import show_tool_page

show_tool_page(
    Message("Compare two cases"),
    Message("Pin a case as A. Then change B in the sidebar to see the differences."),
    show_comparison,
)
