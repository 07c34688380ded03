"""The FlashAttention page."""

from dataclasses import replace

from explorer.basics.messages import Message
from explorer.kernels.flash_attention.figures.requests import is_decode
from explorer.kernels.flash_attention.panels import tiles
from explorer.kernels.flash_attention.panels.details import show_pages, show_pipeline, show_run_info, show_shared_params
from explorer.kernels.flash_attention.panels.form import show_problem_form
from explorer.ui.kernel_page import CORES, FOOTPRINTS, FORMULAS, MEMORY, OFFSETS, RUN, TILING, WRITES, KernelPage
from explorer.ui.options import Tab

PAGE = KernelPage(
    Message("Computes softmax(Q·Kᵀ)·V tile by tile, so the full score matrix is never stored."),
    [
        # The scores of a decode are a single row, so it opens on the next view.
        Tab("tiles", Message("Tiles"), tiles.show_tiles, lambda page: not is_decode(page.definition), CORES.title),
        replace(CORES, title=Message("Load and tasks"), show=tiles.show_cores, group=CORES.title),
        Tab("pipeline", Message("Pipeline"), show_pipeline, group=CORES.title),
        replace(OFFSETS, show=tiles.show_offsets),
        Tab("runinfo", Message("RunInfo"), show_run_info, group=OFFSETS.group),
        FORMULAS,
        replace(FOOTPRINTS, show=tiles.show_footprints),
        WRITES,
        Tab("pages", Message("KV pages"), show_pages, lambda page: page.definition.shape.paged, MEMORY),
        RUN,
        replace(TILING, group=TILING.title),
        Tab("cvsharedparams", Message("CVSharedParams"), show_shared_params, group=TILING.title),
    ],
    problem_form=show_problem_form,
)
