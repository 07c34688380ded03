// The tiling of the Matmul API. One struct serves the kernel and the host.
#pragma once
#include "tiling_definition.h"

#define TX_WORD(name) TILING_DATA_FIELD_DEF(int32_t, name)
#define TX_WORDS(first, second, third, fourth, fifth) \
    TX_WORD(first) TX_WORD(second) TX_WORD(third) TX_WORD(fourth) TX_WORD(fifth)

namespace AscendC::tiling {

struct TCubeTiling : tx::TilingDefinition<TCubeTiling> {
    TX_WORDS(usedCoreNum, M, N, Ka, Kb)
    TX_WORDS(singleCoreM, singleCoreN, singleCoreK, baseM, baseN)
    TX_WORDS(baseK, depthA1, depthB1, stepM, stepN)
    TX_WORDS(isBias, transLength, iterateOrder, shareMode, shareL1Size)
    TX_WORDS(shareL0CSize, shareUbSize, batchM, batchN, singleBatchM)
    TX_WORDS(singleBatchN, stepKa, stepKb, depthAL1CacheUB, depthBL1CacheUB)
    TX_WORDS(dbL0A, dbL0B, dbL0C, ALayoutInfoB, ALayoutInfoS)
    TX_WORDS(ALayoutInfoN, ALayoutInfoG, ALayoutInfoD, BLayoutInfoB, BLayoutInfoS)
    TX_WORDS(BLayoutInfoN, BLayoutInfoG, BLayoutInfoD, CLayoutInfoB, CLayoutInfoS1)
    TX_WORDS(CLayoutInfoN, CLayoutInfoG, CLayoutInfoS2, BatchNum, mxTypePara)
};

}  // namespace AscendC::tiling

using AscendC::tiling::TCubeTiling;
namespace AscendC {
using tiling::TCubeTiling;
}
namespace optiling {
using AscendC::tiling::TCubeTiling;
}
