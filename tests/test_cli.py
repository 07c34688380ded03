import io
import json
import sys

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer import cli
from explorer.core.cases.presets import presets

SLICE = {"kernel": "slice", "problem": {"shape": [6, 40], "offsets": [1, 2], "size": [4, 33], "dtype": "float32"}}
CLEAN, BROKEN = (presets("sparse_matmul")[name].case for name in ("tails", "row-gaps"))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(name, case, *options):
        (tmp_path / "case.json").write_text(case if isinstance(case, str) else json.dumps(case))
        monkeypatch.setattr(sys, "argv", ["tiling-explorer", name, "case.json", *options])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.mark.parametrize("name", ["check", "blocks", "run"])
@pytest.mark.parametrize(("case", "status"), [(CLEAN, 0), (BROKEN, 1), ("{", 2)])
def test_exit_status(command, name, case, status):
    assert command(name, case)[0] == status


def test_check_as_json(command):
    gap = json.loads(command("check", BROKEN, "--json")[1])["findings"][1]
    assert (gap["kind"], gap["buffer"], gap["address"]) == ("never-written", "y", 48 * 320)
    assert (
        json.loads(command("check", CLEAN | {"tiling": {"baseM": 0}}, "--json")[1])["error"]["field"] == "tiling.baseM"
    )


def test_blocks_prints_the_table(command):
    assert pd.read_csv(io.StringIO(command("blocks", BROKEN)[1])).equals(explorer.plan(BROKEN).blocks)


def test_run_reads_and_writes_npy(command):
    x = np.arange(240, dtype=np.float32).reshape(6, 40)
    np.save("mine.npy", np.asfortranarray(x))
    assert command("run", SLICE, "--input", "x=mine.npy", "--output", "out")[0] == 0
    assert np.array_equal(np.load("out/y.npy"), x[1:5, 2:35])


def test_a_bfloat16_output_is_accepted_as_an_input(command):
    first = SLICE | {"problem": SLICE["problem"] | {"dtype": "bfloat16"}}
    second = SLICE | {"problem": {"shape": [4, 33], "offsets": [0, 0], "size": [1, 33], "dtype": "bfloat16"}}
    command("run", first, "-o", "first")
    assert command("run", second, "-i", "x=first/y.npy", "-o", "second")[0] == 0
    assert np.load("second/y.npy").tobytes() == np.load("first/y.npy")[0].tobytes()


def test_pickles_are_refused(command):
    np.save("x.npy", np.array([{}], object), allow_pickle=True)
    status, _, errors = command("run", SLICE, "-i", "x.npy")
    assert status == 2
    assert "inputs.x" in errors


def test_sweep_prints_a_row_per_cell(command):
    status, printed, _ = command("sweep", CLEAN, "baseM=0,64", "baseN＝64..128:64")
    assert status == 0 and pd.read_csv(io.StringIO(printed)).status.tolist() == ["refused"] * 2 + ["legal"] * 2
    assert command("sweep", CLEAN, "baseM=0")[0] == 1
    assert command("sweep", CLEAN, "baseM")[0] == 2


def test_report_writes_the_findings(command, tmp_path):
    assert command("report", BROKEN, "-o", "out/bug.html")[0] == 1
    assert "never-written" in (tmp_path / "out" / "bug.html").read_text(encoding="utf-8")


def test_shrink_writes_cases_that_fail_and_pass(command, tmp_path):
    assert command("shrink", presets("matmul")["tail-pitch"].case, "M=1..40", "-o", ".")[0] == 1
    assert explorer.plan(tmp_path / "failing.json").check() and not explorer.plan(tmp_path / "passing.json").check()
    assert command("shrink", CLEAN, "M=1..40")[0] == 2


def test_formulas_prints_the_narrowest_types(command):
    types = pd.read_csv(io.StringIO(command("formulas", CLEAN)[1]), index_col="name").narrowest
    assert types["offsetC"] == "int32_t"
