"""The page Check my operator."""

from explorer.basics.messages import Message
from explorer.ui.kernel_page import CORES, FOOTPRINTS, OFFSETS, TILING, WRITES, KernelPage

PAGE = KernelPage(
    Message("Your own Ascend C source, traced on every core."), [CORES, OFFSETS, FOOTPRINTS, WRITES, TILING]
)
