"""Other tools on the same work, side by side. They live in a venv of their own, and FlexAttention needs a C++ compiler.

python -m venv ../peers && ../peers/bin/pip install -r benchmarks/peers/requirements.txt
PEER_PYTHON=../peers/bin/python python -m benchmarks peers

Each comparison first requires that both sides give the same answer, which also warms both up.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import explorer
from benchmarks import masks, source
from benchmarks.measure import Advantage, checking, peak_megabytes
from benchmarks.peers.process import Peer, peer, race
from explorer.core.running.result import Run
from explorer.hardware.layouts import Layout, elements_per_block
from explorer.kernels.flash_attention.masks import FULL, PARTIAL

SIDE, TILE = 2048, (128, 256, 64)
# l1K is the peer's depth too, so that both sides make the same loads from global memory.
MATMUL = {
    "kernel": "matmul",
    "problem": dict.fromkeys("MNK", SIDE),
    "tiling": {"l1M": TILE[0], "l1N": TILE[1], "l1K": TILE[2], "l0K": TILE[2]},
}
# Our matmul takes any shape. A Triton kernel needs masks for that, and they cost tilelens time.
_KERNELS = {True: "kernel with masks", False: "kernel without masks"}


def results() -> Iterator[Advantage]:
    comparisons: list[Callable[[Peer], Iterator[Advantage]]] = [
        partial(comparison, masked=masked) for masked in (True, False) for comparison in (_sanitizer, _tracer)
    ]
    for comparison in (*comparisons, _offsets, _tile_map, _source_tracer):
        with peer() as theirs:
            yield from comparison(theirs)
    with peer(TRITON_INTERPRET="1") as theirs:
        yield from _source_run(theirs)


def _sanitizer(theirs: Peer, masked: bool) -> Iterator[Advantage]:
    for shift in (1, 0):
        case = MATMUL | {"formulas": {"offsetC": f"mIdx * l1M * N + nIdx * l1N + {shift}"}}
        kinds = {finding.kind for finding in explorer.plan(case).check()}
        their_faults = theirs.answer("tilelens_matmul.sanitize", side=SIDE, tile=TILE, masked=masked, store_shift=shift)
        np.testing.assert_equal(["out-of-bounds" in kinds, bool(their_faults)], [bool(shift)] * 2)
    work = f"plan and check matmul 2048³ with a replaced offset, against tilelens's sanitizer ({_KERNELS[masked]})"
    yield race(work, checking(case), theirs, 10, 20)


def _tracer(theirs: Peer, masked: bool) -> Iterator[Advantage]:
    run = explorer.plan(MATMUL).run()
    product = theirs.answer("tilelens_matmul.trace", **run.inputs, tile=TILE, masked=masked)
    np.testing.assert_equal(run.tolerances["c"].mismatches(run.outputs["c"], product).sum(), 0)
    their_peak, our_peak = theirs.peak_megabytes(), peak_megabytes(MATMUL, "plan.run()")
    work = f"run matmul 2048³, against tilelens's tracer ({_KERNELS[masked]})"
    yield race(work, lambda: explorer.plan(MATMUL).run(run.inputs), theirs, 15, 4)
    yield Advantage(f"peers: {work}: peak memory of the process", our_peak, their_peak, 5, "MB")


def _same_rms_norm(theirs: Peer, job: str) -> Run:
    run = explorer.plan(source.rms_norm()).run()
    output = theirs.answer(job, **run.inputs, epsilon=source.EPSILON)
    np.testing.assert_allclose(run.outputs["y"], output, 2e-3, 1e-4)
    return run


def _source_tracer(theirs: Peer) -> Iterator[Advantage]:
    _same_rms_norm(theirs, "tilelens_rms_norm.trace")
    source.require_clean(source.rms_norm())
    work = "source to findings, row RMS norm 4096 × 1000, against tilelens's tracer"
    yield race(work, source.from_source(source.rms_norm()), theirs, 10, 3)


def _source_run(theirs: Peer) -> Iterator[Advantage]:
    case, inputs = source.rms_norm(), _same_rms_norm(theirs, "triton_rms_norm.interpret").inputs
    work = "plan and run row RMS norm 4096 × 1000, against Triton's interpreter"
    yield race(work, lambda: explorer.plan(case).run(inputs), theirs, 10, 3)


def _offsets(theirs: Peer) -> Iterator[Advantage]:
    side, c0 = 1024, elements_per_block(16)

    def ours() -> object:
        return Layout("Nz", side, side, c0).offsets()

    np.testing.assert_array_equal(ours(), theirs.answer("nz_layout.offsets", side=side, c0=c0))
    yield race("all offsets of a 1024² Nz layout, against tensor-layouts", ours, theirs, 1000, 3)


def _tile_map(theirs: Peer) -> Iterator[Advantage]:
    is_partial, is_full = theirs.answer("flex_attention.causal_tiles", side=masks.SIDE, tile=masks.TILE)
    masks.require_same_tiles(PARTIAL * is_partial + FULL * is_full)
    yield race(
        f"the page's tile map of causal S={masks.SIDE}, against compiled create_block_mask",
        masks.page_map,
        theirs,
        20,
        20,
    )
