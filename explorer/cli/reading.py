"""The command that finds launches in a log, unit test, .bin or CSV."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.basics.command_line import AsJson, described, write_file
from explorer.basics.errors import CaseError, quoted
from explorer.basics.messages import Message, render, tr
from explorer.basics.parsing import normalize_text
from explorer.cli.common import command
from explorer.core.cases.document import case_json
from explorer.planning.device_tiling import DeviceTiling
from explorer.planning.plan import Plan
from explorer.planning.registry import plan
from explorer.readers.logs import reading
from explorer.readers.logs.comparison import (
    against_host,
    core_count_warning,
    device_tiling,
    dtype_clue,
    explain_fault,
    is_case_for,
)
from explorer.readers.logs.record import Record

MAX_IN_FULL = 20


@command
@described(
    Message(
        "Find the kernel launches in a file and compare their tiling with the host tiler's. One launch can be saved "
        "as a case."
    )
)
def read(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help=Message("A log, a unit test, a tiling .bin file or a CSV file."))
    ],
    record: Annotated[
        int | None,
        typer.Option("--record", "-r", metavar="N", help=Message("Select one record by its number. The first is 1.")),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", "-s", metavar="NAME=VALUE", help=Message("Give a value that is missing from the file.")),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="CASE", help=Message("Write the case to this file."))
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="CASE",
            help=Message(
                "Compare the faults in the file with this case. For a source case, also decode the tiling data with "
                "its struct."
            ),
        ),
    ] = None,
    kernel: Annotated[
        str | None, typer.Option(metavar="NAME", help=Message("The kernel, if the file does not name it."))
    ] = None,
    tiling_key: Annotated[
        int | None, typer.Option(metavar="KEY", help=Message("The tiling key, if the file does not give it."))
    ] = None,
    as_json: AsJson = False,
) -> None:
    records = dict(enumerate(reading.read(file, kernel, tiling_key), 1))
    if record is not None:
        if record not in records:
            raise CaseError(
                "--record", Message("must be from 1 to {count}, not {value}", count=len(records), value=record)
            )
        records = {record: records[record]}
    answers = _answers(settings or [], list(records.values()))
    compared = _case_to_compare(against, list(records.values())) if against else None
    if output:
        modelled = [found for found in records.values() if found.kernel] or [*records.values()][:1]
        if len(modelled) > 1:
            raise CaseError(
                "--record", Message("the file has {count:,} launch records; select one", count=len(modelled))
            )
        write_file(output, (case_json(modelled[0].case(**answers), indent=2) + "\n").encode(), "--output")
    if compared and len(records) > MAX_IN_FULL:
        records = {number: found for number, found in records.items() if found.faults} or records
    in_full = len(records) <= MAX_IN_FULL
    reports = [
        _report(number, found, answers, compared) if in_full else _summary(number, found)
        for number, found in records.items()
    ]
    if as_json:
        print(json.dumps({"ok": True, "records": reports}, indent=2))
    else:
        print("\n".join(line for report in reports for line in (_lines(report) if in_full else [_heading(report)])))
    if not in_full:
        for note in next(iter(records.values())).unread:
            print(tr("warning: {warning}", warning=note), file=sys.stderr)
        print(tr("Select one with --record N to see its case and its comparison with the host tiler."), file=sys.stderr)


def _answers(settings: list[str], records: list[Record]) -> dict[str, str]:
    answers = {}
    for setting in settings:
        name, equals, value = normalize_text(setting).partition("=")
        if not equals:
            raise CaseError("--set", Message("expected NAME=VALUE, not {value}", value=quoted(setting)))
        answers[name.strip()] = value.strip()
    if answers and len({record.kernel for record in records if record.kernel}) > 1:
        raise CaseError(
            "--record", Message("the file has launches of several kernels; select the one that --set applies to")
        )
    for record in [record for record in records if record.kernel][:1]:
        record.parse_answers(answers)
    return answers


def _case_to_compare(path: Path, records: list[Record]) -> Plan[Any]:
    planned, faulting = plan(path), [record for record in records if record.faults]
    if any(_own_tiling(record, planned) for record in records):
        return planned
    if not faulting:
        raise CaseError("--against", Message("compares faults with a case, but no fault was found in the file"))
    if not any(is_case_for(record, planned) for record in faulting):
        raise CaseError(
            "--against",
            Message(
                "is a case of {given}, but the faults are in {kernel}",
                given=planned.kernel.name,
                kernel=faulting[0].kernel,
            ),
        )
    return planned


def _own_tiling(record: Record, against: Plan[Any] | None) -> DeviceTiling | None:
    """What the case's own struct makes of the record, if it has any tiling data."""
    return device_tiling(record, against) if against and (record.tiling_bytes or record.printed) else None


def _report(number: int, record: Record, answers: dict[str, str], against: Plan[Any] | None) -> dict[str, Any]:
    if not (tiling := _own_tiling(record, against)):
        return _summary(number, record) | _examined(record, answers, against)
    plain = record.without_struct()
    report = _summary(number, plain) | _examined(plain, answers, against)
    differing = [one for one in tiling.fields if one.differs]
    return report | {
        "kernel": against and against.kernel.name,
        "values": plain.values | {one.name: one.device for one in tiling.fields},
        "warnings": [*report["warnings"], *tiling.notes],
        "differences": [{"field": one.name, "logged": one.device, "host": one.expected} for one in differing],
        "comparison": [*tiling.differences(), tiling.verdict],
        "overrides": tiling.overrides,
    }


def _summary(number: int, record: Record) -> dict[str, Any]:
    names = ("kernel", "source", "values", "missing", "warnings", "notes", "unread")
    faults = [{"message": fault.message, **asdict(fault)} for fault in record.faults]
    return {"record": number, **{name: getattr(record, name) for name in names}, "faults": faults}


def _examined(record: Record, answers: dict[str, str], against: Plan[Any] | None) -> dict[str, Any]:
    report: dict[str, Any] = {"warnings": list(record.warnings), "notes": list(record.notes)}
    planned = _add_case(report, record, answers) if record.kernel else None
    if against and record.faults:
        if is_case_for(record, against):
            planned, note = (
                against,
                Message("The faults are compared with the given case of {kernel}.", kernel=against.kernel.name),
            )
        else:
            note = Message("The given case is of {kernel}, so it is not used here.", kernel=against.kernel.name)
        report["notes"].append(note)
    if planned:
        report["warnings"] += filter(None, [core_count_warning(record, planned)])
    if planned and record.faults:
        report["clues"] = [[clue.text for clue in explain_fault(fault, planned)] for fault in record.faults]
    return report


def _add_case(report: dict[str, Any], record: Record, answers: dict[str, str]) -> Plan[Any] | None:
    """Add what the launch lacks, or else its case. A plan is made only for faults or a count of blocks."""
    given = record.parse_answers(answers)["problem"]
    questions = {name: required for name, required in record.questions(answers).items() if name not in given}
    report["missing"] = [name for name, required in questions.items() if required]
    report["defaulted"] = [name for name, required in questions.items() if not required]
    report["notes"] += [clue] if "dtype" in questions and (clue := dtype_clue(record)) else []
    if report["missing"]:
        return None
    try:
        case = report["case"] = record.case(**answers)
        if record.logged_tiling:
            report["differences"] = [field._asdict() for field in against_host(case) if field.differs]
        return plan(case) if record.faults or "numBlocks" in record.values else None
    except CaseError as refusal:
        report["warnings"].append(Message("The launch cannot be planned: {reason}.", reason=refusal.message))
        return None


def _heading(report: dict[str, Any]) -> str:
    kernel = report["kernel"] or Message("no modelled kernel")
    return tr("{number}. {kernel}, from {source}", number=report["record"], kernel=kernel, source=report["source"])


def _lines(report: dict[str, Any]) -> list[str]:
    lines = [f"{name} = {value}" for name, value in report["values"].items()]
    for position, fault in enumerate(report["faults"]):
        lines.append(tr("fault in {fault}", fault=fault["message"]))
        lines += [f"  {render(clue)}" for clue in report["clues"][position]] if "clues" in report else []
    lines += [tr("warning: {warning}", warning=warning) for warning in report["warnings"]]
    lines += map(render, report["notes"])
    if report["missing"]:
        lines.append(tr("missing: {fields} (give with --set NAME=VALUE)", fields=", ".join(report["missing"])))
    if report.get("defaulted"):
        lines.append(tr("not in the file, so left at the default: {fields}", fields=", ".join(report["defaulted"])))
    lines += map(render, report.get("comparison") or _against_host_tiler(report))
    return [_heading(report), *(f"  {line}" for line in lines)]


def _against_host_tiler(report: dict[str, Any]) -> list[Message]:
    if report.get("differences") != []:
        return [
            Message("differs: {field} is {logged}; the host tiler chooses {host}", **field)
            for field in report.get("differences", ())
        ]
    if report["unread"]:
        return [Message("The fields that were read match the host tiler's, but some lines could not be read.")]
    return [Message("The logged tiling matches the host tiler's.")]
