"""The fields of each instruction, in constructor order, with their C types and ranges."""

from typing import NamedTuple

from explorer.core.formula.ctypes import BOOL, INT64, UINT32, UINT64, CType

ARCH_950 = 3510
UINT8, UINT16 = CType(8, False), CType(16, False)
CASTS = {"NoQuant": "float32", "F322F16": "float16", "F322BF16": "bfloat16"}


class Parameter(NamedTuple):
    """`ctype` is None for what is not an integer. `limits` is the legal range, if it is not the type's own."""

    name: str
    ctype: CType | None
    unit: str
    meaning: str
    limits: tuple[int, int] | None = None
    default: object = None
    alias: str = ""

    @property
    def range(self) -> tuple[int, int] | None:
        return self.limits or ((self.ctype.low, self.ctype.high) if self.ctype else None)


def _pad_fields(source_unit: str, target_unit: str) -> list[Parameter]:
    return [
        Parameter("blockCount", UINT16, "bursts", "Number of bursts.", (0, 4095)),
        Parameter("blockLen", UINT32, "bytes", "Length of one burst.", (0, 2097151)),
        Parameter("srcStride", UINT32, source_unit, "Gap between bursts in the source.", default=0),
        Parameter("dstStride", UINT32, target_unit, "Gap between bursts in the destination.", default=0),
    ]


_FIELDS = {
    "DataCopy": [
        Parameter("blockCount", UINT16, "bursts", "Number of bursts.", (0, 4095)),
        Parameter("blockLen", UINT16, "32-byte blocks", "Length of one burst."),
        Parameter("srcGap", UINT16, "32-byte blocks", "Gap between bursts in the source.", None, 0, "srcStride"),
        Parameter("dstGap", UINT16, "32-byte blocks", "Gap between bursts in the destination.", None, 0, "dstStride"),
    ],
    "Nd2Nz": [
        Parameter("ndNum", UINT16, "matrices", "Number of matrices.", (0, 4095), 1),
        Parameter("nValue", UINT16, "rows", "Height of each matrix.", (0, 16384)),
        Parameter("dValue", UINT16, "elements", "Width of each matrix."),
        Parameter("srcNdMatrixStride", UINT16, "elements", "Pitch between matrices in the source.", default=0),
        Parameter("srcDValue", UINT16, "elements", "Pitch between rows in the source.", (1, 65535)),
        Parameter("dstNzC0Stride", UINT16, "32-byte blocks", "Pitch between the C0-wide pieces of a row.", (1, 16384)),
        Parameter("dstNzNStride", UINT16, "32-byte blocks", "Pitch between rows in the destination.", (1, 16384), 1),
        Parameter("dstNzMatrixStride", UINT16, "elements", "Pitch between matrices in the destination.", default=0),
    ],
    "LoadData2D": [
        Parameter("startIndex", UINT16, "512-byte fractals", "The first fractal that is read.", default=0),
        Parameter("repeatTimes", UINT8, "512-byte fractals", "Number of fractals moved."),
        Parameter("srcStride", UINT16, "512-byte fractals", "Pitch between fractals in the source; 0 rereads one."),
        Parameter("sid", UINT8, "", "Reserved.", (0, 15), 0),
        Parameter("dstGap", UINT16, "512-byte fractals", "Gap between fractals in the destination.", default=0),
        Parameter("ifTranspose", BOOL, "", "Transpose each fractal; for 2-byte types only.", default=False),
        Parameter("addrMode", UINT8, "", "1 walks the source backwards.", (0, 1), 0),
    ],
    "Fixpipe": [
        Parameter("nSize", UINT16, "elements", "Columns; a multiple of 16 unless nz2ndEn.", (0, 4095)),
        Parameter("mSize", UINT16, "rows", "Rows; at most 8192 with nz2ndEn."),
        Parameter(
            "dstStride",
            UINT32,
            "elements with nz2ndEn, else 32-byte blocks",
            "Pitch between rows with nz2ndEn, else between 16-column strips.",
            (1, UINT32.high),
        ),
        Parameter("srcStride", UINT16, "16 source elements", "Pitch between 16-column strips in L0C."),
        Parameter("quantPre", None, "", "The cast from float32. It is never deduced from the types.", None, "NoQuant"),
        Parameter("reluPre", UINT8, "", "1 applies ReLU.", (0, 1), 0),
        Parameter("nz2ndEn", BOOL, "", "Write ND rather than 16-column strips.", default=False),
        Parameter("ndNum", UINT16, "matrices", "Number of matrices, from SetFixpipeNz2ndFlag.", default=1),
        Parameter("srcNdStride", UINT16, "256 elements (16 on the 950)", "Pitch between matrices in L0C.", default=0),
        Parameter("dstNdStride", UINT16, "elements", "Pitch between matrices in GM.", default=0),
    ],
    "DataCopyPadIn": [
        *_pad_fields("bytes", "32-byte blocks"),
        Parameter("isPad", BOOL, "", "Fill the padding with paddingValue.", default=False),
        Parameter("leftPadding", UINT8, "elements", "Padding before each burst; at most C0.", default=0),
        Parameter("rightPadding", UINT8, "elements", "Padding after each burst; at most C0.", default=0),
        Parameter("paddingValue", None, "", "The padding's value, in the element type.", default=0),
    ],
    "DataCopyPadOut": _pad_fields("32-byte blocks", "bytes"),
}
INSTRUCTIONS = tuple(_FIELDS)

_ON_950: dict[tuple[str, str], tuple[CType, tuple[int, int] | None]] = {
    ("Nd2Nz", "dValue"): (UINT32, None),
    ("Nd2Nz", "dstNzMatrixStride"): (UINT32, None),
    ("Nd2Nz", "srcNdMatrixStride"): (UINT64, None),
    ("Nd2Nz", "srcDValue"): (UINT64, (1, UINT64.high)),
    ("DataCopyPadIn", "srcStride"): (INT64, None),
    ("DataCopyPadIn", "dstStride"): (INT64, (0, 65535)),
    ("DataCopyPadOut", "srcStride"): (INT64, (0, 65535)),
    ("DataCopyPadOut", "dstStride"): (INT64, (0, INT64.high)),
}


def parameters_of(op: str, arch: int = 2201) -> list[Parameter]:
    wider = {name: change for (owner, name), change in _ON_950.items() if owner == op and arch == ARCH_950}
    return [
        field._replace(ctype=wider[field.name][0], limits=wider[field.name][1]) if field.name in wider else field
        for field in _FIELDS[op]
    ]
