"""The tabs that only the sparse matmul has."""

import numpy as np
import streamlit as st

from explorer.basics.arith import align_up
from explorer.basics.errors import CaseError, in_field
from explorer.basics.messages import Message, tr
from explorer.basics.parsing import parse_int_list
from explorer.core.running.tensors import Tensor
from explorer.kernels.sparse_matmul.definition import SparseMatmul
from explorer.kernels.sparse_matmul.figures import compression_figure
from explorer.kernels.sparse_matmul.schedule import vector_chunks
from explorer.ui.kernel_page import MEMORY, KernelPage, common_tabs
from explorer.ui.options import Tab
from explorer.ui.page import Page
from explorer.ui.panels.selection import show_picker
from explorer.ui.widgets import show_formula

_EXAMPLE = "0,5,0,7, 0,0,9,0, -3,0,0,8, 0,0,0,4, 6,2,0,0, 0,0,0,0"
_MAX_WEIGHTS = 32


def show_compression(page: Page[SparseMatmul]) -> None:
    st.caption(
        tr(
            "In every group of four weights, at most two are non-zero. Two values are stored, each with a 2-bit code "
            "for its position. Four codes form one index byte, starting from the lowest bits."
        )
    )
    help = tr("Enter up to {limit} int8 values, which are the start of one row of the weight.", limit=_MAX_WEIGHTS)
    text = page.text(tr("Weights"), "weights", help, default=_EXAMPLE)
    with in_field("weights"):
        weights = parse_int_list(text)
    if not 0 < len(weights) <= _MAX_WEIGHTS or not all(-128 <= weight < 128 for weight in weights):
        raise CaseError("weights", Message("give 1 to {limit} values from -128 to 127", limit=_MAX_WEIGHTS))
    row = Tensor((len(weights),), "int8").accept("weight", weights, [])
    page.chart("compression", compression_figure(np.pad(row, (0, align_up(len(row), 8) - len(row)))))
    padded_rows = align_up(page.definition.problem.N, 16)
    st.caption(tr("The addresses in GM of stored value q in weight row j, and of its code:"))
    comment = tr("a strip has {rows} rows, including padding", rows=padded_rows)
    show_formula(
        f"sparseWeight[q / 32 * {32 * padded_rows} + j * 32 + q % 32]  // {comment}\n"
        f"index[q / 32 * {8 * padded_rows} + j * 8 + q % 32 / 4] >> q % 4 * 2 & 3",
    )


def show_vector_stage(page: Page[SparseMatmul]) -> None:
    if not page.selection:
        return
    st.caption(
        tr(
            "A cube core writes the int32 product of each base block to its two workspace slots in turn. Its two "
            "vector cores each take half of the rows, and scale them in chunks of ubCalcM rows. Offsets are in "
            "elements."
        )
    )
    with st.columns([3, 5])[0]:
        show_picker(page, page.selection)
    table, _ = page.log.block(*page.selection[:2])
    if page.selection.step % 2 == 0:
        slot = tr("This step uses the ping slot. Its ready flag is 6 and its release flag is 4.")
    else:
        slot = tr("This step uses the pong slot. Its ready flag is 7 and its release flag is 5.")
    show_formula(f"offsetWorkspace = {table.explain('offsetWorkspace', 0)}")
    st.text(slot)
    st.dataframe(vector_chunks(table, page.definition.tiling)[:2000], hide_index=True)


PAGE = KernelPage(
    Message("y = x · weightᵀ in int8, scaled to bfloat16. The weight stores two of every four values."),
    common_tabs(
        Tab("4-2-groups", Message("4:2 groups"), show_compression, group=MEMORY),
        Tab("vector-stage", Message("Vector stage"), show_vector_stage),
    ),
    groups={Message("L2 tile border"): "mTileIndex * nTileCntL2 + nTileIndex"},
)
