// RmsNorm, LayerNorm and Normalize.
#pragma once
#include "../common/row_tilings.h"
#include "padded_rows.h"

namespace AscendC {

enum class ReducePattern : uint32_t { AR, RA, R, ARA, ARAR };

struct LayerNormConfig {
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM;

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
inline constexpr NormalizeConfig NLCFG_NORM, NLCFG_NOBETA{ReducePattern::AR, -1, true},
    NLCFG_NOGAMMA{ReducePattern::AR, -1, false, true}, NLCFG_NOOPT{ReducePattern::AR, -1, true, true};

struct LayerNormPara {
    uint32_t aLength, rLength, rLengthWithPadding;
};
struct NormalizePara {
    uint32_t aLength, rLength, rLengthWithPadding;
};

}  // namespace AscendC

namespace tx {

template <typename T>
void BeginNorm(const char* call, const PaddedRows& matrix, const Here& here) {
    static_assert(IS_HALF_OR_FLOAT<T>, "the norms take half or float");
    RequireThe910B(call, here);
    matrix.Begin<T>(call, here);
}

inline void ComputeNorm(int64_t steps, int64_t pitch, int64_t columns, float share, float epsilon) {
    ComputeWith(Op::Normalise, epsilon, pitch, columns, steps, ToBits(share));
}

// The result has the rows. The vendor's call leaves the size of the tail in `current`, where the next call would take
// it for the size of a round.
template <typename Tiling>
int64_t TakeRounds(const Tiling& t, int64_t pitch, uint32_t& currentRows, uint32_t& currentSize, const Here& here) {
    if (t.meanVarTailSize && currentRows == t.meanVarTailSize) Unsupported("rows_used_tiling", here);
    const int64_t whole = int64_t{t.loopRound} * t.meanVarRoundSize;
    const bool roundAgrees =
        currentRows == t.meanVarRoundSize && currentSize == currentRows * pitch && t.inputRoundSize == currentSize;
    const bool tailAgrees = t.inputTailSize == t.meanVarTailSize * pitch &&
                            (!t.inputTailSize || (t.meanVarTailPos == whole && t.inputTailPos == whole * pitch));
    Require(roundAgrees && tailAgrees, ApiRule::TilingAgrees, here);
    if (t.meanVarTailSize) currentRows = t.meanVarTailSize, currentSize = t.inputTailSize;
    return whole + t.meanVarTailSize;
}

template <typename T>
void RmsNorm(const Tensor<T>& dst, const Tensor<T>& src, const Tensor<T>& gamma, const Scratch& scratch, float epsilon,
             const RmsNormTiling& t, bool isBasicBlock, const Here& here) {
    const int64_t whole = int64_t{t.loopRound} * t.mainBsLength, pitch = t.hLength;
    const PaddedRows matrix{whole + t.tailBsLength, pitch, t.originalHLength};
    const bool tailAgrees =
        !t.tailBsLength || (t.tailBshLength == t.tailBsLength * pitch && t.inputTailPos == whole * pitch);
    Require(t.mainBshLength == t.mainBsLength * pitch && tailAgrees, ApiRule::TilingAgrees, here);
    if (isBasicBlock) matrix.RequireBasicBlock(here);
    if (isBasicBlock && matrix.columns != pitch) Unsupported("rows_padded_block", here);
    BeginNorm<T>("RmsNorm", matrix, here);
    CheckField("tiling.mainBsLength", t.mainBsLength, 1, UINT32_MAX);
    if (t.mainBsLength) CheckField("tiling.originalHLength", matrix.columns, 1, pitch);
    Reads(src);
    ReadsFirst(gamma, pitch);
    NeedsScratch(scratch, Bytes<float>(t.mainBshLength) * (sizeof(T) == 2 ? 2 : 1));
    Writes(dst);
    ComputeNorm(NormSteps::GAMMA, pitch, matrix.columns, t.reciprocalOfHLength, epsilon);
}

// The padding of a row takes part in its sums.
template <typename T>
void LayerNorm(const Tensor<T>& dst, const Tensor<T>& mean, const Tensor<T>& variance, const Tensor<T>& src,
               const Tensor<T>& gamma, const Tensor<T>& beta, const Scratch& scratch, float epsilon, LayerNormTiling& t,
               bool reusesSource, const Here& here) {
    const PaddedRows matrix{TakeRounds(t, t.hLength, t.bsCurLength, t.bshCurLength, here), t.hLength, t.hLength};
    BeginNorm<T>("LayerNorm", matrix, here);
    CheckField("tiling.oneTmpSize", t.oneTmpSize, 1, UINT32_MAX);
    Reads(src);
    ReadsFirst(gamma, matrix.pitch), ReadsFirst(beta, matrix.pitch);
    reusesSource &= sizeof(T) == 4;
    NeedsScratch(scratch, Bytes<float>(t.firstTmpStartPos + int64_t{t.oneTmpSize} * (reusesSource ? 2 : 3)));
    Writes(dst);
    WritesFirst(mean, matrix.rows), WritesFirst(variance, matrix.rows);
    ComputeNorm(NormSteps::GAMMA | NormSteps::BETA | NormSteps::MEAN | NormSteps::VARIANCE, matrix.pitch, matrix.pitch,
                t.lastDimValueBack, epsilon);
    if (reusesSource) matrix.DiscardSource("LayerNorm", src, dst, here);
}

// The forms with the shape {A, R}, which write 1 / sqrt(variance + epsilon). With a `variance`, the mean is a source.
template <typename T, typename U, typename Config>
void NormWithRstd(const char* call, const Tensor<T>& dst, const Tensor<float>& rstd, const Tensor<float>& mean,
                  const Tensor<float>* variance, const Tensor<T>& src, const Tensor<U>& gamma, const Tensor<U>& beta,
                  const Scratch& scratch, float epsilon, const PaddedRows& matrix, const Config& config,
                  const Here& here) {
    static_assert(TYPE<U> == TYPE<T> || TYPE<U> == Type::float32, "gamma and beta are of the source's type or float");
    CheckField("rLength", matrix.columns, 1, matrix.pitch);
    matrix.Access(Mode::Read, src);
    if (variance) ReadsFirst(mean, matrix.rows), ReadsFirst(*variance, matrix.rows);
    if (!config.isNoGamma) ReadsFirst(gamma, matrix.columns);
    if (!config.isNoBeta) ReadsFirst(beta, matrix.columns);
    NeedsScratch(scratch, 2 * Bytes<float>(matrix.pitch));
    matrix.Access(Mode::Write, dst);
    if (!variance) WritesFirst(mean, matrix.rows);
    WritesFirst(rstd, matrix.rows);
    const int64_t steps = (variance ? NormSteps::GIVEN : NormSteps::MEAN) | (config.isNoGamma ? 0 : NormSteps::GAMMA) |
                          (config.isNoBeta ? 0 : NormSteps::BETA) | NormSteps::RSTD;
    ComputeNorm(steps, matrix.columns, matrix.columns, 1.0f / matrix.columns, epsilon);
    matrix.DiscardPadding(call, dst, here);
}

// A call may have fewer rows than its tiling.
template <typename T>
PaddedRows BeginLayerNorm(const AscendC::LayerNormConfig& config, const AscendC::LayerNormPara& para,
                          const LayerNormSeparateTiling& tiling, const Here& here) {
    if (config.isOnlyOutput) Unsupported("LayerNorm<isOnlyOutput>", here);
    if (!config.isOutputRstd) Unsupported("LayerNorm<isOutputRstd = false>", here);
    auto& t = const_cast<LayerNormSeparateTiling&>(tiling);
    const int64_t rows = TakeRounds(t, AlignUp(t.rLength, PerBlock(sizeof(T))), t.aCurLength, t.arCurLength, here);
    const PaddedRows matrix{para.aLength, para.rLengthWithPadding, para.rLength};
    BeginNorm<T>("LayerNorm", matrix, here);
    CheckField("tiling.oneTmpSize", t.oneTmpSize, 1, UINT32_MAX);
    if (!t.oneTmpSize) return matrix;
    CheckField("aLength", matrix.rows, 0, rows);
    CheckField("tiling.rLength", t.rLength, matrix.columns, matrix.columns);
    const int64_t pitch = t.inputRoundSize / (t.meanVarRoundSize ? t.meanVarRoundSize : 1);
    CheckField("rLengthWithPadding", matrix.pitch, pitch, pitch);
    return matrix;
}

template <typename T>
PaddedRows BeginNormalize(const AscendC::NormalizeConfig& config, const AscendC::NormalizePara& para,
                          const Here& here) {
    if (config.isOnlyOutput) Unsupported("Normalize<isOnlyOutput>", here);
    if (config.reducePattern != AscendC::ReducePattern::AR) Unsupported("Normalize<reducePattern != AR>", here);
    const PaddedRows matrix{para.aLength, para.rLengthWithPadding, para.rLength};
    BeginNorm<T>("Normalize", matrix, here);
    if (config.aLength != -1) CheckField("aLength", matrix.rows, config.aLength, config.aLength);
    return matrix;
}

}  // namespace tx

namespace AscendC {

#define TX_NORMS(scratch, ...)                                                                                        \
    template <typename T, bool isBasicBlock = false>                                                                  \
    void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,                   \
                 __VA_ARGS__ tx::Given<T> epsilon, const RmsNormTiling& tiling, TX_HERE) {                            \
        tx::RmsNorm(dst, src, gamma, scratch, epsilon, tiling, isBasicBlock, here);                                   \
    }                                                                                                                 \
    template <typename T, bool isReuseSource = false>                                                                 \
    void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,             \
                   const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,                \
                   __VA_ARGS__ tx::Given<T> epsilon, LayerNormTiling& tiling, TX_HERE) {                              \
        tx::LayerNorm(dst, mean, variance, src, gamma, beta, scratch, epsilon, tiling, isReuseSource, here);          \
    }                                                                                                                 \
    template <typename U, typename T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM>         \
    void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& rstd,         \
                   const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon, \
                   __VA_ARGS__ const LayerNormPara& para, const LayerNormSeparateTiling& tiling, TX_HERE) {           \
        const tx::PaddedRows matrix = tx::BeginLayerNorm<T>(config, para, tiling, here);                              \
        tx::NormWithRstd("LayerNorm", dst, rstd, mean, nullptr, src, gamma, beta, scratch, epsilon, matrix, config,   \
                         here);                                                                                       \
    }                                                                                                                 \
    template <typename U, typename T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM>         \
    void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,         \
                   const LocalTensor<float>& variance, const LocalTensor<T>& src, const LocalTensor<U>& gamma,        \
                   const LocalTensor<U>& beta, __VA_ARGS__ float epsilon, const NormalizePara& para, TX_HERE) {       \
        const tx::PaddedRows matrix = tx::BeginNormalize<T>(config, para, here);                                      \
        tx::NormWithRstd("Normalize", dst, rstd, mean, &variance, src, gamma, beta, scratch, epsilon, matrix, config, \
                         here);                                                                                       \
    }
TX_WITH_OPTIONAL_SCRATCH(TX_NORMS)

}  // namespace AscendC
