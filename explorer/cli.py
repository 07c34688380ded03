"""The `tiling-explorer` command. Exit status: 0 clean, 1 an error finding or a mismatch, 2 input refused."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.core.arrays import load_npy, npy_bytes
from explorer.core.errors import CaseError, counted, quoted
from explorer.core.figures import figures_of
from explorer.core.findings import Finding
from explorer.core.limits import DEFAULT_RUN_BYTES
from explorer.core.paths import ROOT
from explorer.kernels import plan

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
CaseFile = Annotated[Path, typer.Argument(metavar="CASE", help="A case as a JSON file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
_LOOPBACK = "127.0.0.1"


@app.callback(invoke_without_command=True)
def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Anyone who reaches it can use the app.")
    ] = _LOOPBACK,
) -> None:
    """See, run and debug the tiling of Ascend NPU kernels. Without a command, serve the app."""
    if context.invoked_subcommand:
        return
    from streamlit.web import cli as streamlit

    options = [f"--server.port={port}", f"--server.address={host}"]
    if host not in (_LOOPBACK, "localhost"):
        options.append("--server.allowedHosts=*")
    streamlit.main(["run", str(ROOT / "app.py"), *options], prog_name="tiling-explorer")


def _has_error(findings: list[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def _finish(ok: bool, as_json: bool, result: dict[str, Any], lines: list[object]) -> None:
    print(json.dumps({"ok": ok, **result}, indent=2) if as_json else "\n".join(map(str, lines)))
    raise typer.Exit(0 if ok else 1)


def _write(path: Path, data: bytes, option: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as fault:
        raise CaseError(option, f"cannot write {quoted(path, 200)}: {fault.strerror}") from None


@app.command()
def check(case: CaseFile, as_json: AsJson = False) -> None:
    """Plan a case and list its findings. No tensor is allocated."""
    planned = plan(case)
    findings, figures = planned.check(), figures_of(planned)
    verdict = [
        f"{figures.cores_used} of {figures.cores_available} cores",
        counted(planned.block_count, "block"),
        f"balance {figures.balance:.0%}",
        *(f"{space} {fill:.0%} full" for space, fill in figures.fill.items()),
        counted(len(findings), "finding"),
    ]
    result = {"tiling": planned.tiling, "findings": [asdict(finding) for finding in findings]}
    heading = f"{planned.kernel.name} on {planned.hardware.chip}: {', '.join(verdict)}"
    _finish(not _has_error(findings), as_json, result, [heading, *findings])


@app.command()
def blocks(case: CaseFile) -> None:
    """Print one CSV row per block. Findings go to standard error."""
    planned = plan(case)
    for number, table in enumerate(planned.block_tables()):
        table.frame().to_csv(sys.stdout, index=False, header=not number, lineterminator="\n")
    for finding in planned.check():
        print(finding, file=sys.stderr)
    raise typer.Exit(int(_has_error(planned.check())))


@app.command()
def run(
    case: CaseFile,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", "-i", metavar="NAME=FILE.npy", help="An input tensor. Those not given are seeded."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write NAME.npy here.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Selects the random inputs.")] = 0,
    memory_limit: Annotated[int, typer.Option(min=1, metavar="MIB", help="Refuse a larger run.")] = DEFAULT_RUN_BYTES
    >> 20,
    as_json: AsJson = False,
) -> None:
    """Run a case and compare its outputs with the reference."""
    planned = plan(case)
    arrays = {}
    for entry in inputs or []:
        name, path = entry.split("=", 1) if "=" in entry else (Path(entry).stem, entry)
        arrays[name.strip()] = load_npy(path, f"inputs.{name}")
    result = planned.run(arrays, seed=seed, memory_limit=memory_limit << 20)
    for name, tensor in result.outputs.items() if output else ():
        _write(Path(output or "", f"{name}.npy"), npy_bytes(tensor), "--output")
    findings = planned.check()
    details = {
        "mismatches": {name: int(mask.sum()) for name, mask in result.mismatches.items()},
        "strays": result.strays,
        "notes": result.notes,
        "findings": [asdict(finding) for finding in findings],
    }
    _finish(result.ok and not _has_error(findings), as_json, details, [*result.notes, *result.summary(), *findings])


def main() -> None:
    try:
        app()
    except CaseError as refusal:
        print(f"refused: {refusal}", file=sys.stderr)
        if "--json" in sys.argv:
            print(json.dumps({"ok": False, "error": {"field": refusal.field, "message": refusal.reason}}, indent=2))
        sys.exit(2)
