"""The command that compares an output with its golden."""

from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.analysis.tensors.comparison import compare_tensors
from explorer.analysis.tensors.options import Options
from explorer.basics.command_line import AsJson, described, finish
from explorer.basics.messages import Message
from explorer.cli.common import CaseFile, command

_OUTPUT_HELP = Message("The kernel's output: a .npy file, raw bytes, or a log with DumpTensor text.")
_GOLDEN_HELP = Message("The expected output: a .npy file, raw bytes, or a log with DumpTensor text.")


def _option(name: str, metavar: str) -> Any:
    return typer.Option(metavar=metavar, help=Options.model_fields[name].description)


@command
@described(
    Message("Compare an output with its golden, and find the cores, steps and tails that wrote the wrong elements.")
)
def tensors(
    case: CaseFile,
    output: Annotated[Path, typer.Argument(metavar="OUTPUT", help=_OUTPUT_HELP)],
    golden: Annotated[Path, typer.Argument(metavar="GOLDEN", help=_GOLDEN_HELP)],
    buffer: Annotated[str | None, _option("buffer", "NAME")] = None,
    rtol: Annotated[str | None, _option("rtol", "X")] = None,
    atol: Annotated[str | None, _option("atol", "X")] = None,
    dtype: Annotated[str | None, _option("dtype", "TYPE")] = None,
    golden_dtype: Annotated[str | None, _option("golden_dtype", "TYPE")] = None,
    layout: Annotated[str | None, _option("layout", "NAME")] = None,
    golden_layout: Annotated[str | None, _option("golden_layout", "NAME")] = None,
    pitch: Annotated[str | None, _option("pitch", "N")] = None,
    start: Annotated[str | None, _option("start", "N")] = None,
    dump: Annotated[str | None, _option("dump", "N")] = None,
    golden_dump: Annotated[str | None, _option("golden_dump", "N")] = None,
    as_json: AsJson = False,
) -> None:
    options = {"buffer": buffer, "rtol": rtol, "atol": atol, "pitch": pitch, "start": start}
    options |= {"dtype": dtype, "layout": layout, "dump": dump}
    options |= {"golden_dtype": golden_dtype, "golden_layout": golden_layout, "golden_dump": golden_dump}
    found = compare_tensors(case, output, golden, **options)
    result = {
        "buffer": found.buffer.name,
        "complete": found.compared == found.buffer.size,
        "compared": found.compared,
        "wrong": found.wrong,
        "first": found.first,
        "cores": found.blocks["core"].unique().tolist(),
        "blocks": found.blocks.to_dict("records") if as_json else [],
        "explanations": found.explanations,
        "summary": found.summary(),
        "notes": found.notes,
    }
    if found.lines:
        result["lines"] = found.lines
    finish(found.ok, as_json, result, [*found.summary(), *found.notes])
