from explorer.ui.tools.logs.page import show_read

show_read()
