"""Log lines and table rows for which there is no sample file."""

import explorer
from tests.readers.test_logs import TEXTS, assert_has, only, records

PREFIX = "[DEBUG] OP(43051,python3):2026-03-11-16:22:08.104.100 [tiling.cpp:9][OPS][Tiling][43051] OpName:[{}] "


def context(operator, *tensors):
    described = "(dtype: {0}),(shape:{1}),(ori_shape:{1}),(format: ND),(ori_format: ND)"
    inputs = (f"input{n}: {described.format(*tensor) if tensor else 'nil'}" for n, tensor in enumerate(tensors))
    return f"{PREFIX.format(operator)}TilingContext: {' '.join(inputs)}\n"


def test_a_context_line_supplies_the_type_and_words_stay_words():
    query, key = ("DT_BF16", [2, 8, 300, 128]), ("DT_BF16", [2, 2, 1100, 128])
    line = context("FlashAttentionScore", query, key, key, None, None, None, ("DT_BOOL", [2048, 2048]))
    words = PREFIX.format("FlashAttentionScore") + "Start to dump tiling info. tilingkey:7, tiling data size:16, "
    record = only(line + TEXTS["plog_flash_attention.log"] + words + "tiling data:2, 0, -1, -1, \n")
    assert_has(record, dtype="bfloat16", s2Size=1100, sparseMode=4, int32=[2, 0, -1, -1], int64=[2, -1])
    assert explorer.plan(record.case()).check() == []


def test_a_context_line_alone_gives_the_matmuls_shape():
    tensors = [300, 1024], [700, 512], [16, 44, 16, 8]
    record = only(context("Sparse4to2QuantMatmul", *(("DT_INT8", shape) for shape in tensors), ("DT_FLOAT", [300])))
    assert_has(record, M=300, Ka=1024)


def test_a_profiled_tnd_attention_asks_for_its_lengths():
    header = "OP Type,Block Dim,Input Shapes,Input Data Types,Input Formats,Output Shapes\n"
    row = (
        'FlashAttentionScore,24,"""900,8,128;1200,2,128;1200,2,128""",FLOAT16;FLOAT16;FLOAT16,ND;ND;ND,"""900,8,8"""\n'
    )
    (record,) = records(header + row)
    lengths = {"actualSeqQlen": [400, 900], "actualSeqKvlen": [500, 1200]}
    plan = explorer.plan(record.case(layout="TND", sparseMode=0, **lengths))
    assert (plan.log.buffers["query"].shape, plan.log.buffers["key"].shape) == ((900, 8, 128), (1200, 2, 128))
