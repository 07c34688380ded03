"""FlashAttention's form shows the fields that the path, the layout and the mode read, and any that are set."""

from typing import Any

from explorer.kernels.flash_attention.fields import MODE_NAMES, Problem
from explorer.kernels.flash_attention.heads import API_NAMES, Heads
from explorer.kernels.flash_attention.shape import INFERENCE_ONLY, TRAINING_ONLY
from explorer.kernels.flash_attention.tiler import INFERENCE_FIELDS, TRAINING_FIELDS
from explorer.planning.plan import Plan
from explorer.ui.form import Form

_LENGTHS = "actualSeqQlen", "actualSeqKvlen"
_DERIVED = "bSize", "dSizeV", "scaleValue", "paBlockNumSum", *Heads._fields


def show_problem_form(form: Form, plan: Plan[Any] | None) -> None:
    def typed(name: str) -> str:
        value = form.state.value(("problem", name))
        return str(Problem.model_fields[name].default if value is None else value).strip().lower()

    training, packed, mode = typed("path") == "train", typed("layout") == "tnd", typed("sparseMode")
    unread = [*(INFERENCE_ONLY if training else TRAINING_ONLY)]
    unread += ["bSize", "s1Size", "s2Size"] if packed else _LENGTHS * training
    unread += ["preTokens", "nextTokens"] * (mode in ("2", "3")) + ["prefix"] * (mode not in ("5", "6"))
    form.unread |= {("problem", name) for name in unread}
    form.unread |= {("tiling", name) for name in (INFERENCE_FIELDS if training else TRAINING_FIELDS)}
    name_the_modes(form)
    pair_the_heads(form)
    derived = {**plan.log.blocks.formulas.constants, **plan.tiling} if plan else {}
    derived = {name: derived.get(name) for name in _DERIVED}
    form.section(("problem",), Problem, derived, unfolded=_LENGTHS if packed else ())


def pair_the_heads(form: Form) -> None:
    form.replaces |= {("problem", api): ("problem", tiling) for tiling, api in API_NAMES.items()}


def name_the_modes(form: Form) -> None:
    form.option_names["problem", "sparseMode"] = {str(code): name for code, name in enumerate(MODE_NAMES)}
