"""A new kernel brings its log format in its own folder."""

import sys
from types import SimpleNamespace

import pytest

from explorer import kernels
from explorer.basics.fields import Section
from explorer.planning.registry import NAMES
from explorer.readers.logs import kernel_formats, record
from tests.readers.test_logs import UPDATE, only, plog, records

LOGS = """
from explorer.readers.logs.formats import LogFormat, Part
from explorer.readers.logs.named_values import number_pairs


def parse_message(message: str) -> list[Part]:
    return [Part(dict(number_pairs(message)))] if "RowScale tiling:" in message else []


LOG_FORMAT = LogFormat(operators=("RowScale",), parse_message=parse_message)
"""
MESSAGE = "RowScale tiling: M=100, N=64, tileRows=8"


class Problem(Section):
    M: int
    N: int


class Tiling(Section):
    tileRows: int | None = None


def forget_formats():
    for cached in (kernel_formats.log_formats, kernel_formats.kernel_of_operator, kernel_formats._operators):
        cached.cache_clear()


@pytest.fixture(autouse=True)
def new_kernel(tmp_path, monkeypatch):
    (tmp_path / "scaled_rows").mkdir()
    (tmp_path / "scaled_rows" / "logs.py").write_text(LOGS)
    monkeypatch.setattr(kernels, "__path__", [*kernels.__path__, str(tmp_path)])
    monkeypatch.setattr(kernel_formats, "NAMES", [*NAMES, "scaled_rows"])
    declared, kernel_named = SimpleNamespace(problem=Problem, tiling=Tiling), record.kernel_named
    monkeypatch.setattr(record, "kernel_named", lambda name: declared if name == "scaled_rows" else kernel_named(name))
    forget_formats()
    yield
    forget_formats()
    for name in ("explorer.kernels.scaled_rows", "explorer.kernels.scaled_rows.logs"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("text", [MESSAGE, plog("aclnnRowScale_0_RowScale", MESSAGE)])
def test_a_message_becomes_a_case(text):
    case = only(text).case()
    assert (case["kernel"], case["problem"], case["tiling"]) == ("scaled_rows", {"M": 100, "N": 64}, {"tileRows": 8})


def test_each_message_is_a_launch_and_may_lack_a_field():
    first, update, second = records(plog("RowScale", MESSAGE) + UPDATE + plog("RowScale", "RowScale tiling: M=3"))
    assert (first.missing, update.kernel, second.missing) == ([], "attention_update", ["N"])
    assert second.case(N="5")["problem"] == {"M": 3, "N": 5}
