"""The search for better tilings, lists of shapes, and measured times."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import explorer
from explorer import cli
from explorer.analysis import search
from explorer.analysis.metrics import METRICS, figures_of
from explorer.analysis.shapes import parse_shapes
from explorer.core.cases.presets import presets
from explorer.planning.registry import all_kernels
from explorer.readers.timings import read_timings
from explorer.ui.tools import sweep as sweep_page
from tests.headless import open_page

MATMUL = {"kernel": "matmul", "problem": {"M": 512, "N": 768, "K": 520}}
SAMPLES = Path(__file__).parents[1] / "samples"
PROFILE = SAMPLES / "op_summary_matmul.csv"
BUILT_IN = [kernel.name for kernel in all_kernels() if kernel.is_tiled and not kernel.runs_user_code]


def call(tmp_path, command, *arguments):
    (tmp_path / "case.json").write_text(json.dumps(MATMUL))
    return CliRunner().invoke(cli.app, [command, str(tmp_path / "case.json"), *map(str, arguments)])


@pytest.mark.parametrize("kernel", BUILT_IN)
def test_found_tilings_are_legal_and_their_gains_and_losses_are_true(kernel):
    found = explorer.find_tilings(next(iter(presets(kernel).values())).case, trials=40, count=3)
    assert found.host.tolist() == [True] + [False] * (len(found) - 1) and "tiling" not in found.case[0]
    host = figures_of(explorer.plan(found.case[0]))
    for row in found[1:].itertuples():
        plan = explorer.plan(row.case)
        assert not [finding for finding in plan.check() if finding.severity == "error"]
        assert row.gains and (not plan.runner or plan.run().ok)
        for name, value in figures_of(plan).items():
            metric = METRICS[name]
            lead = (value - host[name]) * metric.better * (metric.text(value) != metric.text(host[name]))
            change = f"{metric.title} {metric.text(host[name])} → {metric.text(value)}"
            assert (change in row.gains, change in row.losses) == (lead > 0, lead < 0)
            assert not (lead < 0 and name in ("doubleL1", "doubleL0", "doubleUB"))


def test_the_search_fills_idle_cores_and_keeps_to_its_budget(monkeypatch):
    planned = []
    monkeypatch.setattr(search, "plan", lambda case: planned.append(case) or explorer.plan(case))
    found = explorer.find_tilings(MATMUL, trials=60)
    assert found.balance[0] == 0.5 and found.balance.max() == 1 and len(planned) <= 1 + 60
    assert found.tiling.tolist() == explorer.find_tilings(MATMUL, trials=60).tiling.tolist()
    with pytest.raises(explorer.CaseError, match="trials: must be from 1"):
        explorer.find_tilings(MATMUL, trials=0)


def test_the_find_command_writes_cases(tmp_path):
    result = call(tmp_path, "find", "--trials", 40, "--count", 1, "-o", tmp_path, "--json")
    _, best = json.loads(result.stdout)["tilings"]
    assert result.exit_code == 0 and explorer.plan(tmp_path / "tiling-1.json").overrides == best["tiling"]


def test_check_sets_fields_of_any_section(tmp_path):
    result = call(tmp_path, "check", "-s", "M=100", "-s", "tiling.l1M=32", "-s", "chip=910B4")
    assert result.exit_code == 0 and "910B4: 12 of 20 cores" in result.stdout
    assert call(tmp_path, "check", "-s", "l1M=24").exit_code == 1
    assert call(tmp_path, "check", "-s", "l1m=32").exception.reason.endswith("did you mean 'l1M'?")


def test_each_shape_is_swept_and_ranked_on_its_own():
    shapes = [{"M": 512, "N": 768, "K": 64}, {"M": 64, "N": 96, "K": 32}]
    cells = explorer.sweep(MATMUL, {"l1M": [32, 128]}, shapes=shapes)
    assert cells[["M", "l1M", "blocks"]].to_numpy().tolist() == [
        [512, 32, 48],
        [512, 128, 12],
        [64, 32, 2],
        [64, 128, 1],
    ]
    assert cells.host.tolist() == [False, True] * 2 and cells.groupby("M").unbeaten.any().all()


def test_one_illegal_shape_fails_the_command(tmp_path):
    for text, status in (("M,N,K\n64,64,64\n100,96,32\n", 0), ("M,N,K\n64,64,64\n0,96,32\n", 1)):
        (tmp_path / "shapes.csv").write_text(text)
        result = call(tmp_path, "sweep", "--shapes", tmp_path / "shapes.csv")
        assert (result.exit_code, len(result.stdout.splitlines())) == (status, 3)


def test_shapes_as_people_type_them():
    assert parse_shapes('# prefill\n"M";"N";K\r\n\n16x32x48\n1\t2\t3,\n') == [
        {"M": 16, "N": 32, "K": 48},
        {"M": 1, "N": 2, "K": 3},
    ]
    for text in ("M,N\n1,536,2", "M,N\n4,096", "M,M\n1,2", "M,N", "M,N\n1,,2"):
        with pytest.raises(explorer.CaseError, match="shapes"):
            parse_shapes(text)


def test_times_go_to_the_rows_with_their_shapes():
    shapes = [{"M": 4096, "N": 11008, "K": 4096}, {"M": 768, "N": 512, "K": 520}, MATMUL["problem"]]
    cells = explorer.sweep(MATMUL, shapes=shapes, times=PROFILE)
    assert cells.measuredUs.fillna(0).tolist() == [1204.5, 0, 17.625] and cells.launches.tolist() == [1, 0, 4]
    assert "Used 5 of 6 launches" in cells.attrs["notes"][0]


def test_tilings_of_one_shape_need_the_number_of_launches():
    fields = {"l1M": [128, 24, 64]}
    for repeats in (None, 3):
        with pytest.raises(explorer.CaseError, match="repeats: a profiler records no tiling"):
            explorer.sweep(MATMUL, fields, times=PROFILE, repeats=repeats)
    cells = explorer.sweep(MATMUL, fields, times=PROFILE, repeats=2)
    assert cells.measuredUs.fillna(0).tolist() == [26, 0, 14.5] and cells.fastestUs[0] == 20.5


def test_other_operators_and_types_lend_no_times(tmp_path):
    table = tmp_path / "op_summary.csv"
    table.write_text(PROFILE.read_text().replace("MatmulCustom,AI_CORE", "MatMulV3,AI_CORE", 1))
    with pytest.raises(explorer.CaseError, match="operator: several"):
        explorer.sweep(MATMUL, {"M": [512]}, times=table)
    assert explorer.sweep(MATMUL, {"M": [512]}, times=table, operator="matmulv3").measuredUs[0] == 31.5
    table.write_text(PROFILE.read_text().replace("FLOAT16", "INT8"))
    with pytest.raises(explorer.CaseError, match="no launch has the shapes"):
        explorer.sweep(MATMUL, {"M": [512]}, times=table)


def test_a_sparse_matmul_finds_its_launch():
    case = {"kernel": "sparse_matmul", "problem": {"M": 300, "N": 700, "Ka": 1024}}
    assert explorer.sweep(case, {"M": [300]}, times=SAMPLES / "op_summary.csv").measuredUs[0] == 18.7


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ('"1,204.5"', 1204.5),
        ('"1204,5"', 1204.5),
        ('"1,204"', None),
        ('"1.204,5"', 1204.5),
        ('"1 204,5"', 1204.5),
        ("N/A", None),
        ("-3", None),
    ],
)
def test_a_duration_is_read_or_accounted_for(written, time):
    launches, unread = read_timings(PROFILE.read_text().replace("1204.5", written).encode("utf-16"))
    assert [launch.microseconds for launch in launches[5:]] == [time] * bool(time) and bool(unread) != bool(time)


@pytest.mark.parametrize("kernel", BUILT_IN)
def test_the_opening_sweep_shows_the_hosts_choice_as_legal(kernel, monkeypatch):
    swept = []

    def sweep(*arguments, **options):
        swept.append(explorer.sweep(*arguments, **options))
        return swept[-1]

    monkeypatch.setattr(sweep_page, "sweep", sweep)
    app = open_page("sweep", kernel=kernel, preset=next(iter(presets(kernel))))
    if not swept:
        next(button for button in app.button if button.label == "Sweep").click().run()
    has_choice = bool(explorer.plan(next(iter(presets(kernel).values())).case).kernel.tiling.model_fields)
    assert swept[0].status[swept[0].host].tolist() == ["legal"] * has_choice
    assert 1 <= swept[0].unbeaten.sum() <= (5 if "matmul" in kernel else 8)
    assert swept[0].attrs["advice"].startswith("Try first: ")
    assert swept[0].attrs["advice"] in [text.value for text in app.text]
