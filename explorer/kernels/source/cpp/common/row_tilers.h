// The host functions of SoftMax, the norms and quantisation on a 910B: temporary sizes, and the tilings.
#pragma once
#include "row_tilings.h"
#include "temporary_sizes.h"

namespace tx {

// The last axis is a row.
inline Rounds RowsOf(const ge::Shape& shape) {
    const int64_t pitch = shape.GetDim(shape.GetDimNum() - 1);
    return {pitch ? shape.GetShapeSize() / pitch : 0, pitch, 0};
}

// A row as float, a block and a repeat.
inline int64_t SoftMaxRowBytes(const ge::Shape& shape, uint32_t sumSize) {
    return 4 * (RowsOf(shape).pitch + PerBlock(sumSize) + 64);
}

template <typename Tiling>
void TileSoftMax(const ge::Shape& shape, uint32_t sumSize, uint32_t bytes, Tiling& tiling) {
    const Rounds all = RowsOf(shape), most(all.rows, all.pitch, bytes / SoftMaxRowBytes(shape, sumSize));
    tiling = SoftMaxTilingOf<Tiling>(most.InBands(8).InBasicBlocks(), PerBlock(sumSize));
}

inline FlashSpace FlashSpaceOf(const ge::Shape& shape, uint32_t dataSize, uint32_t sumSize) {
    return {RowsOf(shape).rows, RowsOf(shape).pitch, dataSize, sumSize};
}

// The squares of the rows, a float copy of them if they are half, and a sum for each.
inline int64_t RmsNormBytes(int64_t rows, int64_t pitch, uint32_t typeSize, int64_t sumUnit = 8) {
    return 4 * ((typeSize == 2 ? 2 : 1) * rows * pitch + PaddedTo(rows, sumUnit));
}

inline bool SuitsRmsNorm(const ge::Shape& shape, bool isBasicBlock) {
    const Rounds all = RowsOf(shape);
    return shape.GetDimNum() == 3 && (!isBasicBlock || (all.HasBasicShape() && all.pitch < 2048));
}

// A float source that may be reused stands in for one of the three copies.
inline int64_t LayerNormCopies(uint32_t typeSize, bool reusesSource) { return 3 - (reusesSource && typeSize == 4); }

// Both forms of LayerNorm keep `reserved` floats for statistics, and then copies of the rows of one round.
// The result is false, and the tiling unchanged, if no row fits.
template <typename Tiling>
bool TileLayerNorm(int64_t rows, int64_t pitch, int64_t copies, int64_t reserved, uint32_t bytes, Tiling& t) {
    const Rounds rounds(rows, pitch, pitch ? (bytes / 4 - reserved) / copies / pitch : 0);
    if (!rounds.piece) return false;
    t.numberOfTmpBuf = copies, t.tmpBufSize = bytes / 4, t.loopRound = rounds.Count();
    t.meanVarSize = rows, t.meanVarRoundSize = rounds.piece, t.meanVarTailSize = rounds.Tail();
    t.meanVarTailPos = rows - rounds.Tail();
    t.inputXSize = rows * pitch, t.inputTailSize = t.meanVarTailSize * pitch, t.inputTailPos = t.meanVarTailPos * pitch;
    t.oneTmpSize = t.inputRoundSize = rounds.piece * pitch;
    t.firstTmpStartPos = reserved, t.secondTmpStartPos = reserved + t.oneTmpSize;
    t.varianceTmpTensorSize = PaddedTo(rows, 8);
    return true;
}

}  // namespace tx

namespace AscendC {

#define TX_SOFTMAX_HOST(Name)                                                                                       \
    inline uint32_t Get##Name##MinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool) {                        \
        return tx::SoftMaxRowBytes(shape, typeSize);                                                                \
    }                                                                                                               \
    inline uint32_t Get##Name##MaxTmpSize(const ge::Shape& shape, uint32_t typeSize, bool) {                        \
        return tx::RowsOf(shape).rows * tx::SoftMaxRowBytes(shape, typeSize);                                       \
    }                                                                                                               \
    inline void Name##TilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t bytes, Name##Tiling& tiling) { \
        tx::TileSoftMax(shape, typeSize, bytes, tiling);                                                            \
    }                                                                                                               \
    static_assert(true)
TX_SOFTMAX_HOST(SoftMax);
TX_SOFTMAX_HOST(LogSoftMax);

inline bool IsBasicBlockInSoftMax(const SoftMaxTiling& tiling, uint32_t typeSize = 2) {
    return !tiling.tailM && tiling.srcK % 64 == 0 && tiling.srcK < 2048 && tiling.srcK * typeSize >= 256;
}

// The least round is a row, a band of a basic block, or the rows whose packed results fill a block.
inline uint32_t GetSoftMaxFlashV2MinTmpSize(const ge::Shape& shape, uint32_t dataSize, uint32_t sumSize, bool,
                                            bool isBasicBlock = false, bool isPacked = false) {
    const tx::FlashSpace space = tx::FlashSpaceOf(shape, dataSize, sumSize);
    const bool isBasic = isBasicBlock && space.pitch % 64 == 0;
    return 4 * space.FloatsPerRow(isBasic) *
           (isPacked  ? std::min(space.rows, tx::PerBlock(dataSize))
            : isBasic ? 8
                      : 1);
}

inline uint32_t GetSoftMaxFlashV2MaxTmpSize(const ge::Shape& shape, uint32_t dataSize, uint32_t sumSize, bool,
                                            bool isBasicBlock = false, bool = false) {
    const tx::FlashSpace space = tx::FlashSpaceOf(shape, dataSize, sumSize);
    const bool isBasic = isBasicBlock && tx::RowsOf(shape).HasBasicShape();
    return 4 * space.FloatsPerRow(isBasic) * (isBasic ? tx::WithinRepeats(space.rows, space.pitch) : space.rows);
}

inline void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t dataSize, uint32_t sumSize, uint32_t bytes,
                                     SoftMaxTiling& tiling, bool, bool isBasicBlock = false, bool isPacked = false) {
    tiling = tx::FlashSpaceOf(shape, dataSize, sumSize).Tiling(bytes / 4, isBasicBlock, isPacked);
}

inline bool GetRmsNormMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t& most, uint32_t& least,
                                    bool isBasicBlock = false) {
    if (!tx::SuitsRmsNorm(shape, isBasicBlock)) return false;
    const tx::Rounds all = tx::RowsOf(shape);
    most = tx::RmsNormBytes(all.rows, all.pitch, typeSize, tx::PerBlock(typeSize));
    least = tx::RmsNormBytes(1, all.pitch, typeSize);
    return true;
}

inline bool GetRmsNormTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t bytes, uint32_t typeSize,
                                 RmsNormTiling& t, bool isBasicBlock = false) {
    const int64_t rows = tx::RowsOf(shape).rows, pitch = shape.GetDim(2), columns = original.GetDim(2);
    const bool pads = original.GetDims() == std::vector{shape.GetDim(0), shape.GetDim(1), columns} && columns > 0 &&
                      columns <= pitch && pitch % tx::PerBlock(typeSize) == 0;
    int64_t fitting = 0;
    while (pads && fitting < rows && tx::RmsNormBytes(fitting + 1, pitch, typeSize) <= bytes) ++fitting;
    if (!fitting || !tx::SuitsRmsNorm(shape, isBasicBlock)) return false;
    const tx::Rounds most(rows, pitch, isBasicBlock ? fitting : std::min<int64_t>(fitting, 255));
    const tx::Rounds rounds = isBasicBlock ? most.InBands(8) : most;
    t.bLength = shape.GetDim(0), t.sLength = shape.GetDim(1), t.hLength = pitch;
    t.originalHLength = columns, t.reciprocalOfHLength = 1.0 / columns;
    t.loopRound = rounds.Count(), t.mainBsLength = rounds.piece, t.tailBsLength = rounds.Tail();
    t.mainBshLength = rounds.piece * pitch, t.tailBshLength = rounds.Tail() * pitch;
    t.mainBsLengthAlign = tx::PaddedTo(rounds.piece, 8), t.inputTailPos = t.loopRound * t.mainBshLength;
    return true;
}

// The shape is {B, S, H, H before padding}.
inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reusesSource, uint32_t& most,
                                      uint32_t& least) {
    const int64_t rows = shape.GetDim(0) * shape.GetDim(1), statistics = 2 * tx::PaddedTo(rows, 8);
    const int64_t copies = tx::LayerNormCopies(typeSize, reusesSource);
    most = 4 * (statistics + copies * tx::PaddedTo(rows * shape.GetDim(2), 8));
    least = 4 * (statistics + copies * tx::PaddedTo(shape.GetDim(2), 8));
}

// Statistics of float go straight to their outputs.
inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t bytes, uint32_t typeSize, bool reusesSource,
                                     LayerNormTiling& t) {
    const int64_t rows = shape.GetDim(0) * shape.GetDim(1), reserved = typeSize == 4 ? 0 : 2 * tx::PaddedTo(rows, 8);
    if (!tx::TileLayerNorm(rows, shape.GetDim(2), tx::LayerNormCopies(typeSize, reusesSource), reserved, bytes, t))
        return;
    t.bLength = shape.GetDim(0), t.sLength = shape.GetDim(1), t.hLength = shape.GetDim(2);
    t.originalHLength = shape.GetDim(3), t.lastDimValueBack = 1.0f / t.originalHLength;
    t.meanTmpTensorPos = 0, t.meanTmpTensorSize = t.varianceTmpTensorPos = t.varianceTmpTensorSize;
    t.thirdTmpStartPos = t.secondTmpStartPos + t.oneTmpSize;
    t.bshCurLength = t.inputRoundSize, t.bsCurLength = t.meanVarRoundSize;
}

inline void GetLayerNormNDTillingInfo(const ge::Shape& shape, uint32_t bytes, uint32_t typeSize, bool reusesSource,
                                      LayerNormTiling& tiling) {
    GetLayerNormNDTilingInfo(shape, bytes, typeSize, reusesSource, tiling);
}

// From here on the shape is {A, R}. Two copies of the rows of a round are kept, and gamma and beta as float.
inline void GetNormalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t gammaSize, uint32_t typeSize, bool, bool, bool,
                                      uint32_t& most, uint32_t& least) {
    const int64_t rows = tx::PaddedTo(shape.GetDim(0), 8),
                  pitch = tx::PaddedTo(shape.GetDim(1), tx::PerBlock(typeSize));
    most = 4 * 2 * (rows + 1) * pitch;
    least = 4 * std::max(rows, (gammaSize == 4 ? 2 : 4) * pitch);
}

// What Normalize takes, and the variances.
inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, bool, bool, uint32_t& most,
                                      uint32_t& least) {
    GetNormalizeMaxMinTmpSize(shape, typeSize, typeSize, false, true, false, most, least);
    for (uint32_t* size : {&most, &least}) *size += 4 * tx::PaddedTo(shape.GetDim(0), 8);
}

inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t bytes, uint32_t typeSize, bool, bool,
                                     LayerNormSeparateTiling& t) {
    const int64_t rows = shape.GetDim(0), pitch = tx::PaddedTo(shape.GetDim(1), tx::PerBlock(typeSize));
    if (!tx::TileLayerNorm(rows, pitch, 2, tx::PaddedTo(rows, 8), bytes, t)) return;
    t.aLength = rows, t.rLength = shape.GetDim(1), t.rValueBack = 1.0f / t.rLength;
    t.varianceTmpTensorPos = 0, t.arCurLength = t.inputRoundSize, t.aCurLength = t.meanVarRoundSize;
}

// The source as half.
inline void GetAscendQuantMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& most, uint32_t& least) {
    least = 512;
    most = std::max<int64_t>(least, tx::PaddedTo(2 * shape.GetShapeSize(), 32));
}

// Rows and the scales as float, with a block and a repeat to spare.
inline void GetAscendDequantMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& most, uint32_t& least) {
    const tx::Rounds all = tx::RowsOf(shape);
    most = 4 * ((all.rows + 1) * all.pitch + 8 + 64);
    least = 4 * (2 * all.pitch + 8 + 64);
}

}  // namespace AscendC
