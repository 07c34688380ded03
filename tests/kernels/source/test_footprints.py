"""The bytes that each vector call touches, against footprints that are worked out element by element."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from itertools import product

import pytest

import explorer

BUFFER_BYTES = 32768
Footprint = dict[str, set[int]]


@dataclass(frozen=True)
class Trial:
    """The arguments of one call, which reach the kernel as tiling fields. Strides count blocks."""

    size: int = 4
    form: int = 0
    count: int = 64
    lanes: int = 64
    low: int = 1
    high: int = 0
    repeats: int = 1
    dstBlk: int = 1
    dstRep: int = 8
    aBlk: int = 1
    aRep: int = 8
    bBlk: int = 1
    bRep: int = 8
    pattern: int = 1

    @property
    def width(self) -> int:
        return 256 // self.size

    @property
    def chosen(self) -> list[tuple[int, int]]:
        """The repeat and the lane of each element that the mask chooses."""
        if self.form == COUNTER:
            return [divmod(element, self.width) for element in range(self.count)]
        bits = (1 << self.lanes) - 1 if self.form == LEADING else self.high << 64 | self.low
        return [(repeat, lane) for repeat, lane in self.whole if bits >> lane & 1]

    @property
    def whole(self) -> list[tuple[int, int]]:
        return list(product(range(self.repeats), range(self.width)))

    def at(self, operand: str, elements: Iterable[tuple[int, int]] | None = None, block: int | None = None) -> set[int]:
        block = getattr(self, f"{operand}Blk") if block is None else block
        per_block, stride = 32 // self.size, getattr(self, f"{operand}Rep")
        starts = (
            32 * (repeat * stride + lane // per_block * block) + lane % per_block * self.size
            for repeat, lane in (self.chosen if elements is None else elements)
        )
        return {start + byte for start in starts for byte in range(self.size)}

    def elements(self, numbers: Iterable[int], size: int | None = None) -> set[int]:
        size = size or self.size
        return {number * size + byte for number in numbers for byte in range(size)}

    def first(self, count: int | None = None) -> set[int]:
        return self.elements(range(self.count if count is None else count))


LEADING, BITS, COUNTER = range(3)


def random_trial(rng: random.Random, form: int) -> Trial:
    size = rng.choice([2, 4])

    def word() -> int:
        # Whole blocks without a lane matter to the reductions.
        return sum(rng.choice([0, 0, 0, 255, rng.getrandbits(8)]) << shift for shift in range(0, 64, 8)) | 2

    strides = {f"{name}Blk": rng.randint(1, 3) for name in ("dst", "a", "b")}
    strides |= {f"{name}Rep": rng.randint(0, 24) for name in ("dst", "a", "b")}
    return Trial(
        size,
        form,
        count=rng.randint(1, 600),
        lanes=rng.randint(1, 256 // size),
        low=word(),
        high=word() if size == 2 else 0,
        repeats=rng.randint(1, 5),
        pattern=rng.randint(1, 7),
        **strides,
    )


def touches(**operands: set[int]) -> Footprint:
    """`dst` and `work` are written, and the others are read."""
    return {
        f"{'write' if name in ('dst', 'work') else 'read'} {name}": found for name, found in operands.items() if found
    }


def select(t: Trial, with_b: bool, same_bits: bool = False) -> Footprint:
    bits = {(lane if same_bits else repeat * t.width + lane) // 8 for repeat, lane in t.chosen}
    return touches(bits=bits, a=t.at("a"), b=t.at("b") if with_b else set(), dst=t.at("dst"))


def compare(t: Trial, with_b: bool) -> Footprint:
    bits = set(range(t.repeats * t.width // 8))
    return touches(a=t.at("a", t.whole), b=t.at("b", t.whole) if with_b else set(), dst=bits)


def compare_count(t: Trial) -> Footprint:
    count = t.count - t.count % t.width
    return touches(a=t.first(count), b=t.first(count), dst=set(range(count // 8)))


def reduce_groups(t: Trial, lanes: int, size: int | None = None) -> Footprint:
    results = {repeat * t.dstRep * (t.width // lanes) + lane // lanes for repeat, lane in t.chosen}
    return touches(a=t.at("a"), dst=t.elements(results, size))


def reduce_all(t: Trial, work_per_repeat: int) -> Footprint:
    repeats = len({repeat for repeat, _ in t.chosen})
    return touches(a=t.at("a", block=1), work=t.first(work_per_repeat * repeats), dst=t.first(1))


def copy(t: Trial) -> Footprint:
    elements = list(product(range(t.repeats), range(t.count))) if t.form == COUNTER else t.chosen
    return touches(a=t.at("a", elements), dst=t.at("dst", elements))


def gather(t: Trial) -> Footprint:
    offsets = t.elements((repeat * t.width + lane for repeat, lane in t.chosen), 4)
    return touches(a=set(range(64, BUFFER_BYTES)), bits=offsets, dst=t.at("dst", block=1))


def gather_mask(t: Trial, count: int) -> Footprint:
    kept = ["10", "01", "1000", "0100", "0010", "0001", "1"][t.pattern - 1]
    elements = list(product(range(t.repeats), range(count)))
    results = sum(kept[lane % len(kept)] == "1" for _, lane in elements)
    return touches(a=t.at("a", elements), dst=t.first(results), work=t.elements([results]))


def listed_blocks(t: Trial, spacing: int, stride: int) -> set[int]:
    repeats = range(t.repeats) if t.repeats > 1 else [1]
    return t.elements((entry * spacing + repeat * stride for entry in range(16) for repeat in repeats), 32)


def rows(t: Trial) -> set[int]:
    pitch = -(-t.count * t.size // 32) * 32 // t.size
    return t.elements(row * pitch + column for row in range(t.repeats) for column in range(t.count))


def merge(t: Trial) -> Footprint:
    return touches(
        a=t.elements(range(t.count), 8), b=t.elements(range(t.lanes), 8), dst=t.elements(range(t.count + t.lanes), 8)
    )


def slice_out(t: Trial) -> Footprint:
    per_block = 32 // t.size
    starts = [row * 100 + 3 + piece * (per_block + 5) for row in (1, 3) for piece in range(2)]
    written = t.elements(start + element for start in starts for element in range(per_block))
    return {"read a": set(range(128)), "write y": written}


MASKED: dict[str, Callable[[Trial], Footprint]] = {
    "Add(dst, a, b, mask, t.repeats, binary)": lambda t: touches(a=t.at("a"), b=t.at("b"), dst=t.at("dst")),
    "Compare(dst, a, b, CMPMODE::LT, mask, t.repeats, binary)": lambda t: compare(t, True),
    "CompareScalar(dst, a, T(1), CMPMODE::EQ, mask, t.repeats, unary)": lambda t: compare(t, False),
    "Select(dst, bits, a, b, SELMODE::VSEL_CMPMASK_SPR, mask, t.repeats, binary)": lambda t: select(t, True, True),
    "Select(dst, bits, a, T(1), SELMODE::VSEL_TENSOR_SCALAR_MODE, mask, t.repeats, binary)": lambda t: select(t, False),
    "Select(dst, bits, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, mask, t.repeats, binary)": lambda t: select(t, True),
    "Copy(dst, a, mask, t.repeats, CopyRepeatParams(t.dstBlk, t.aBlk, t.dstRep, t.aRep))": copy,
    "CreateVecIndex(dst, T(0), mask, t.repeats, t.dstBlk, t.dstRep)": lambda t: touches(dst=t.at("dst")),
    "Gather(dst, a, bits, 64, mask, t.repeats, t.dstRep)": gather,
    "WholeReduceSum(dst, a, mask, t.repeats, STRIDES)": lambda t: reduce_groups(t, t.width),
    "WholeReduceMax(dst, a, mask, t.repeats, STRIDES)": lambda t: reduce_groups(t, t.width, 2 * t.size),
    "ReduceRepeat<ReduceType::MIN>(dst, a, mask, t.repeats, STRIDES, ReduceOrder::ORDER_ONLY_INDEX)": lambda t: (
        reduce_groups(t, t.width, 4)
    ),
    "BlockReduceMax(dst, a, t.repeats, mask, STRIDES)": lambda t: reduce_groups(t, 32 // t.size),
    "PairReduceSum(dst, a, t.repeats, mask, STRIDES)": lambda t: reduce_groups(t, 2),
    "ReduceSum(dst, a, work, mask, t.repeats, t.aRep)": lambda t: reduce_all(t, 1),
    "ReduceMin(dst, a, work, mask, t.repeats, t.aRep)": lambda t: reduce_all(t, 2),
}
UNMASKED: dict[str, Callable[[Trial], Footprint]] = {
    "Compare(dst, a, b, CMPMODE::GE, t.count)": compare_count,
    "Select(dst, bits, a, T(0), SELMODE::VSEL_TENSOR_SCALAR_MODE, t.count)": lambda t: touches(
        bits={element // 8 for element in range(t.count)}, a=t.first(), dst=t.first()
    ),
    "GatherMask(dst, a, t.pattern, false, 0, picking, kept); work.SetValue(kept, 0)": lambda t: gather_mask(t, t.width),
    "GatherMask(dst, a, t.pattern, true, t.count, picking, kept); work.SetValue(kept, 0)": lambda t: gather_mask(
        t, t.count
    ),
    "Gatherb(dst, a, bits, t.repeats, GatherRepeatParams(t.dstBlk, t.dstRep))": lambda t: touches(
        a=set(range(BUFFER_BYTES)), bits=t.elements(range(8 * t.repeats), 4), dst=t.at("dst", t.whole)
    ),
    "Brcb(dst, a, t.repeats, BrcbRepeatParams(t.dstBlk, t.dstRep))": lambda t: touches(
        a=t.first(8 * t.repeats), dst=t.at("dst", t.whole)
    ),
    "TransDataTo5HD<T>(targets, sources, TransDataTo5HDParams(false, false, t.repeats, t.dstRep, t.aRep))": lambda t: (
        touches(a=listed_blocks(t, t.aBlk, t.aRep), dst=listed_blocks(t, t.dstBlk, t.dstRep))
    ),
    "ReduceSum(dst, a, work, t.count)": lambda t: touches(a=t.first(), dst=t.first(1)),
    "ReduceSum<T, Pattern::Reduce::AR>(dst, a, shape, true)": lambda t: touches(a=rows(t), dst=t.first(t.repeats)),
    "ReduceMax<T, Pattern::Reduce::RA>(dst, a, shape, true)": lambda t: touches(a=rows(t), dst=t.first()),
    "Mean(dst, a, MeanParams{shape[0], AlignUp(t.count, BLOCK), shape[1]})": lambda t: touches(
        a=rows(t), dst=t.first(t.repeats)
    ),
    "Broadcast<T, 2, 1>(dst, a, shape, column)": lambda t: touches(
        a=t.first(t.repeats), dst=t.first(t.repeats * t.count)
    ),
    "Sin(dst, a, scratch, t.count)": lambda t: touches(a=t.first(), work=t.first(), dst=t.first()),
    "a.SetSize(t.count); Tanh(dst, a)": lambda t: touches(a=t.first(), dst=t.first()),
    "Power(dst, T(2), b, t.count)": lambda t: touches(b=t.first(), dst=t.first()),
    "dst.SetSize(t.count); dst = a * b": lambda t: touches(a=t.first(), b=t.first(), dst=t.first()),
    "SetVectorMask<T>(t.lanes); vabs(RAW(dst), RAW(a), t.repeats, t.dstBlk, t.aBlk, t.dstRep, t.aRep)": lambda t: (
        touches(a=t.at("a"), dst=t.at("dst"))
    ),
    "Axpy<T, T>(dst, a, T(2), t.count)": lambda t: touches(a=t.first(), dst=t.first()) | {"read dst": t.first()},
    "Transpose(dst, a)": lambda t: touches(a=t.first(256), dst=t.first(256)),
    "Transpose(dst, a, scratch, {1, uint16_t(t.repeats), 4, 4, TransposeType::TRANSPOSE_NCHW2NHWC})": lambda t: touches(
        a=t.first(16 * t.repeats), work=t.elements(range(t.repeats + 2), 512), dst=t.first(16 * t.repeats)
    ),
    "Scatter(dst, a, bits, 0, t.count)": lambda t: touches(
        a=t.first(), bits=t.elements(range(t.count), 4), dst=set(range(BUFFER_BYTES))
    ),
    "dst.SetSize(64); GatherMask(dst, a, bits, true, t.count, picking, kept)": lambda t: touches(
        a=t.at("a", product(range(t.repeats), range(t.count))),
        bits={element // 8 for element in range(t.count)},
        dst=t.first(min(64, t.repeats * t.count)),
    ),
    "a.SetSize(t.count); dst = a < b": compare_count,
    "Extract(dst, dst[512].template ReinterpretCast<uint32_t>(), a, t.repeats)": lambda t: touches(
        a=t.elements(range(32 * t.repeats), 8),
        dst=t.first(32 * t.repeats) | {512 * t.size + byte for byte in range(128 * t.repeats)},
    ),
    "SwiGLU(dst, a, b, 1.0f, t.count)": lambda t: touches(a=t.first(), b=t.first(), dst=t.first()),
    "ClampMax(dst, a, 1, t.count)": lambda t: touches(a=t.first(), dst=t.first()),
    "DataCopy(out, a, DataCopyParams(1, t.repeats, 0, 0), DataCopyEnhancedParams())": lambda t: {
        key: set(range(32 * t.repeats)) for key in ("read a", "write y")
    },
    "Sort32(dst, a, bits, t.repeats)": lambda t: touches(
        a=t.first(32 * t.repeats), bits=t.elements(range(32 * t.repeats), 4), dst=t.elements(range(32 * t.repeats), 8)
    ),
    "MrgSort(dst, MrgSortSrcList<T>(a, b, work, work), MrgSort4Info(lengths, false, 3, 1))": merge,
    "InitGlobalMemory(out, t.count, T(0))": lambda t: {"write y": t.first()},
    "DataCopy(out, a, spread, packed, 2)": slice_out,
}
CALLS = MASKED | UNMASKED

KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;
struct Steering { uint64_t call, @FIELDS; };
#define RAW(tensor) (__ubuf__ T*)tensor.GetPhyAddr()
#define STRIDES t.dstRep, t.aBlk, t.aRep

template <typename T, typename Mask>
__aicore__ void Run(GM_ADDR y, const Steering& t, Mask mask) {
    TPipe pipe;
    TBuf<> dstBuf, aBuf, bBuf, bitsBuf, workBuf;
    pipe.InitBuffer(dstBuf, @BYTES);
    pipe.InitBuffer(aBuf, @BYTES);
    pipe.InitBuffer(bBuf, @BYTES);
    pipe.InitBuffer(bitsBuf, @BYTES);
    pipe.InitBuffer(workBuf, @BYTES);
    LocalTensor<T> dst = dstBuf.Get<T>(), a = aBuf.Get<T>(), b = bBuf.Get<T>(), work = workBuf.Get<T>();
    LocalTensor<uint32_t> bits = bitsBuf.Get<uint32_t>();
    LocalTensor<uint8_t> scratch = workBuf.Get<uint8_t>();
    GlobalTensor<T> out;
    out.SetGlobalBuffer((__gm__ T*)y);

    constexpr uint32_t BLOCK = 32 / sizeof(T);
    const BinaryRepeatParams binary(t.dstBlk, t.aBlk, t.bBlk, t.dstRep, t.aRep, t.bRep);
    const UnaryRepeatParams unary(t.dstBlk, t.aBlk, t.dstRep, t.aRep);
    const GatherMaskParams picking(t.aBlk, t.repeats, t.aRep, 0);
    const uint32_t shape[] = {uint32_t(t.repeats), uint32_t(t.count)}, column[] = {shape[0], 1};
    const uint16_t lengths[] = {uint16_t(t.count), uint16_t(t.lanes), 9, 9};
    const SliceInfo spread[] = {{3, 2 * BLOCK + 7, 5, 1, 100}, {1, 3, 1, 1, 4}};
    const SliceInfo packed[] = {{0, 2 * BLOCK - 1, 0, 1, 2 * BLOCK}, {0, 1, 0, 1, 2}};
    uint64_t kept, targets[16], sources[16];
    for (int i = 0; i < 16; ++i) {
        targets[i] = (uint64_t)dst[i * t.dstBlk * BLOCK].GetPhyAddr();
        sources[i] = (uint64_t)a[i * t.aBlk * BLOCK].GetPhyAddr();
    }
    switch (t.call) {
@CASES
    }
}

template <typename T>
__aicore__ void RunInForm(GM_ADDR y, const Steering& t) {
    uint64_t words[] = {t.low, t.high};
    if (t.form == 1) return Run<T>(y, t, words);
    if (t.form == 2) SetMaskCount();
    Run<T>(y, t, t.form == 2 ? t.count : t.lanes);
}

extern "C" __global__ __aicore__ void calls(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA_WITH_STRUCT(Steering, t, tiling);
    t.size == 2 ? RunInForm<half>(y, t) : RunInForm<float>(y, t);
}
"""
SOURCE = (
    KERNEL.replace("@FIELDS", ", ".join(asdict(Trial())))
    .replace("@BYTES", str(BUFFER_BYTES))
    .replace("@CASES", "\n".join(f"case {number}: {call}; break;" for number, call in enumerate(CALLS)))
)


def plan_of(files: dict[str, str], tensors: dict, **tiling: int):
    problem = {"files": files, "tensors": tensors}
    case = {"version": 1, "kernel": "source", "hardware": {"chip": "910B2"}, "problem": problem}
    return explorer.plan(case | {"tiling": {"blockDim": 1, **tiling}})


def plan_call(call: str, trial: Trial):
    tensors = {"y": {"shape": [4096], "dtype": "uint8"}}
    return plan_of({"calls.cpp": SOURCE}, tensors, call=list(CALLS).index(call), **asdict(trial))


def traced(plan) -> Footprint:
    found = defaultdict(set)
    for row in plan.trace.to_dict("records"):
        size = {"uint8": 1, "float16": 2, "float32": 4, "uint32": 4}[row["dtype"]]
        for outer, inner in product(range(row["outerCount"]), range(row["count"])):
            start = row["offset"] + outer * row["outerStride"] + inner * row["stride"]
            key = f"{row['mode']} {row['buffer'].removesuffix('Buf')}"
            found[key].update(range(start * size, (start + row["length"]) * size))
    return dict(found)


@pytest.mark.parametrize("call", CALLS)
def test_a_call_touches_exactly_its_elements(call):
    rng = random.Random(call)
    for form in [LEADING, BITS, BITS, COUNTER] * 2 if call in MASKED else [LEADING] * 4:
        trial = random_trial(rng, form)
        plan = plan_call(call, trial)
        assert traced(plan) == CALLS[call](trial), trial
        assert not [finding for finding in plan.check() if finding.kind in ("misaligned", "field-range")], trial


@pytest.mark.parametrize(
    ("name", "change", "field"),
    [
        ("WholeReduceSum", {"repeats": 256}, "repeatTime"),
        ("BlockReduceMax", {"aRep": 65536}, "srcRepStride"),
        ("Copy", {"dstRep": 4096}, "dstRepeatSize"),
        ("GatherMask", {"pattern": 8}, "src1Pattern"),
        ("MrgSort", {"count": 4096}, "elementLengths"),
        ("PairReduceSum", {"lanes": 65}, "mask"),
    ],
)
def test_a_field_beyond_its_range_is_named(name, change, field):
    call = next(call for call in CALLS if call.startswith(f"{name}("))
    findings = plan_call(call, replace(Trial(), **change)).check()
    assert [finding.field for finding in findings if finding.kind == "field-range"] == [field]


LISTS_AND_POOLS = """
#include "kernel_operator.h"
using namespace AscendC;
struct Steering { uint32_t bytes; };

extern "C" __global__ __aicore__ void totals(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA_WITH_STRUCT(Steering, t, tiling);
    TPipe pipe;
    TBufPool<TPosition::VECCALC> pool;
    TQue<TPosition::VECIN, 1> in;
    TBuf<> total;
    pipe.InitBufPool(pool, 1024);
    pool.InitBuffer(in, 2, t.bytes);
    pipe.InitBuffer(total, 128);
    GlobalTensor<float> out;
    out.SetGlobalBuffer((__gm__ float*)y);
    ListTensorDesc list(x);
    for (uint32_t i = 0; i < list.GetSize(); ++i) {
        uint64_t shape[2];
        TensorDesc<float> desc;
        desc.SetShapeAddr(shape);
        list.GetDesc(desc, i);
        LocalTensor<float> values = in.AllocTensor<float>();
        DataCopy(values, desc.GetDataObj(), shape[0] * shape[1]);
        in.EnQue(values);
        values = in.DeQue<float>();
        ReduceSum(total.Get<float>()[8 * i], values, values, shape[0] * shape[1]);
        in.FreeTensor(values);
        DataCopyPad(out[i], total.Get<float>()[8 * i], DataCopyParams(1, 4, 0, 0));
    }
}
"""
DEFINITION = """
#include "register/op_def_registry.h"
namespace ops {
struct Totals : OpDef {
    explicit Totals(const char* name) : OpDef(name) {
        Input("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    }
};
OP_ADD(Totals);
}
"""
TOTALS = {"op_kernel/totals.cpp": LISTS_AND_POOLS, "op_host/totals_def.cpp": DEFINITION}
LIST = {"x": {"shape": [5, 8], "dtype": "float32", "count": 3}, "y": {"shape": [3], "dtype": "float32", "output": True}}


def test_each_tensor_of_a_list_is_read_and_a_total_needs_no_flag():
    plan = plan_of(TOTALS, LIST, bytes=512)
    whole = set(range(5 * 8 * 4))
    assert [traced(plan)[f"read x{number}"] for number in range(3)] == [whole] * 3
    assert not [finding for finding in plan.check() if finding.severity == "error"]


def test_a_buffer_that_leaves_its_pool_is_an_error():
    findings = plan_of(TOTALS, LIST, bytes=544).check()
    assert [finding.field for finding in findings if finding.kind == "field-range"] == ["len"]


SCALARS = {
    "ScalarCast<float, int32_t, RoundMode::CAST_RINT>(2.5f)": 2,
    "ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(2.5f)": 3,
    "ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(-2.25f) + 10": 7,
    "ToFloat(ToBfloat16(257.0f))": 256,
    "Ceil(65, 32u)": 3,
    "AlignUp(65, 32)": 96,
    "min(9, uint64_t{4}) + Std::max(1, 2)": 6,
    "sqrt(81.0f) + abs(-2)": 11,
    "ScalarGetSFFValue<0>(0b0111)": 3,
    "GetBitCount<1>(0b1011)": 3,
    "CountLeadingZero(1)": 63,
    "sizeof(Conditional<SupportType<half, float, half>(), int64_t, int8_t>::type)": 8,
}


def test_scalar_helpers_give_their_values():
    stores = "".join(f"out.SetValue({expression}, 1);" for expression in SCALARS)
    source = f"""
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void values(GM_ADDR y) {{
    GlobalTensor<uint8_t> out;
    out.SetGlobalBuffer(y);
    {stores}
}}
"""
    plan = plan_of({"values.cpp": source}, {"y": {"shape": [512], "dtype": "uint8"}})
    assert plan.trace["offset"].tolist() == list(SCALARS.values())


def test_a_flag_in_gm_is_reported_as_not_checked():
    source = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void flags(GM_ADDR y) {
    LocalTensor<float> rest;
    PopStackBuffer<float, TPosition::LCM>(rest);
    DumpTensor(rest, 1, 8);
    IBSet(GlobalTensor<int32_t>(), rest.ReinterpretCast<int32_t>(), 0, 3);
    IBWait(GlobalTensor<int32_t>(), rest.ReinterpretCast<int32_t>(), 0, 3);
}
"""
    findings = plan_of({"flags.cpp": source}, {"y": {"shape": [8], "dtype": "uint8"}}).check()
    assert {(finding.kind, finding.line) for finding in findings} == {("not-checked", 8), ("not-checked", 9)}
