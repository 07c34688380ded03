"""The user's own Ascend C operator, compiled and traced in a sandbox."""

from explorer.basics.messages import Message
from explorer.kernels.source.definition import TracedOperator
from explorer.kernels.source.fields import Problem, TilingFields
from explorer.kernels.source.running.runner import SourceRunner
from explorer.kernels.source.summary import kept_bytes, what_was_judged
from explorer.planning.kernel import Kernel, MenuEntry

KERNEL = Kernel(
    name="source",
    title=Message("Check my operator"),
    menu=MenuEntry("Debug", 0, Message("Drop your Ascend C source code, enter a shape, and find the faulty line.")),
    upstream=Message("the Ascend C manual (asc-devkit 0da921b9)"),
    default_chip="910B2",
    problem=Problem,
    tiling=TilingFields,
    define=TracedOperator,
    runner=SourceRunner,
    hardware_fields=("vectorCores", "ubSize"),
    work_unit=Message("elements moved to or from GM"),
    runs_user_code=True,
    kept_bytes=kept_bytes,
    judged=what_was_judged,
    invitation=Message(
        "Drop your Ascend C source code and enter a shape. See which elements each core accesses, and which line is "
        "wrong."
    ),
    columns={
        "line": Message("The source line of the write that ends this tile, or 0 if there is none."),
        "isTail": Message("1 if this tile writes fewer elements than the largest tile."),
    },
)
