"""The fields of a layout case."""

from typing import Annotated, Self

from pydantic import model_validator

from explorer.basics.errors import CaseError
from explorer.basics.fields import Section, form_field, int_range
from explorer.basics.messages import Message
from explorer.hardware.dtypes import DTYPES, DTypeName
from explorer.hardware.layouts import FORMATS, FormatName

MAX_SIDE = 2**24
COMMON_DTYPES = ("float16", "bfloat16", "float32", "int32", "int8", "float8_e4m3fn", "int4")

Side = Annotated[int, int_range(1, MAX_SIDE)]


class Problem(Section):
    rows: Side = form_field(Message("Height of the matrix before padding, in elements."))
    cols: Side = form_field(Message("Width of the matrix before padding, in elements."))
    dtype: DTypeName = form_field(
        Message("Element type, from 4 bits to 4 bytes. It determines C0, the number of elements in 32 bytes."),
        "float16",
        options=COMMON_DTYPES,
    )
    layout: FormatName = form_field(
        Message(
            "Storage order. The capital letter is the order of the fractals, and the small letter is the order inside "
            "a fractal. Z means row by row, and N means column by column. In catlass, Nz is called zN and Zn is "
            "called nZ."
        ),
        "ND",
        options=tuple(FORMATS),
    )

    @model_validator(mode="after")
    def _has_a_fractal(self) -> Self:
        if DTYPES[self.dtype].bits > 32:
            reason = Message(
                "layouts are defined for types of 4 bits to 4 bytes, but {dtype} has 8 bytes", dtype=self.dtype
            )
            raise CaseError("dtype", reason)
        return self


class Tiling(Section):
    """A layout leaves nothing to choose."""
