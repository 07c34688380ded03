from explorer.ui.kernel_page import show_kernel_page, with_common_panels
from explorer.ui.panels.sparse_matmul import PANELS

show_kernel_page(
    "sparse_matmul",
    "y = x · weightᵀ in int8, with a weight that keeps two of every four values, scaled to bfloat16.",
    with_common_panels(PANELS),
    groups={"L2 tile border": "mTileIndex * nTileCntL2 + nTileIndex"},
)
