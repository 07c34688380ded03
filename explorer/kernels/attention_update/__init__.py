"""AttentionUpdate: merges attention outputs that were computed over separate parts of the keys."""

from explorer.basics.messages import Message
from explorer.kernels.attention_update.definition import COLUMNS, AttentionUpdate
from explorer.kernels.attention_update.fields import STRUCT, Problem, Tiling
from explorer.kernels.attention_update.runner import AttentionUpdateRunner
from explorer.planning.kernel import Kernel, MenuEntry

KERNEL = Kernel(
    name="attention_update",
    title=Message("AttentionUpdate"),
    menu=MenuEntry("Explore", 50, Message("Merging partial attention results.")),
    upstream=Message("the Ascend 950 tiler of AttentionUpdate, hicann/ops-transformer 6105ab50"),
    default_chip="950PR_9589",
    modelled_archs=(3510,),
    problem=Problem,
    tiling=Tiling,
    hardware_fields=("vectorCores", "ubSize"),
    tunable={"usedCoreNum": 1, "perCoreCount": 1, "perCorePerLoopCount": 1, "bshInLoop": 1},
    work_unit=Message("rows"),
    columns=COLUMNS,
    structs=(STRUCT,),
    runner=AttentionUpdateRunner,
    define=AttentionUpdate,
)
