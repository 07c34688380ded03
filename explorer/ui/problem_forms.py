"""The kernels whose problem needs more than a plain form."""

from explorer.kernels.custom import panels
from explorer.kernels.flash_attention.panels import form as attention_form
from explorer.ui.sidebar import ProblemForm

PROBLEM_FORMS: dict[str, ProblemForm] = {
    "flash_attention": attention_form.show_problem_form,
    "custom": panels.show_problem_form,
}
