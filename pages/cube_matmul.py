from explorer.ui.kernel_page import show_kernel_page

show_kernel_page("cube_matmul")
