"""CSV files with a launch in each row: the profiler's tables, and tables of unit tests."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from explorer.basics.errors import CaseError, counted, quoted
from explorer.basics.parsing import parse_bool, parse_int
from explorer.readers.logs.device_prints import names_a_core
from explorer.readers.logs.parsed_launch import Hint, Operand, ParsedLaunch, kernel_named, operand, require_room
from explorer.readers.logs.tiling_bytes import decode_string
from explorer.readers.logs.tiling_words import parse_words

TITLE_LINES = 30
Row = dict[str, str]
_TEST_NUMBERS = {"m": "M", "k": "Ka", "n": "N", "numblocks": "numBlocks", "blockdim": "numBlocks"}


class Header(NamedTuple):
    """`kind` is profiler, tests or blocks. `line` counts from 1."""

    kind: str
    line: int
    separator: str
    names: list[str]


def find_header(lines: Iterable[str]) -> Header | None:
    for number, line in enumerate(itertools.islice(lines, TITLE_LINES), 1):
        for separator in ",;\t|":
            names = [re.sub(r"[\W_]", "", cell).lower() for cell in line[:20_000].split(separator)]
            if "inputshapes" in names and {"optype", "type"} & set(names):
                return Header("profiler", number, separator, names)
            if len(names) > 1 and {"tilingdata", "expecttilingdata"} & set(names):
                return Header("tests", number, separator, [name.removeprefix("expect") for name in names])
            if len(names) > 1 and any(map(names_a_core, names)) and not re.search(r"[=:]|\w \w+ \w+ ", line[:20_000]):
                return Header("blocks", number, separator, names)
    return None


def read_table(lines: Iterable[str], header: Header, hint: Hint) -> list[ParsedLaunch]:
    found: list[ParsedLaunch] = []
    skipped: Counter[str] = Counter()
    for number, row in _rows(lines, header):
        operator = row.get("optype") or row.get("type", "")
        if header.kind == "tests":
            found += [_test(number, row, hint)] if _is_a_test(row) else []
        elif kernel := kernel_named(operator[:300]):
            found.append(_profiled(number, row, kernel))
        else:
            skipped[operator] += 1
        require_room(len(found))
    others = ", ".join(quoted(operator) for operator, _ in skipped.most_common(8))
    if skipped and not found:
        raise CaseError("file", f"this profiler table holds no operator that is modelled here, only such as {others}")
    if skipped:
        found[0].notes.append(
            f"Left out of this table: {counted(skipped.total(), 'row')} of other operators ({others})."
        )
    return found


def _rows(lines: Iterable[str], header: Header) -> Iterator[tuple[int, Row]]:
    reader = csv.reader(itertools.islice(lines, header.line, None), delimiter=header.separator, skipinitialspace=True)
    try:
        for cells in reader:
            cells = [cell.strip().strip('"') for cell in cells]
            repeats_header = [re.sub(r"[\W_]", "", cell).lower() for cell in cells[:2]] == header.names[:2]
            if any(cells) and not repeats_header:
                row = {name: cell for name, cell in zip(header.names, cells, strict=False) if cell.upper() != "N/A"}
                yield header.line + reader.line_num, row
    except csv.Error as fault:
        raise CaseError("file", f"line {header.line + reader.line_num} is not valid CSV: {fault}") from None


def _profiled(number: int, row: Row, kernel: str) -> ParsedLaunch:
    name = row.get("opname") or row.get("name") or kernel
    evidence = ParsedLaunch(f"profiler: {name[:100]}, line {number}", number, kernel)
    evidence.inputs, evidence.outputs = _operands(row, "input"), _operands(row, "output")
    _take_numbers(evidence, row, {"blockdim": "numBlocks", "blocknum": "numBlocks"})
    return evidence


def _operands(row: Row, side: str) -> dict[int, Operand]:
    """An empty slot is a scalar or an absent tensor, and keeps its place."""
    columns = (row.get(side + name, "").split(";") for name in ("shapes", "datatypes", "formats"))
    slots = enumerate(itertools.zip_longest(*columns, fillvalue=""))
    return {slot: tensor for slot, cells in slots if (tensor := operand(*cells)).shape}


def _is_a_test(row: Row) -> bool:
    """Not a row of units, totals or comments."""
    has_words = re.search(r"\d[\s,]+-?\d", row.get("tilingdata", ""))
    return bool(has_words or (row.get("casename") and row.get("m", "")[:1].isdigit()))


def _test(number: int, row: Row, hint: Hint) -> ParsedLaunch:
    name = row.get("casename", "")[:100]
    is_matmul = {"m", "k", "n"} <= row.keys()
    source = f"unit test: {name + ', ' if name else ''}line {number}"
    evidence = ParsedLaunch(source, number, "sparse_matmul" if is_matmul else hint.kernel)
    evidence.stated |= {"caseName": name} if name else {}
    evidence.stated |= {"chip": row["socversion"]} if row.get("socversion") else {}
    _take_numbers(evidence, row, _TEST_NUMBERS | ({"corenum": "cubeCores"} if is_matmul else {}))
    if row.get("x1format"):
        evidence.stated["x1Format"] = "NZ" if "NZ" in row["x1format"].upper() else "ND"
    try:
        if row.get("biasflag"):
            evidence.stated["hasBias"] = parse_bool(row["biasflag"].removesuffix(".0"))
        if row.get("tilingdata"):
            key = parse_int(row["tilingkey"]) if row.get("tilingkey") else hint.tiling_key
            decode_string(evidence, parse_words(row["tilingdata"]), key)
    except ValueError as fault:
        evidence.warnings.append(f"The row's tiling is not decoded: {fault}.")
    return evidence


def _take_numbers(evidence: ParsedLaunch, row: Row, names: dict[str, str]) -> None:
    for column, name in names.items():
        if row.get(column):
            try:
                evidence.stated[name] = parse_int(row[column])
            except ValueError as fault:
                evidence.warnings.append(f"Column {column} is not used: {fault}.")
