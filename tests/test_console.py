"""The command line in a real process: help, progress bars and legacy code pages."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import explorer
from explorer import cli

GBK_CASE = Path(__file__).parent / "faults" / "case_gbk.json"


def call(*arguments, encoding="utf-8"):
    program = [sys.executable, "-c", "from explorer.cli import main; main()", *map(str, arguments)]
    environment = os.environ | {"PYTHONIOENCODING": encoding, "PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run(program, capture_output=True, env=environment, encoding=encoding, check=False)
    assert "Traceback" not in done.stderr
    return done


def test_a_case_in_gbk_opens_with_its_comment():
    plan = explorer.plan(GBK_CASE)
    assert plan.clean_case["formulas"] == {"offsetB": "nOffset * 32 // 权重偏移"}
    assert plan.tiling["usedCoreNum"] == 9


def test_standard_output_survives_a_legacy_code_page():
    done = call("formulas", GBK_CASE, encoding="cp1252")
    assert done.returncode == 0
    assert r"nOffset * 32 // \u6743\u91cd\u504f\u79fb" in done.stdout


def test_chinese_is_printed_on_a_gbk_console():
    done = call("check", GBK_CASE, "--lang", "zh", encoding="gbk")
    assert "负载均衡度" in done.stdout and not done.stderr


@pytest.mark.parametrize(("arguments", "status"), [(["check", GBK_CASE], 0), (["--help"], 0), (["check"], 2)])
def test_chinese_survives_a_console_that_cannot_show_it(arguments, status):
    done = call(*arguments, "--lang", "zh", encoding="cp1252")
    assert done.returncode == status and "PYTHONIOENCODING=utf-8" in done.stderr
    assert "\\u" in done.stdout + done.stderr


def test_a_sweep_runs_with_its_progress_bar():
    assert len(call("sweep", GBK_CASE, "M=100,300").stdout.splitlines()) == 3


@pytest.mark.parametrize("command", ["", *typer.main.get_command(cli.app).commands])
def test_help(command, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["tiling-explorer", *command.split(), "--help"])
    with pytest.raises(SystemExit) as stop:
        cli.main()
    assert stop.value.code == 0 and "Usage:" in capsys.readouterr().out
