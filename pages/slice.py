from explorer.kernels.slice.panels import PANELS
from explorer.ui.kernel_page import show_kernel_page, with_common_panels

# The window in x is the picture that says what a slice is, so it comes first.
show_kernel_page(
    "slice",
    "y = x[offsets : offsets + size] on every axis, copied through UB by the vector cores.",
    {**PANELS, **with_common_panels({})},
)
