"""How the host tiler picks the block size and the walk order."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import align_up, ceil_div
from explorer.kernels.sparse_matmul.schedule import COLUMN_FIRST, ROW_FIRST

HEIGHTS = (64, 80, 96, 128, 192, 256, 320, 384, 512)
WIDTHS = (64, 96, 128, 160, 192, 256, 320, 384, 512)
MAX_BLOCK_AREA = 32768
# A compressed weight column costs half its bytes, plus an eighth for the index.
WEIGHT_COST = 0.625


class FirstRound(NamedTuple):
    """The spread of the cores' first blocks: the most in any one row or column, and the rows and columns hit."""

    clash: int
    rows: int
    columns: int


@dataclass(frozen=True)
class Grid:
    """A cut of y into height × width blocks for `available` cores, with the measures that the host compares."""

    M: int
    N: int
    available: int
    height: int
    width: int

    @property
    def block_rows(self) -> int:
        return ceil_div(self.M, self.height)

    @property
    def block_columns(self) -> int:
        return ceil_div(self.N, self.width)

    @property
    def blocks(self) -> int:
        return self.block_rows * self.block_columns

    @property
    def cores(self) -> int:
        return min(self.blocks, self.available)

    @property
    def rounds(self) -> int:
        return ceil_div(self.blocks, self.cores)

    @property
    def load(self) -> int:
        return int(self.M * self.block_columns + WEIGHT_COST * self.N * self.block_rows)

    @property
    def work(self) -> int:
        return self.height * self.width * self.rounds

    @property
    def compute_per_load(self) -> float:
        return self.height * self.width / (2 * (self.height + WEIGHT_COST * self.width))

    @property
    def hits(self) -> tuple[bool, bool]:
        """Whether half the cores divide the block rows, and the block columns."""
        half = self.cores // 2
        return half > 0 and self.block_rows % half == 0, half > 0 and self.block_columns % half == 0

    def order_by_hits(self, default: int) -> int:
        rows_hit, columns_hit = self.hits
        return COLUMN_FIRST if rows_hit else ROW_FIRST if columns_hit else default

    def first_round(self, order: int) -> FirstRound:
        share, spare = divmod(self.blocks, self.cores)
        core = np.arange(self.cores)
        position = core * share + np.minimum(core, spare)
        if order == ROW_FIRST:
            row, column = np.divmod(position, self.block_columns)
        else:
            column, row = np.divmod(position, self.block_rows)
        per_row, per_column = (np.unique(index, return_counts=True)[1] for index in (row, column))
        return FirstRound(int(max(per_row.max(), per_column.max())), len(per_row), len(per_column))

    @cached_property
    def probe(self) -> FirstRound:
        return self.first_round(self.order_by_hits(COLUMN_FIRST if self.N // 5 > self.M else ROW_FIRST))

    def first_load(self, weight_cost: float) -> int:
        return int(self.probe.rows * self.height + weight_cost * self.probe.columns * self.width)


def choose_block(rows: int, columns: int, depth: int, cores: int) -> Grid:
    """Candidates challenge the best so far in a fixed order, and the outcome depends on that order."""

    def clamped(height: int, width: int) -> Grid:
        height = align_up(rows, 16) if height > rows else height
        return Grid(rows, columns, cores, height, align_up(columns, 16) if width > columns else width)

    heights = [height for index, height in enumerate(HEIGHTS) if index == 0 or HEIGHTS[index - 1] < rows]
    widths = [width for width in WIDTHS if depth > 2048 or width not in (160, 192, 320)]
    fewest = min(Grid(rows, columns, cores, *block).blocks for block in ((128, 256), (256, 128)))
    is_small = depth >= 512 and fewest <= cores // 2

    best = clamped(128, 256)
    first_load = best.first_load(WEIGHT_COST)
    for grid in (clamped(height, width) for height in heights for width in widths):
        if grid.height * grid.width > MAX_BLOCK_AREA:
            continue
        if is_small:
            if best.cores < grid.blocks <= cores or (grid.blocks == best.cores and grid.width > best.width):
                best = grid
        elif grid != best:
            verdict = _wins_on_cost(grid, best)
            if verdict:
                best, first_load = grid, grid.first_load(WEIGHT_COST)
            elif verdict is None and _wins_tie(grid, best, first_load):
                best, first_load = grid, grid.first_load(1)
    return best


def _wins_on_cost(grid: Grid, best: Grid) -> bool | None:
    """None is a tie."""
    if 0.9 * grid.load > best.load:
        return False
    many_rounds = grid.rounds >= 5
    dense_load = best.M * best.block_columns + best.N * best.block_rows
    loads_less = 0.9 * best.load > grid.load or (
        many_rounds and min(grid.height, grid.width) >= 128 and 0.95 * dense_load > grid.load
    )
    if loads_less or 0.9 * best.work > grid.work:
        return True
    if grid.work > best.work:
        return False
    if many_rounds and grid.compute_per_load > best.compute_per_load:
        return True
    return None if grid.height + grid.width == best.height + best.width else False


def _wins_tie(grid: Grid, best: Grid, best_first_load: int) -> bool:
    first_load, clash, best_clash = grid.first_load(1), grid.probe.clash, best.probe.clash
    starts_faster = (
        first_load < best_first_load
        and clash <= 8
        and clash // 2 <= best_clash
        and best_first_load / max(0.75 * clash / best_clash, 1.3) >= first_load
    )
    return starts_faster or (grid.height < grid.width and abs(grid.M - grid.N) < 0.1 * grid.N)


def choose_order(grid: Grid) -> tuple[int, bool, bool]:
    """calOrder, isMClash and isNClash."""
    if grid.N > 5 * grid.M:
        return grid.order_by_hits(COLUMN_FIRST), *grid.hits
    clash_down = grid.first_round(COLUMN_FIRST).clash
    if clash_down >= 9 and clash_down > grid.first_round(ROW_FIRST).clash:
        return 0, False, False
    rows_divide, columns_divide = (
        count % grid.rounds == 0 or grid.rounds % count == 0 for count in (grid.block_rows, grid.block_columns)
    )
    if not rows_divide and not columns_divide:
        return grid.order_by_hits(ROW_FIRST), *grid.hits
    down = columns_divide and (not rows_divide or grid.height < grid.width)
    return COLUMN_FIRST if down else ROW_FIRST, False, False
