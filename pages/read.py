from explorer.ui.read import show_read

show_read()
