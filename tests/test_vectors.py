"""Every vector in tests/vectors, against the public interface."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

import explorer

VECTORS = [
    pytest.param(vector["name"], vector["case"], vector["expect"], id=f"{path.stem}-{vector['name']}")
    for path in sorted((Path(__file__).parent / "vectors").glob("*.jsonl"))
    for vector in map(json.loads, path.read_text().splitlines())
]
DIGEST_COLUMNS = {
    "sparse_matmul": [
        *("mTileIndex", "nTileIndex", "index", "singleCoreM", "singleCoreN"),
        *(f"offset{name}" for name in ("A", "B", "SparseIndex", "C", "Scale", "Bias", "Pertoken")),
    ],
    "slice": [
        *("inputGmAddr", "outputGmAddr"),
        *(f"loopSize{level}" for level in range(5)),
        *(f"loopSrcStride{level}" for level in range(1, 5)),
        "outputCount",
    ],
    "attention_update": [
        *("bshUbLoopNum", "lseGmOffset", "perLoopCount", "bshAlignNum"),
        *("lseUbOffset", "bshInLoopNum", "goOffset", "goAlignNum"),
    ],
}


def select(wanted):
    return [vector for vector in VECTORS if wanted(*vector.values)]


def is_plan(name, case, expect):
    return not expect.keys() & {"error", "compress"} and "tilingData" not in case["problem"]


@pytest.mark.parametrize(("name", "case", "expect"), select(is_plan))
def test_plan(name, case, expect):
    plan = explorer.plan(case)
    expected_tiling = expect.get("tiling", {}) | {key: expect[key] for key in expect.keys() & {"ubBytes"}}
    assert {key: plan.tiling[key] for key in expected_tiling} == expected_tiling
    for table in expect.keys() & {"blocks", "chunks"}:
        assert getattr(plan, table)[expect[table]["columns"]].to_numpy().tolist() == expect[table]["rows"]
    if "mask" in expect:
        assert plan.mask().tolist() == [[bit == "1" for bit in row] for row in expect["mask"]]
    if "dst" in expect:
        assert plan.source_map().tolist() == expect["dst"]
    if "blocksSha256" in expect:
        rows = plan.blocks[["core", "step", *DIGEST_COLUMNS[case["kernel"]]]].to_numpy().tolist()
        assert hashlib.sha256(json.dumps(rows).replace(" ", "").encode()).hexdigest() == expect["blocksSha256"]

    errors = [finding for finding in plan.check() if finding.severity == "error"]
    if "findings" in expect:
        blamed = [(found.field, found.severity) for found in plan.check() if found.kind == "illegal-tiling"]
        assert sorted(blamed) == sorted((field, severity) for _, field, severity in expect["findings"])
        assert bool(errors) == any(severity == "error" for _, severity in blamed)
    elif name.startswith("illegal"):
        assert "illegal-tiling" in {finding.kind for finding in errors}
    else:
        assert errors == []


@pytest.mark.parametrize(("name", "case", "expect"), select(lambda name, case, expect: "error" in expect))
def test_refusal(name, case, expect):
    if case["kernel"] == "instruction":
        assert expect["error"] in {found.field for found in explorer.plan(case).check() if found.severity == "error"}
        return
    with pytest.raises(explorer.CaseError) as refusal:
        explorer.compress_4to2(expect["compress"]["weight"]) if "compress" in expect else explorer.plan(case)
    if case["kernel"] == "cube_matmul":
        assert refusal.value.field == f"tiling.{expect['error']}"
    else:
        assert refusal.value.code == expect["error"]


@pytest.mark.parametrize(("name", "case", "expect"), select(lambda name, case, expect: expect.keys() == {"compress"}))
def test_compression(name, case, expect):
    expected = expect["compress"]
    for key, array in zip(("sparseWeight", "index"), explorer.compress_4to2(expected["weight"]), strict=True):
        assert np.array_equal(array, np.reshape(expected[key], expected[f"{key}Shape"]))


@pytest.mark.filterwarnings("ignore:63 words")
@pytest.mark.parametrize(("name", "case", "expect"), select(lambda name, case, expect: "tilingData" in case["problem"]))
def test_decoding(name, case, expect):
    assert explorer.decode_tiling(case["kernel"], case["problem"]["tilingData"]) == expect["tiling"]
