"""Cases as people type, save and share them."""

import json
import subprocess
import sys

import pytest

import explorer
from explorer.basics.parsing import parse_int, parse_int_list
from explorer.core.cases.document import from_link, to_link

CASE = {"version": 1, "kernel": "sparse_matmul", "problem": {"M": 300, "N": 700, "Ka": 1024}}


@pytest.mark.parametrize("text", [4096, 4096.0, " 4096 ", "0x1000", "0X1000ul", "4,096", "4_096", "４０９６", "+4096,"])
def test_numbers_as_typed(text):
    assert parse_int(text) == 4096


@pytest.mark.parametrize(
    "text", ["[4, 30, 96]", "4 30 96", "4x30x96", "4×30×96", "（4，30，0x60）", "4;30;96,", (4, "30", 96)]
)
def test_lists_as_typed(text):
    assert parse_int_list(text) == [4, 30, 96]


@pytest.mark.parametrize(("parse", "text"), [(parse_int, "1.000"), (parse_int_list, "40, 60,000, 1024")])
def test_ambiguous_numbers_are_not_guessed(parse, text):
    with pytest.raises(ValueError, match="ambiguous"):
        parse(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_untidy_file_equals_a_clean_case(tmp_path, encoding):
    untidy = {"kernel": "Sparse_Matmul", "problem": {"M": "0x12c", "N": " 700", "Ka": 1024.0, "x1Format": "nd"}}
    untidy |= {"hardware": {"chip": "ascend910b2"}, "tiling": {"baseM": None}}
    (tmp_path / "case.json").write_text(json.dumps(untidy, indent=1), encoding, newline="\r\n")
    assert explorer.plan(tmp_path / "case.json").blocks.equals(explorer.plan(CASE).blocks)


@pytest.mark.parametrize(
    ("change", "field", "message"),
    [
        ({"version": 2}, "version", "can read only version 1"),
        ({"kernel": "sparse_matmull"}, "kernel", "did you mean 'sparse_matmul'"),
        ({"tilling": {}}, "tilling", "did you mean 'tiling'"),
        ({"tiling": {"base_m": 64}}, "tiling.base_m", "did you mean 'baseM'"),
        ({"tiling": {"baseM": 0}}, "tiling.baseM", "at least 1"),
        ({"tiling": {"baseM": True}}, "tiling.baseM", "not a whole number"),
        ({"tiling": [1]}, "tiling", "dictionary"),
        ({"problem": {"M": 1, "N": 1}}, "problem.Ka", "required"),
        ({"problem": {"M": 2**30, "N": 2**20, "Ka": 64}}, "tiling", "the limit is 4,000,000"),
        ({"hardware": {"chip": "910B9"}}, "hardware.chip", "did you mean"),
        ({"formulas": {"ofsetB": "0"}}, "formulas.ofsetB", "did you mean 'offsetB'"),
        ({"formulas": {"core": "0"}}, "formulas.core", "loop index"),
        ({"formulas": {"Ka": "64"}}, "formulas.Ka", "field of the case"),
        ({"formulas": {"singleCoreM": "singleCoreM"}}, "formulas.singleCoreM", "tiling.singleCoreM"),
    ],
)
def test_refusals_name_the_field(change, field, message):
    with pytest.raises(explorer.CaseError, match=message) as refusal:
        explorer.plan(CASE | change)
    assert refusal.value.field == field


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"kernel":\n "slice",}', "line 2"),
        (b"[" * 100_000, "nested too deeply"),
        (b"\xff\x00\x01", "not valid JSON"),
        (b"[]", "expected an object"),
        (b'{"kernel": "a", "kernel": "b"}', "twice"),
        (b" " * (5 * 2**20), "limit"),
    ],
    ids=range(6),
)
def test_broken_files_are_refused(tmp_path, content, message):
    (tmp_path / "case.json").write_bytes(content)
    with pytest.raises(explorer.CaseError, match=message):
        explorer.plan(tmp_path / "case.json")


def test_a_link_opens_whole_or_not_at_all():
    link = to_link(CASE)
    assert from_link(link).as_dict() == CASE
    for damaged in [link[:length] for length in range(len(link))] + [link[:20] + "_" + link[21:], "é"]:
        with pytest.raises(explorer.CaseError, match="damaged"):
            from_link(damaged)


def test_a_host_tiler_sees_less_than_the_chip_has():
    hardware = explorer.plan(CASE).hardware
    assert (hardware.ubSize, hardware.l1Size, hardware.cubeCores) == (196352, 524032, 24)


def test_importing_the_package_leaves_streamlit_alone():
    script = "import explorer, sys; print('streamlit' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
