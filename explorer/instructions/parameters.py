"""The fields of each instruction, in constructor order, with their C types and ranges."""

from typing import NamedTuple

from explorer.basics.messages import Message, verbatim
from explorer.core.formula.ctypes import BOOL, INT64, UINT32, UINT64, CType

ARCH_310P, ARCH_910B, ARCH_950 = 2002, 2201, 3510
UINT8, UINT16 = CType(8, False), CType(16, False)
# The types that each quantPre writes.
CASTS = {"NoQuant": ("float32", "int32"), "F322F16": ("float16",), "F322BF16": ("bfloat16",)}
_MAX_GM_GAP_950 = 2**40 - 1

NO_UNIT = verbatim("")
BURSTS = Message("bursts")
BYTES = Message("bytes")
BLOCKS = Message("32-byte data blocks")
MATRICES = Message("matrices")
ROWS = Message("rows")
ELEMENTS = Message("elements")
FRACTALS = Message("512-byte fractals")


class Parameter(NamedTuple):
    """One field of an instruction, or one argument of a helper.

    `ctype` is None for what is not an integer. `limits` is the legal range, if it is not the type's own. `is_stride`
    marks a pitch or a gap. `options` are the names of an enum.
    """

    name: str
    ctype: CType | None
    unit: Message
    meaning: Message
    limits: tuple[int, int] | None = None
    default: object = None
    alias: str = ""
    is_stride: bool = False
    options: tuple[str, ...] = ()

    @property
    def range(self) -> tuple[int, int] | None:
        return self.limits or ((self.ctype.low, self.ctype.high) if self.ctype else None)


def _pad_fields(source_unit: Message, target_unit: Message) -> list[Parameter]:
    return [
        Parameter("blockCount", UINT16, BURSTS, Message("Number of bursts."), (0, 4095)),
        Parameter("blockLen", UINT32, BYTES, Message("Length of one burst."), (0, 2097151)),
        Parameter(
            "srcStride", UINT32, source_unit, Message("Gap between bursts in the source."), default=0, is_stride=True
        ),
        Parameter(
            "dstStride",
            UINT32,
            target_unit,
            Message("Gap between bursts in the destination."),
            default=0,
            is_stride=True,
        ),
    ]


_STRIP_PITCH = Parameter(
    "srcStride",
    UINT16,
    Message("16 source elements"),
    Message("Pitch between 16-column strips in L0C: mSize rounded up to 16."),
    is_stride=True,
)
_QUANT_PRE = Parameter(
    "quantPre",
    None,
    NO_UNIT,
    Message("The conversion from float32. You must set it: it is not deduced from the types."),
    default="NoQuant",
    options=tuple(CASTS),
)
_MATRIX_PITCH_IN_GM = Parameter(
    "dstNdStride", UINT16, ELEMENTS, Message("Pitch between matrices in GM."), default=0, is_stride=True
)

_FIELDS = {
    "DataCopy": [
        Parameter("blockCount", UINT16, BURSTS, Message("Number of bursts."), (0, 4095)),
        Parameter("blockLen", UINT16, BLOCKS, Message("Length of one burst.")),
        Parameter(
            "srcGap", UINT16, BLOCKS, Message("Gap between bursts in the source."), None, 0, "srcStride", is_stride=True
        ),
        Parameter(
            "dstGap",
            UINT16,
            BLOCKS,
            Message("Gap between bursts in the destination."),
            None,
            0,
            "dstStride",
            is_stride=True,
        ),
    ],
    "DataCopyCount": [
        Parameter(
            "count", UINT32, ELEMENTS, Message("Length of the copy. It is rounded down to whole 32-byte data blocks.")
        ),
    ],
    "Nd2Nz": [
        Parameter("ndNum", UINT16, MATRICES, Message("Number of matrices."), (0, 4095), 1),
        Parameter("nValue", UINT16, ROWS, Message("Height of each matrix."), (0, 16384)),
        Parameter("dValue", UINT16, ELEMENTS, Message("Width of each matrix.")),
        Parameter(
            "srcNdMatrixStride",
            UINT16,
            ELEMENTS,
            Message("Pitch between matrices in the source."),
            default=0,
            is_stride=True,
        ),
        Parameter(
            "srcDValue", UINT16, ELEMENTS, Message("Pitch between rows in the source."), (1, 65535), is_stride=True
        ),
        Parameter(
            "dstNzC0Stride",
            UINT16,
            BLOCKS,
            Message("Pitch in the destination between the pieces of one row. Each piece has C0 elements."),
            (1, 16384),
            is_stride=True,
        ),
        Parameter(
            "dstNzNStride",
            UINT16,
            BLOCKS,
            Message("Pitch between rows in the destination."),
            (1, 16384),
            1,
            is_stride=True,
        ),
        Parameter(
            "dstNzMatrixStride",
            UINT16,
            ELEMENTS,
            Message("Pitch between matrices in the destination."),
            default=0,
            is_stride=True,
        ),
    ],
    "LoadData2D": [
        Parameter("startIndex", UINT16, FRACTALS, Message("The first fractal that is read."), default=0),
        Parameter("repeatTimes", UINT8, FRACTALS, Message("Number of fractals moved.")),
        Parameter(
            "srcStride",
            UINT16,
            FRACTALS,
            Message("Pitch between fractals in the source. With 0, the same fractal is read each time."),
            is_stride=True,
        ),
        Parameter("sid", UINT8, NO_UNIT, Message("Reserved."), (0, 15), 0),
        Parameter(
            "dstGap", UINT16, FRACTALS, Message("Gap between fractals in the destination."), default=0, is_stride=True
        ),
        Parameter(
            "ifTranspose", BOOL, NO_UNIT, Message("Transpose each fractal; for 2-byte types only."), default=False
        ),
        Parameter(
            "addrMode",
            UINT8,
            NO_UNIT,
            Message("With 1, the source address decreases from one fractal to the next."),
            (0, 1),
            0,
        ),
    ],
    "Fixpipe": [
        Parameter(
            "nSize",
            UINT16,
            ELEMENTS,
            Message("Number of columns. Without nz2ndEn it must be a multiple of 16."),
            (0, 4095),
        ),
        Parameter("mSize", UINT16, ROWS, Message("Number of rows. With nz2ndEn it can be at most 8192.")),
        Parameter(
            "dstStride",
            UINT32,
            Message("elements with nz2ndEn, otherwise 32-byte data blocks"),
            Message("With nz2ndEn, the pitch between rows. Otherwise, the pitch between 16-column strips."),
            (1, UINT32.high),
            is_stride=True,
        ),
        _STRIP_PITCH,
        _QUANT_PRE,
        Parameter("reluPre", UINT8, NO_UNIT, Message("1 applies ReLU."), (0, 1), 0),
        Parameter("nz2ndEn", BOOL, NO_UNIT, Message("Write ND rather than 16-column strips."), default=False),
        Parameter("ndNum", UINT16, MATRICES, Message("Number of matrices, from SetFixpipeNz2ndFlag."), default=1),
        Parameter(
            "srcNdStride",
            UINT16,
            Message("256 elements (16 on the 950)"),
            Message("Pitch between matrices in L0C."),
            default=0,
            is_stride=True,
        ),
        _MATRIX_PITCH_IN_GM,
    ],
    "FixpipeV220": [
        Parameter(
            "nSize", UINT16, ELEMENTS, Message("Number of columns. With CFG_NZ it must be a multiple of 16."), (0, 4095)
        ),
        Parameter("mSize", UINT16, ROWS, Message("Number of rows. With CFG_ROW_MAJOR it can be at most 8192.")),
        _STRIP_PITCH,
        Parameter(
            "dstStride",
            UINT32,
            Message("elements with CFG_ROW_MAJOR, otherwise 32-byte data blocks"),
            Message("With CFG_ROW_MAJOR, the pitch between rows. Otherwise, the pitch between 16-column strips."),
            (1, UINT32.high),
            is_stride=True,
        ),
        Parameter("reluEn", BOOL, NO_UNIT, Message("Apply ReLU."), default=False),
        _QUANT_PRE,
        Parameter("ndNum", UINT16, MATRICES, Message("Number of matrices."), default=1),
        Parameter(
            "srcNdStride",
            UINT16,
            Message("256 elements"),
            Message("Pitch between matrices in L0C."),
            default=0,
            is_stride=True,
        ),
        _MATRIX_PITCH_IN_GM,
        Parameter(
            "config",
            None,
            NO_UNIT,
            Message("The template argument. CFG_ROW_MAJOR writes ND, and CFG_NZ keeps the 16-column strips."),
            default="CFG_ROW_MAJOR",
            options=("CFG_ROW_MAJOR", "CFG_NZ"),
        ),
    ],
    "DataCopyPadIn": [
        *_pad_fields(BYTES, BLOCKS),
        Parameter("isPad", BOOL, NO_UNIT, Message("Fill the padding with paddingValue."), default=False),
        Parameter("leftPadding", UINT8, ELEMENTS, Message("Padding before each burst; at most C0."), default=0),
        Parameter("rightPadding", UINT8, ELEMENTS, Message("Padding after each burst; at most C0."), default=0),
        Parameter("paddingValue", None, NO_UNIT, Message("The padding's value, in the element type."), default=0),
    ],
    "DataCopyPadOut": _pad_fields(BLOCKS, BYTES),
}
INSTRUCTIONS = tuple(_FIELDS)
SIGNATURES = {
    "DataCopy": "DataCopy(dst, src, DataCopyParams)",
    "DataCopyCount": "DataCopy(dst, src, count)",
    "Nd2Nz": "DataCopy(dst, src, Nd2NzParams)",
    "LoadData2D": "LoadData(dst, src, LoadData2DParams)",
    "Fixpipe": "DataCopy(dst, src, DataCopyCO12DstParams)",
    "FixpipeV220": "Fixpipe<T, U, config>(dst, src, FixpipeParamsV220)",
    "DataCopyPadIn": "DataCopyPad(dst, src, DataCopyExtParams, DataCopyPadExtParams)",
    "DataCopyPadOut": "DataCopyPad(dst, src, DataCopyExtParams)",
}

_ON_950: dict[tuple[str, str], tuple[CType, tuple[int, int] | None]] = {
    ("Nd2Nz", "dValue"): (UINT32, None),
    ("Nd2Nz", "dstNzMatrixStride"): (UINT32, None),
    ("Nd2Nz", "srcNdMatrixStride"): (UINT64, None),
    ("Nd2Nz", "srcDValue"): (UINT64, (1, UINT64.high)),
    ("Fixpipe", "dstNdStride"): (UINT32, None),
    ("DataCopyPadIn", "srcStride"): (INT64, (-2097151, _MAX_GM_GAP_950)),
    ("DataCopyPadIn", "dstStride"): (INT64, (0, 65535)),
    ("DataCopyPadOut", "srcStride"): (INT64, (0, 65535)),
    ("DataCopyPadOut", "dstStride"): (INT64, (0, _MAX_GM_GAP_950)),
}


def parameters_of(op: str, arch: int = ARCH_910B) -> list[Parameter]:
    wider = {name: change for (owner, name), change in _ON_950.items() if owner == op and arch == ARCH_950}
    return [
        field._replace(ctype=wider[field.name][0], limits=wider[field.name][1]) if field.name in wider else field
        for field in _FIELDS[op]
    ]
