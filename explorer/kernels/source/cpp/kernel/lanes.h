// The two ways in which a vector call says which elements it works on: a count, or a mask with repeats and strides.
#pragma once
#include "tensors.h"

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
enum class MaskMode : uint8_t { NORMAL, COUNTER };

// All strides count 32-byte blocks.
struct UnaryRepeatParams {
    UnaryRepeatParams() {}
    UnaryRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint8_t dstRepeat, uint8_t srcRepeat, bool half = false)
        : dstBlkStride(dstBlock),
          srcBlkStride(srcBlock),
          dstRepStride(dstRepeat),
          srcRepStride(srcRepeat),
          halfBlock(half) {}

    uint32_t blockNumber = 8;
    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
};

struct BinaryRepeatParams {
    BinaryRepeatParams() {}
    BinaryRepeatParams(uint8_t dstBlock, uint8_t src0Block, uint8_t src1Block, uint8_t dstRepeat, uint8_t src0Repeat,
                       uint8_t src1Repeat)
        : dstBlkStride(dstBlock),
          src0BlkStride(src0Block),
          src1BlkStride(src1Block),
          dstRepStride(dstRepeat),
          src0RepStride(src0Repeat),
          src1RepStride(src1Repeat) {}

    uint32_t blockNumber = 8;
    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};

}  // namespace AscendC

namespace tx {

inline bool inCounterMode = false;

// A mask argument: a number of leading lanes, or two words of one bit per lane.
struct Mask {
    bool isBits = false;
    uint64_t low = 0, high = 0;

    template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer> || std::is_enum_v<Integer>>>
    Mask(Integer count) : low(static_cast<uint64_t>(count)) {}
    template <typename Word>
    Mask(const Word* words) : isBits(true), low(words[0]), high(words[1]) {}
};

inline void SetMask(const Mask& mask, int64_t laneBits) {
    Uses(mask.low);
    if (mask.isBits || inCounterMode) return tx_set_mask(mask.high, mask.low);
    const int64_t lanes = 8 * REPEAT_BYTES / laneBits;
    const auto ones = [](int64_t count) {
        return count >= 64 ? ~uint64_t{0} : count <= 0 ? 0 : (uint64_t{1} << count) - 1;
    };
    CheckField("mask", mask.low, 0, lanes);
    const int64_t bits = lanes > 128 ? CeilDiv(mask.low, lanes / 128) : mask.low;
    tx_set_mask(ones(bits - 64), ones(bits));
}

template <typename... Types>
constexpr int32_t WidestOf() {
    int32_t bits = 0;
    ((bits = BITS<Types> > bits ? BITS<Types> : bits), ...);
    return bits;
}
template <typename... Types>
inline constexpr int32_t WIDEST = WidestOf<Types...>();

// Each of these starts an instruction, chooses its lanes, and returns its number of repeats.
// Without `setsMask`, the call uses the mask register as the kernel left it.
inline int64_t BeginCounted(const char* call, int32_t laneBits, int64_t count, bool setsMask, const Here& here) {
    Begin(call, Pipe::V, here);
    if (!setsMask && inCounterMode) return tx_select_masked(laneBits, 1);
    CheckField("count", count, 0, INT32_MAX);
    inCounterMode = false;
    return tx_select_count(laneBits, count);
}

inline int64_t BeginMasked(const char* call, int32_t laneBits, const Mask& mask, int64_t repeats, bool setsMask,
                           const Here& here) {
    Begin(call, Pipe::V, here);
    if (setsMask) SetMask(mask, laneBits);
    Uses(repeats);
    return tx_select_masked(laneBits, repeats);
}

// An operand of the current instruction. Without strides its elements are contiguous.
template <typename T>
void Reads(const Tensor<T>& tensor, int64_t blockStride = 1, int64_t repeatStride = -1) {
    Uses(repeatStride);
    tx_lanes(Mode::Read, TYPE<T>, tensor.at.address, tensor.at.lease, blockStride, repeatStride);
}

template <typename T>
void Writes(const Tensor<T>& tensor, int64_t blockStride = 1, int64_t repeatStride = -1) {
    Uses(repeatStride);
    tx_lanes(Mode::Write, TYPE<T>, tensor.at.address, tensor.at.lease, blockStride, repeatStride);
}

}  // namespace tx

namespace AscendC {

inline void SetMaskCount() { tx_set_counter_mode(tx::inCounterMode = true); }
inline void SetMaskNorm() { tx_set_counter_mode(tx::inCounterMode = false); }
inline void ResetMask() { tx_set_mask(~uint64_t{0}, ~uint64_t{0}); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
    tx_set_mask(high, low);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t count, TX_HERE) {
    if (mode == MaskMode::COUNTER) return tx_set_mask(0, count);
    tx::Begin("SetVectorMask", tx::Pipe::S, here);
    tx::SetMask(count, tx::BITS<T>);
}

}  // namespace AscendC
