from explorer.ui.masks.frame import show_masks_page

show_masks_page()
