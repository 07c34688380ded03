"""The example operators are clean, and each bug of tests/operators is found at its line."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.kernels.source.reading import files_at

ROOT = Path(__file__).parents[3]
EXPECTED = {path.parent.name: json.loads(path.read_text()) for path in ROOT.glob("tests/operators/*/expected.json")}
ALL_BUGS = [
    pytest.param(name, bug, id=f"{name}: {bug['name']}") for name in sorted(EXPECTED) for bug in EXPECTED[name]["bugs"]
]
BUGS = [one for one in ALL_BUGS if one.values[1]["kind"] != "wrong-values"]
# A count that loses bits on its way into a field is reported as that conversion.
REPORTED_AS = {"field-range": ("field-range", "overflow")}


def planned(name, bug=None, *, planted=True):
    """A bug may bring its own tensors, if it shows only at that shape."""
    files, launch = files_at(ROOT / "data" / "operators" / name), EXPECTED[name] | (bug or {})
    if bug and planted:
        before, after = files[bug["file"]].split(bug["old"])
        files[bug["file"]] = before + bug["new"] + after
    problem = {"files": files, "tensors": launch["tensors"], "attrs": launch["attrs"]}
    return explorer.plan({"kernel": "source", "problem": problem, "tiling": launch["tiling"]})


def test_every_example_has_its_expectations():
    assert EXPECTED.keys() == {path.name for path in (ROOT / "data" / "operators").iterdir() if path.is_dir()}


@pytest.mark.parametrize("name", sorted(EXPECTED))
def test_a_sound_operator_is_clean_and_has_its_tiling(name):
    plan, tiling = planned(name), EXPECTED[name]["tiling"] | EXPECTED[name]["resolved"]
    assert plan.check() == []
    assert {field: plan.tiling[field] for field in tiling} == pytest.approx(tiling, rel=1e-7)


@pytest.mark.parametrize(("name", "bug"), BUGS)
def test_a_planted_bug_is_found(name, bug):
    findings = planned(name, bug).check()
    kinds = REPORTED_AS.get(bug["kind"], [bug["kind"]])
    severity = "warning" if bug["kind"] == "padding-overrun" else "error"
    places = {f"{one.file}:{one.line}" for one in findings if one.kind in kinds and one.severity == severity}
    assert places & set(bug["lines"] or places), list(map(str, findings))


@pytest.mark.parametrize(("name", "bug"), [one for one in BUGS if "tensors" in one.values[1]])
def test_the_shape_of_a_bug_is_clean_without_it(name, bug):
    assert planned(name, bug, planted=False).check() == []


def run_and_compare(name, bug=None):
    oracle, expected = runpy.run_path(str(ROOT / "tests" / "operators" / name / "oracle.py")), EXPECTED[name]
    inputs = oracle["inputs"](np.random.default_rng(3), expected["tensors"])
    run = planned(name, bug).run(inputs)
    return run, all(
        np.allclose(run.outputs[output].astype(float), wanted.astype(float), oracle["RTOL"], oracle["ATOL"])
        for output, wanted in oracle["outputs"](inputs, expected["attrs"]).items()
    )


@pytest.mark.parametrize("name", sorted(EXPECTED))
def test_a_sound_operator_computes_what_numpy_does(name):
    run, matches = run_and_compare(name)
    assert run.ok and matches


@pytest.mark.parametrize(("name", "bug"), [one for one in ALL_BUGS if one not in BUGS])
def test_a_bug_that_stays_in_bounds_shows_in_the_values(name, bug):
    assert not run_and_compare(name, bug)[1]
