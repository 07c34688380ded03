"""Slice: a window of an N-d tensor, copied by one of eight kernels."""

from explorer.basics.messages import Message
from explorer.kernels.slice.definition import Slice
from explorer.kernels.slice.fields import Problem, Tiling
from explorer.kernels.slice.formulas import COLUMNS
from explorer.kernels.slice.runner import SliceRunner
from explorer.kernels.slice.structs import STRUCTS
from explorer.planning.kernel import Kernel, MenuEntry

KERNEL = Kernel(
    name="slice",
    title=Message("Slice"),
    menu=MenuEntry("Explore", 30, Message("Merged axes, tails and every tiling key.")),
    upstream=Message("Slice, hicann/ops-math c4193324"),
    default_chip="950PR_9589",
    modelled_archs=(3510,),
    problem=Problem,
    tiling=Tiling,
    hardware_fields=("vectorCores", "ubSize"),
    tunable={"blkIndex": 1, "blkFactor": 1, "ubIndex": 1, "ubFactor": 1},
    work_unit=Message("elements of y"),
    columns=COLUMNS,
    structs=STRUCTS,
    runner=SliceRunner,
    define=Slice,
)
