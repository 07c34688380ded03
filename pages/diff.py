from explorer.basics.messages import Message
from explorer.ui.tools.frame import show_tool_page
from explorer.ui.tools.offsets.page import show_diff

show_tool_page(
    Message("Compare my offsets"), Message("Holds what your kernel printed against the case on the left."), show_diff
)
