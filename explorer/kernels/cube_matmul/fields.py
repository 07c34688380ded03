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
_L0 = Message("L0 buffers and loop order")
_OTHER = Message("Other struct fields")


class Problem(Section):
    M: Extent = form_field(Message("Rows of c."))
    N: Extent = form_field(Message("Columns of c."))
    K: Extent = form_field(Message("The length of the reduction axis, in elements."))
    dtype: DTypeName = form_field(Message("The element type of a and b."), "float16", options=_DTYPES)
    template: Annotated[str, one_of(*_TEMPLATES)] = form_field(
        Message(
            "Norm, the API's default, copies the data for one Mmad to L1 at a time. MDL copies a whole L1 step at a "
            "time."
        ),
        "Norm",
        options=_TEMPLATES,
    )
    transA: Flag = form_field(Message("a is stored as (K, M) instead of (M, K)."), False)
    transB: Flag = form_field(Message("b is stored as (N, K) instead of (K, N)."), False)
    formatA: Annotated[str, one_of(*_FORMATS)] = form_field(
        Message("The format of a in GM."), "ND", group=_STORAGE, options=_FORMATS
    )
    formatB: Annotated[str, one_of(*_FORMATS)] = form_field(
        Message("The format of b in GM."), "ND", group=_STORAGE, options=_FORMATS
    )
    outDtype: DTypeName | None = form_field(
        Message("The element type of c. The default is dtype, or int32 for int8 inputs."),
        None,
        group=_STORAGE,
        options=(*_FLOATS, "int32"),
    )
    biasDtype: DTypeName | None = form_field(
        Message("The element type of the bias. The default is float32, or int32 for int8 inputs."),
        None,
        group=_STORAGE,
        options=("float32", "float16", "int32"),
    )
    hasBias: Flag = form_field(
        Message("Adds a bias. Each sum starts from the bias of its column."), False, group=_STORAGE
    )
    launch: Annotated[str, one_of(*_LAUNCHES)] = form_field(
        Message(
            "cube: each cube core computes one share. mix: each vector core is given one share. loop: the shares are "
            "assigned to the cube cores in turn."
        ),
        "cube",
        group=_BATCH,
        options=_LAUNCHES,
    )
    dim: Cores | None = form_field(
        Message(
            "The number of cores that the host tiler may use, which is the argument of SetDim. The default is all "
            "cores."
        ),
        None,
        group=_BATCH,
    )
    batch: Extent = form_field(Message("The number of matrix products in the batch."), 1, group=_BATCH)
    broadcastB: Flag = form_field(Message("All products of a batch use the same b."), False, group=_BATCH)

    def resolved(self) -> CubeProblem:
        """With every type filled in. A combination of types that the API does not have is refused."""
        if self.dtype not in _DTYPES:
            reason = Message(
                "is {given}, but the Matmul API supports only {types}", given=self.dtype, types=", ".join(_DTYPES)
            )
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
        reason = Message(
            "is {given}, but {dtype} inputs allow only {types}", given=given, dtype=self.dtype, types=types
        )
        raise CaseError(f"problem.{name}", reason)


class _PlannedFields(Section):
    singleCoreM: Extent | None = form_field(
        Message(
            "Rows of c in one share, which is the part of c that one core computes. When the host tiler runs, this "
            "value is passed to SetSingleShape."
        ),
        None,
    )
    singleCoreN: Extent | None = form_field(
        Message("Columns of c in one share. When the host tiler runs, this value is passed to SetSingleShape."), None
    )
    baseM: Size | None = form_field(
        Message("Rows of one base block. When the host tiler runs, this value is passed to SetFixSplit."), None
    )
    baseN: Size | None = form_field(
        Message("Columns of one base block. When the host tiler runs, this value is passed to SetFixSplit."), None
    )
    baseK: Size | None = form_field(
        Message("The length of one L0 step, in elements. This is the part of K that one Mmad computes."), None
    )
    usedCoreNum: Extent | None = form_field(Message("The number of cores that are launched."), None)
    stepKa: Size | None = form_field(
        Message("The number of L0 steps in one L1 step of a. The Norm template ignores it."), None, group=_L1
    )
    stepKb: Size | None = form_field(
        Message("The number of L0 steps in one L1 step of b. The Norm template ignores it."), None, group=_L1
    )
    stepM: Size | None = form_field(
        Message("The number of base blocks along M in one group. L1 can hold the data of a group together."),
        None,
        group=_L1,
    )
    stepN: Size | None = form_field(
        Message("The number of base blocks along N in one group. L1 can hold the data of a group together."),
        None,
        group=_L1,
    )
    depthA1: Size | None = form_field(
        Message("The number of baseM × baseK pieces of a that L1 can hold."), None, group=_L1
    )
    depthB1: Size | None = form_field(
        Message("The number of baseK × baseN pieces of b that L1 can hold."), None, group=_L1
    )
    dbL0A: Word | None = form_field(
        Message("The number of buffers in L0A: 1, or 2 for double buffering."), None, group=_L0
    )
    dbL0B: Word | None = form_field(
        Message("The number of buffers in L0B: 1, or 2 for double buffering."), None, group=_L0
    )
    dbL0C: Word | None = form_field(
        Message("The number of buffers in L0C: 1, or 2 for double buffering."), None, group=_L0
    )
    iterateOrder: Word | None = form_field(
        Message("The order of the base blocks in a share. 0 moves along M first, and 1 moves along N first."),
        None,
        group=_L0,
    )
    singleCoreK: Extent | None = form_field(
        Message("The length of a share along K. It must equal K."), None, group=_OTHER
    )
    M: Word | None = form_field(Message("The struct's copy of M."), None, group=_OTHER)
    N: Word | None = form_field(Message("The struct's copy of N."), None, group=_OTHER)
    Ka: Word | None = form_field(Message("The struct's copy of K, for a."), None, group=_OTHER)
    Kb: Word | None = form_field(Message("The struct's copy of K, for b."), None, group=_OTHER)
    isBias: Word | None = form_field(Message("1 with a bias, and 0 without."), None, group=_OTHER)


UNUSED_WORDS = tuple(name for name in FIELD_NAMES if name not in _PlannedFields.model_fields)
_UNUSED_FIELDS: dict[str, Any] = {
    name: (
        Word | None,
        form_field(Message("This field is kept in the struct, but has no effect on the plan."), None, group=_OTHER),
    )
    for name in UNUSED_WORDS
}
Tiling = create_model("Tiling", __base__=_PlannedFields, **_UNUSED_FIELDS)
