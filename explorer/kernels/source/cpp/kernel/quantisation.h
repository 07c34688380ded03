// AscendQuant and AscendDequant, with one scale for the tensor or one for each column.
#pragma once
#include "maths.h"
#include "padded_rows.h"

namespace AscendC {

struct AscendQuantConfig {
    uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;

    constexpr AscendQuantConfig(uint32_t count = 0, uint32_t offsets = 0, uint32_t scales = 0, uint32_t bytes = 0)
        : calcCount(count), offsetCount(offsets), scaleCount(scales), workLocalSize(bytes) {}
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;

enum DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct DequantParams {
    uint32_t m, n, calCount;
};

}  // namespace AscendC

namespace tx {

template <typename T>
void Quantise(const Tensor<int8_t>& dst, const Tensor<T>& src, const Scratch& scratch, const Given<Source<T>>& scale,
              const Given<Source<T>>& offset, int64_t scales, int64_t offsets, int64_t count,
              const AscendC::AscendQuantConfig& config, const Here& here) {
    static_assert(IS_HALF_OR_FLOAT<T>, "AscendQuant takes half or float");
    RequireThe910B("AscendQuant", here);
    if ((config.calcCount && config.calcCount != count) ||
        (scale.tensor && config.scaleCount && config.scaleCount != scales))
        Unsupported("rows_two_shapes", here);
    if (scale.tensor) {
        Require(scales && scales % 32 == 0 && count % scales == 0 && offsets == scales, ApiRule::WholeChannels, here);
    }
    BeginCounted("AscendQuant", BITS<T>, count, true, here);
    Reads(src);
    if (scale.tensor) ReadsFirst(*scale.tensor, scales);
    if (offset.tensor) ReadsFirst(*offset.tensor, offsets);
    scratch.Use(Bytes<half>(scale.tensor ? scales : count));
    Writes(dst);
    Compute(Op::Quantise, ToBits<float>(scale.scalar), ToBits<float>(offset.scalar));
}

// The rows of the result are padded to whole blocks. Of a scale of 64 bits, the low half is a float.
template <typename T, typename Scale>
void Dequantise(const Tensor<T>& dst, const Tensor<int32_t>& src, const Source<Scale>& scale, const Scratch& scratch,
                AscendC::DequantParams shape, AscendC::DeQuantMode mode, const Here& here) {
    constexpr bool IS_WIDE = TYPE<Scale> == Type::uint64;
    constexpr auto holdsRange = [](Type type) { return type == Type::float32 || type == Type::bfloat16; };
    static_assert(IS_WIDE ? TYPE<T> == Type::float16 : holdsRange(TYPE<T>) && holdsRange(TYPE<Scale>),
                  "AscendDequant gives half with scales of uint64_t, and otherwise takes float or bfloat16_t");
    RequireThe910B("AscendDequant", here);
    const int64_t columns = shape.calCount, lanes = BLOCK_BYTES / sizeof(T);
    if (mode == AscendC::DEQUANT_WITH_SINGLE_ROW && shape.m == 1 && columns && columns % lanes == 0 &&
        shape.n % columns == 0)
        shape = {shape.n / shape.calCount, shape.calCount, shape.calCount};
    const PaddedRows source{shape.m, shape.n, columns}, result{shape.m, AlignUp(shape.n, lanes), columns};
    source.Begin<int32_t>("AscendDequant", here);
    CheckField("calCount", columns, 1, source.pitch);
    Reads(src);
    if (scale.tensor && IS_WIDE) Strided(Mode::Read, Type::float32, scale.tensor->at, 4, columns, 8);
    if (scale.tensor && !IS_WIDE) ReadsFirst(*scale.tensor, columns);
    NeedsScratch(scratch, Bytes<float>(source.pitch));
    result.Access(Mode::Write, dst);
    scale.tensor ? Compute(Op::ScaleColumns, source.pitch, columns)
                 : ComputeWith(Op::ScaleColumns, scale.scalar, source.pitch, columns);
    result.DiscardPadding("AscendDequant", dst, here);
}

// In the old forms, a row is as long as the tensor of scales.
inline AscendC::DequantParams RowsOfScales(uint32_t count, uint32_t scales, const Here& here) {
    if (!scales || count % scales) Unsupported("rows_part_of_row", here);
    return {count / scales, scales, scales};
}

}  // namespace tx

namespace AscendC {

#define TX_QUANT(...)                                                                                             \
    template <typename T, bool isReuseSource = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG> \
    void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, __VA_ARGS__, TX_HERE)
#define TX_DEQUANT(...)                                                               \
    template <typename T, typename Scale, DeQuantMode mode = DEQUANT_WITH_SINGLE_ROW> \
    void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, __VA_ARGS__, TX_HERE)

#define TX_QUANTISATION(scratch, ...)                                                                                  \
    TX_QUANT(__VA_ARGS__ float scale, float offset, uint32_t count) {                                                  \
        tx::Quantise(dst, src, scratch, scale, offset, 0, 0, count, config, here);                                     \
    }                                                                                                                  \
    TX_QUANT(__VA_ARGS__ float scale, float offset) {                                                                  \
        tx::Quantise(dst, src, scratch, scale, offset, 0, 0, src.size, config, here);                                  \
    }                                                                                                                  \
    TX_QUANT(__VA_ARGS__ const LocalTensor<T>& scale, tx::Given<T> offset, uint32_t scales, uint32_t count) {          \
        tx::Quantise(dst, src, scratch, scale, offset, scales, scales, count, config, here);                           \
    }                                                                                                                  \
    TX_QUANT(__VA_ARGS__ const LocalTensor<T>& scale, tx::Given<T> offset) {                                           \
        tx::Quantise(dst, src, scratch, scale, offset, scale.size, scale.size, src.size, config, here);                \
    }                                                                                                                  \
    TX_QUANT(__VA_ARGS__ const LocalTensor<T>& scale, const LocalTensor<T>& offset, uint32_t scales, uint32_t offsets, \
             uint32_t count) {                                                                                         \
        tx::Quantise(dst, src, scratch, scale, offset, scales, offsets, count, config, here);                          \
    }                                                                                                                  \
    TX_QUANT(__VA_ARGS__ const LocalTensor<T>& scale, const LocalTensor<T>& offset) {                                  \
        tx::Quantise(dst, src, scratch, scale, offset, scale.size, offset.size, src.size, config, here);               \
    }                                                                                                                  \
    TX_DEQUANT(const LocalTensor<Scale>& scale, __VA_ARGS__ DequantParams shape) {                                     \
        tx::Dequantise<T, Scale>(dst, src, scale, scratch, shape, mode, here);                                         \
    }                                                                                                                  \
    TX_DEQUANT(Scale scale, __VA_ARGS__ DequantParams shape) {                                                         \
        static_assert(sizeof(Scale) <= 4, "a scalar scale of AscendDequant is float or bfloat16_t");                   \
        tx::Dequantise<T, Scale>(dst, src, scale, scratch, shape, mode, here);                                         \
    }                                                                                                                  \
    TX_DEQUANT(const LocalTensor<Scale>& scale, __VA_ARGS__ uint32_t count) {                                          \
        tx::Dequantise<T, Scale>(dst, src, scale, scratch, tx::RowsOfScales(count, scale.size, here), mode, here);     \
    }
TX_WITH_OPTIONAL_SCRATCH(TX_QUANTISATION)

TX_DEQUANT(const LocalTensor<Scale>& scale, const LocalTensor<uint8_t>& scratch) {
    AscendDequant<T, Scale, mode>(dst, src, scale, scratch, src.GetSize(), here);
}
TX_DEQUANT(const LocalTensor<Scale>& scale) { AscendDequant<T, Scale, mode>(dst, src, scale, src.GetSize(), here); }

}  // namespace AscendC
