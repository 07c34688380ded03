"""`--lang`: text for people is translated, and output for programs is not."""

import json
import os
import re
import sys
import unicodedata

import numpy as np
import pytest
import typer

import explorer
from explorer import cli
from explorer.basics.messages import tr
from explorer.basics.paths import DATA
from explorer.core.cases.presets import presets
from explorer.ui import streamlit_internals

BROKEN = presets("slice")["lost-tail"].case
CHINESE = re.compile("[\u4e00-\u9fff]")
COMMANDS = list(typer.main.get_command(cli.app).commands)


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "case.json").write_text(json.dumps(BROKEN))

    def call(line):
        monkeypatch.setattr(sys, "argv", ["tiling-explorer", *line.split()])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.fixture
def device_files(tmp_path):
    plan = explorer.plan(BROKEN)
    golden = plan.run().reference["y"]
    np.save(tmp_path / "golden.npy", golden)
    np.save(tmp_path / "y.npy", np.roll(golden, 1))
    plan.blocks.assign(inputGmAddr=plan.blocks.inputGmAddr * 2).to_csv(tmp_path / "prints.csv", index=False)
    (tmp_path / "device.log").write_bytes(min((DATA / "samples").glob("*.log")).read_bytes())


@pytest.mark.parametrize(
    "line", ["--lang zh check case.json", "check --lang=zh-CN case.json", "check case.json --lang zh_CN --lang ZH"]
)
def test_the_option_can_be_anywhere(call, line):
    status, printed, _ = call(line)
    assert status == 1 and "负载均衡度" in printed and "错误 [never-written] y 有" in printed


def test_the_default_is_english_in_any_locale(call, monkeypatch):
    for name in ("LANG", "LC_ALL", "LANGUAGE"):
        monkeypatch.setenv(name, "zh_CN.UTF-8")
    printed = call("check case.json")[1]
    assert "error [never-written] y has" in printed
    assert printed == call("--lang zh check case.json --lang en")[1]


def test_an_unknown_language_is_refused(call):
    refusal = "refused: --lang: must be zh (Chinese) or en (English), not 'fr'\n"
    assert call("check case.json --lang fr") == (2, "", refusal)


@pytest.mark.usefixtures("device_files")
@pytest.mark.parametrize(
    "line",
    [
        "check case.json",
        "check missing.json",
        "run case.json",
        "read device.log",
        "diff case.json prints.csv",
        "tensors case.json y.npy golden.npy",
        "shrink case.json --trials 10",
        "probe case.json --trials 10",
        "find case.json --trials 10",
    ],
)
def test_text_is_translated_and_json_is_not(call, line):
    status, as_json, _ = call(f"{line} --json")
    assert call(f"{line} --json --lang zh")[:2] == (status, as_json)
    translated_status, *texts = call(f"{line} --lang zh")
    assert translated_status == status and CHINESE.search("".join(texts))
    # The device's own words are quoted as they are in its log.
    ours = "".join(texts).replace("The DDR address of the MTE instruction is out of range", "")
    assert not re.findall(r".*\b[a-z]+ (?:the|is|of|and) [a-z]+.*", ours)


@pytest.mark.parametrize("line", ["blocks case.json", "formulas case.json", "sweep case.json ubFactor=-1,1,2"])
def test_csv_is_not_translated(call, line):
    english = call(line)
    assert call(f"{line} --lang zh")[:2] == english[:2] and english[1].count("\n") > 2


def test_findings_beside_a_csv_are_translated(call):
    assert "错误 [never-written]" in call("blocks case.json --lang zh")[2]


def test_a_refusal_is_translated_with_the_reason_of_the_system(call):
    assert call("check missing.json --lang zh")[2] == "输入被拒绝：case：无法读取 'missing.json'：文件或目录不存在\n"


def test_a_report_is_translated(call, tmp_path):
    assert call("report case.json --lang zh")[0] == 1
    assert "个元素漏写" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_is_translated_and_fits_the_terminal(call, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    status, printed, _ = call(f"{command} --help --lang zh")
    assert status == 0 and printed.startswith("用法：") and "--lang zh|en" in printed
    for line in printed.splitlines():
        assert sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in line) <= 80
    entries = re.split(r"\n  (?=\S)", printed)
    assert [entry for entry in entries if not CHINESE.search(re.sub(r"(?s)\[.*?\]", "", entry))] == []


def test_help_gives_defaults_and_limits(call):
    printed = " ".join(call("--help")[1].split())
    assert "--port N The port to listen on. [default: 8501; minimum: 1; maximum: 65535]" in printed


@pytest.mark.parametrize(
    ("line", "english", "chinese"),
    [
        ("check", "The argument 'CASE' is missing.", "缺少参数 'CASE'。"),
        ("chek", "There is no command 'chek'. Did you mean 'check'?", "没有 'chek' 这个命令。是否应为 'check'？"),
        ("blocks a --lan", "There is no option --lan. Did you mean --lang?", "没有 --lan 这个选项。是否应为 --lang？"),
        ("check a -x", "There is no option -x.", "没有 -x 这个选项。"),
        ("check a b", "Too many arguments: b", "多余的参数：b"),
        ("check a --set", "The option '--set' needs a value.", "选项 '--set' 需要一个值。"),
        ("check a --json=1", "The option '--json' accepts no value.", "选项 '--json' 不接受值。"),
        ("run a --seed x", "The value of '--seed' must be an integer.", "'--seed' 的值必须是整数。"),
        ("run a --seed -1", "The value of '--seed' must be at least 0.", "'--seed' 的值不能小于 0。"),
        ("--port 70000", "The value of '--port' must be at most 65535.", "'--port' 的值不能大于 65535。"),
    ],
)
def test_a_wrong_command_line(call, line, english, chinese):
    for language, last_line in (("en", f"Error: {english}"), ("zh", f"错误：{chinese}")):
        status, printed, errors = call(f"--lang {language} {line}")
        assert (status, printed, errors.splitlines()[-1]) == (2, "", last_line)


def test_serving_translates_its_own_line_only(call, monkeypatch):
    spoken = []
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(streamlit_internals, "serve", lambda script, options: spoken.append(tr("Options:")))
    assert "正在启动应用：http://127.0.0.1:8600" in call("--lang zh --port 8600")[1]
    assert spoken == ["Options:"]
