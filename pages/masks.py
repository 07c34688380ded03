from explorer.kernels.flash_attention.panels.masks.frame import show_masks_page

show_masks_page()
