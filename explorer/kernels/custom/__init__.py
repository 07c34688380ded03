"""The user's own kernel, declared as buffers, accesses and formulas."""

from explorer.basics.messages import Message
from explorer.kernels.custom.definition import CustomKernel
from explorer.kernels.custom.fields import Problem, Tiling
from explorer.planning.kernel import Kernel, MenuEntry

KERNEL = Kernel(
    name="custom",
    title=Message("Your own kernel"),
    menu=MenuEntry("Debug", 20, Message("Declare your buffers and offsets, and check them.")),
    upstream=Message("the kernel that you declare"),
    default_chip="910B2",
    problem=Problem,
    tiling=Tiling,
    hardware_fields=("vectorCores", "cubeCores", "ubSize", "l1Size", "l0aSize", "l0bSize", "l0cSize"),
    has_host_tiler=False,
    work_unit=Message("elements moved to or from GM"),
    columns={"steps": Message("Number of tiles that this core runs.")},
    judged=lambda definition: definition.assumption,
    define=CustomKernel,
)
