"""What a search for better tilings varies. Several fields of a TCubeTiling are legal only if they change together."""

from collections.abc import Iterator

from explorer.basics.arith import align_up, ceil_div
from explorer.cube.problem import FRACTAL_ROWS, CubeProblem
from explorer.cube.tiling import CubeTiling

TUNABLE = {"baseM": 16, "baseN": 16, "baseK": 16, "iterateOrder": 1, "dbL0C": 1}
_BLOCKS = (128, 256), (256, 128), (128, 128), (64, 256), (256, 64), (64, 512), (512, 64)


def joint_changes(problem: CubeProblem, tiling: CubeTiling, cores: int) -> Iterator[dict[str, int]]:
    for height, width in _BLOCKS:
        yield {"baseM": height, "baseN": width}
    yield from _shares(problem, tiling, cores)
    slices = ceil_div(problem.K, tiling.baseK)
    for step in sorted({min(step, slices) for step in (1, 2, 4, 8, 16, 32)}):
        a = {"stepM": 1, "stepKa": step, "depthA1": 2 * step}
        b = {"stepN": 1, "stepKb": step, "depthB1": 2 * step}
        yield from (a, b, a | b)


def _shares(problem: CubeProblem, tiling: CubeTiling, cores: int) -> Iterator[dict[str, int]]:
    """Grids that use nearly all cores, with shares of whole fractals or of whole blocks."""
    for down in range(1, cores + 1):
        if 8 * down * (cores // down) < 7 * cores:
            continue
        for high, wide in ((FRACTAL_ROWS, FRACTAL_ROWS), (tiling.baseM, tiling.baseN)):
            rows, columns = (
                align_up(ceil_div(problem.M, down), high),
                align_up(ceil_div(problem.N, cores // down), wide),
            )
            shares = ceil_div(problem.M, rows) * ceil_div(problem.N, columns)
            yield {"singleCoreM": rows, "singleCoreN": columns, "usedCoreNum": shares}
    if problem.launch == "loop":
        for height, width in _BLOCKS:
            used = min(cores, ceil_div(problem.M, height) * ceil_div(problem.N, width))
            yield {"singleCoreM": height, "singleCoreN": width, "baseM": height, "baseN": width, "usedCoreNum": used}
