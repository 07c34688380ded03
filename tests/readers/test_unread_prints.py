"""No comparison of prints is plainly green while something that could matter was left out."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import explorer
from explorer.cli import app
from explorer.offsets.causes import find_causes
from explorer.offsets.comparison import compare
from explorer.readers.blocks.reading import parse_blocks

FAULTS = Path(__file__).parents[1] / "faults"
OWN = {
    "kernel": "custom",
    "problem": {
        "cores": 2,
        "steps": 2,
        "buffers": {"x": {"dtype": "float16", "shape": [256]}},
        "accesses": [{"buffer": "x", "mode": "read", "offset": "at", "extents": ["len"]}],
    },
    "formulas": {"at": "int32_t at = core * 128 + step * 64; // elements", "len": "64"},
}
BLOCKS = [(0, 0, 0), (0, 1, 64), (1, 0, 128), (1, 1, 192)]
GOOD = "".join(f"[AIV Block {core}/2] at={at} len=64\n" for core, _, at in BLOCKS)


def run_diff(name, *flags):
    return CliRunner().invoke(app, ["diff", str(FAULTS / "diff_case.json"), str(FAULTS / name), *flags])


def compared(text, rename=None):
    return compare(explorer.plan(OWN).log.blocks, parse_blocks(text.encode(), rename), rename)


@pytest.mark.parametrize("name", ["prints_chinese_before_name.log", "prints_gbk_colon.log"])
def test_chinese_text_hides_no_value(name):
    result = run_diff(name)
    assert (result.exit_code, result.output.splitlines()[0]) == (1, "6 of 9 compared rows differ, in offsetB.")


@pytest.mark.parametrize(("name", "line"), [("prints_utf16_appended.log", 4), ("blocks_ref_error.csv", 3)])
def test_a_damaged_file_is_refused_with_its_line(name, line):
    with pytest.raises(explorer.CaseError, match=f"line {line}"):
        explorer.read_blocks(FAULTS / name)


def test_utf16_with_a_mark_is_read():
    assert explorer.read_blocks(FAULTS / "blocks_powershell_utf16.csv")["core"].tolist() == list(range(9))


def test_a_wrapped_number_is_no_difference_and_no_agreement():
    result = json.loads(run_diff("prints_wrapped_120.log", "--json").output)
    assert (result["ok"], result["complete"], result["differences"]) == (False, False, [])
    assert "'offsetC=9011' in line 8, the first of 2 like it. The next line begins with digits" in result["notes"][0]
    with pytest.warns(UserWarning, match="begins with digits"):
        explorer.plan(FAULTS / "diff_case.json").diff(explorer.read_blocks(FAULTS / "prints_wrapped_120.log"))


@pytest.mark.parametrize(
    "form",
    [
        "core={} step={} at={} len[64]",
        "core {} step {} at {} len 64",
        "core[{}] step[{}] at({}) len=[0x40]",
        "2026-01-02 10:00:00 core {}: step {}, 地址at={}，长度len：64",
        "\x1b[32mcore={} step={} at={} len=64 dtype=float16 scale=0.5\x1b[0m\nrun finished in 3 s",
    ],
)
def test_forms_of_a_print_are_read_in_full(form):
    comparison = compared("\n".join(form.format(*block) for block in BLOCKS))
    assert (comparison.verdict(), comparison.gaps) == ("No difference in 4 compared rows and 2 columns.", [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GOOD.replace("at=64", "at=nan"), "'at=nan' in line 2"),
        (GOOD.replace("at=64", "at=%ld"), "'at=%ld' in line 2"),
        (GOOD.replace("at=64", "at=64.5"), "'64.5' in line 2"),
        (GOOD.replace("at=64", "at->65"), "line 2"),
        (GOOD.replace("at=64", "at=64 7"), "'7' in line 2"),
        (GOOD + "ock 1/2] at=5 len=64", "line 5"),
        (GOOD + "[INFO] KERNEL(12,main): at=5", "line 5"),
        ("core,at,len\n0,0,64\n0,64\n1,128,64\n1,192,64", "line 3"),
        ("core,at,len\n0,0,64\n0,#N/A,64\n1,128,64\n1,192,64", "line 3"),
        ("core,at,len\n0,0,#REF!\n0,64,#REF!\n1,128,#REF!\n1,192,#REF!", "first of 4"),
        ("core,at,len\n0,0,\n0,64,\n1,128,\n1,192,", "No row has a value"),
        ("core,step,at\n0,0,0\n0,1,64\n0,,7\n1,0,128\n1,1,192", "line 4"),
        ("".join(GOOD.splitlines(keepends=True)[::2]), "may end one step early"),
    ],
)
def test_what_could_hide_a_difference_is_named(text, words):
    comparison = compared(text)
    assert not comparison.differs and not comparison.ok
    assert "incomplete" in comparison.verdict()
    assert words in comparison.gaps[0]


def test_a_column_that_was_not_read_can_be_left_out():
    assert compared(GOOD.replace("len=64", "len=0.5"), {"len": "-"}).ok


def test_a_fitted_formula_keeps_its_declared_type():
    (cause,) = find_causes(compared(GOOD.replace("at=64", "at=32").replace("at=192", "at=160")))
    assert cause.formulas == {"at": "int32_t at = core * 128 + step * 32; // elements"}
    assert cause.message.startswith("at fits core·128 + step·32, expected core·128 + step·64")
