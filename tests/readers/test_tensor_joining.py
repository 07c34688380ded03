from pathlib import Path

import numpy as np
import pytest

import explorer

FAULTS = Path(__file__).parents[1] / "faults"
CASE, LOG, GOLDEN = (FAULTS / name for name in ("per_block.json", "per_block_dump.log", "per_block_golden.npy"))


def test_the_dumps_of_blocks_are_joined():
    found = explorer.compare_tensors(CASE, LOG, GOLDEN)
    assert (found.wrong, found.compared, found.blocks["core"].tolist()) == (4, 24, [4])


def test_a_block_without_a_dump_is_not_compared():
    found = explorer.compare_tensors(CASE, "\n".join(LOG.read_text().splitlines()[:8]).encode(), GOLDEN)
    assert found.summary()[0].startswith("Only 16 of 24 elements were compared.")


def test_one_of_two_series_is_chosen_by_any_of_its_dumps():
    text = LOG.read_text()
    both = (text + text.replace("desc=7", "desc=8").replace("[1.0", "[9.0")).encode()
    with pytest.raises(explorer.CaseError, match="choose one"):
        explorer.compare_tensors(CASE, both, GOLDEN)
    assert explorer.compare_tensors(CASE, both, GOLDEN, dump=9).wrong == 5


def test_tiles_go_where_their_steps_write():
    access = {"buffer": "y", "mode": "write", "offset": "step * 8 + core * 2", "extents": [2, 2], "strides": [4, 1]}
    buffers = {"y": {"dtype": "int32", "shape": [4, 4], "output": True}}
    case = {"kernel": "custom", "problem": {"cores": 2, "steps": 2, "buffers": buffers, "accesses": [access]}}
    golden = np.arange(16, dtype=np.int32).reshape(4, 4)
    log = "".join(
        f"[AIV Block {core}/2] DumpTensor: desc=1, data_type=int32, dump_size=4\n"
        f"{golden[2 * step : 2 * step + 2, 2 * core : 2 * core + 2].ravel().tolist()}\n"
        for step in (0, 1)
        for core in (1, 0)
    )
    found = explorer.compare_tensors(case, log.encode(), golden)
    assert (found.wrong, found.compared) == (0, 16)
