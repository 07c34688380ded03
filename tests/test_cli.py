import io
import json
import sys

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer import cli
from explorer.core.presets import presets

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
