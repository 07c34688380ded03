import contextlib
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.hardware.dtypes import DTYPES
from explorer.readers.tensors.dump_text import find_dumps
from explorer.readers.tensors.files import Upload

LOG = (Path(__file__).parents[1] / "samples" / "dumptensor_l1_nz.log").read_text()
HEADER = "DumpTensor: desc=1, addr=0, data_type={}, position=UB, dump_size={}\n"


def lists_of(text):
    dumps = find_dumps(text.encode(), "output")
    parsed = [dump.values(dump.dtype(DTYPES["float32"], "output"), "output") for dump in dumps]
    return [np.where(missing, None, values).tolist() for values, missing in parsed]


def row_case(columns, dtype):
    return {"kernel": "layout", "problem": {"rows": 1, "cols": columns, "dtype": dtype}}


def test_the_sample_has_two_dumps_and_the_second_lacks_a_row():
    first, second = lists_of(LOG)
    assert (len(first), first[:2], first[16], first[-1]) == (1024, [1, 2], 101, -7)
    assert second == [*range(17, 25), *[0] * 8, *range(117, 125), *[0] * 8, *[None] * 16]
    assert [dump.core for dump in find_dumps(LOG.encode(), "output")] == ["AIC 0"] * 2


@pytest.mark.parametrize("prefix", ["[AIV Block 3/8] ", "(Worker pid=7) ", "run.log:{}:", "[2025-01-02 10:00:{:02}] "])
def test_line_prefixes_are_not_values(prefix):
    lines = [prefix.format(number) + line for number, line in enumerate(LOG.splitlines())]
    assert lists_of("\r\n".join(lines)) == lists_of(LOG)


def test_the_lines_of_two_cores_may_alternate():
    header = HEADER.format("int32", 4)
    parts = [(0, header), (1, header), (0, "[1, 2,\n"), (1, "[5, 6,\n"), (1, "7, 8]\n"), (0, "3, 4]\n")]
    assert lists_of("".join(f"[AIV Block {core}/2] {line}" for core, line in parts)) == [[1, 2, 3, 4], [5, 6, 7, 8]]


def test_long_integers_stay_exact_and_a_bare_list_is_read():
    assert lists_of(HEADER.format("int64_t", 1) + f"[{2**62 + 1}]") == [[2**62 + 1]]
    assert lists_of("1.5\n-inf\n-\n2e3\n") == [[1.5, -np.inf, None, 2000]]


def test_a_cut_list_loses_its_last_number_and_says_so():
    text = HEADER.format("float32", 4) + "[10.000000, 20.000000, 3"
    found = explorer.compare_tensors(row_case(4, "float32"), text.encode(), np.float32([10, 20, 30, 40]))
    assert (found.ok, found.compared) == (True, 2)
    assert "no closing bracket" in found.notes[0]


def test_a_stray_word_is_refused_with_its_line():
    with pytest.raises(explorer.CaseError, match="line 3 has 'oops'"):
        lists_of(HEADER.format("half", 3) + "[1.0,\noops 2.0, 3.0]")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_six_decimals_match_but_the_fifth_does_not(dtype):
    exact = (np.random.default_rng(1).standard_normal(400) * np.logspace(-7, 3, 400)).astype(np.float32)
    printed = exact.astype(DTYPES[dtype].numpy).astype(float)
    printed[7] += 1e-5
    text = HEADER.format(dtype, 400) + "[" + ", ".join(f"{value:.6f}" for value in printed) + "]"
    found = explorer.compare_tensors(row_case(400, dtype), text.encode(), exact)
    assert np.flatnonzero(found.mismatches).tolist() == [7]


PIECES = st.sampled_from(
    [
        *re.split("(, |=)", HEADER.format("float16", 4)),
        *(HEADER.format(dtype, 4) for dtype in ("int8", "uint64", "bool", "bf16", "int4", "hifloat8", "x")),
        *["[", "]", "-", "\n", "1.5", "7", "nan", "1e999", "9" * 30, "[1, 2, 3, 4]", "[AIV Block 1/2] ", "²", "\0"],
    ]
)


@settings(max_examples=400, deadline=None)
@given(st.lists(PIECES | st.text(max_size=3), max_size=16), st.sampled_from([None, 0, 2]), st.binary(max_size=2))
def test_only_case_errors_escape(pieces, start, junk):
    file = Upload("kernel.log", "".join(pieces).encode() + junk)
    with contextlib.suppress(explorer.CaseError):
        explorer.compare_tensors(row_case(4, "float16"), file, np.float16([1, 2, 3, 5]), start=start).summary()
