"""The Layouts page."""

from explorer.basics.messages import Message
from explorer.kernels.layout.panels.files import show_files
from explorer.kernels.layout.panels.names import show_names
from explorer.kernels.layout.panels.pairs import show_matrix_and_memory, show_misreading, show_two_layouts
from explorer.ui.kernel_page import KernelPage
from explorer.ui.options import Tab

PAGE = KernelPage(
    Message("Memory is one-dimensional. A layout defines the offset at which each element of a matrix is stored."),
    [
        Tab("matrix-and-memory", Message("Matrix and memory"), show_matrix_and_memory),
        Tab("two-layouts", Message("Two layouts"), show_two_layouts),
        Tab("written-as-read-as", Message("Written as, read as"), show_misreading),
        Tab("names", Message("Names"), show_names),
        Tab("your-data", Message("Your data"), show_files),
    ],
)
