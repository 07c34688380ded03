from explorer.kernels.instruction.panels import PANELS, problem_form
from explorer.ui.kernel_page import show_kernel_page

show_kernel_page(
    "instruction",
    "One copy between two memories, element by element, from its real parameters.",
    PANELS,
    problem_form=problem_form,
)
