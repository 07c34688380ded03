"""A run of the user's code on the command line, and its output against a golden."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

import explorer
from explorer.basics.errors import CaseError
from explorer.cli.common import app
from tests.kernels.source.small_kernel import FILE, marked_line, plan_of, text_of

# The second half should be tripled as well.
HALVES = text_of("""
    DataCopy(a, x, 64);
    PipeBarrier<PIPE_ALL>();
    Muls(b, a, 3.0f, 64);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, b, 32);
    DataCopy(y[32], a[32], 32);  // here
    printf("first %f\\n", a.GetValue(0));
""")
X = np.arange(1, 65, dtype=np.float32)


def test_mismatches_name_the_line_that_wrote_them():
    plan = plan_of(HALVES, elements=64)
    found = explorer.compare_tensors(plan, plan.run({"source": X}).outputs["target"], 3 * X)
    line = marked_line(HALVES)
    assert found.lines == [{"file": FILE, "line": line, "call": "DataCopy", "wrong": 32}]
    assert f"DataCopy at {FILE}:{line} writes a wrong element 32 times." in found.summary()


def test_arithmetic_may_differ_in_its_last_bits_and_a_copy_may_not():
    near = np.nextafter(X, 100, dtype=np.float32)
    assert explorer.compare_tensors(plan_of(HALVES, elements=64), X, near).ok
    copies = text_of("DataCopy(a, x, 64); PipeBarrier<PIPE_ALL>(); DataCopy(y, a, 64);")
    assert explorer.compare_tensors(plan_of(copies, elements=64), X, near).wrong == 64


def test_raw_bytes_must_have_the_size_of_the_tensor():
    with pytest.raises(CaseError, match=r"inputs.source.*has 128 bytes; float32 \[64\] needs 256"):
        plan_of(HALVES, elements=64).run({"source": X.astype(np.float16).tobytes()})


def test_the_commands_run_raw_inputs_and_leave_the_verdict_on_values_to_the_golden(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "case.json").write_text(json.dumps(plan_of(HALVES, elements=64).clean_case))
    X.tofile("input.bin")
    (3 * X).tofile("golden.bin")
    command = ["run", "case.json", "-i", "source=input.bin", "-o", "out"]
    ran = CliRunner().invoke(app, command)
    assert ran.exit_code == 0
    assert "first 1.0" in ran.output
    assert "compares them with no reference" in ran.output
    details = json.loads(CliRunner().invoke(app, [*command, "--json"]).output)
    assert (details["compared"], details["undefined"], "mismatches" in details) == (False, {"target": 0}, False)
    compared = CliRunner().invoke(app, ["tensors", "case.json", "out/target.npy", "golden.bin", "--json"])
    assert compared.exit_code == 1
    assert [entry["line"] for entry in json.loads(compared.output)["lines"]] == [marked_line(HALVES)]
