"""Layouts: one matrix, and where each of its elements lies in memory."""

from explorer.basics.messages import Message
from explorer.kernels.layout.definition import COLUMNS, Packing
from explorer.kernels.layout.fields import Problem, Tiling
from explorer.kernels.layout.runner import PackingRunner
from explorer.planning.kernel import Kernel, MenuEntry

KERNEL = Kernel(
    name="layout",
    title=Message("Layouts"),
    menu=MenuEntry("Learn", 20, Message("Find where an element is stored in ND, Nz, Zz or Zn.")),
    upstream=Message("the formats of the Ascend C manual (asc-devkit 0da921b9) and of catlass 0dfcf9df"),
    default_chip="910B2",
    problem=Problem,
    tiling=Tiling,
    has_host_tiler=False,
    work_unit=Message("fractals"),
    columns=COLUMNS,
    runner=PackingRunner,
    define=Packing,
    is_tiled=False,
    bare_matrix="matrix",
)
