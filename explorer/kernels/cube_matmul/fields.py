"""The fields of a cube_matmul case."""

from typing import Annotated, Any

from pydantic import create_model

from explorer.basics.errors import CaseError
from explorer.basics.fields import INT32_MAX, Flag, Section, form_field, int_range, one_of
from explorer.basics.messages import Message
from explorer.cube.problem import CubeProblem
from explorer.cube.tiling import FIELD_NAMES
from explorer.hardware.chips import Cores
from explorer.hardware.dtypes import DTypeName

Extent = Annotated[int, int_range(1, INT32_MAX)]
Size = Annotated[int, int_range(1, 2**20)]
Word = Annotated[int, int_range(-INT32_MAX - 1, INT32_MAX)]
_FLOATS = ("float16", "bfloat16", "float32")
_DTYPES, _FORMATS = (*_FLOATS, "int8"), ("ND", "NZ")
_TEMPLATES, _LAUNCHES = ("Norm", "MDL"), ("cube", "mix", "loop")
_STORAGE = Message("Formats, bias and output type")
_BATCH = Message("Batch and launch")
_L1 = Message("L1: steps and depths")
_L0 = Message("L0 copies and block order")
_OTHER = Message("Other words of the struct")


class Problem(Section):
    M: Extent = form_field(Message("Rows of c."))
    N: Extent = form_field(Message("Columns of c."))
    K: Extent = form_field(Message("The depth of the product, in elements."))
    dtype: DTypeName = form_field(Message("The element type of a and b."), "float16", options=_DTYPES)
    template: Annotated[str, one_of(*_TEMPLATES)] = form_field(
        Message("Norm, the API's default, copies one piece at a time to L1. MDL copies whole panels."),
        "Norm",
        options=_TEMPLATES,
    )
    transA: Flag = form_field(Message("a is stored as (K, M), and not as (M, K)."), False)
    transB: Flag = form_field(Message("b is stored as (N, K), and not as (K, N)."), False)
    formatA: Annotated[str, one_of(*_FORMATS)] = form_field(
        Message("The format of a in GM."), "ND", group=_STORAGE, options=_FORMATS
    )
    formatB: Annotated[str, one_of(*_FORMATS)] = form_field(
        Message("The format of b in GM."), "ND", group=_STORAGE, options=_FORMATS
    )
    outDtype: DTypeName | None = form_field(
        Message("The element type of c. By default as dtype, and int32 for int8."),
        None,
        group=_STORAGE,
        options=(*_FLOATS, "int32"),
    )
    biasDtype: DTypeName | None = form_field(
        Message("The element type of the bias. By default float32, and int32 for int8."),
        None,
        group=_STORAGE,
        options=("float32", "float16", "int32"),
    )
    hasBias: Flag = form_field(Message("Each sum starts from the bias of its column."), False, group=_STORAGE)
    launch: Annotated[str, one_of(*_LAUNCHES)] = form_field(
        Message(
            "cube: one share on each cube core. mix: one on each vector core. loop: the cube cores take shares in turn."
        ),
        "cube",
        group=_BATCH,
        options=_LAUNCHES,
    )
    dim: Cores | None = form_field(
        Message("The cores that the host tiler may use: the argument of SetDim. By default all."), None, group=_BATCH
    )
    batch: Extent = form_field(Message("The number of products."), 1, group=_BATCH)
    broadcastB: Flag = form_field(Message("All products of a batch use the same b."), False, group=_BATCH)

    def resolved(self) -> CubeProblem:
        """With every type filled in. A combination of types that the API does not have is refused."""
        if self.dtype not in _DTYPES:
            reason = Message("is {given}; the Matmul API takes {types}", given=self.dtype, types=", ".join(_DTYPES))
            raise CaseError("problem.dtype", reason)
        is_int8 = self.dtype == "int8"
        types: dict[str, Any] = {
            "outDtype": self._type("outDtype", ("int32",) if is_int8 else (self.dtype, *_FLOATS)),
            "biasDtype": self._type("biasDtype", ("int32",) if is_int8 else ("float32", "float16")),
        }
        return CubeProblem(**self.model_dump(exclude={"dim"}) | types)

    def _type(self, name: str, allowed: tuple[str, ...]) -> str:
        if (given := getattr(self, name) or allowed[0]) in allowed:
            return given
        types = ", ".join(dict.fromkeys(allowed))
        reason = Message("is {given}; {dtype} inputs allow only {types}", given=given, dtype=self.dtype, types=types)
        raise CaseError(f"problem.{name}", reason)


class _PlannedFields(Section):
    singleCoreM: Extent | None = form_field(Message("Rows of c in one share. Alone, it acts as SetSingleShape."), None)
    singleCoreN: Extent | None = form_field(
        Message("Columns of c in one share. Alone, it acts as SetSingleShape."), None
    )
    baseM: Size | None = form_field(Message("Rows of one block. Alone, it acts as SetFixSplit."), None)
    baseN: Size | None = form_field(Message("Columns of one block. Alone, it acts as SetFixSplit."), None)
    baseK: Size | None = form_field(Message("Depth of a slice, the part of K that one Mmad takes, in elements."), None)
    usedCoreNum: Extent | None = form_field(Message("The cores that are launched."), None)
    stepKa: Size | None = form_field(Message("Slices in one panel of a. Norm ignores it."), None, group=_L1)
    stepKb: Size | None = form_field(Message("Slices in one panel of b. Norm ignores it."), None, group=_L1)
    stepM: Size | None = form_field(Message("Rows of blocks in one group."), None, group=_L1)
    stepN: Size | None = form_field(Message("Columns of blocks in one group."), None, group=_L1)
    depthA1: Size | None = form_field(
        Message("Pieces of a, baseM × baseK each, that L1 has room for."), None, group=_L1
    )
    depthB1: Size | None = form_field(
        Message("Pieces of b, baseK × baseN each, that L1 has room for."), None, group=_L1
    )
    dbL0A: Word | None = form_field(Message("Copies in L0A: 1, or 2 for double buffering."), None, group=_L0)
    dbL0B: Word | None = form_field(Message("Copies in L0B: 1, or 2 for double buffering."), None, group=_L0)
    dbL0C: Word | None = form_field(Message("Copies in L0C: 1, or 2 for double buffering."), None, group=_L0)
    iterateOrder: Word | None = form_field(Message("0 walks down M first, and 1 across N first."), None, group=_L0)
    singleCoreK: Extent | None = form_field(Message("The depth of a share. It must be K."), None, group=_OTHER)
    M: Word | None = form_field(Message("The struct's copy of M."), None, group=_OTHER)
    N: Word | None = form_field(Message("The struct's copy of N."), None, group=_OTHER)
    Ka: Word | None = form_field(Message("The struct's copy of K, for a."), None, group=_OTHER)
    Kb: Word | None = form_field(Message("The struct's copy of K, for b."), None, group=_OTHER)
    isBias: Word | None = form_field(Message("1 with a bias, and 0 without."), None, group=_OTHER)


UNUSED_WORDS = tuple(name for name in FIELD_NAMES if name not in _PlannedFields.model_fields)
_UNUSED_FIELDS: dict[str, Any] = {
    name: (Word | None, form_field(Message("Kept in the struct. It changes nothing in this plan."), None, group=_OTHER))
    for name in UNUSED_WORDS
}
Tiling = create_model("Tiling", __base__=_PlannedFields, **_UNUSED_FIELDS)
