from explorer.kernels.source.panels import show_source_page

show_source_page()
