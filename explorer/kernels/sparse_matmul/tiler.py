"""The host tiler. A given field is kept, and every later choice follows from it."""

from collections.abc import Mapping

from explorer.basics.arith import align_down, align_up, ceil_div
from explorer.basics.errors import CaseError
from explorer.hardware.chips import Hardware
from explorer.kernels.sparse_matmul.block_choice import MAX_BLOCK_AREA, Grid, choose_block, choose_order
from explorer.kernels.sparse_matmul.fields import Problem, compressed_width

SYSTEM_WORKSPACE_BYTES = 16 * 2**20
BFLOAT16_CODE = 27
_DEPTHS = (1024, 512, 256, 128, 64)
_L1_STEPS = ((8, 8), (8, 4), (4, 4), (4, 2), (2, 2), (2, 1), (1, 1))


def host_tiling(problem: Problem, hardware: Hardware, given: Mapping[str, int]) -> dict[str, int]:
    tiler = _Tiler(hardware, given)
    tiler.copy_problem(problem)
    tiler.split_output()
    tiler.fill_cube_buffers()
    tiler.fill_vector_buffers(problem.hasBias)
    return tiler.fields | dict(given)


class _Tiler:
    def __init__(self, hardware: Hardware, given: Mapping[str, int]) -> None:
        self.hardware = hardware
        self.given = given
        self.fields: dict[str, int] = {}

    def choose(self, name: str, value: int) -> int:
        self.fields[name] = self.given.get(name, int(value))
        return self.fields[name]

    def give_up(self, size_field: str, reason: str, code: str) -> None:
        """The host refuses. A hand-set tiling goes on with the smallest choice, and the checker reports the rest."""
        if not self.given:
            block = f"{self.fields['baseM']} × {self.fields['baseN']}"
            raise CaseError(f"hardware.{size_field}", f"is too small for {reason} of the {block} block", code)

    def copy_problem(self, problem: Problem) -> None:
        self.choose("xScaleDim", self.choose("M", problem.M))
        self.choose("N", problem.N)
        depth = self.choose("Ka", problem.Ka)
        self.choose("Kb", compressed_width(depth))
        self.choose("singleCoreK", depth)
        self.choose("weightScaleDim", problem.scale_count)
        self.choose("isBias", problem.hasBias)
        self.choose("biasDtype", BFLOAT16_CODE)

    def split_output(self) -> None:
        rows, columns, available = self.fields["M"], self.fields["N"], self.hardware.cubeCores
        height, width = self._block_size()
        grid = Grid(
            rows,
            columns,
            available,
            self.choose("singleCoreM", self.choose("baseM", height)),
            self.choose("singleCoreN", self.choose("baseN", width)),
        )
        cores = self.choose("usedCoreNum", grid.cores)
        for name, value in zip(("calOrder", "isMClash", "isNClash"), choose_order(grid), strict=True):
            self.choose(name, value)
        tile_height = self._l2_tiles("m", grid.block_rows, 4)
        self._l2_tiles("n", grid.block_columns, max(available // tile_height, 1))
        self.fields["mBaseTail"] = rows - (grid.block_rows - 1) * grid.height
        self.fields["nBaseTail"] = columns - (grid.block_columns - 1) * grid.width
        self.fields["workspaceSize"] = SYSTEM_WORKSPACE_BYTES + 8 * self.fields["baseM"] * self.fields["baseN"] * cores

    def _block_size(self) -> tuple[int, int]:
        """With one side given, the other is the host's, cut down if the block would outgrow the host's limit."""
        height, width = (self.given.get(f"base{axis}", self.given.get(f"singleCore{axis}")) for axis in "MN")
        if height and width:
            return height, width
        host = choose_block(self.fields["M"], self.fields["N"], self.fields["Ka"], self.hardware.cubeCores)
        room = max(align_down(MAX_BLOCK_AREA // (height or width or 1), 16), 16)
        return height or min(host.height, room), width or min(host.width, room)

    def _l2_tiles(self, axis: str, blocks: int, preferred: int) -> int:
        count = self.given.get(f"{axis}TileCntL2")
        size = self.choose(f"{axis}TileBlock", ceil_div(blocks, count) if count else min(preferred, blocks))
        self.choose(f"{axis}TileCntL2", ceil_div(blocks, size))
        self.fields[f"{axis}TotalCnt"] = blocks
        return size

    def fill_cube_buffers(self) -> None:
        height, width, hardware = self.fields["baseM"], self.fields["baseN"], self.hardware
        # The host measures both operands against L0A.
        depths = [depth for depth in _DEPTHS if 2 * depth * max(height, width) <= hardware.l0aSize]
        if not depths:
            self.give_up("l0aSize", "two pieces 64 deep", "l0-too-small")
        depth = self.choose("baseK", max(depths, default=64))
        self.choose("dbL0A", 2)
        self.choose("dbL0B", 2)
        self.choose("dbL0C", 2 if 8 * height * width <= hardware.l0cSize else 1)
        self.choose("stepM", 1)
        self.choose("stepN", 1)
        self.choose("iterateOrder", 0)

        steps = [(x, w) for x, w in _L1_STEPS if 2 * depth * (x * height + w * width * 5 // 8) < hardware.l1Size]
        if not steps:
            self.give_up("l1Size", f"two pieces {depth} deep", "l1-too-small")
        x_step, weight_step = max(steps, default=(1, 1))
        load_depth = min(weight_step * depth, 256) if self.fields["Ka"] <= 512 else weight_step * depth
        if aligned_step := align_down(load_depth, 256) // depth:
            cap = 1 if min(height, width) < 64 else 2 if min(height, width) < 128 else x_step
            x_step, weight_step = aligned_step * min(x_step // aligned_step, cap), aligned_step
        for step_name, depth_name, step in (("stepKa", "depthA1", x_step), ("stepKb", "depthB1", weight_step)):
            step = ceil_div(self.given.get(depth_name, 2 * step), 2)
            self.choose(depth_name, 2 * self.choose(step_name, step))

    def fill_vector_buffers(self, has_bias: bool) -> None:
        fields = self.fields
        height, width = fields["baseM"], fields["baseN"]
        per_token, per_channel = fields["xScaleDim"] > 1, fields["weightScaleDim"] > 1
        fixed = 8 * width + per_token * (32 * height + 56)
        per_row = width * (28 + 8 * per_channel + 4 * per_token) + 8 * per_token
        fitting = min((self.hardware.ubSize - fixed) // per_row, height, fields["M"])
        if fitting < 1:
            self.give_up("ubSize", "one row", "ub-too-small")
        rows, columns = self.choose("ubCalcM", max(fitting, 1)), self.choose("ubCalcN", width)
        scratch = self.choose("needUbBuffer", 8 * rows * columns)
        vectors = has_bias + (fields["weightScaleDim"] != 1)
        fields["ubBytes"] = 20 * rows * columns + scratch + 8 * align_up(rows, 8) + 8 * columns * vectors
