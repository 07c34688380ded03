// Vector calls that fold lanes: all of them, those of a repeat, those of a block, or pairs.
#pragma once
#include "lanes.h"
#include "synchronisation.h"

namespace AscendC {

enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
enum class ReduceType { SUM, MAX, MIN };

}  // namespace AscendC

namespace tx {

// The arguments that all reductions within a repeat have.
struct Reduction {
    const char* call;
    AscendC::ReduceType type;
    Mask mask;
    bool setsMask;
    int64_t repeats, dstRepStride, srcBlkStride, srcRepStride;
    Here here;
};

// Starts the instruction and reads its source. Returns the number of repeats.
template <typename T>
int64_t BeginReduction(const Reduction& how, const Tensor<T>& src) {
    const int64_t repeats = BeginMasked(how.call, BITS<T>, how.mask, how.repeats, how.setsMask, how.here);
    if (!inCounterMode) CheckField("repeatTime", how.repeats, 0, 255);
    CheckField("dstRepStride", how.dstRepStride, 0, 65535);
    CheckField("srcBlkStride", how.srcBlkStride, 0, 65535);
    CheckField("srcRepStride", how.srcRepStride, 0, 65535);
    Reads(src, how.srcBlkStride, how.srcRepStride);
    return maskLow || maskHigh ? repeats : 0;
}

// One result a repeat: a value, an index, or both. `dstRepStride` counts results.
template <typename T, typename U>
void ReduceRepeats(const Reduction& how, const Tensor<T>& dst, const Tensor<U>& src, AscendC::ReduceOrder order) {
    using Order = AscendC::ReduceOrder;
    const int64_t repeats = BeginReduction(how, src);
    const bool onlyValue = how.type == AscendC::ReduceType::SUM || order == Order::ORDER_ONLY_VALUE;
    const int64_t bytes = onlyValue ? sizeof(T) : order == Order::ORDER_ONLY_INDEX ? sizeof(uint32_t) : 2 * sizeof(T);
    Strided(Mode::Write, TYPE<T>, dst.at, bytes, repeats, how.dstRepStride * bytes, bytes);
    if (how.type == AscendC::ReduceType::SUM) return Compute(Op::Sum, -1);
    Forget(Register::Extreme);
    Compute(Op::ReduceLanes, LANES<U>, static_cast<int64_t>(how.type), static_cast<int64_t>(order));
}

// `dstRepStride` counts the results of a repeat.
template <typename T>
void WritesGroups(const Reduction& how, const Tensor<T>& dst, int64_t repeats, int64_t groups, int64_t width) {
    const int64_t bytes = Bytes<T>(groups), pitch = how.dstRepStride * bytes;
    const int32_t alignment = bytes < BLOCK_BYTES ? bytes : BLOCK_BYTES;
    if (inCounterMode) {
        const int64_t results = CeilDiv(MaskCounter(), width), whole = results / groups;
        Strided(Mode::Write, TYPE<T>, dst.at, bytes, whole, pitch, alignment);
        return Contiguous(Mode::Write, TYPE<T>, Advanced<uint8_t>(dst.at, whole * pitch), Bytes<T>(results % groups),
                          alignment);
    }
    const auto chosen = [&](int64_t group) {
        const int64_t lane = group * width;
        return group < groups && ((lane < 64 ? maskLow : maskHigh) >> lane % 64 & ((uint64_t{1} << width) - 1));
    };
    for (int64_t first = 0, stop = 0; first < groups; first = ++stop) {
        while (chosen(stop)) ++stop;
        Strided(Mode::Write, TYPE<T>, Advanced<T>(dst.at, first), Bytes<T>(stop - first), repeats, pitch,
                first ? 1 : alignment);
    }
}

// One result for each group of `width` lanes that has a chosen lane.
template <typename T, typename U>
void ReduceGroups(const Reduction& how, const Tensor<T>& dst, const Tensor<U>& src, int64_t width) {
    WritesGroups(how, dst, BeginReduction(how, src), LANES<U> / width, width);
    Compute(Op::ReduceLanes, width, static_cast<int64_t>(how.type),
            static_cast<int64_t>(AscendC::ReduceOrder::ORDER_ONLY_VALUE));
}

// The elements of scratch that finding an extreme needs. Each round leaves a value and an index for each repeat, and
// the rounds are kept apart if the index is wanted.
template <typename T>
int64_t ExtremeScratch(int64_t repeats, bool withIndex) {
    int64_t results = 2 * repeats, earlier = 0;
    while (withIndex && results > 2) {
        earlier += AlignUp(results, BLOCK_BYTES / sizeof(T));
        results = 2 * CeilDiv(results, LANES<T>);
    }
    return earlier + results;
}

// The end of a reduction of all lanes. The scalar pipe delivers the result, so it waits for the vector pipe.
template <typename T>
void FinishTotal(const char* call, const Tensor<T>& dst, int64_t results, const Tensor<T>& work, int64_t workCount,
                 const Here& here, Folding how = Folding::Sum, int64_t srcRepStride = 8) {
    Contiguous(Mode::Scratch, TYPE<T>, work.at, Bytes<T>(workCount));
    WritesFirst(dst, results, sizeof(T));
    const bool isSum = how == Folding::Sum;
    Compute(isSum ? Op::Sum : Op::Extreme, 0, static_cast<int64_t>(how), srcRepStride * BLOCK_BYTES / sizeof(T));
    tx_load_register(isSum ? Register::Sum : Register::Extreme, dst.at.address, Bytes<T>(results));
    AwaitVectorPipe(call, here);
}

template <typename T>
int64_t BeginTotal(const char* call, const Tensor<T>& src, const Mask& mask, int64_t repeatTime, int64_t srcRepStride,
                   const Here& here) {
    const int64_t repeats = BeginMasked(call, BITS<T>, mask, repeatTime, true, here);
    CheckField("srcRepStride", srcRepStride, 0, 65535);
    Reads(src, 1, srcRepStride);
    return repeats;
}

}  // namespace tx

namespace AscendC {

// This form adds in a register and does not use `work`.
template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int32_t count,
               TX_HERE) {
    const int64_t repeats = tx::BeginCounted("ReduceSum", tx::BITS<T>, count, isSetMask, here);
    tx::Reads(src);
    if (repeats > 0) tx::FinishTotal("ReduceSum", dst, 1, work, 0, here);
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, tx::Mask mask,
               int32_t repeatTime, int32_t srcRepStride, TX_HERE) {
    const int64_t repeats = tx::BeginTotal("ReduceSum", src, mask, repeatTime, srcRepStride, here);
    if (repeats > 0) tx::FinishTotal("ReduceSum", dst, 1, work, repeats, here);
}

#define TX_EXTREME(Name, how)                                                                                     \
    template <typename T>                                                                                         \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int32_t count,    \
              bool calIndex = false, TX_HERE) {                                                                   \
        const int64_t repeats = tx::BeginCounted(#Name, tx::BITS<T>, count, true, here);                          \
        tx::Reads(src);                                                                                           \
        if (repeats > 0)                                                                                          \
            tx::FinishTotal(#Name, dst, 1 + calIndex, work, tx::ExtremeScratch<T>(repeats, calIndex), here, how); \
    }                                                                                                             \
    template <typename T>                                                                                         \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, tx::Mask mask,    \
              int32_t repeatTime, int32_t srcRepStride, bool calIndex = false, TX_HERE) {                         \
        const int64_t repeats = tx::BeginTotal(#Name, src, mask, repeatTime, srcRepStride, here);                 \
        if (repeats > 0)                                                                                          \
            tx::FinishTotal(#Name, dst, 1 + calIndex, work, tx::ExtremeScratch<T>(repeats, calIndex), here, how,  \
                            srcRepStride);                                                                        \
    }
TX_EXTREME(ReduceMax, tx::Folding::Max)
TX_EXTREME(ReduceMin, tx::Folding::Min)

#define TX_STRIDES int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride
#define TX_REDUCTION(Name, type) \
    tx::Reduction { #Name, type, mask, isSetMask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, here }

template <ReduceType type, typename T, typename U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, tx::Mask mask, int32_t repeatTime, TX_STRIDES,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, TX_HERE) {
    tx::ReduceRepeats(TX_REDUCTION(ReduceRepeat, type), dst, src, order);
}

template <ReduceType type, typename T, typename U, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, tx::Mask mask, int32_t repeatTime,
                     TX_STRIDES, TX_HERE) {
    tx::ReduceGroups(TX_REDUCTION(ReduceDataBlock, type), dst, src, tx::BLOCK_BYTES / sizeof(U));
}

template <ReduceType type, typename T, typename U, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, tx::Mask mask, int32_t repeatTime, TX_STRIDES,
                    TX_HERE) {
    tx::ReduceGroups(TX_REDUCTION(ReducePairElem, type), dst, src, 2);
}

// The older names of these three.
#define TX_WHOLE_REDUCE(Name, type)                                                                                \
    template <typename T, bool isSetMask = true>                                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, tx::Mask mask, int32_t repeatTime, TX_STRIDES, \
              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, TX_HERE) {                                       \
        tx::ReduceRepeats(TX_REDUCTION(Name, ReduceType::type), dst, src, order);                                  \
    }
TX_WHOLE_REDUCE(WholeReduceMax, MAX)
TX_WHOLE_REDUCE(WholeReduceMin, MIN)
TX_WHOLE_REDUCE(WholeReduceSum, SUM)

// Here the repeats come before the mask.
#define TX_GROUP_REDUCE(Name, type, width)                                                                         \
    template <typename T, bool isSetMask = true>                                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, tx::Mask mask, TX_STRIDES, \
              TX_HERE) {                                                                                           \
        tx::ReduceGroups(TX_REDUCTION(Name, ReduceType::type), dst, src, width);                                   \
    }
TX_GROUP_REDUCE(BlockReduceMax, MAX, tx::BLOCK_BYTES / sizeof(T))
TX_GROUP_REDUCE(BlockReduceMin, MIN, tx::BLOCK_BYTES / sizeof(T))
TX_GROUP_REDUCE(BlockReduceSum, SUM, tx::BLOCK_BYTES / sizeof(T))
TX_GROUP_REDUCE(PairReduceSum, SUM, 2)

template <typename T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, int32_t mask,
                     int32_t dstBlkStride, int32_t srcBlkStride, int32_t dstRepStride, int32_t srcRepStride, TX_HERE) {
    tx::ReduceRepeats(TX_REDUCTION(RepeatReduceSum, ReduceType::SUM), dst, src, ReduceOrder::ORDER_ONLY_VALUE);
}

// Registers that keep the result of the last reduction.
#define TX_REDUCTION_REGISTERS(GetSum, GetExtreme)                                \
    template <typename T>                                                         \
    T GetSum(TX_HERE) {                                                           \
        return tx::ReadRegister<T>(#GetSum, tx::Register::Sum, 0, here);          \
    }                                                                             \
    template <typename T>                                                         \
    void GetExtreme(T& value, TX_HERE) {                                          \
        value = tx::ReadRegister<T>(#GetExtreme, tx::Register::Extreme, 0, here); \
    }                                                                             \
    template <typename T>                                                         \
    void GetExtreme(T& value, T& index, TX_HERE) {                                \
        GetExtreme(value, here);                                                  \
        index = tx::ReadRegister<T>(#GetExtreme, tx::Register::Extreme, 1, here); \
    }
TX_REDUCTION_REGISTERS(GetAccVal, GetReduceMaxMinCount)
TX_REDUCTION_REGISTERS(GetReduceRepeatSumSpr, GetReduceRepeatMaxMinSpr)

}  // namespace AscendC
