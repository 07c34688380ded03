// CumSum along either axis of a matrix.
#pragma once
#include "padded_rows.h"

namespace AscendC {

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

struct CumSumConfig {
    bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

struct CumSumInfo {
    uint32_t outter = 0, inner = 0;
};

}  // namespace AscendC

namespace tx {

template <typename T>
void CumSum(const Tensor<T>& dst, const Tensor<T>& lastRow, const Tensor<T>& src, const Scratch& scratch,
            const AscendC::CumSumInfo& shape, const AscendC::CumSumConfig& config, const Here& here) {
    static_assert(IS_HALF_OR_FLOAT<T>, "CumSum takes half or float");
    RequireThe910B("CumSum", here);
    if (config.algorithm == AscendC::CumSumAlgorithm::CUMSUM_ALGORITHM_SKLANSKY)
        Unsupported("CumSum<CUMSUM_ALGORITHM_SKLANSKY>", here);
    const PaddedRows matrix{shape.outter, shape.inner, shape.inner};
    matrix.Begin<T>("CumSum", here);
    CheckField("outter", matrix.rows, 1, UINT32_MAX);
    CheckField("inner", matrix.pitch, 1, UINT32_MAX);
    Reads(src);
    // The least size of GetCumSumMaxMinTmpSize.
    const bool isHalf = sizeof(T) == 2;
    NeedsScratch(scratch, config.isLastAxis ? 16 * matrix.pitch * (isHalf ? 6 : 8) : isHalf ? 4 * matrix.Size() : 0);
    Writes(dst);
    if (config.outputLastRow) WritesFirst(lastRow, matrix.pitch);
    Compute(Op::CumSum, matrix.pitch, config.isLastAxis);
}

}  // namespace tx

namespace AscendC {

#define TX_CUMSUM(scratch, ...)                                                                      \
    template <typename T, const CumSumConfig& config = defaultCumSumConfig>                          \
    void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src, \
                __VA_ARGS__ const CumSumInfo& shape, TX_HERE) {                                      \
        tx::CumSum(dst, lastRow, src, scratch, shape, config, here);                                 \
    }
TX_WITH_OPTIONAL_SCRATCH(TX_CUMSUM)

}  // namespace AscendC
