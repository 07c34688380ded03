"""Sparse4to2QuantMatmul: an int8 matmul with a 4:2 sparse weight, scaled to bfloat16."""

from explorer.basics.messages import Message
from explorer.kernels.sparse_matmul.definition import COLUMNS, SparseMatmul
from explorer.kernels.sparse_matmul.fields import STRUCT, Problem, Tiling
from explorer.kernels.sparse_matmul.runner import SparseMatmulRunner
from explorer.planning.kernel import Kernel, MenuEntry

KERNEL = Kernel(
    name="sparse_matmul",
    title=Message("Sparse 4:2 matmul"),
    menu=MenuEntry("Explore", 20, Message("L2 tiles, snake order and compressed weights.")),
    upstream=Message("Sparse4to2QuantMatmul, hicann/ops-nn e5c3fa93"),
    default_chip="910B2",
    modelled_archs=(2201,),
    problem=Problem,
    tiling=Tiling,
    hardware_fields=("cubeCores", "ubSize", "l1Size", "l0aSize", "l0bSize", "l0cSize"),
    tunable={
        "baseM": 16,
        "baseN": 16,
        "baseK": 64,
        "usedCoreNum": 1,
        "calOrder": 1,
        "mTileBlock": 1,
        "nTileBlock": 1,
        "stepKa": 1,
        "stepKb": 1,
        "dbL0C": 1,
    },
    work_unit=Message("elements of y"),
    columns=COLUMNS,
    structs=(STRUCT,),
    runner=SparseMatmulRunner,
    define=SparseMatmul,
    showcase=Message("The base blocks of a matrix product, assigned to the cube cores."),
)
