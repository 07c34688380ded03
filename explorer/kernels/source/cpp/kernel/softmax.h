// The SoftMax family on ND data. The sum and the maximum of a row each fill a block, unless they are packed.
#pragma once
#include "../common/row_tilings.h"
#include "padded_rows.h"

namespace AscendC {

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0, oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;

    constexpr SoftmaxConfig(bool checks = true, uint32_t rows = 0, uint32_t columns = 0,
                            SoftmaxMode how = SoftmaxMode::SOFTMAX_NORMAL)
        : isCheckTiling(checks), oriSrcM(rows), oriSrcK(columns), mode(how) {}
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;

struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

}  // namespace AscendC

namespace tx {

// Without a shape of its own, a call takes that of its source.
inline AscendC::SoftMaxShapeInfo ShapeOfRows(AscendC::SoftMaxShapeInfo shape, const AscendC::ShapeInfo* info,
                                             const Here& here) {
    if (shape.srcM && shape.srcK) return shape;
    if (!info || !info->shapeDim || !info->originalShapeDim) Unsupported("rows_no_shape", here);
    shape = {1, 1, 1, 1};
    for (int axis = 0; axis < 8; ++axis) {
        if (axis < info->shapeDim) shape.srcM *= shape.srcK, shape.srcK = info->shape[axis];
        if (axis < info->originalShapeDim) shape.oriSrcM *= shape.oriSrcK, shape.oriSrcK = info->originalShape[axis];
    }
    return shape;
}

// A call of the family. Sums and maxima are of type Sum.
template <typename T, typename Sum>
struct SoftMaxCall {
    static_assert(IS_HALF_OR_FLOAT<T> && (TYPE<Sum> == TYPE<T> || TYPE<Sum> == Type::float32),
                  "SoftMax takes half or float, with sums and maxima of that type or of float");

    const char* name;
    int64_t steps;
    bool isBasicBlock, isNz;
    AscendC::SoftmaxConfig config;
    // In the order of Op::SoftMax. Those that the call does not touch are null.
    const Tensor<Sum>*inSum, *inMax, *sum, *max;
    const Tensor<T>* factor = nullptr;
    const Tensor<Sum>* ownMax = nullptr;
    bool reusesSource = false;

    bool IsFlash() const { return !(steps & SoftMaxSteps::DIVIDE); }
    bool IsPacked() const { return config.mode == AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC; }

    void RefuseOtherSettings(const AscendC::SoftMaxShapeInfo& shape, const Here& here) const {
        if (isNz) Unsupported("rows_nz", here);
        if (IsPacked() && !IsFlash()) Unsupported("SoftMax<SOFTMAX_OUTPUT_WITHOUT_BRC>", here);
        if (config.oriSrcM && config.oriSrcK) {
            if (config.oriSrcM != shape.oriSrcM || config.oriSrcK != shape.oriSrcK)
                Unsupported("rows_two_shapes", here);
        } else if (isBasicBlock) {
            PaddedRows{shape.srcM, shape.srcK}.RequireBasicBlock(here);
            if (shape.oriSrcK != shape.srcK && !(steps & SoftMaxSteps::GIVEN)) Unsupported("rows_padded_block", here);
        }
    }

    // The rows of a tiling for this shape are computed. With any other, the call makes its own tiling.
    void Run(const Tensor<T>& dst, const Tensor<T>& src, const Scratch& scratch, const SoftMaxTiling& tiling,
             const AscendC::SoftMaxShapeInfo& given, const Here& here) const {
        RequireThe910B(name, here);
        const AscendC::SoftMaxShapeInfo shape = ShapeOfRows(given, src.shapeInfo, here);
        RefuseOtherSettings(shape, here);
        const bool obeys =
            (IsFlash() && !config.isCheckTiling) || (tiling.srcM == shape.srcM && tiling.srcK == shape.srcK);
        const int64_t tiled = int64_t{tiling.rangeM} * tiling.splitM + tiling.tailM;
        const int64_t untiled = IsFlash() ? shape.srcM : shape.oriSrcM;
        const PaddedRows matrix{obeys ? tiled : untiled, obeys ? tiling.srcK : shape.srcK, shape.oriSrcK};
        matrix.Begin<T>(name, here);
        if (!obeys && !IsFlash()) CheckField("oriSrcM", shape.oriSrcM, 1, shape.srcM);
        if (!(steps & SoftMaxSteps::GIVEN)) CheckField("oriSrcK", shape.oriSrcK, 1, matrix.pitch);
        if (obeys) CheckField("tiling.splitM", tiling.splitM, 1, shape.srcM > tiling.srcM ? shape.srcM : tiling.srcM);
        if (obeys && sum && !IsPacked())
            CheckField("tiling.reduceK", tiling.reduceK, PerBlock(sizeof(Sum)), PerBlock(sizeof(Sum)));
        const auto perRow = [&](Mode mode, const auto* tensor) {
            using Element = typename std::decay_t<decltype(*tensor)>::PrimType;
            if (tensor)
                Contiguous(mode, TYPE<Element>, tensor->at, matrix.rows * (IsPacked() ? sizeof(Element) : BLOCK_BYTES));
        };
        Reads(src);
        perRow(Mode::Read, inSum), perRow(Mode::Read, inMax);
        // Rows of half are computed as float in the scratch tensor.
        if (sizeof(T) == 2) NeedsScratch(scratch, Bytes<float>(matrix.pitch * (obeys ? tiling.splitM : 1)));
        if (sizeof(T) == 4 && !(steps & SoftMaxSteps::GIVEN)) NeedsScratch(scratch, BLOCK_BYTES);
        Writes(dst);
        perRow(Mode::Write, sum), perRow(Mode::Write, max), perRow(Mode::Write, factor), perRow(Mode::Write, ownMax);
        Compute(Op::SoftMax, matrix.pitch, matrix.columns, steps);
        if (reusesSource) matrix.DiscardSource(name, src, dst, here);
    }
};

}  // namespace tx

namespace AscendC {

// The types of the tensors decide, so T may also be left out where they differ.
#define TX_SOFTMAX_TEMPLATE(...)                                                                      \
    template <typename T = void, __VA_ARGS__, bool isBasicBlock = false, bool isDataFormatNZ = false, \
              const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, typename Data, typename Sum>
#define TX_SOFTMAX_SHAPE const SoftMaxTiling &tiling, const SoftMaxShapeInfo &shape = {}, TX_HERE
#define TX_SUM_AND_MAX(sum, max) const LocalTensor<Sum>&sum, const LocalTensor<Sum>&max

#define TX_SOFTMAX(scratch, ...)                                                                                      \
    TX_SOFTMAX_TEMPLATE(bool isReuseSource = false)                                                                   \
    void SoftMax(const LocalTensor<Data>& dst, TX_SUM_AND_MAX(sum, max), const LocalTensor<Data>& src,                \
                 __VA_ARGS__ TX_SOFTMAX_SHAPE) {                                                                      \
        tx::SoftMaxCall<Data, Sum>{                                                                                   \
            "SoftMax", tx::SoftMaxSteps::DIVIDE, isBasicBlock, isDataFormatNZ, config, nullptr, nullptr, &sum, &max}  \
            .Run(dst, src, scratch, tiling, shape, here);                                                             \
    }                                                                                                                 \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false,                                      \
              const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>                                                      \
    void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ TX_SOFTMAX_SHAPE) {                \
        tx::SoftMaxCall<T, T> call{"SoftMax", tx::SoftMaxSteps::DIVIDE, isBasicBlock, false, config};                 \
        call.reusesSource = isReuseSource && sizeof(T) == 4;                                                          \
        call.Run(dst, src, scratch, tiling, shape, here);                                                             \
    }                                                                                                                 \
    TX_SOFTMAX_TEMPLATE(bool isReuseSource = false)                                                                   \
    void SimpleSoftMax(const LocalTensor<Data>& dst, TX_SUM_AND_MAX(inSum, inMax), const LocalTensor<Data>& src,      \
                       __VA_ARGS__ TX_SOFTMAX_SHAPE) {                                                                \
        constexpr int64_t STEPS = tx::SoftMaxSteps::GIVEN | tx::SoftMaxSteps::DIVIDE;                                 \
        tx::SoftMaxCall<Data, Sum>{"SimpleSoftMax", STEPS, isBasicBlock, isDataFormatNZ, config, &inSum, &inMax}.Run( \
            dst, src, scratch, tiling, shape, here);                                                                  \
    }
TX_WITH_OPTIONAL_SCRATCH(TX_SOFTMAX)

// Without an update, only the rows, the sums and the maxima are touched.
#define TX_FLASH_TEMPLATE TX_SOFTMAX_TEMPLATE(bool isUpdate = false, bool isReuseSource = false)
#define TX_FLASH_TENSORS \
    TX_SUM_AND_MAX(sum, max), const LocalTensor<Data>&src, const LocalTensor<Data>&factor, TX_SUM_AND_MAX(inSum, inMax)
#define TX_FLASH_CALL                                                                                      \
    tx::SoftMaxCall<Data, Sum> call{"SoftmaxFlashV2", 0,    isBasicBlock, isDataFormatNZ, config, nullptr, \
                                    nullptr,          &sum, &max};                                         \
    if (isUpdate) call.steps = tx::SoftMaxSteps::UPDATE, call.inSum = &inSum, call.inMax = &inMax, call.factor = &factor
#define TX_FLASH(scratch, ...)                                                                          \
    TX_FLASH_TEMPLATE void SoftmaxFlashV2(const LocalTensor<Data>& dst, TX_FLASH_TENSORS,               \
                                          __VA_ARGS__ TX_SOFTMAX_SHAPE) {                               \
        TX_FLASH_CALL;                                                                                  \
        call.Run(dst, src, scratch, tiling, shape, here);                                               \
    }                                                                                                   \
    TX_FLASH_TEMPLATE void SoftmaxFlashV2(const LocalTensor<Data>& dst, const LocalTensor<Sum>& ownMax, \
                                          TX_FLASH_TENSORS, __VA_ARGS__ TX_SOFTMAX_SHAPE) {             \
        TX_FLASH_CALL;                                                                                  \
        if (!call.IsPacked()) tx::Unsupported("SoftmaxFlashV2<SOFTMAX_NORMAL>(outReduceMax)", here);    \
        call.config.isCheckTiling = false;                                                              \
        call.ownMax = isUpdate ? &ownMax : nullptr;                                                     \
        call.Run(dst, src, scratch, tiling, shape, here);                                               \
    }
TX_WITH_OPTIONAL_SCRATCH(TX_FLASH)

// The logarithm has the base 10. The call always makes its own tiling.
template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch, const LogSoftMaxTiling&,
                const SoftMaxShapeInfo& shape = {}, TX_HERE) {
    constexpr int64_t STEPS = tx::SoftMaxSteps::DIVIDE | tx::SoftMaxSteps::LOGARITHM;
    tx::SoftMaxCall<T, T>{"LogSoftMax", STEPS, false, isDataFormatNZ, {}, nullptr, nullptr, &sum, &max}.Run(
        dst, src, scratch, {}, shape, here);
}

// Unlike the host's function, this one counts the space in floats.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t dataSize, uint32_t sumSize,
                                                 uint32_t floats, bool isUpdate = false, bool isBasicBlock = false,
                                                 bool isDataFormatNZ = false, bool isPacked = false, TX_HERE) {
    if (isDataFormatNZ) tx::Unsupported("SoftMaxFlashV2TilingFunc(isDataFormatNZ)", here);
    return tx::FlashSpace{shape.srcM, shape.srcK, dataSize, sumSize, false}.Tiling(floats, isBasicBlock, isPacked);
}

// Fills each row whose maximum has the bits `from`. Rows of padding have no maximum, and are left out.
template <typename T, typename Max, bool isDataFormatNZ = false, uint8_t isPacked = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& result, const LocalTensor<Max>& max, uint32_t from, T to,
                      const SoftMaxShapeInfo& shape, TX_HERE) {
    const char* call = "AdjustSoftMaxRes";
    tx::RequireThe910B(call, here);
    if (isDataFormatNZ) tx::Unsupported("AdjustSoftMaxRes<isDataFormatNZ>", here);
    const uint64_t wanted = sizeof(Max) == 2 ? from & 0xFFFF : from, step = isPacked ? 1 : tx::PerBlock(sizeof(Max));
    bool found = false;
    for (uint32_t row = 0; row < shape.srcM && (row < shape.oriSrcM || !shape.oriSrcM); ++row) {
        if (tx::ToBits(tx::Load<Max>(call, tx::Advanced<Max>(max.at, row * step), here)) != wanted) continue;
        found = true;
        tx::BeginCounted(call, tx::BITS<T>, shape.srcK, true, here);
        tx::Writes(result[row * shape.srcK]);
        tx::ComputeWith(tx::Op::Move, to);
    }
    return found;
}

}  // namespace AscendC
