from explorer.kernels.custom import panels
from explorer.ui.kernel_page import show_kernel_page, with_common_panels

common = {title: panel for title, panel in with_common_panels({}).items() if title not in ("Run", "Formulas", "Tiling")}
show_kernel_page(
    "custom",
    "Declare what each block reads and writes, starting from a preset. There is no arithmetic, so nothing is run.",
    {"Declare": panels.show_declaration, **common, "Types": panels.show_types},
    problem_form=panels.show_problem_form,
    rescue=panels.show_rescue,
)
