// High-level reductions along one axis of a matrix whose rows are padded to whole blocks.
#pragma once
#include "lanes.h"

namespace AscendC {

// A is an axis that stays, and R one that is reduced.
namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

struct SumParams {
    uint32_t outter = 1, inner, n;
};
struct MeanParams {
    uint32_t outter = 1, inner, n;
};

}  // namespace AscendC

namespace tx {

// `pitch` counts elements.
template <typename T>
void ReduceMatrix(const char* call, Folding how, const Tensor<T>& dst, const Tensor<T>& src, const Scratch& scratch,
                  int64_t rows, int64_t columns, int64_t pitch, bool alongRows, const Here& here) {
    const int64_t results = alongRows ? rows : columns;
    BeginCounted(call, BITS<T>, results, true, here);
    Uses(rows);
    CheckField("n", columns, 0, pitch);
    Strided(Mode::Read, TYPE<T>, src.at, Bytes<T>(columns), rows, Bytes<T>(pitch));
    // Rows of one repeat need no scratch.
    scratch.Use(alongRows && columns > LANES<T> ? Bytes<T>(rows) : 0);
    WritesFirst(dst, results, alongRows ? sizeof(T) : BLOCK_BYTES);
    Compute(alongRows ? Op::Reduce : Op::ReduceColumns, columns, static_cast<int64_t>(how));
}

template <typename Pattern, typename T>
void ReduceByPattern(const char* call, Folding how, const Tensor<T>& dst, const Tensor<T>& src, const Scratch& scratch,
                     const uint32_t* shape, bool padded, const Here& here) {
    const int64_t pitch = padded ? AlignUp(shape[1], BLOCK_BYTES / sizeof(T)) : shape[1];
    ReduceMatrix(call, how, dst, src, scratch, shape[0], shape[1], pitch,
                 std::is_same_v<Pattern, AscendC::Pattern::Reduce::AR>, here);
}

}  // namespace tx

namespace AscendC {

// A call that may reuse its source works there, and not in the scratch tensor.
#define TX_PATTERN_REDUCE(Name, how)                                                                             \
    template <typename T, typename Pattern, bool isReuseSource = false>                                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,         \
              const uint32_t srcShape[], bool srcInnerPad, TX_HERE) {                                            \
        tx::ReduceByPattern<Pattern>(#Name, tx::Folding::how, dst, src, isReuseSource ? tx::Scratch() : scratch, \
                                     srcShape, srcInnerPad, here);                                               \
    }                                                                                                            \
    template <typename T, typename Pattern, bool isReuseSource = false>                                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t srcShape[], bool srcInnerPad, \
              TX_HERE) {                                                                                         \
        tx::ReduceByPattern<Pattern>(#Name, tx::Folding::how, dst, src, {}, srcShape, srcInnerPad, here);        \
    }
TX_PATTERN_REDUCE(ReduceAll, All)
TX_PATTERN_REDUCE(ReduceAny, Any)
TX_PATTERN_REDUCE(ReduceMax, Max)
TX_PATTERN_REDUCE(ReduceMean, Mean)
TX_PATTERN_REDUCE(ReduceMin, Min)
TX_PATTERN_REDUCE(ReduceProd, Product)
TX_PATTERN_REDUCE(ReduceSum, Sum)

// The further arguments are the call's template parameters after T.
#define TX_ROW_REDUCE(Name, ...)                                                                                     \
    template <typename T, __VA_ARGS__>                                                                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,             \
              const Name##Params& params, TX_HERE) {                                                                 \
        tx::ReduceMatrix(#Name, tx::Folding::Name, dst, src, scratch, params.outter, params.n, params.inner, true,   \
                         here);                                                                                      \
    }                                                                                                                \
    template <typename T, __VA_ARGS__>                                                                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Name##Params& params, TX_HERE) {           \
        tx::ReduceMatrix(#Name, tx::Folding::Name, dst, src, {}, params.outter, params.n, params.inner, true, here); \
    }
TX_ROW_REDUCE(Mean, typename Accumulator = T, bool isReuseSource = false, bool isBasicBlock = false,
              int32_t reduceDim = -1)
TX_ROW_REDUCE(Sum, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false)

}  // namespace AscendC
