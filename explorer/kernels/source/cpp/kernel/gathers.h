// Vector calls that pick elements by offsets or by a pattern of bits.
#pragma once
#include "lanes.h"

namespace AscendC {

struct GatherRepeatParams {
    GatherRepeatParams() {}
    GatherRepeatParams(uint8_t dstBlock, uint8_t dstRepeat) : dstBlkStride(dstBlock), dstRepStride(dstRepeat) {}

    uint8_t dstBlkStride = 1;
    uint16_t dstRepStride = 8;
    // The device ignores these.
    uint32_t blockNumber = 8;
    uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};

struct GatherMaskParams {
    GatherMaskParams() {}
    GatherMaskParams(uint8_t src0Block, uint16_t repeats, uint16_t src0Repeat, uint8_t src1Repeat)
        : src0BlockStride(src0Block),
          repeatTimes(repeats),
          src0RepeatStride(src0Repeat),
          src1RepeatStride(src1Repeat) {}

    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0, src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

}  // namespace AscendC

namespace tx {

// The offsets are data, so any element from byte `base` on may be touched.
template <typename T>
void Indexed(Mode mode, const Tensor<T>& tensor, int64_t base, int64_t repeats) {
    Uses(base);
    if (repeats > 0) tx_rest(mode, TYPE<T>, tensor.at.address + base / BLOCK_BYTES * BLOCK_BYTES, tensor.at.lease);
}

// Starts a GatherMask and reads its source. Returns the elements of one repeat. The call ends in normal mode.
template <typename T>
int64_t BeginGatherMask(const Tensor<T>& src, bool counts, uint32_t mask, const AscendC::GatherMaskParams& params,
                        const Here& here) {
    const int64_t count = counts ? mask : LANES<T>;
    Begin("GatherMask", Pipe::V, here);
    Uses(count);
    Uses(params.repeatTimes);
    AscendC::SetMaskNorm();
    LongRepeats(Mode::Read, TYPE<T>, src.at, Bytes<T>(count), params.src0BlockStride, params.repeatTimes,
                params.src0RepeatStride);
    return count;
}

// Patterns 1 and 2 keep one element of two, 3 to 6 one of four, and 7 all.
constexpr int PeriodOf(int pattern) { return pattern <= 2 ? 2 : pattern <= 6 ? 4 : 1; }
constexpr int FirstOf(int pattern) { return pattern <= 2 ? pattern - 1 : pattern <= 6 ? pattern - 3 : 0; }

}  // namespace tx

namespace AscendC {

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            uint32_t srcBaseAddr, uint32_t count, TX_HERE) {
    const int64_t repeats = tx::BeginCounted("Gather", tx::BITS<T>, count, true, here);
    tx::Indexed(tx::Mode::Read, src, srcBaseAddr, repeats);
    tx::Reads(srcOffset);
    tx::Writes(dst);
    tx::Compute(tx::Op::Gather, srcBaseAddr % tx::BLOCK_BYTES, sizeof(T));
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            uint32_t srcBaseAddr, tx::Mask mask, uint8_t repeatTime, uint16_t dstRepStride, TX_HERE) {
    const int64_t repeats = tx::BeginMasked("Gather", tx::BITS<T>, mask, repeatTime, true, here);
    tx::Indexed(tx::Mode::Read, src, srcBaseAddr, repeats);
    tx::Reads(srcOffset);
    tx::Writes(dst, 1, dstRepStride);
    tx::Compute(tx::Op::Gather, srcBaseAddr % tx::BLOCK_BYTES, sizeof(T));
}

// Each offset picks a 32-byte block.
template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offset,
             uint8_t repeatTime, const GatherRepeatParams& params, TX_HERE) {
    tx::BeginUnmasked("Gatherb", tx::BITS<T>, repeatTime * tx::LANES<T>, here);
    tx::Indexed(tx::Mode::Read, src, 0, repeatTime);
    tx::ReadsFirst(offset, 8 * repeatTime);
    tx::Writes(dst, params.dstBlkStride ? params.dstBlkStride : 1, params.dstRepStride);
    tx::Compute(tx::Op::Gather, 0, tx::BLOCK_BYTES);
}

// Scatter counts as a write of all that it may reach, which can hide an element that is never written.
template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
             uint32_t dstBaseAddr, uint32_t count, TX_HERE) {
    const int64_t repeats = tx::BeginCounted("Scatter", tx::BITS<T>, count, true, here);
    tx::Approximate();
    tx::Reads(src);
    tx::Reads(dstOffset);
    tx::Indexed(tx::Mode::Write, dst, dstBaseAddr, repeats);
    tx::Compute(tx::Op::Scatter, dstBaseAddr % tx::BLOCK_BYTES);
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
             uint32_t dstBaseAddr, tx::Mask mask, uint8_t repeatTime, uint8_t srcRepStride, TX_HERE) {
    const int64_t repeats = tx::BeginMasked("Scatter", tx::BITS<T>, mask, repeatTime, true, here);
    tx::Approximate();
    tx::Reads(src, 1, srcRepStride);
    tx::Reads(dstOffset);
    tx::Indexed(tx::Mode::Write, dst, dstBaseAddr, repeats);
    tx::Compute(tx::Op::Scatter, dstBaseAddr % tx::BLOCK_BYTES);
}

template <typename T, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, uint8_t src1Pattern, bool reduceMode,
                uint32_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt, TX_HERE) {
    const int64_t count = tx::BeginGatherMask(src0, reduceMode, mask, params, here);
    tx::CheckField("src1Pattern", src1Pattern, 1, 7);
    const int period = tx::PeriodOf(src1Pattern), first = tx::FirstOf(src1Pattern);
    rsvdCnt = params.repeatTimes * tx::CeilDiv(count - first, period);
    tx::WritesFirst(dst, rsvdCnt);
    tx::Compute(tx::Op::GatherMask, count, params.repeatTimes, period, first);
}

template <typename T, typename U, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1Pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt, TX_HERE) {
    const int64_t count = tx::BeginGatherMask(src0, reduceMode, mask, params, here);
    const uint64_t most = count * params.repeatTimes;
    tx::LongRepeats(tx::Mode::Read, tx::Type::bit, src1Pattern.at, tx::CeilDiv(count, 8), 1, params.repeatTimes,
                    params.src1RepeatStride);
    tx::WritesAtMost(dst, most);
    tx::Compute(tx::Op::GatherMask, count, params.repeatTimes);
    const uint64_t kept = most ? tx_computed_value() : 0;
    rsvdCnt = kept < most ? kept : most;
    // Only now is it known whether the result is longer than its tensor.
    if (rsvdCnt > dst.size)
        tx::Contiguous(tx::Mode::Scratch, tx::TYPE<T>, dst[dst.size].at, tx::Bytes<T>(rsvdCnt - dst.size), 1);
}

}  // namespace AscendC
