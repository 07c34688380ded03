"""The command that checks an operator's source."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.basics.command_line import AsJson, described, finish, named_values, write_file
from explorer.basics.errors import CaseError, quoted
from explorer.basics.messages import Message, Series
from explorer.basics.quantities import finding_count
from explorer.core.cases.document import case_json
from explorer.core.findings import errors_in
from explorer.kernels.source.building.diagnostics import SourceError
from explorer.kernels.source.definition import TracedOperator
from explorer.kernels.source.reading import case_of, files_with_headers
from explorer.planning.plan import Plan
from explorer.planning.registry import plan

_TENSOR_HELP = Message(
    "A tensor, such as x=1001x777:float16. If the operator has no definition, add :output for each output."
)
_FIELD_HELP = Message(
    "Override a tiling field, blockDim or tilingKey. For a field of a nested struct, write outer.inner=V."
)


def _tensor(name: str, text: str) -> dict[str, Any]:
    """SHAPE:DTYPE:output, where each part may be left out."""
    shape, *words = (part.strip() for part in text.split(":"))
    dtypes = [word for word in words if word and word != "output"]
    if len(dtypes) > 1:
        reason = Message(
            "expected NAME=SHAPE:DTYPE or NAME=SHAPE:DTYPE:output, not {value}", value=quoted(f"{name}={text}")
        )
        raise CaseError("--tensor", reason)
    fields = {"shape": shape, "dtype": "".join(dtypes), "output": "output" in words}
    return {field: value for field, value in fields.items() if value}


def _tiling(settings: dict[str, str]) -> dict[str, Any]:
    tiling: dict[str, Any] = {}
    for name, value in settings.items():
        if any(other.startswith(f"{name}.") for other in settings):
            raise CaseError("--set", Message("{name} is given both as a value and as a struct", name=quoted(name)))
        section, (*outer, last) = tiling, name.split(".")
        for part in outer:
            section = section.setdefault(part, {})
        # A whole number is stored as one, so that a sweep can vary it.
        section[last] = int(value) if re.fullmatch(r"\s*(0|-?[1-9][0-9]{0,19})\s*", value) else value
    return tiling


def _judged(planned: Plan[TracedOperator]) -> Message:
    launch = planned.definition.launch
    tensors = [
        f"{one.name}={'x'.join(map(str, one.shape)) or '[]'}:{one.dtype}"
        for one in launch.operands.values()
        if one.shape is not None
    ]
    unshaped = [one for one in launch.buffers if one.shape is None and one.name in launch.operands]
    return Message(
        "{entry} on {chip} with {tensors}: {used} of {available} cores, {findings}",
        entry=planned.definition.operator.entry.name,
        chip=planned.hardware.chip,
        tensors=", ".join([*tensors, *(f"{one.name}={one.byte_size} B" for one in unshaped)]) or Message("no shapes"),
        used=launch.core_count,
        available=planned.usage.cores_available,
        findings=finding_count(len(planned.check())),
    )


def _fail(error: SourceError, as_json: bool) -> None:
    line = Series(" ", [f"{error.file}:{error.line}:", Series("", [Message("error"), ":"]), error.cause])
    details = {"field": error.field, "message": error.cause, "file": error.file, "line": error.line}
    finish(False, as_json, {"error": details}, [line], failure=2)


@described(Message("Compile an Ascend C operator, trace every core, and print each finding with its file and line."))
def trace(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help=Message("The operator's folder, a zip, or one source file."))
    ],
    tensors: Annotated[
        list[str] | None, typer.Option("--tensor", "-t", metavar="NAME=SHAPE:DTYPE", help=_TENSOR_HELP)
    ] = None,
    attributes: Annotated[
        list[str] | None, typer.Option("--attr", "-a", metavar="NAME=V", help=Message("An attribute of the operator."))
    ] = None,
    settings: Annotated[list[str] | None, typer.Option("--set", "-s", metavar="FIELD=V", help=_FIELD_HELP)] = None,
    entry: Annotated[
        str | None, typer.Option(metavar="NAME", help=Message("The kernel function, if there are several."))
    ] = None,
    chip: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=Message("The chip. The default is the one in the operator's definition, or else 910B2."),
        ),
    ] = None,
    defines: Annotated[
        list[str] | None, typer.Option("--define", "-D", metavar="NAME[=V]", help=Message("A macro for the compiler."))
    ] = None,
    include: Annotated[
        list[Path] | None,
        typer.Option("--include", "-I", metavar="FOLDER", help=Message("A folder with additional headers.")),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="CASE", help=Message("Write the case here."))
    ] = None,
    as_json: AsJson = False,
) -> None:
    given = {name: _tensor(name, text) for name, text in named_values(tensors or [], "--tensor").items()}
    macros = {name: value if equals else "1" for name, equals, value in (one.partition("=") for one in defines or [])}
    attrs, tiling = named_values(attributes or [], "--attr"), _tiling(named_values(settings or [], "--set"))
    try:
        case = case_of(
            files_with_headers(path, include or []),
            entry,
            chip=chip,
            defines=macros or None,
            tensors=given,
            attrs=attrs,
        )
        planned = plan(case | {"tiling": tiling})
    except SourceError as error:
        if error.file:
            _fail(error, as_json)
        raise
    if output:
        write_file(output, (case_json(planned.clean_case, indent=2) + "\n").encode(), "--output")
    findings, heading = planned.traced_findings(), _judged(planned)
    result = {"summary": heading, "tiling": planned.tiling, "findings": [asdict(finding) for finding in findings]}
    finish(not errors_in(findings), as_json, result, [heading, *findings])


COMMANDS = [trace]
