"""The host tiler. A given field is kept, and every later choice follows from it."""

from collections.abc import Mapping

from explorer.basics.arith import align_down, align_up, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.hardware.chips import Hardware
from explorer.kernels.sparse_matmul.block_choice import MAX_BLOCK_AREA, Grid, choose_block, choose_order
from explorer.kernels.sparse_matmul.fields import Problem, compressed_width
from explorer.kernels.sparse_matmul.tiling import CubeBuffers, OutputSplit, ProblemCopy, ResolvedTiling, VectorBuffers

SYSTEM_WORKSPACE_BYTES = 16 * 2**20
BFLOAT16_CODE = 27
_DEPTHS = (1024, 512, 256, 128, 64)
_L1_STEPS = ((8, 8), (8, 4), (4, 4), (4, 2), (2, 2), (2, 1), (1, 1))


def host_tiling(problem: Problem, hardware: Hardware, given: Mapping[str, int]) -> ResolvedTiling:
    """Where the host refuses, a hand-set tiling goes on with the smallest choice, and the checker reports the rest."""
    shapes = _copy_problem(problem, given)
    split = _split_output(shapes, hardware.cubeCores, given)
    cube = _size_cube_buffers(shapes, split, hardware, given)
    vector = _size_vector_buffers(shapes, split, problem.hasBias, hardware.ubSize, given)
    return ResolvedTiling(**vars(shapes), **vars(split), **vars(cube), **vars(vector))


def _copy_problem(problem: Problem, given: Mapping[str, int]) -> ProblemCopy:
    rows, depth = given.get("M", problem.M), given.get("Ka", problem.Ka)
    return ProblemCopy(
        M=rows,
        xScaleDim=given.get("xScaleDim", rows),
        N=given.get("N", problem.N),
        Ka=depth,
        Kb=given.get("Kb", compressed_width(depth)),
        singleCoreK=given.get("singleCoreK", depth),
        weightScaleDim=given.get("weightScaleDim", problem.scale_count),
        isBias=given.get("isBias", int(problem.hasBias)),
        biasDtype=given.get("biasDtype", BFLOAT16_CODE),
    )


def _split_output(shapes: ProblemCopy, available: int, given: Mapping[str, int]) -> OutputSplit:
    height, width = _block_size(shapes, available, given)
    grid = Grid(shapes.M, shapes.N, available, given.get("singleCoreM", height), given.get("singleCoreN", width))
    cores = given.get("usedCoreNum", grid.cores)
    order, rows_clash, columns_clash = choose_order(grid)
    tile_height, tiles_down = _l2_tiles("m", grid.block_rows, 4, given)
    tile_width, tiles_across = _l2_tiles("n", grid.block_columns, max(available // tile_height, 1), given)
    return OutputSplit(
        baseM=height,
        singleCoreM=grid.height,
        baseN=width,
        singleCoreN=grid.width,
        usedCoreNum=cores,
        calOrder=given.get("calOrder", order),
        isMClash=given.get("isMClash", int(rows_clash)),
        isNClash=given.get("isNClash", int(columns_clash)),
        mTileBlock=tile_height,
        mTileCntL2=tiles_down,
        mTotalCnt=grid.block_rows,
        nTileBlock=tile_width,
        nTileCntL2=tiles_across,
        nTotalCnt=grid.block_columns,
        mBaseTail=shapes.M - (grid.block_rows - 1) * grid.height,
        nBaseTail=shapes.N - (grid.block_columns - 1) * grid.width,
        workspaceSize=SYSTEM_WORKSPACE_BYTES + 8 * height * width * cores,
    )


def _block_size(shapes: ProblemCopy, cores: int, given: Mapping[str, int]) -> tuple[int, int]:
    """With one side given, the other is the host's, cut down if the block would outgrow the host's limit."""
    height, width = (given.get(f"base{axis}", given.get(f"singleCore{axis}")) for axis in "MN")
    if height and width:
        return height, width
    host = choose_block(shapes.M, shapes.N, shapes.Ka, cores)
    room = max(align_down(MAX_BLOCK_AREA // (height or width or 1), 16), 16)
    return height or min(host.height, room), width or min(host.width, room)


def _l2_tiles(axis: str, blocks: int, preferred: int, given: Mapping[str, int]) -> tuple[int, int]:
    """The size and the number of the L2 tiles along axis 'm' or 'n'."""
    count = given.get(f"{axis}TileCntL2")
    size = given.get(f"{axis}TileBlock", ceil_div(blocks, count) if count else min(preferred, blocks))
    return size, ceil_div(blocks, size) if count is None else count


def _size_cube_buffers(
    shapes: ProblemCopy, split: OutputSplit, hardware: Hardware, given: Mapping[str, int]
) -> CubeBuffers:
    height, width = split.baseM, split.baseN
    # The host measures both operands against L0A.
    depths = [depth for depth in _DEPTHS if 2 * depth * max(height, width) <= hardware.l0aSize]
    if not depths and not given:
        raise CaseError("hardware.l0aSize", _no_room_for_pieces(split, min(_DEPTHS)), "l0-too-small")
    depth = given.get("baseK", max(depths, default=min(_DEPTHS)))

    steps = [(x, w) for x, w in _L1_STEPS if 2 * depth * (x * height + w * width * 5 // 8) < hardware.l1Size]
    if not steps and not given:
        raise CaseError("hardware.l1Size", _no_room_for_pieces(split, depth), "l1-too-small")
    x_step, weight_step = max(steps, default=(1, 1))
    load_depth = min(weight_step * depth, 256) if shapes.Ka <= 512 else weight_step * depth
    if aligned_step := align_down(load_depth, 256) // depth:
        cap = 1 if min(height, width) < 64 else 2 if min(height, width) < 128 else x_step
        x_step, weight_step = aligned_step * min(x_step // aligned_step, cap), aligned_step
    x_step = given.get("stepKa", ceil_div(given.get("depthA1", 2 * x_step), 2))
    weight_step = given.get("stepKb", ceil_div(given.get("depthB1", 2 * weight_step), 2))
    return CubeBuffers(
        baseK=depth,
        dbL0A=given.get("dbL0A", 2),
        dbL0B=given.get("dbL0B", 2),
        dbL0C=given.get("dbL0C", 2 if 8 * height * width <= hardware.l0cSize else 1),
        stepM=given.get("stepM", 1),
        stepN=given.get("stepN", 1),
        iterateOrder=given.get("iterateOrder", 0),
        stepKa=x_step,
        depthA1=given.get("depthA1", 2 * x_step),
        stepKb=weight_step,
        depthB1=given.get("depthB1", 2 * weight_step),
    )


def _no_room_for_pieces(split: OutputSplit, depth: int) -> Message:
    return Message(
        "is too small for double buffering of a {height} × {width} base block with baseK = {depth}",
        depth=depth,
        height=split.baseM,
        width=split.baseN,
    )


def _size_vector_buffers(
    shapes: ProblemCopy, split: OutputSplit, has_bias: bool, ub_size: int, given: Mapping[str, int]
) -> VectorBuffers:
    height, width = split.baseM, split.baseN
    per_token, per_channel = shapes.xScaleDim > 1, shapes.weightScaleDim > 1
    fixed = 8 * width + per_token * (32 * height + 56)
    per_row = width * (28 + 8 * per_channel + 4 * per_token) + 8 * per_token
    fitting = min((ub_size - fixed) // per_row, height, shapes.M)
    if fitting < 1 and not given:
        reason = Message("is too small for one row of a {height} × {width} base block", height=height, width=width)
        raise CaseError("hardware.ubSize", reason, "ub-too-small")
    rows, columns = given.get("ubCalcM", max(fitting, 1)), given.get("ubCalcN", width)
    scratch = given.get("needUbBuffer", 8 * rows * columns)
    vectors = has_bias + (shapes.weightScaleDim != 1)
    ub_bytes = 20 * rows * columns + scratch + 8 * align_up(rows, 8) + 8 * columns * vectors
    return VectorBuffers(ubCalcM=rows, ubCalcN=columns, needUbBuffer=scratch, ubBytes=ub_bytes)
