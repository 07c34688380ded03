"""One data-movement instruction, or one of the helpers in data_movers.h that issue them."""

from explorer.basics.messages import Message
from explorer.kernels.instruction.definition import InstructionCopy
from explorer.kernels.instruction.fields import Problem, Tiling
from explorer.kernels.instruction.runner import InstructionCopyRunner
from explorer.planning.kernel import Kernel, MenuEntry

KERNEL = Kernel(
    name="instruction",
    title=Message("Instructions"),
    menu=MenuEntry("Learn", 30, Message("What DataCopy, Nd2Nz or Fixpipe does with your parameters.")),
    upstream=Message("the Ascend C manual (asc-devkit 0da921b9) and data_movers.h"),
    default_chip="910B2",
    problem=Problem,
    tiling=Tiling,
    hardware_fields=("ubSize", "l1Size", "l0aSize", "l0bSize", "l0cSize"),
    has_host_tiler=False,
    work_unit=Message("instructions"),
    columns={
        "srcStart": Message("Where this call's source tensor starts, in elements."),
        "dstStart": Message("Where this call's destination tensor starts, in elements."),
    },
    runner=InstructionCopyRunner,
    define=InstructionCopy,
    is_tiled=False,
)
