// The tilings of SoftMax and the norms. These calls work on as many rows at a time as their temporary buffer holds.
#pragma once
#include "tiling_definition.h"

#define TX_COUNT(name) TILING_DATA_FIELD_DEF(uint32_t, name)
#define TX_COUNTS(first, second, third) TX_COUNT(first) TX_COUNT(second) TX_COUNT(third)
#define TX_SOFTMAX_FIELDS                   \
    TX_COUNTS(srcM, srcK, srcSize)          \
    TX_COUNTS(outMaxM, outMaxK, outMaxSize) \
    TX_COUNTS(splitM, splitK, splitSize)    \
    TX_COUNTS(reduceM, reduceK, reduceSize) \
    TX_COUNT(rangeM)                        \
    TX_COUNTS(tailM, tailSplitSize, tailReduceSize)
#define TX_LAYER_NORM_ROUNDS                                           \
    TX_COUNTS(varianceTmpTensorPos, varianceTmpTensorSize, tmpBufSize) \
    TX_COUNT(oneTmpSize)                                               \
    TX_COUNTS(firstTmpStartPos, secondTmpStartPos, thirdTmpStartPos)   \
    TX_COUNT(loopRound)                                                \
    TX_COUNTS(inputRoundSize, inputTailSize, inputTailPos)             \
    TX_COUNTS(meanVarRoundSize, meanVarTailSize, meanVarTailPos)

namespace AscendC::tiling {

// clang-format off
struct SoftMaxTiling : tx::TilingDefinition<SoftMaxTiling> { TX_SOFTMAX_FIELDS };
struct LogSoftMaxTiling : tx::TilingDefinition<LogSoftMaxTiling> { TX_SOFTMAX_FIELDS };

struct RmsNormTiling : tx::TilingDefinition<RmsNormTiling> {
    TX_COUNTS(bLength, sLength, hLength)
    TX_COUNT(originalHLength)
    TILING_DATA_FIELD_DEF(float, reciprocalOfHLength)
    TX_COUNTS(mainBshLength, mainBsLength, mainBsLengthAlign)
    TX_COUNT(loopRound)
    TX_COUNTS(inputTailPos, tailBshLength, tailBsLength)
};

struct LayerNormTiling : tx::TilingDefinition<LayerNormTiling> {
    TX_COUNTS(bLength, sLength, hLength)
    TX_COUNT(originalHLength)
    TX_COUNTS(inputXSize, meanVarSize, numberOfTmpBuf)
    TX_COUNT(meanTmpTensorPos) TX_COUNT(meanTmpTensorSize)
    TX_LAYER_NORM_ROUNDS
    TX_COUNT(bshCurLength) TX_COUNT(bsCurLength)
    TILING_DATA_FIELD_DEF(float, lastDimValueBack)
};

struct LayerNormSeparateTiling : tx::TilingDefinition<LayerNormSeparateTiling> {
    TX_COUNT(aLength) TX_COUNT(rLength)
    TX_COUNT(halfAddRepeatTimes) TX_COUNT(rHeadLength)
    TILING_DATA_FIELD_DEF(float, k2Rec) TILING_DATA_FIELD_DEF(float, k2RRec)
    TX_COUNTS(inputXSize, meanVarSize, numberOfTmpBuf)
    TX_LAYER_NORM_ROUNDS
    TX_COUNT(arCurLength) TX_COUNT(aCurLength)
    TILING_DATA_FIELD_DEF(float, rValueBack)
};
// clang-format on

}  // namespace AscendC::tiling

#define TX_ROW_TILING_NAMES                                                                                  \
    using AscendC::tiling::SoftMaxTiling, AscendC::tiling::LogSoftMaxTiling, AscendC::tiling::RmsNormTiling, \
        AscendC::tiling::LayerNormTiling, AscendC::tiling::LayerNormSeparateTiling
TX_ROW_TILING_NAMES;
namespace AscendC {
TX_ROW_TILING_NAMES;
}
// A directive, because host code that does not use these calls may have its own class of such a name here.
namespace optiling {
using namespace AscendC::tiling;
}

namespace tx {

// Rows, halved until one instruction can take them as float.
constexpr int64_t WithinRepeats(int64_t rows, int64_t pitch) {
    return rows * pitch < 256 * 64 ? rows : WithinRepeats(rows / 2, pitch);
}

// A matrix, and the rows of it that are computed at a time.
struct Rounds {
    int64_t rows, pitch, piece;

    constexpr Rounds(int64_t allRows, int64_t rowLength, int64_t fitting)
        : rows(allRows),
          pitch(rowLength),
          piece(fitting < 0         ? 0
                : fitting < allRows ? fitting
                                    : allRows) {}
    constexpr int64_t Count() const { return piece ? rows / piece : 0; }
    constexpr int64_t Tail() const { return piece ? rows % piece : 0; }

    // Unless one round takes all rows, it takes whole bands of them.
    constexpr Rounds InBands(int64_t band) const {
        return {rows, pitch, band < piece && piece < rows ? piece - piece % band : piece};
    }

    constexpr bool HasBasicShape() const { return rows % 8 == 0 && pitch % 64 == 0; }

    // Basic blocks leave no tail.
    constexpr Rounds InBasicBlocks() const {
        if (piece <= 8 || !HasBasicShape()) return *this;
        int64_t bands = piece / 8;
        while (rows / 8 % bands) --bands;
        return {rows, pitch, WithinRepeats(8 * bands, pitch)};
    }
};

constexpr int64_t PerBlock(int64_t typeSize) { return typeSize == 2 ? 16 : 8; }

// `lanes` are the elements that the sum or the maximum of one row takes.
template <typename Tiling>
constexpr Tiling SoftMaxTilingOf(const Rounds& rounds, int64_t lanes) {
    Tiling t{};
    t.srcM = t.outMaxM = rounds.rows;
    t.srcK = t.splitK = rounds.pitch;
    t.outMaxK = t.reduceK = lanes;
    t.splitM = t.reduceM = rounds.piece;
    t.rangeM = rounds.Count();
    t.tailM = rounds.Tail();
    t.srcSize = t.srcM * t.srcK, t.splitSize = t.splitM * t.srcK, t.tailSplitSize = t.tailM * t.srcK;
    t.outMaxSize = t.srcM * lanes, t.reduceSize = t.splitM * lanes, t.tailReduceSize = t.tailM * lanes;
    return t;
}

// The temporary space of SoftmaxFlashV2.
struct FlashSpace {
    int64_t rows, pitch, dataSize, sumSize;
    // The rows of 1024 elements of a basic block take a second repeat, but only the host allows for that.
    bool isOnHost = true;

    // A row takes a block and a repeat. One of half is also kept as float.
    constexpr int64_t FloatsPerRow(bool isBasic) const {
        const int64_t widened = dataSize == 2 ? pitch + (isBasic ? 0 : PerBlock(sumSize)) : 0;
        return PerBlock(sumSize) + (isBasic && isOnHost && pitch == 1024 ? 128 : 64) + widened;
    }

    constexpr SoftMaxTiling Tiling(int64_t floats, bool wantsBasic, bool isPacked) const {
        const bool isBasic = wantsBasic && Rounds(rows, pitch, 0).HasBasicShape();
        const Rounds most(rows, pitch, floats / FloatsPerRow(isBasic));
        const Rounds rounds = (isBasic ? most.InBasicBlocks() : most).InBands(isPacked ? PerBlock(dataSize) : 8);
        return SoftMaxTilingOf<SoftMaxTiling>(rounds, PerBlock(sumSize));
    }
};

}  // namespace tx
