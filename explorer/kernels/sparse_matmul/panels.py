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
from explorer.ui.kernel_page import KernelPage, common_tabs
from explorer.ui.options import Tab
from explorer.ui.page import Page
from explorer.ui.panels.selection import show_picker
from explorer.ui.widgets import show_text

_EXAMPLE = "0,5,0,7, 0,0,9,0, -3,0,0,8, 0,0,0,4, 6,2,0,0, 0,0,0,0"
_MAX_WEIGHTS = 32


def show_compression(page: Page[SparseMatmul]) -> None:
    st.caption(
        tr(
            "Of every four weights at most two are not zero. Two values are kept, each with a 2-bit code for its "
            "position. Four codes make an index byte, lowest bits first."
        )
    )
    help = tr("Up to {limit} int8 values from the start of one row. Type your own.", limit=_MAX_WEIGHTS)
    text = page.text(tr("Weights"), "weights", help, default=_EXAMPLE)
    with in_field("Weights"):
        weights = parse_int_list(text)
    if not 0 < len(weights) <= _MAX_WEIGHTS or not all(-128 <= weight < 128 for weight in weights):
        raise CaseError("Weights", Message("give 1 to {limit} values from -128 to 127", limit=_MAX_WEIGHTS))
    row = Tensor((len(weights),), "int8").accept("weight", weights, [])
    page.chart("compression", compression_figure(np.pad(row, (0, align_up(len(row), 8) - len(row)))))
    padded_rows = align_up(page.definition.problem.N, 16)
    st.caption(tr("In GM, kept value q of weight row j and its code lie at:"))
    comment = tr("a strip holds {rows} padded rows", rows=padded_rows)
    show_text(
        f"sparseWeight[q / 32 * {32 * padded_rows} + j * 32 + q % 32]  // {comment}\n"
        f"index[q / 32 * {8 * padded_rows} + j * 8 + q % 32 / 4] >> q % 4 * 2 & 3",
        language="c",
    )


def show_vector_stage(page: Page[SparseMatmul]) -> None:
    if not page.selection:
        return
    st.caption(
        tr(
            "The cube leaves a block's int32 product in one of its two workspace slots, in turn. Its two vector "
            "sub-cores take half the rows each and scale them in chunks of ubCalcM rows. Offsets count elements."
        )
    )
    with st.columns([3, 5])[0]:
        show_picker(page, page.selection)
    table, _ = page.log.block(*page.selection[:2])
    if page.selection.step % 2 == 0:
        slot = tr("The ping slot: ready flag 6, release flag 4.")
    else:
        slot = tr("The pong slot: ready flag 7, release flag 5.")
    show_text(f"offsetWorkspace = {table.explain('offsetWorkspace', 0)}\n{slot}")
    st.dataframe(vector_chunks(table, page.definition.tiling)[:2000], hide_index=True)


PAGE = KernelPage(
    Message("y = x · weightᵀ in int8, with a weight that keeps two of every four values, scaled to bfloat16."),
    common_tabs(
        Tab("4-2-groups", Message("4:2 groups"), show_compression),
        Tab("vector-stage", Message("Vector stage"), show_vector_stage),
    ),
    groups={Message("L2 tile border"): "mTileIndex * nTileCntL2 + nTileIndex"},
)
