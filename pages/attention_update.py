from explorer.kernels.attention_update.panels import PANELS
from explorer.ui.kernel_page import show_kernel_page, with_common_panels

show_kernel_page(
    "attention_update",
    "Merges attention outputs from sp parts of the keys, weighting each part by its log-sum-exp.",
    with_common_panels(PANELS),
    groups={"outer pass border": "core * Max(perCoreLoops, lastCoreLoops) + bshUbLoopNum"},
)
