"""The FlashAttention page."""

from dataclasses import replace

from explorer.basics.messages import Message
from explorer.kernels.flash_attention.panels import tiles
from explorer.kernels.flash_attention.panels.details import show_pages, show_pipeline, show_run_info, show_shared_params
from explorer.kernels.flash_attention.panels.form import show_problem_form
from explorer.ui.kernel_page import CORES, FOOTPRINTS, FORMULAS, OFFSETS, RUN, TILING, WRITES, KernelPage
from explorer.ui.options import Tab

PAGE = KernelPage(
    Message("softmax(Q·Kᵀ)·V, tile by tile, without ever storing all scores."),
    [
        replace(CORES, show=tiles.show_cores),
        replace(OFFSETS, show=tiles.show_offsets),
        replace(FOOTPRINTS, show=tiles.show_footprints),
        WRITES,
        Tab("runinfo", Message("RunInfo"), show_run_info),
        Tab("pages", Message("Pages"), show_pages, lambda page: page.definition.shape.paged),
        Tab("pipeline", Message("Pipeline"), show_pipeline),
        Tab("cvsharedparams", Message("CVSharedParams"), show_shared_params),
        RUN,
        FORMULAS,
        TILING,
    ],
    problem_form=show_problem_form,
)
