from explorer.kernels.layout.panels import files, names, pairs
from explorer.ui.kernel_page import show_kernel_page

show_kernel_page(
    "layout",
    "Memory is one line of addresses; a layout says where each element of a matrix lies on it.",
    {
        "Matrix and memory": pairs.show_matrix_and_memory,
        "Two layouts": pairs.show_two_layouts,
        "Written as, read as": pairs.show_misreading,
        "Names": names.show_names,
        "Your data": files.show_files,
    },
)
