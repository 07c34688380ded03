"""The six helpers of data_movers.h: their arguments, and the instructions that they issue."""

from collections.abc import Callable
from typing import NamedTuple

from explorer.basics.messages import Message
from explorer.core.formula.ctypes import BOOL, UINT32
from explorer.hardware.dtypes import DTYPES, DType
from explorer.instructions.call import Call
from explorer.instructions.parameters import BLOCKS, ELEMENTS, NO_UNIT, ROWS, Parameter

HALF = DTYPES["float16"]
# The first row pitch that Nd2Nz's 16-bit field cannot hold.
STRIDE_LIMIT = 65536


def gm_to_l1(rows: int, columns: int, pitch: int, padded_rows: int, arch: int) -> Call:
    """Gm2L1_Nd2Nz"""
    fields = {"dValue": columns, "srcDValue": pitch, "dstNzC0Stride": padded_rows, "dstNzMatrixStride": 1}
    if pitch < STRIDE_LIMIT:
        return Call("Nd2Nz", fields | {"nValue": rows}, HALF, arch)
    return Call("Nd2Nz", fields | {"nValue": 1, "dstNzNStride": 0}, HALF, arch, rows, pitch, 16)


def l1_to_l0(
    rows: int, columns: int, l1_rows: int, transpose: bool, arch: int, base: tuple[int, int] = (16, 16)
) -> Call:
    """L12L0_Nz2Zz, or with `transpose` L12L0_Nz2Zn: one load per row of fractals."""
    height, width = base
    fields = {"repeatTimes": columns // width, "srcStride": l1_rows // height, "ifTranspose": transpose}
    return Call("LoadData2D", fields, HALF, arch, rows // height, height * width, height * columns)


def l0c_to_gm(rows: int, columns: int, padded_rows: int, pitch: int, arch: int) -> Call:
    """L0C2Gm_Nz2Nd"""
    fields = {"nSize": columns, "mSize": rows, "dstStride": pitch, "srcStride": padded_rows}
    return Call("Fixpipe", fields | {"quantPre": "F322F16", "nz2ndEn": True}, HALF, arch)


def _bursts(rows: int, columns: int, pitch: int, dtype: DType) -> tuple[dict[str, int], int]:
    """The fields that both directions share, and the gap in GM. The subtraction is unsigned."""
    return {"blockCount": rows, "blockLen": columns * dtype.size}, (pitch - columns) % 2**32 * dtype.size


def _gm_to_ub(short: dict[str, int], dtype: DType, arch: int) -> Call:
    fields, gap = _bursts(short["m"], short["n"], short["ld"], dtype)
    padding = {"leftPadding": short["left"], "rightPadding": short["right"]}
    return Call("DataCopyPadIn", fields | padding | {"srcStride": gap, "dstStride": short["ubGap"]}, dtype, arch)


def _ub_to_gm(short: dict[str, int], dtype: DType, arch: int) -> Call:
    fields, gap = _bursts(short["m"], short["n"], short["ld"], dtype)
    return Call("DataCopyPadOut", fields | {"srcStride": short["ubGap"], "dstStride": gap}, dtype, arch)


class Helper(NamedTuple):
    """`issue` takes the arguments by their short aliases."""

    parameters: list[Parameter]
    issue: Callable[[dict[str, int], DType, int], Call]
    half_only: bool = True


def _argument(name: str, alias: str, unit: Message, meaning: Message, default: int | None = None) -> Parameter:
    return Parameter(name, UINT32, unit, meaning, (1, UINT32.high) if "base" in alias else None, default, alias)


_L1_ROWS = _argument(
    "l1_srcStride", "l1Rows", ROWS, Message("Padded height of the whole L1 tile, not of the part that is loaded.")
)
_BASE = {
    axis: _argument(
        f"l0_baseblock{axis}", f"base{axis}", ELEMENTS, Message("A fractal's size along {axis}.", axis=axis), 16
    )
    for axis in "MKN"
}
_GM_SIZE = [
    _argument("gm_mActual", "m", ROWS, Message("Height of the matrix.")),
    _argument("gm_nActual", "n", ELEMENTS, Message("Width of the matrix.")),
]
_SOURCE_PITCH = _argument("gm_srcStride", "ld", ELEMENTS, Message("Pitch between rows in GM."))._replace(is_stride=True)
_TARGET_PITCH = _SOURCE_PITCH._replace(name="gm_dstStride")
_UB_GAP = _argument("ub_dstTailHeadStride", "ubGap", BLOCKS, Message("Gap between rows in UB."), 0)._replace(
    is_stride=True
)

HELPERS = {
    "Gm2L1_Nd2Nz": Helper(
        [
            *_GM_SIZE,
            _SOURCE_PITCH,
            _argument("l1_mActualRound", "mRound", ROWS, Message("Padded height of the L1 tile.")),
            _argument("l1_nActualRound", "nRound", ELEMENTS, Message("Padded width. The helper ignores it.")),
        ],
        lambda short, dtype, arch: gm_to_l1(short["m"], short["n"], short["ld"], short["mRound"], arch),
    ),
    "L12L0_Nz2Zz": Helper(
        [
            _argument("l0a_mActualRound", "mRound", ROWS, Message("Padded height of A.")),
            _argument("l0a_kActualRound_loop", "kRound", ELEMENTS, Message("Padded width of A in this L0 step.")),
            *(_L1_ROWS, _BASE["M"], _BASE["K"]),
        ],
        lambda short, dtype, arch: l1_to_l0(
            short["mRound"], short["kRound"], short["l1Rows"], False, arch, (short["baseM"], short["baseK"])
        ),
    ),
    "L12L0_Nz2Zn": Helper(
        [
            _argument("l0b_kActualRound_loop", "kRound", ROWS, Message("Padded height of B in this L0 step.")),
            _argument("l0b_nActualRound", "nRound", ELEMENTS, Message("Padded width of B.")),
            *(_L1_ROWS, _BASE["K"], _BASE["N"]),
        ],
        lambda short, dtype, arch: l1_to_l0(
            short["kRound"], short["nRound"], short["l1Rows"], True, arch, (short["baseK"], short["baseN"])
        ),
    ),
    "L0C2Gm_Nz2Nd": Helper(
        [
            *(size._replace(name=size.name.replace("gm_", "l0c_")) for size in _GM_SIZE),
            _argument("l0a_mActualRound", "mRound", ROWS, Message("Padded height of the tile in L0C.")),
            _argument("l0b_nActualRound", "nRound", ELEMENTS, Message("Padded width. The helper ignores it.")),
            _TARGET_PITCH,
            Parameter(
                "ndFlagIsSet",
                BOOL,
                NO_UNIT,
                Message("Whether the caller has run SetFixpipeNz2ndFlag. This is not an argument of the helper."),
                default=False,
            ),
        ],
        lambda short, dtype, arch: l0c_to_gm(short["m"], short["n"], short["mRound"], short["ld"], arch),
    ),
    "Gm2Ub": Helper(
        [
            *(*_GM_SIZE, _UB_GAP, _SOURCE_PITCH),
            _argument("ub_leftPaddingSize", "left", ELEMENTS, Message("Padding before each row."), 0),
            _argument("ub_rightPaddingSize", "right", ELEMENTS, Message("Padding after each row."), 0),
        ],
        _gm_to_ub,
        half_only=False,
    ),
    "Ub2Gm": Helper(
        [
            *(size._replace(name=size.name.replace("gm_", "ub_")) for size in _GM_SIZE),
            *(_TARGET_PITCH, _UB_GAP._replace(name="ub_srcTailHeadStride")),
        ],
        _ub_to_gm,
        half_only=False,
    ),
}
