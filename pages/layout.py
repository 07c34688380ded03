from explorer.ui.kernel_page import show_kernel_page
from explorer.ui.panels import layout, layout_files, layout_names

show_kernel_page(
    "layout",
    "Memory is one line of addresses; a layout says where each element of a matrix lies on it.",
    {
        "Matrix and memory": layout.show_matrix_and_memory,
        "Two layouts": layout.show_two_layouts,
        "Written as, read as": layout.show_misreading,
        "Names": layout_names.show_names,
        "Your data": layout_files.show_files,
    },
)
