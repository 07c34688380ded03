"""Tensors as numpy, pandas and spreadsheets save them in text."""

import io

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.readers.tensors.files import Upload

MATRIX = np.array([[339, -356, 1729], [283, 0, -7]], np.int32)
PLAIN = "339,-356,1729\n283,0,-7\n"


def compared(text, golden=MATRIX, **options):
    problem = {"rows": 2, "cols": 3, "dtype": golden.dtype.name, "layout": "ND"}
    file = Upload("y.csv", text.encode())
    return explorer.compare_tensors({"kernel": "layout", "problem": problem}, file, golden, **options)


def saved_by_numpy(**options):
    np.savetxt(file := io.StringIO(), MATRIX, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        (saved_by_numpy(), []),
        (saved_by_numpy(header="2 3", delimiter="\t"), ["'# 2 3'"]),
        (pd.DataFrame(MATRIX).to_csv(), ["',0,1,2'", "row numbers"]),
        (pd.DataFrame(MATRIX).to_csv(index=False), ["column numbers"]),
        (pd.DataFrame(MATRIX, columns=["a", "b", "c"]).to_csv(sep=";"), ["';a;b;c'", "row numbers"]),
        ("Run 7 of the kernel\n\nx,y,z\n" + PLAIN, ["2 lines above"]),
        ('"339","-356","1729"\r\n,,\r\n"283","0","-7"', []),
        (f"```csv\n{PLAIN}```", []),
        ("[339 -356 1729; 283 0 -7]", []),
    ],
)
def test_a_table_gives_its_values_and_says_what_was_skipped(text, notes):
    found = compared(text)
    assert (found.ok, found.compared) == (True, 6)
    assert all(words in note for words, note in zip(notes, found.notes, strict=True))


def test_a_first_row_that_counts_is_data_if_the_size_fits():
    found = compared("0,1,2\n3,4,5\n", np.arange(6, dtype=np.int32))
    assert (found.ok, found.compared, found.notes) == (True, 6, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("339,5;-356\n", "line 1 has more than one kind of separator"),
        ("339;1 729\n", "line 1 has more than one kind of separator"),
        ('339,"1,729"\n', "line 1 has '1,729'"),
        ("339,-356,1729\n283,,-7\n", "line 2 has an empty cell"),
        (",-356,1729\n", "line 1 has an empty cell"),
        ("N/A\n-356\n", "line 1 has 'N/A'"),
        ("oops,-356,1729\n", "line 1 has 'oops'"),
        ("339,1.2E+11\n", "'1.2E\\+11', which is not an exact"),
        ("339,1.729\n", "'1.729', which is not an exact"),
    ],
)
def test_what_would_shift_or_change_values_is_refused_even_in_a_part(text, cause):
    with pytest.raises(explorer.CaseError, match=cause):
        compared(text, start=0)


def test_the_size_of_text_is_counted_in_elements():
    with pytest.raises(explorer.CaseError, match=r"has 12 elements, but .* needs 6 elements") as refusal:
        compared(PLAIN * 2)
    assert "bits" not in str(refusal.value)
