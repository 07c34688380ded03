// Vector calls that fold lanes into one value.
#pragma once
#include "lanes.h"

namespace AscendC {

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int32_t count,
               TX_HERE) {
    const int64_t repeats = tx::BeginCounted("ReduceSum", tx::BITS<T>, count, isSetMask, here);
    tx::Reads(src);
    tx::Contiguous(tx::Mode::Scratch, tx::TYPE<T>, work.at, tx::Bytes<T>(repeats));
    tx::Contiguous(tx::Mode::Write, tx::TYPE<T>, dst.at, sizeof(T), sizeof(T));
}

// `dstRepStride` counts elements.
template <typename T, bool isSetMask = true>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, tx::Mask mask, int32_t repeatTime,
                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, TX_HERE) {
    const int64_t repeats = tx::BeginMasked("WholeReduceSum", tx::BITS<T>, mask, repeatTime, isSetMask, here);
    tx::CheckField("repeatTime", repeatTime, 0, 255);
    tx::Reads(src, srcBlkStride, srcRepStride);
    tx::Strided(tx::Mode::Write, tx::TYPE<T>, dst.at, sizeof(T), repeats, dstRepStride * sizeof(T), sizeof(T));
}

}  // namespace AscendC
