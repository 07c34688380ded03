from explorer.ui.gallery import show_gallery

show_gallery()
