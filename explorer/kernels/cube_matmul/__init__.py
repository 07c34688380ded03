"""The Ascend C Matmul API, tiled by a TCubeTiling."""

from explorer.basics.messages import Message
from explorer.kernels.cube_matmul.choices import TUNABLE
from explorer.kernels.cube_matmul.definition import CubeMatmul
from explorer.kernels.cube_matmul.fields import Problem, Tiling
from explorer.kernels.cube_matmul.formulas import MEANINGS
from explorer.kernels.cube_matmul.runner import CubeMatmulRunner
from explorer.planning.kernel import Kernel, MenuEntry

KERNEL = Kernel(
    name="cube_matmul",
    title=Message("Cube matmul"),
    menu=MenuEntry("Explore", 15, Message("The Matmul API: view, check and change a TCubeTiling.")),
    upstream=Message("the Ascend C Matmul API, cannmirror/asc-devkit 0da921b9"),
    default_chip="910B2",
    modelled_archs=(2201,),
    problem=Problem,
    tiling=Tiling,
    has_full_sizes=True,
    hardware_fields=("cubeCores", "vectorCores", "l1Size", "l0aSize", "l0bSize", "l0cSize"),
    tunable=TUNABLE,
    work_unit=Message("elements of c"),
    columns=MEANINGS,
    runner=CubeMatmulRunner,
    define=CubeMatmul,
)
