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
    menu=MenuEntry("Debug", 0, Message("Drop your Ascend C source, type a shape, and see the faulty line.")),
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
        "Drop your Ascend C source and type a shape. See which core touches what, and the line that is wrong."
    ),
    columns={
        "line": Message("The line of the write that ends this block, or 0."),
        "isTail": Message("1 if this block writes less than the largest one."),
    },
)
