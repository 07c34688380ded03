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

// A copy of the runtime's mask register, for the calls that use it in a way of their own.
inline bool inCounterMode = false;
inline uint64_t maskHigh = ~uint64_t{0}, maskLow = ~uint64_t{0};

inline void SetMaskRegister(uint64_t high, uint64_t low) { tx_set_mask(maskHigh = high, maskLow = low); }
inline int64_t MaskCounter() { return maskLow & 0xFFFFFFFF; }

template <typename T>
inline constexpr int64_t LANES = 8 * REPEAT_BYTES / BITS<T>;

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
    if (mask.isBits || inCounterMode) return SetMaskRegister(mask.high, mask.low);
    const int64_t lanes = 8 * REPEAT_BYTES / laneBits;
    const auto ones = [](int64_t count) {
        return count >= 64 ? ~uint64_t{0} : count <= 0 ? 0 : (uint64_t{1} << count) - 1;
    };
    CheckField("mask", mask.low, 0, lanes);
    const int64_t bits = lanes > 128 ? CeilDiv(mask.low, lanes / 128) : mask.low;
    SetMaskRegister(ones(bits - 64), ones(bits));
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
    maskHigh = maskLow = ~uint64_t{0};
    return tx_select_count(laneBits, count);
}

inline int64_t BeginMasked(const char* call, int32_t laneBits, const Mask& mask, int64_t repeats, bool setsMask,
                           const Here& here) {
    Begin(call, Pipe::V, here);
    if (setsMask) SetMask(mask, laneBits);
    Uses(repeats);
    return tx_select_masked(laneBits, repeats);
}

// For a call that ignores the mask register and leaves it as it is.
inline int64_t BeginUnmasked(const char* call, int32_t laneBits, int64_t count, const Here& here) {
    Begin(call, Pipe::V, here);
    Uses(count);
    const int64_t repeats = tx_select_count(laneBits, count);
    tx_set_mask(maskHigh, maskLow);
    tx_set_counter_mode(inCounterMode);
    return repeats;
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

// `count` contiguous elements, whatever the lanes are.
template <typename T>
void ReadsFirst(const Tensor<T>& tensor, int64_t count, int32_t alignment = BLOCK_BYTES) {
    Contiguous(Mode::Read, TYPE<T>, tensor.at, Bytes<T>(count), alignment);
}

template <typename T>
void WritesFirst(const Tensor<T>& tensor, int64_t count, int32_t alignment = BLOCK_BYTES) {
    Contiguous(Mode::Write, TYPE<T>, tensor.at, Bytes<T>(count), alignment);
}

// A result of at most `count` elements. The kernel may know that it is shorter, so a smaller tensor is no error.
template <typename T>
void WritesAtMost(const Tensor<T>& tensor, int64_t count) {
    WritesFirst(tensor, count < static_cast<int64_t>(tensor.size) ? count : tensor.size);
}

// The scratch tensor of a high-level call, if it has one. Such a call works in pieces as large as the tensor allows.
// `bytes` is the part that it certainly overwrites when there is room.
struct Scratch {
    Pointer at;
    int64_t capacity = 0;

    Scratch() = default;
    template <typename T>
    Scratch(const Tensor<T>& tensor) : at(tensor.at), capacity(Bytes<T>(tensor.size)) {}
    void Use(int64_t bytes) const { Contiguous(Mode::Scratch, Type::uint8, at, bytes < capacity ? bytes : capacity); }
};

// Repeats of `bytes` each, which may be more than 256. Strides count 32-byte blocks.
inline void LongRepeats(Mode mode, Type type, const Pointer& at, int64_t bytes, int64_t blockStride, int64_t repeats,
                        int64_t repeatStride) {
    const int64_t blocks = bytes / BLOCK_BYTES, pitch = blockStride * BLOCK_BYTES, outer = repeatStride * BLOCK_BYTES;
    if (blockStride == 1) return Strided(mode, type, at, bytes, repeats, outer);
    tx_span(mode, type, at.address, at.lease, BLOCK_BYTES, BLOCK_BYTES, blocks, pitch, repeats, outer);
    Strided(mode, type, Advanced<uint8_t>(at, blocks * pitch), bytes % BLOCK_BYTES, repeats, outer);
}

// A parameter of this type does not take part in deducing T.
template <typename T>
using Given = typename std::enable_if<true, T>::type;

}  // namespace tx

namespace AscendC {

inline void SetMaskCount() { tx_set_counter_mode(tx::inCounterMode = true); }
inline void SetMaskNorm() { tx_set_counter_mode(tx::inCounterMode = false); }
inline void ResetMask() { tx::SetMaskRegister(~uint64_t{0}, ~uint64_t{0}); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
    tx::SetMaskRegister(high, low);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t count, TX_HERE) {
    if (mode == MaskMode::COUNTER) return tx::SetMaskRegister(0, count);
    tx::Begin("SetVectorMask", tx::Pipe::S, here);
    tx::SetMask(count, tx::BITS<T>);
}

}  // namespace AscendC
