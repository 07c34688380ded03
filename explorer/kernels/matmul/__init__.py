"""A tiled float16 matmul, made of the helpers in data_movers.h and Mmad."""

from explorer.basics.messages import Message
from explorer.kernels.matmul.definition import Matmul
from explorer.kernels.matmul.fields import MEANINGS, Problem, Tiling
from explorer.kernels.matmul.runner import MatmulRunner
from explorer.planning.kernel import Kernel, MenuEntry

KERNEL = Kernel(
    name="matmul",
    title=Message("Matmul"),
    menu=MenuEntry("Learn", 35, Message("A lesson: follow a tile from GM through L1 and L0, step by step.")),
    upstream=Message("the helpers of data_movers.h in the loops of hicann/catlass 0dfcf9df"),
    default_chip="910B2",
    problem=Problem,
    tiling=Tiling,
    hardware_fields=("cubeCores", "l1Size", "l0aSize", "l0bSize", "l0cSize"),
    has_host_tiler=False,
    tunable={"l1M": 16, "l1N": 16, "l1K": 16, "l0K": 16, "stages": 1, "swizzleOffset": 1, "swizzleDirection": 1},
    work_unit=Message("elements of c"),
    columns=MEANINGS,
    runner=MatmulRunner,
    define=Matmul,
)
