// DataCopy and DataCopyPad, and the atomic modes of copies to GM.
#pragma once
#include "tensors.h"

namespace AscendC {

// In DataCopy all three lengths count 32-byte blocks. In DataCopyPad, blockLen and the gap in GM count bytes.
struct DataCopyParams {
    DataCopyParams() {}
    DataCopyParams(uint16_t count, uint16_t length, uint16_t sourceGap, uint16_t targetGap)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(targetGap) {}

    uint16_t blockCount = 1, blockLen = 0;
    union {
        uint16_t srcStride = 0, srcGap;
    };
    union {
        uint16_t dstStride = 0, dstGap;
    };
};

struct DataCopyExtParams {
    DataCopyExtParams() {}
    DataCopyExtParams(uint16_t count, uint32_t length, uint32_t sourceGap, uint32_t targetGap, uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(targetGap), rsv(reserved) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
    DataCopyPadExtParams() {}
    DataCopyPadExtParams(bool pads, uint8_t left, uint8_t right, T value)
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue{};
};
using DataCopyPadParams = DataCopyPadExtParams<uint64_t>;

}  // namespace AscendC

namespace tx {

// One side of a copy: where, and how many bytes lie from the start of one run to the next.
struct Side {
    Pointer at;
    int64_t bytes, pitch;
    bool inGm;
};

// What lies around the data in a run of the target that is longer than the source's.
struct Padding {
    int64_t bytesBefore;
    bool isFilled;
    uint64_t bits;
};

// The register that DataCopyPad fills its padding from. `isPad` sets it too.
inline Padding paddingRegister;
inline void SetPadding(uint64_t bits) { paddingRegister = {0, true, bits}; }

inline void Copy(Type type, const Side& target, const Side& source, int64_t count, const Padding& padding = {}) {
    Strided(Mode::Read, type, source.at, source.bytes, count, source.pitch, source.inGm ? 1 : BLOCK_BYTES);
    Strided(Mode::Write, type, target.at, target.bytes, count, target.pitch, target.inGm ? 1 : BLOCK_BYTES);
    tx_compute(Op::Copy, static_cast<int32_t>(type), padding.bits, padding.bytesBefore, padding.isFilled, 0, 0);
}

// The memory that an on-chip address lies in. A tensor that was never allocated counts as in UB.
inline Space SpaceAt(const Pointer& at) {
    const uint64_t region = at.address >> REGION_BITS;
    return region > CHIP_REGION ? static_cast<Space>(region - CHIP_REGION) : Space::UB;
}

inline void BeginCopy(const Pointer& target, bool toGm, const Pointer& source, bool fromGm, const Here& here) {
    const Space to = SpaceAt(target), from = SpaceAt(source);
    if (from == Space::L0C) Unsupported("DataCopy", here);
    const Pipe onChip = to == Space::FB     ? Pipe::FIX
                        : from == Space::L1 ? Pipe::MTE1
                        : to == Space::L1   ? Pipe::MTE3
                                            : Pipe::V;
    Begin("DataCopy", toGm ? Pipe::MTE3 : fromGm ? Pipe::MTE2 : onChip, here);
}

// The bytes that blockLen and dstStride count. They are more in the bias table and in Fixpipe's buffer.
inline int64_t BurstUnit(const Pointer& target) {
    return SpaceAt(target) == Space::BT ? 64 : SpaceAt(target) == Space::FB ? 128 : BLOCK_BYTES;
}

inline void CopyBlocks(Type type, const Pointer& target, bool toGm, const Pointer& source, bool fromGm,
                       const AscendC::DataCopyParams& params, const Here& here) {
    BeginCopy(target, toGm, source, fromGm, here);
    CheckField("blockCount", params.blockCount, 0, 4095);
    Uses(params.blockLen);
    Uses(params.srcStride);
    Uses(params.dstStride);
    const int64_t unit = BurstUnit(target), bytes = params.blockLen * unit;
    Copy(type, {target, bytes, bytes + params.dstStride * unit, toGm},
         {source, bytes, bytes + params.srcStride * BLOCK_BYTES, fromGm}, params.blockCount);
}

// The count is rounded down to whole 32-byte blocks.
inline void CopyCount(Type type, const Pointer& target, bool toGm, const Pointer& source, bool fromGm, int64_t count,
                      const Here& here) {
    BeginCopy(target, toGm, source, fromGm, here);
    const int64_t asked = count * BitsOf(type) / 8, bytes = asked / BLOCK_BYTES * BLOCK_BYTES;
    CheckField("count", count, 0, 65535 * BLOCK_BYTES * 8 / BitsOf(type));
    if (bytes != asked)
        tx_report(Event::RoundedDown, nullptr, count, bytes * 8 / BitsOf(type), toGm ? target.address : 0);
    Copy(type, {target, bytes, 0, toGm}, {source, bytes, 0, fromGm}, 1);
}

template <typename Params>
void CheckPaddedCopy(const Params& params) {
    CheckField("blockCount", params.blockCount, 0, 4095);
    CheckField("blockLen", params.blockLen, 0, 2097151);
    Uses(params.srcStride);
    Uses(params.dstStride);
}

// Each run fills whole blocks in UB, padding included.
template <typename T, typename Params, typename PadParams>
void CopyPaddedIn(const Pointer& target, const Pointer& source, const Params& params, const PadParams& padding,
                  const Here& here) {
    Begin("DataCopyPad", Pipe::MTE2, here);
    CheckPaddedCopy(params);
    CheckField("leftPadding", padding.leftPadding, 0, BLOCK_BYTES / sizeof(T));
    CheckField("rightPadding", padding.rightPadding, 0, BLOCK_BYTES / sizeof(T));
    const int64_t bytes = params.blockLen, added = (padding.leftPadding + padding.rightPadding) * sizeof(T);
    const int64_t filled = bytes ? AlignUp(bytes + added, BLOCK_BYTES) : 0;
    // DataCopyPadParams holds the bits of the value.
    const uint64_t bits = std::is_same_v<PadParams, AscendC::DataCopyPadParams>
                              ? ToBits(padding.paddingValue)
                              : ToBits(static_cast<T>(padding.paddingValue));
    if (padding.isPad) SetPadding(bits);
    Copy(TYPE<T>, {target, filled, filled + params.dstStride * BLOCK_BYTES, false},
         {source, bytes, bytes + params.srcStride, true}, params.blockCount,
         {static_cast<int64_t>(padding.leftPadding * sizeof(T)), paddingRegister.isFilled && added > 0,
          paddingRegister.bits});
}

template <typename T, typename Params>
void CopyPaddedOut(const Pointer& target, const Pointer& source, const Params& params, const Here& here) {
    Begin("DataCopyPad", Pipe::MTE3, here);
    CheckPaddedCopy(params);
    const int64_t bytes = params.blockLen;
    Copy(TYPE<T>, {target, bytes, bytes + params.dstStride, true},
         {source, bytes, AlignUp(bytes, BLOCK_BYTES) + params.srcStride * BLOCK_BYTES, false}, params.blockCount);
}

}  // namespace tx

namespace AscendC {

#define TX_DATA_COPY(Target, toGm, Source, fromGm)                                                     \
    template <typename T>                                                                              \
    void DataCopy(const Target<T>& dst, const Source<T>& src, uint32_t count, TX_HERE) {               \
        tx::CopyCount(tx::TYPE<T>, dst.at, toGm, src.at, fromGm, count, here);                         \
    }                                                                                                  \
    template <typename T>                                                                              \
    void DataCopy(const Target<T>& dst, const Source<T>& src, const DataCopyParams& params, TX_HERE) { \
        tx::CopyBlocks(tx::TYPE<T>, dst.at, toGm, src.at, fromGm, params, here);                       \
    }
TX_DATA_COPY(LocalTensor, false, GlobalTensor, true)
TX_DATA_COPY(GlobalTensor, true, LocalTensor, false)
TX_DATA_COPY(LocalTensor, false, LocalTensor, false)

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& padding, TX_HERE) {
    tx::CopyPaddedIn<T>(dst.at, src.at, params, padding, here);
}

template <typename T, typename Value = T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<Value>& padding, TX_HERE) {
    tx::CopyPaddedIn<T>(dst.at, src.at, params, padding, here);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params, TX_HERE) {
    tx::CopyPaddedOut<T>(dst.at, src.at, params, here);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params, TX_HERE) {
    tx::CopyPaddedOut<T>(dst.at, src.at, params, here);
}

template <typename T>
void SetAtomicAdd() {
    tx_set_atomic(tx::Atomic::Add);
}
template <typename T>
void SetAtomicMax() {
    tx_set_atomic(tx::Atomic::Max);
}
template <typename T>
void SetAtomicMin() {
    tx_set_atomic(tx::Atomic::Min);
}
inline void SetAtomicNone() { tx_set_atomic(tx::Atomic::None); }

}  // namespace AscendC
