from explorer.ui.kernel_page import show_kernel_page
from explorer.ui.panels.attention_form import show_problem_form
from explorer.ui.panels.attention_tabs import AttentionTabs

show_kernel_page(
    "flash_attention",
    "softmax(Q·Kᵀ)·V, tile by tile, without ever storing all scores.",
    AttentionTabs(),
    problem_form=show_problem_form,
)
