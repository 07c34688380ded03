from explorer.basics.messages import Message
from explorer.ui.tools.compare import show_comparison
from explorer.ui.tools.frame import show_tool_page

show_tool_page(Message("Compare two cases"), Message("Pin a case as A, then change B on the left."), show_comparison)
