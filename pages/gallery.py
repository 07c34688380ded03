from explorer.learn.gallery.page import show_gallery

show_gallery()
