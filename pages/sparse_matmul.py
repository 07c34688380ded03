from explorer.kernels.sparse_matmul.panels import PANELS
from explorer.ui.kernel_page import show_kernel_page, with_common_panels

show_kernel_page(
    "sparse_matmul",
    "y = x · weightᵀ in int8, with a weight that keeps two of every four values, scaled to bfloat16.",
    with_common_panels(PANELS),
    groups={"L2 tile border": "mTileIndex * nTileCntL2 + nTileIndex"},
)
