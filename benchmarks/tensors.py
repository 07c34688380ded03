"""Memory and time of comparing two large tensors, and the growth of reading DumpTensor text."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import explorer
from benchmarks.measure import Case, Result, peak_megabytes, ratio

_ROWS, _COLUMNS = 16_000, 8_000
_SLICE = {"shape": [_ROWS + 8, _COLUMNS + 64], "offsets": [8, 32], "size": [_ROWS, _COLUMNS], "dtype": "float16"}


def _bare(rows: int, columns: int, layout: str) -> Case:
    return {"kernel": "layout", "problem": {"rows": rows, "cols": columns, "dtype": "float16", "layout": layout}}


def _reading_text(rows: int) -> Callable[[], object]:
    golden = np.random.default_rng(0).standard_normal((rows, 32)).astype(np.float16)
    lines = ",\n".join(", ".join(f"{value:.6f}" for value in row) for row in golden.tolist())
    log = f"DumpTensor: desc=1, addr=0, data_type=float16, position=UB, dump_size={golden.size}\n[{lines}]".encode()
    return lambda: explorer.compare_tensors(_bare(rows, 32, "ND"), log, golden)


def results() -> Iterator[Result]:
    golden = np.random.default_rng(0).integers(0, 0x7800, (_ROWS, _COLUMNS), np.uint16).view(np.float16)
    megabytes, case = golden.nbytes / 1e6, {"kernel": "slice", "problem": _SLICE}
    with tempfile.TemporaryDirectory() as folder:
        files = str(Path(folder, "output.bin")), str(Path(folder, "golden.npy"))
        np.save(files[1], golden)
        output = golden.copy()
        output[-1000:] = 0
        output.tofile(files[0])
        for work, planned in (("a Slice with a lost tail", case), ("ND read as Nz", _bare(_ROWS, _COLUMNS, "Nz"))):
            peak = peak_megabytes(planned, f"explorer.compare_tensors(plan, *{files})")
            detail = f"{peak:.0f} MB, mapped files included"
            yield Result(f"tensors: peak memory over one of two 256 MB files, {work}", peak / megabytes, 4, "×", detail)
    yield ratio(
        "tensors: compare and trace 256 MB, against numpy's != alone",
        lambda: explorer.compare_tensors(case, output, golden),
        lambda: output != golden,
        5,
        rounds=2,
    )
    yield ratio("tensors: 40 MB of DumpTensor text, against 4 MB", _reading_text(125_000), _reading_text(12_500), 20, 2)
