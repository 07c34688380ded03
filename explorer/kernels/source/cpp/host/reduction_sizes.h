// The temporary UB of the high-level reductions of a matrix. Other shapes and patterns leave the results as they are.
#pragma once
#include "../common/temporary_sizes.h"
#include "graph.h"

namespace AscendC {
using TensorDataType = ge::DataType;
enum class ReducePattern : uint32_t { AR, RA, R, ARA, ARAR };
}  // namespace AscendC

namespace tx {

// What is left of `count` items after the first fold: the largest power of two below it.
constexpr int64_t Folded(int64_t count) { return count > 1 ? int64_t{1} << (63 - __builtin_clzll(count - 1)) : 1; }

inline int64_t SumOfRowsBytes(int64_t rows, int64_t columns, int64_t) {
    return columns <= 64 ? 0 : 4 * rows * Folded(rows > 1 ? columns : columns + 1);
}

inline int64_t ExtremeOfRowsBytes(int64_t rows, int64_t columns, int64_t width) {
    return rows * (columns * width <= 32 ? 0 : columns * width < 256 ? 32 : 256);
}

}  // namespace tx

#define TX_REDUCTION_SIZE(Name, ofRows)                                                                                \
    inline void GetReduce##Name##MaxMinTmpSize(const ge::Shape& shape, ge::DataType type, ReducePattern pattern, bool, \
                                               bool reusesSource, uint32_t& most, uint32_t& least) {                   \
        if (shape.GetDimNum() != 2 || pattern > ReducePattern::RA) return;                                             \
        const int64_t rows = shape.GetDim(0), columns = shape.GetDim(1), width = ge::GetSizeByDataType(type);          \
        const int64_t bytes = pattern == ReducePattern::AR ? ofRows(rows, columns, width)                              \
                                                           : tx::Folded(rows) * tx::PaddedTo(columns * width, 32);     \
        most = least = reusesSource ? 0 : bytes;                                                                       \
    }                                                                                                                  \
    static_assert(true)

namespace AscendC {
TX_REDUCTION_SIZE(Sum, tx::SumOfRowsBytes);
TX_REDUCTION_SIZE(Mean, tx::SumOfRowsBytes);
TX_REDUCTION_SIZE(Max, tx::ExtremeOfRowsBytes);
TX_REDUCTION_SIZE(Min, tx::ExtremeOfRowsBytes);
}  // namespace AscendC
