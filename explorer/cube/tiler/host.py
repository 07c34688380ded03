"""From a problem to the TCubeTiling that the vendor's host tiler gives, legal or not."""

from collections.abc import Mapping

from explorer.basics.arith import align_up, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.cube.problem import FRACTAL_BYTES, FRACTAL_ROWS, CubeProblem
from explorer.cube.rules import MAX_BIAS_COLUMNS, SUM_BYTES
from explorer.cube.tiler.bases import BaseSearch
from explorer.cube.tiler.panels import Panels, PanelSearch
from explorer.cube.tiler.shares import Shares, choose_shares, fixed_shares
from explorer.cube.tiler.sizes import Fractals
from explorer.cube.tiling import CubeTiling

# The size of L1 that a host is told on architecture 2201.
HOST_L1_SIZE = 524032


def host_tiling(
    problem: CubeProblem,
    cores: int,
    l1_size: int = HOST_L1_SIZE,
    *,
    singleCoreM: int | None = None,
    singleCoreN: int | None = None,
    baseM: int | None = None,
    baseN: int | None = None,
) -> CubeTiling:
    """`cores` is the argument of SetDim. The keywords are those of SetSingleShape and SetFixSplit, each at least 1.

    Where GetTiling returns -1, this raises a CaseError that names the field.
    """
    if cores == 1 or singleCoreM or singleCoreN:
        shares = fixed_shares(problem, cores, singleCoreM or problem.M, singleCoreN or problem.N)
    else:
        shares = choose_shares(problem, cores, l1_size)
    base = _choose_base(problem, shares, baseM, baseN)
    search = PanelSearch(problem, shares.planned, base, l1_size)
    panels = search.best()
    fields = {"usedCoreNum": shares.cores, "singleCoreM": shares.rows, "singleCoreN": shares.columns}
    fields |= {"singleCoreK": problem.K, "iterateOrder": _iterate_order(problem, shares, base, panels)}
    fields |= {"baseM": FRACTAL_ROWS * base.m, "baseN": FRACTAL_ROWS * base.n, "baseK": problem.c0 * base.k}
    return completed_tiling(problem, fields | _l1_fields(search, panels))


def completed_tiling(problem: CubeProblem, fields: Mapping[str, int]) -> CubeTiling:
    """`fields` has usedCoreNum and all sizes. What it lacks is filled in as the host does."""
    m, n, k = fields["baseM"], fields["baseN"], fields["baseK"]
    pieces = problem.element_bytes * k * (m * fields["depthA1"] + n * fields["depthB1"])
    derived = {"M": problem.M, "N": problem.N, "Ka": problem.K, "Kb": problem.K, "isBias": int(problem.hasBias)}
    derived |= {"shareL1Size": pieces + problem.bias_bytes * n, "shareL0CSize": SUM_BYTES * m * n}
    return CubeTiling(**{**derived, **_batch_fields(problem), **fields})


def _choose_base(problem: CubeProblem, shares: Shares, baseM: int | None, baseN: int | None) -> Fractals:
    if problem.hasBias and baseN and baseN > MAX_BIAS_COLUMNS:
        reason = Message("with a bias, the host tiler allows at most {limit}", limit=MAX_BIAS_COLUMNS)
        raise CaseError("tiling.baseN", reason)
    fixed = (ceil_div(side, FRACTAL_ROWS) if side else None for side in (baseM, baseN))
    if base := BaseSearch(problem, shares.planned, *fixed).best():
        return base
    reason = Message(
        "the host tiler finds no base block of this size. A base block must fit in L0A, L0B, L0C and the share of "
        "{rows} × {columns}. To plan without the host tiler, set all singleCore, base, depth and step fields",
        rows=shares.rows,
        columns=shares.columns,
    )
    raise CaseError("tiling.baseM" if baseM else "tiling.baseN", reason)


def _iterate_order(problem: CubeProblem, shares: Shares, base: Fractals, panels: Panels) -> int:
    """1 keeps a in the outer loop, and 0 keeps b."""
    a_spans_k, b_spans_k = (depth * problem.c0 >= problem.K for depth in (panels.a_depth, panels.b_depth))
    if not (a_spans_k and b_spans_k):
        return int(a_spans_k)
    row_groups = ceil_div(shares.rows, panels.step_m * base.m * FRACTAL_ROWS)
    column_groups = ceil_div(shares.columns, panels.step_n * base.n * FRACTAL_ROWS)
    return int(shares.rows + shares.columns * row_groups < shares.columns + shares.rows * column_groups)


def _l1_fields(search: PanelSearch, panels: Panels) -> dict[str, int]:
    base, step_n = search.base, panels.step_n
    step_ka, step_kb = ceil_div(panels.a_depth, base.k), ceil_div(panels.b_depth, base.k)
    depth_a, depth_b = step_ka * panels.step_m * panels.a_copies, step_kb * step_n * panels.b_copies
    if search.problem.is_float32:
        # A piece of b is padded to 16 along K, which the search did not count.
        padded_k = align_up(base.k, 2)
        if depth_a * search.a_bytes(base.k) + depth_b * FRACTAL_BYTES * base.n * padded_k > search.l1_size:
            depth_b = max(1, depth_b * base.k // padded_k)
            step_n = min(step_n, depth_b)
        if base.k == 1:
            step_kb, depth_b = 1, step_n * panels.b_copies
    steps = {"stepM": panels.step_m, "stepN": step_n, "stepKa": step_ka, "stepKb": step_kb}
    return steps | {"depthA1": depth_a, "depthB1": depth_b}


def _batch_fields(problem: CubeProblem) -> dict[str, int]:
    if (batch := problem.batch) == 1:
        return {}
    layouts = {
        "A": {"B": batch, "S": problem.M, "N": 1, "G": 1, "D": problem.K},
        "B": {"B": 1 if problem.broadcastB else batch, "S": problem.N, "N": 1, "G": 1, "D": problem.K},
        "C": {"B": batch, "S1": problem.M, "N": 1, "G": 1, "S2": problem.N},
    }
    fields = {f"{matrix}LayoutInfo{axis}": size for matrix, axes in layouts.items() for axis, size in axes.items()}
    return fields | {"BatchNum": batch}
