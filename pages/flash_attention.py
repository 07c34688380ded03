from explorer.kernels.flash_attention.panels.form import show_problem_form
from explorer.kernels.flash_attention.panels.tabs import AttentionTabs
from explorer.ui.kernel_page import show_kernel_page

show_kernel_page(
    "flash_attention",
    "softmax(Q·Kᵀ)·V, tile by tile, without ever storing all scores.",
    AttentionTabs(),
    problem_form=show_problem_form,
)
