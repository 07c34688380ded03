from explorer.ui.kernel_page import show_kernel_page, with_common_panels
from explorer.ui.panels import custom

common = {title: panel for title, panel in with_common_panels({}).items() if title not in ("Run", "Formulas", "Tiling")}
show_kernel_page(
    "custom",
    "Declare what each block reads and writes, starting from a preset. There is no arithmetic, so nothing is run.",
    {"Declare": custom.show_declaration, **common, "Types": custom.show_types},
    problem_form=custom.show_problem_form,
    rescue=custom.show_rescue,
)
