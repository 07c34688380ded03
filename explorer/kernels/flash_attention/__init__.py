"""FlashAttention, for training and inference."""

from explorer.basics.messages import Message
from explorer.kernels.flash_attention.definition import define_attention
from explorer.kernels.flash_attention.fields import Problem, Tiling
from explorer.kernels.flash_attention.host_checks import MODELLED_ARCHS
from explorer.kernels.flash_attention.meanings import MEANINGS
from explorer.kernels.flash_attention.runner import FlashAttentionRunner
from explorer.planning.kernel import Kernel, MenuEntry

KERNEL = Kernel(
    name="flash_attention",
    title=Message("FlashAttention"),
    menu=MenuEntry("Explore", 40, Message("Training and inference, with paged KV and FlashDecode.")),
    upstream=Message("util_regbase.h and the arch35 kernels of cannmirror/ops-transformer eb63b142"),
    default_chip="950PR_9579",
    problem=Problem,
    tiling=Tiling,
    hardware_fields=("cubeCores", "l2Size"),
    tunable={"s1BaseSize": 16, "s2BaseSize": 16, "coreNum": 1, "splitCoreMode": 1, "splitKVNum": 1},
    work_unit=Message("scores"),
    modelled_archs=MODELLED_ARCHS,
    columns=MEANINGS,
    runner=FlashAttentionRunner,
    define=define_attention,
)
