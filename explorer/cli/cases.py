"""The commands that work on one case: check, blocks and run."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from explorer.basics.command_line import AsJson, described, finish, write_file
from explorer.basics.limits import DEFAULT_RUN_BYTES
from explorer.basics.messages import Message, Series
from explorer.basics.quantities import finding_count
from explorer.cli.common import CaseFile, Settings, case_with, command
from explorer.core.findings import errors_in
from explorer.core.running.arrays import load_input, npy_bytes
from explorer.planning.registry import plan


@command
@described(Message("Check a case and list its errors and warnings. No tensor is allocated."))
def check(case: CaseFile, settings: Settings = None, as_json: AsJson = False) -> None:
    planned = plan(case_with(case, settings))
    findings, usage, blocks = planned.traced_findings(), planned.usage, planned.log.blocks
    verdict = [
        Message("{used} of {available} cores", used=usage.cores_used, available=usage.cores_available),
        blocks.unit.counted(blocks.count),
        Message("balance {balance:.0%}", balance=usage.balance),
        *(Message("{space} {fill:.0%} full", space=space, fill=fill) for space, fill in usage.fill.items()),
        finding_count(len(findings)),
    ]
    result = {"tiling": planned.tiling, "findings": [asdict(finding) for finding in findings]}
    heading = Message(
        "{kernel} on {chip}: {verdict}",
        kernel=planned.kernel.name,
        chip=planned.hardware.chip,
        verdict=Series(", ", verdict),
    )
    finish(not errors_in(findings), as_json, result, [heading, *findings])


@command
@described(Message("Print one CSV row for each tile. Findings are printed to standard error."))
def blocks(case: CaseFile) -> None:
    planned = plan(case)
    for number, table in enumerate(planned.log.blocks.tables()):
        table.frame().to_csv(sys.stdout, index=False, header=not number, lineterminator="\n")
    for finding in planned.check():
        print(finding.render(), file=sys.stderr)
    raise typer.Exit(1 if errors_in(planned.check()) else 0)


@command
@described(Message("Run a case and compare its outputs with the reference. A source case has no reference."))
def run(
    case: CaseFile,
    inputs: Annotated[
        list[str] | None,
        typer.Option(
            "--input",
            "-i",
            metavar="NAME=FILE",
            help=Message(
                "An input tensor, as a .npy or raw .bin file. Inputs that are not given are filled with random data."
            ),
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help=Message("Write each output to this folder, as NAME.npy.")),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help=Message("The seed of the random inputs."))] = 0,
    memory_limit: Annotated[
        int, typer.Option(min=1, metavar="MIB", help=Message("Refuse a run that needs more memory than this."))
    ] = DEFAULT_RUN_BYTES >> 20,
    as_json: AsJson = False,
) -> None:
    planned = plan(case)
    arrays = {}
    for entry in inputs or []:
        name, path = entry.split("=", 1) if "=" in entry else (Path(entry).stem, entry)
        arrays[name.strip()] = load_input(path, f"inputs.{name}")
    result = planned.run(arrays, seed=seed, memory_limit=memory_limit << 20)
    for name, tensor in result.outputs.items() if output else ():
        write_file(Path(output or "", f"{name}.npy"), npy_bytes(tensor), "--output")
    findings = planned.check()
    details = result.details() | {"findings": [asdict(finding) for finding in findings]}
    lines = [*result.transcript(), *result.notes, *result.summary(), *findings]
    finish(result.ok and not errors_in(findings), as_json, details, lines)
