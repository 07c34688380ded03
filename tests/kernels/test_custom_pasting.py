"""What is pasted into a custom kernel keeps its meaning, and costly cases stay within one budget."""

import json
from pathlib import Path

import pytest

import explorer
from explorer.core.checking import initialised
from explorer.kernels.custom.texts import CONSTANTS
from tests.kernels.test_custom import elementwise

FAULTS = Path(__file__).parents[1] / "faults"


def fault(name):
    return json.loads((FAULTS / f"{name}.json").read_text(encoding="utf-8"))


def pasted(text):
    problem = {"constantsText": text, "buffers": {}, "accesses": []}
    return {"kernel": "custom", "problem": problem | {"constants": CONSTANTS.read(text).formulas}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a = 10; small = a * 16; a += 1; big = a * 16;", {"a": 11, "small": 160, "big": 176}),
        ("tile = 500\nif (tile > 128) tile = 128;\nrest = 500 % tile", {"tile": 128, "rest": 116}),
        ("uint8_t a = 1; a += 1; uint8_t b = a; b -= 3;", {"b": 255}),
        ("a = 100000; b = a * a; a = 0;", {"b": 10**10}),
        ("n = 4,096\nsizes = {1, 2}\nearly = late + sizes[1]\nlate = 010", {"n": 4096, "early": 10}),
        ("a = hostUbSize; b = physicalUbSize; c = ubSize;", {"a": 196352, "b": 196608, "c": 196608}),
        ("ubSize = hardware.ubSize - 8;", {"ubSize": 196600}),
    ],
)
def test_constants_mean_what_they_mean_in_c(text, expected):
    plan = explorer.plan(pasted(text))
    assert {name: plan.tiling[name] for name in expected} == expected
    problem = plan.clean_case["problem"]
    assert CONSTANTS.shown(problem["constantsText"], problem["constants"]) == text


def test_a_declared_type_outlasts_later_statements():
    plan = explorer.plan(pasted("int32_t a = 1; a <<= 16; b = a * a;"))
    assert [finding.kind for finding in plan.check()] == ["overflow"]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("\n// sizes\na = 1;\n\nb = a + nope;", 5, "unknown name 'nope'"),
        ("a = 1;\nb = 2;\nif (a) {\n  a = 4 / (b - 2);\n}", 4, "division by zero"),
        ("a = 1;\nint b = 2,\n  c = zz;", 3, "unknown name 'zz'"),
        ("a = 1;\nfor (int i = 0; i < 3; i++) {\n a += i;\n}", 2, "/source"),
        ("a = 1;\nb = a +* 2;", 2, "unexpected"),
        ("b = a;\na = 1;\na = 2;", 1, "a is used before it has a value"),
        ("a = ubSize;\nubSize = 5;", 1, "hardware.ubSize"),
        ("a = 1;\ncore = 2;", 2, "loop index"),
    ],
)
def test_a_refusal_names_the_line_of_the_editor(text, line, message):
    with pytest.raises(explorer.CaseError, match=message) as refusal:
        explorer.plan(pasted(text))
    assert f"at line {line}," in refusal.value.reason


def test_a_text_that_cannot_be_read_refuses_the_case():
    case = elementwise()
    case["problem"]["formulasText"] = "at = 1;\nlen = $"
    with pytest.raises(explorer.CaseError, match="line 2") as refusal:
        explorer.plan(case)
    assert refusal.value.field == "problem.formulasText"


def test_a_comment_that_may_be_a_division_is_reported():
    findings = explorer.plan(fault("floor_division")).check()
    assert [finding.field for finding in findings] == ["problem.constants.m_num", "problem.constants.n_num"]
    assert "'M // block_M' is ambiguous" in findings[0].message
    assert explorer.plan(pasted("a = 8\nb = (a + 1) // 2\nc = 1")).check()
    assert explorer.plan(elementwise(at="core * perCore + step * tile // tile")).check()
    assert not explorer.plan(pasted("a = 8 // rows\nb = a; // a\n// a\nc = a // half of a")).check()


def test_a_finding_keeps_the_names_of_the_user():
    findings = explorer.plan(fault("renamed_in_message")).check()
    assert findings and all("offsetA + blockShift" in finding.message for finding in findings)


@pytest.mark.parametrize(
    ("access", "address"),
    [
        ({}, 64),
        ({"offset": "core * width + 40"}, None),
        ({"extents": ["width"]}, None),
        ({"extents": [2, 40]}, None),
        ({"offset": 0, "extents": [3, 40], "strides": [50, 1]}, 50),
    ],
)
def test_a_short_read_across_rows_is_a_warning(access, address):
    case = fault("read_crosses_row")
    case["problem"]["accesses"][0] |= access
    found = [(finding.severity, finding.address, finding.count) for finding in explorer.plan(case).check()]
    assert found == ([] if address is None else [("warning", address, 4)])


def test_all_buffers_share_one_budget(monkeypatch):
    turns, turn = [], initialised._Replay._turn
    monkeypatch.setattr(initialised._Replay, "_turn", lambda *given: turns.append(1) or turn(*given))
    case = fault("custom_32_buffers")
    case["problem"]["buffers"]["simple"] = {"space": "UB", "dtype": "int8", "shape": [32]}
    case["problem"]["accesses"][-1] = {"buffer": "simple", "mode": "read", "extents": [32]}
    findings = explorer.plan(case).check()
    assert len(turns) < 32 * 3000 / 2
    assert [(finding.kind, finding.buffer) for finding in findings[:1]] == [("uninitialised-read", "simple")]
    assert {finding.kind for finding in findings[1:]} == {"not-checked"}
