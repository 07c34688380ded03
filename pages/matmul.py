from explorer.kernels.matmul.panels import show_journey
from explorer.ui.kernel_page import show_kernel_page, with_common_panels

show_kernel_page(
    "matmul",
    "c = a · b in float16, staged from GM through L1 and L0 and back.",
    with_common_panels({"Journey": show_journey}),
    groups={"swizzle band border": "(swizzleDirection ? nIdx : mIdx) / swizzleOffset"},
)
