"""CSV files with a launch in each row: the profiler's tables, and tables of unit tests."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from explorer.basics.errors import CaseError, InvalidValueError, quoted
from explorer.basics.messages import Message
from explorer.basics.parsing import parse_int
from explorer.basics.quantities import row_count
from explorer.readers.logs.device_prints import names_a_core
from explorer.readers.logs.formats import Row, UnitTestTable
from explorer.readers.logs.kernel_formats import kernel_of_operator, log_formats
from explorer.readers.logs.lines import place_in_file
from explorer.readers.logs.parsed_launch import Hint, Operand, ParsedLaunch, operand, require_room
from explorer.readers.logs.tiling_bytes import decode_string
from explorer.readers.logs.tiling_words import parse_words

TITLE_LINES = 30
_BLOCK_COUNTS = {"numblocks": "numBlocks", "blockdim": "numBlocks"}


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
    for number, row in table_rows(lines, header):
        operator = row.get("optype") or row.get("type", "")
        if header.kind == "tests":
            found += [_test(number, row, hint)] if _is_a_test(row) else []
        elif kernel := kernel_of_operator(operator[:300]):
            found.append(_profiled(number, row, kernel, operator))
        else:
            skipped[operator] += 1
        require_room(len(found))
    others = ", ".join(quoted(operator) for operator, _ in skipped.most_common(8))
    if skipped and not found:
        raise CaseError(
            "file",
            Message(
                "this profiler table contains none of the built-in operators. Its most frequent operators are {others}",
                others=others,
            ),
        )
    if skipped:
        found[0].notes.append(
            Message(
                "Skipped in this table: {rows} of other operators ({others}).",
                rows=row_count(skipped.total()),
                others=others,
            )
        )
    return found


def table_rows(lines: Iterable[str], header: Header) -> Iterator[tuple[int, Row]]:
    reader = csv.reader(itertools.islice(lines, header.line, None), delimiter=header.separator, skipinitialspace=True)
    try:
        for cells in reader:
            cells = [cell.strip().strip('"') for cell in cells]
            repeats_header = [re.sub(r"[\W_]", "", cell).lower() for cell in cells[:2]] == header.names[:2]
            if any(cells) and not repeats_header:
                row = {name: cell for name, cell in zip(header.names, cells, strict=False) if cell.upper() != "N/A"}
                yield header.line + reader.line_num, row
    except csv.Error as fault:
        reason = Message(
            "line {number} is not valid CSV: {reason}", number=header.line + reader.line_num, reason=str(fault)
        )
        raise CaseError("file", reason) from None


def _profiled(number: int, row: Row, kernel: str, operator: str) -> ParsedLaunch:
    name = row.get("opname") or row.get("name") or kernel
    launch = ParsedLaunch(Message("profiler: {place}", place=place_in_file(number, name[:100])), number, kernel)
    launch.operator = operator
    launch.inputs, launch.outputs = operands_in(row, "input"), operands_in(row, "output")
    _take_numbers(launch, row, {"blockdim": "numBlocks", "blocknum": "numBlocks"})
    return launch


def operands_in(row: Row, side: str) -> dict[int, Operand]:
    """An empty slot is a scalar or an absent tensor, and keeps its place."""
    columns = (row.get(side + name, "").split(";") for name in ("shapes", "datatypes", "formats"))
    slots = enumerate(itertools.zip_longest(*columns, fillvalue=""))
    return {slot: tensor for slot, cells in slots if (tensor := operand(*cells)).shape}


def _is_a_test(row: Row) -> bool:
    """Not a row of units, totals or comments."""
    has_words = re.search(r"\d[\s,]+-?\d", row.get("tilingdata", ""))
    first_sizes = (row.get(next(iter(table.sizes)), "") for table in _test_tables().values())
    return bool(has_words or (row.get("casename") and any(size[:1].isdigit() for size in first_sizes)))


def _test_tables() -> dict[str, UnitTestTable]:
    return {kernel: log_format.test_table for kernel, log_format in log_formats().items() if log_format.test_table}


def _test(number: int, row: Row, hint: Hint) -> ParsedLaunch:
    name, by_kernel = row.get("casename", "")[:100], _test_tables()
    owner = next((kernel for kernel, table in by_kernel.items() if table.sizes.keys() <= row.keys()), None)
    # Without an owner, the kernel may still follow from the tiling data, so every known column is read.
    tables = [by_kernel[owner]] if owner else list(by_kernel.values())
    launch = ParsedLaunch(
        Message("unit test: {place}", place=place_in_file(number, name)), number, owner or hint.kernel
    )
    launch.stated |= {"caseName": name} if name else {}
    launch.stated |= {"chip": row["socversion"]} if row.get("socversion") else {}
    sizes = {column: field for table in tables for column, field in table.sizes.items()}
    _take_numbers(launch, row, {**sizes, **_BLOCK_COUNTS, **(by_kernel[owner].hardware if owner else {})})
    try:
        for table in tables:
            launch.stated.update(table.read_row(row))
        if row.get("tilingdata"):
            key = parse_int(row["tilingkey"]) if row.get("tilingkey") else hint.tiling_key
            decode_string(launch, parse_words(row["tilingdata"]), key)
    except InvalidValueError as fault:
        reason = fault.message if isinstance(fault, CaseError) else fault.reason
        launch.warnings.append(Message("The row's tiling is not decoded: {reason}.", reason=reason))
    return launch


def _take_numbers(launch: ParsedLaunch, row: Row, names: Mapping[str, str]) -> None:
    for column, name in names.items():
        if row.get(column):
            try:
                launch.stated[name] = parse_int(row[column])
            except InvalidValueError as fault:
                launch.warnings.append(
                    Message("Column {column} is not used: {reason}.", column=column, reason=fault.reason)
                )
