from explorer.ui.home import show_home

show_home()
