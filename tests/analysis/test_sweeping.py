import json
import subprocess
import sys

import numpy as np
import pytest

import explorer
from explorer import views
from explorer.analysis import sweep
from explorer.analysis.compare import differing_fields
from explorer.analysis.metrics import metrics_of
from explorer.core.cases.presets import presets
from explorer.planning.registry import NAMES
from tests.kernels.test_custom import elementwise

MATMUL = {"kernel": "matmul", "problem": {"M": 512, "N": 768, "K": 520}}


def test_a_matmuls_figures_equal_the_textbook_counts():
    plan = explorer.plan(MATMUL)
    metrics = metrics_of(plan.log, plan.usage)
    a, b, c = 512 * 520, 520 * 768, 512 * 768
    assert metrics["gmBytes"] == 2 * (3 * a + 4 * b + c)
    assert metrics["traffic"] == metrics["gmBytes"] / (2 * (a + b + c))
    assert (metrics["copies"], metrics["balance"]) == (12 * (3 + 3 + 1), 12 / 24)
    assert metrics["burst"] == metrics["gmBytes"] / (12 * (3 * 128 + 520 + 128))
    assert metrics["padding"] == pytest.approx(12 * 128 * 16 / (metrics["gmBytes"] + 12 * 128 * 16))


def test_attention_reads_q_once_and_k_and_v_for_each_tile():
    problem = {"s1Size": 256, "s2Size": 384, "dSize": 128}
    plan = explorer.plan({"kernel": "flash_attention", "problem": problem, "hardware": {"cubeCores": 2}})
    metrics = metrics_of(plan.log, plan.usage)
    assert metrics["gmBytes"] == 2 * 128 * (2 * 256 + 2 * 2 * 384) + 2 * 256 * 8 * 4


def test_cells_say_what_they_break_and_mark_the_default_and_the_unbeaten():
    seen = []
    cells = explorer.sweep(MATMUL, {"l1M": "0, 24, 64, 128, 256", "tiling.l1N": "64..256:x2"}, progress=seen.append)
    status = cells.set_index(["l1M", "l1N"])
    assert (
        status.status[0, 64] == "refused" and "multiple of 16" in status.rule[24, 64] and "L0C" in status.rule[256, 256]
    )
    assert status.index[status.host].tolist() == [(128, 256)] and seen[-1] == 1
    legal = cells[cells.status == "legal"]
    merits = {row.Index: -np.array([row.coreWork, row.coreGmBytes]) for row in legal.itertuples()}
    front = [
        cell for cell, own in merits.items() if not any((o >= own).all() and (o > own).any() for o in merits.values())
    ]
    ties = legal.loc[front].groupby(["coreWork", "coreGmBytes"]).hbmBytes
    expected = sorted(ties.idxmin())
    assert cells.index[cells.unbeaten].tolist() == expected and 0 < len(expected) < len(legal)
    assert len(views.sweep_map(cells, "traffic", {"l1M": 128, "l1N": 256}).data) > 4


def test_each_shape_has_its_own_host_choice():
    case = {"kernel": "sparse_matmul", "problem": {"M": 300, "N": 700, "Ka": 1024}}
    cells = explorer.sweep(case, {"M": [32, 4096], "baseM": range(16, 257, 16)})
    hosts = [explorer.plan(case | {"problem": case["problem"] | {"M": rows}}).tiling["baseM"] for rows in (32, 4096)]
    assert cells[cells.host].baseM.tolist() == hosts and len(set(hosts)) == 2


def test_work_is_bounded(monkeypatch):
    with pytest.raises(explorer.CaseError, match="limit is 2,500"):
        explorer.sweep(MATMUL, {"M": "1..1000000000000"})
    monkeypatch.setattr(sweep, "MAX_SWEPT_BLOCKS", 30)
    assert explorer.sweep(MATMUL, {"K": "16 32 48"}).status.tolist() == ["legal", "legal", "not tried"]


@pytest.mark.parametrize(
    "text", ["16..64:16", "16, 32, 48, 64", "0x10 - 0x40 step 16", "１６；３２；４８；６４", "16 to 64:16"]
)
def test_values_as_people_type_them(text):
    assert explorer.sweep(elementwise(), {"tile": text}).tile.tolist() == [16, 32, 48, 64]


def test_comparing_lists_derived_fields_too():
    fields = differing_fields(explorer.plan(MATMUL), explorer.plan(MATMUL | {"tiling": {"l1M": 64}}))
    assert fields.to_numpy().tolist() == [["tiling.l1M", 128, 64], ["tiling.mTiles", 4, 8]]


@pytest.mark.parametrize("kernel", NAMES)
def test_every_kernel_has_pictures_and_a_report(kernel):
    plan = explorer.plan(next(iter(presets(kernel).values())).case)
    assert views.report(plan).count('class="plotly-graph-div"') == len(views.pictures(plan)) >= 2


def test_figures_need_no_streamlit():
    script = f"import sys, explorer, explorer.views as v; v.block_map(explorer.plan({json.dumps(MATMUL)})).to_json(); "
    subprocess.run([sys.executable, "-c", script + "assert 'streamlit' not in sys.modules"], check=True)
