"""The kernels whose problem needs more than a plain form."""

from explorer.ui.panels import attention_form, custom
from explorer.ui.sidebar import ProblemForm

PROBLEM_FORMS: dict[str, ProblemForm] = {
    "flash_attention": attention_form.show_problem_form,
    "custom": custom.show_problem_form,
}
