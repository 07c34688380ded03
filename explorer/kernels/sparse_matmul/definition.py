"""The buffers, formulas and accesses of sparse_matmul."""

from collections.abc import Iterator, Mapping
from typing import Any

from explorer.basics.arith import Column, align_up, ceil_div
from explorer.basics.messages import Message
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.pipeline import CubeWork, DoubleBuffering, product_work, slice_depths
from explorer.core.accesses.sites import FormulaSite
from explorer.core.findings import Finding
from explorer.kernels.sparse_matmul import rules
from explorer.kernels.sparse_matmul.compression import INDEX_STRIP, STRIP
from explorer.kernels.sparse_matmul.fields import Problem
from explorer.kernels.sparse_matmul.schedule import schedule
from explorer.kernels.sparse_matmul.tiler import host_tiling
from explorer.kernels.sparse_matmul.tiling import ResolvedTiling
from explorer.planning.definition import FormulaDefinition

COLUMNS = {
    "mTileIndex": Message("The row of the L2 tile that contains this base block."),
    "nTileIndex": Message("The column of the L2 tile that contains this base block."),
    "mCntUse": Message("The height of this L2 tile, in base blocks."),
    "nCntUse": Message("The width of this L2 tile, in base blocks."),
    "index": Message("The row-major index of the base block within its L2 tile."),
    "mCntIndex": Message("The row of the base block within its L2 tile."),
    "nCntIndex": Message("The column of the base block within its L2 tile."),
    "mOffset": Message("The first row of the base block in y."),
    "nOffset": Message("The first column of the base block in y."),
    "singleCoreM": Message("Rows in this base block."),
    "singleCoreN": Message("Columns in this base block."),
    "offsetA": Message("Offset in x, in elements."),
    "offsetB": Message("Offset in the compressed NZ weight, in elements."),
    "offsetSparseIndex": Message("Offset in the index, in bytes."),
    "offsetC": Message("Offset in y, in elements."),
    "offsetScale": Message("Offset in weightScale, in elements."),
    "offsetBias": Message("Offset in the bias, in elements."),
    "offsetPertoken": Message("Offset in xScale, in elements."),
    "offsetWorkspace": Message(
        "Offset of the ping-pong slot of this base block, in int32 elements. It is counted from the end of the 16 MiB "
        "system workspace."
    ),
}


class SparseMatmul(FormulaDefinition[Problem, ResolvedTiling]):
    """The definition of one sparse matmul. A block is a baseM × baseN piece of y, over the whole depth."""

    core_kind = "cubeCores"
    tail = "singleCoreM != baseM || singleCoreN != baseN"
    work = "singleCoreM * singleCoreN"

    @property
    def x_is_nz(self) -> bool:
        return self.problem.x1Format == "NZ"

    def resolve_tiling(self, given: Mapping[str, Any]) -> ResolvedTiling:
        return host_tiling(self.problem, self.hardware, given)

    def tiling_fields(self) -> dict[str, Any]:
        """The given struct words that change nothing here come last."""
        return super().tiling_fields() | self.overrides

    def declare_buffers(self) -> Iterator[Buffer]:
        rows, columns, depth = self.problem.M, self.problem.N, self.problem.Ka

        def in_strips(name: str, dtype: str, strips: int, lines: int, width: int, covered: int) -> Buffer:
            axes = (
                Message("NZ strip (K / {covered})", covered=covered),
                Message("offset within the strip ({width} per row)", width=width),
            )
            shape = (strips, ceil_div(lines, 16), 16, width)
            return Buffer(name, dtype, shape, role="input", column_axes=3, axes=axes)

        if self.x_is_nz:
            yield in_strips("x", "int8", ceil_div(depth, STRIP), rows, STRIP, STRIP)
        else:
            yield Buffer("x", "int8", (rows, depth), role="input", axes=(Message("row (M)"), Message("column (K)")))
        yield in_strips("sparseWeight", "int8", ceil_div(depth, 2 * STRIP), columns, STRIP, 2 * STRIP)
        yield in_strips("index", "uint8", ceil_div(depth, 2 * STRIP), columns, INDEX_STRIP, 2 * STRIP)
        yield Buffer("xScale", "float32", (rows,), role="input")
        yield Buffer("weightScale", "float32", (self.problem.scale_count,), role="input")
        if self.problem.hasBias:
            yield Buffer("bias", "bfloat16", (columns,), role="input")
        yield Buffer("y", "bfloat16", (rows, columns), role="output", axes=(Message("row (M)"), Message("column (N)")))
        slots = (2 * self.tiling.usedCoreNum, self.tiling.baseM * self.tiling.baseN)
        yield Buffer(
            "workspace", "int32", slots, axes=(Message("slot (two per core)"), Message("offset within the slot"))
        )
        yield from self._on_chip_buffers()

    def _on_chip_buffers(self) -> Iterator[Buffer]:
        tiling = self.tiling
        height, width, depth = tiling.baseM, tiling.baseN, tiling.baseK
        yield Buffer("xL1", "int8", (height, depth), "L1", copies=tiling.depthA1)
        yield Buffer("weightL1", "int8", (width, depth // 2), "L1", copies=tiling.depthB1)
        yield Buffer("indexL1", "uint8", (width, depth // 8), "L1", copies=tiling.depthB1)
        yield Buffer("xL0", "int8", (height, depth), "L0A", copies=tiling.dbL0A)
        yield Buffer("weightL0", "int8", (width, depth // 2), "L0B", copies=tiling.dbL0B)
        yield Buffer("productL0", "int32", (height, width), "L0C", copies=tiling.dbL0C)
        chunk = (tiling.ubCalcM, tiling.ubCalcN)
        yield Buffer("productUb", "int32", chunk, "UB", copies=2)
        yield Buffer("yUb", "bfloat16", chunk, "UB", copies=2)
        yield Buffer("dequantised", "float32", chunk, "UB")
        yield Buffer("xScaleBroadcast", "float32", chunk, "UB")
        yield Buffer("needUbBuffer", "uint8", (tiling.needUbBuffer,), "UB")
        yield Buffer("xScaleUb", "float32", (align_up(chunk[0], 8),), "UB", copies=2)
        if self.problem.hasBias:
            yield Buffer("biasUb", "uint8", (8 * chunk[1],), "UB")
        if tiling.weightScaleDim != 1:
            yield Buffer("weightScaleUb", "float32", chunk[1:], "UB", copies=2)

    def declare_constants(self) -> Mapping[str, Any]:
        return {"K0_INT8": STRIP, "K0_INDEX": INDEX_STRIP}

    def declare_formulas(self) -> dict[str, str]:
        return {
            "mCntIndex": "index / nCntUse",
            "nCntIndex": "index % nCntUse",
            "mOffset": "(mTileIndex * mTileBlock + mCntIndex) * tiling.singleCoreM",
            "nOffset": "(nTileIndex * nTileBlock + nCntIndex) * tiling.singleCoreN",
            "singleCoreM": "mTileIndex == mTileCntL2 - 1 && mCntIndex == mCntUse - 1 ? mBaseTail : baseM",
            "singleCoreN": "nTileIndex == nTileCntL2 - 1 && nCntIndex == nCntUse - 1 ? nBaseTail : baseN",
            "offsetA": "mOffset * 32" if self.x_is_nz else "mOffset * Ka",
            "offsetB": "nOffset * 32",
            "offsetSparseIndex": "nOffset * 8",
            "offsetC": "mOffset * N + nOffset",
            "offsetScale": "nOffset",
            "offsetBias": "nOffset",
            "offsetPertoken": "mOffset",
            "offsetWorkspace": "(2 * core + step % 2) * baseM * baseN",
        }

    def schedule(self) -> dict[str, Column]:
        return schedule(self.tiling)

    def declare_sites(self) -> Iterator[FormulaSite]:
        def strips(
            buffer: str, offset: str, count: str, lines: str, total: str, width: int, payload: str
        ) -> FormulaSite:
            extents = (count, f"AlignUp({lines}, 16)", width)
            strides = (f"AlignUp({total}, 16) * {width}", width, 1)
            return FormulaSite(
                buffer, "read", offset, extents, strides, payload=f"{lines} * {payload}", alignment=width
            )

        block = ("singleCoreM", "singleCoreN")
        if self.x_is_nz:
            yield strips("x", "offsetA", "CeilDiv(Ka, 32)", "singleCoreM", "M", STRIP, "Ka")
        else:
            yield FormulaSite("x", "read", "offsetA", ("singleCoreM", "Ka"), ("Ka", 1))
        yield strips("sparseWeight", "offsetB", "CeilDiv(Ka, 64)", "singleCoreN", "N", STRIP, "Kb")
        yield strips("index", "offsetSparseIndex", "CeilDiv(Ka, 64)", "singleCoreN", "N", INDEX_STRIP, "Kb / 4")
        yield FormulaSite("workspace", "write", "offsetWorkspace", block, ("singleCoreN", 1))
        yield FormulaSite("workspace", "read", "offsetWorkspace", block, ("singleCoreN", 1))
        yield FormulaSite("xScale", "read", "offsetPertoken", ("singleCoreM",))
        if self.tiling.weightScaleDim == 1:
            yield FormulaSite("weightScale", "read", 0, (1,))
        else:
            yield FormulaSite("weightScale", "read", "offsetScale", ("singleCoreN",))
        if self.problem.hasBias:
            yield FormulaSite("bias", "read", "offsetBias", ("singleCoreN",))
        yield FormulaSite("y", "write", "offsetC", block, ("N", 1))

    def cube_work(self) -> CubeWork:
        """L0B holds the compressed weight, of which one fractal covers two strips of x."""
        depths = slice_depths(self.problem.Ka, self.tiling.baseK)
        return product_work(self.table["singleCoreM"], self.table["singleCoreN"], depths, 2 * STRIP, (1, 0.5))

    def double_buffering(self) -> DoubleBuffering:
        """L1 is loaded a step of pieces at a time, so it needs room for two steps."""
        tiling = self.tiling
        in_l1 = tiling.depthA1 >= 2 * tiling.stepKa and tiling.depthB1 >= 2 * tiling.stepKb
        return super().double_buffering()._replace(l1=in_l1)

    def own_findings(self) -> Iterator[Finding]:
        yield from rules.shapes(self.problem, self.tiling)
        yield from rules.grid(self.tiling.m_axis)
        yield from rules.grid(self.tiling.n_axis)
        yield from rules.cores(self.tiling, self.hardware, self.overrides)
        yield from rules.cube_buffers(self.tiling)
        yield from rules.vector_buffers(self.tiling)
        yield from rules.workspace_slots(self.table)
