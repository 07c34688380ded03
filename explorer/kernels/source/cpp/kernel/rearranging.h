// Vector calls that move, repeat or transpose elements without arithmetic.
#pragma once
#include "lanes.h"

namespace AscendC {

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

struct CopyRepeatParams {
    CopyRepeatParams() {}
    CopyRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat), srcRepeatSize(srcRepeat) {}

    uint16_t dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
};

struct BrcbRepeatParams {
    BrcbRepeatParams() {}
    BrcbRepeatParams(uint16_t dstBlock, uint16_t dstRepeat) : dstBlkStride(dstBlock), dstRepStride(dstRepeat) {}

    uint16_t dstBlkStride = 1, dstRepStride = 8;
};

enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE,
    TRANSPOSE_ND2ND_B16 = 10,
    TRANSPOSE_NCHW2NHWC,
    TRANSPOSE_NHWC2NCHW
};

struct TransposeParamsExt {
    TransposeParamsExt() {}
    TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

struct TransDataTo5HDParams {
    TransDataTo5HDParams() {}
    TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstHighHalf(dstHigh),
          srcHighHalf(srcHigh),
          repeatTimes(repeats),
          dstRepStride(dstRepeat),
          srcRepStride(srcRepeat) {}

    bool dstHighHalf = false, srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0, srcRepStride = 0;
};

}  // namespace AscendC

namespace tx {

inline Pointer PointerOf(uint64_t address) { return {address, 0}; }
template <typename T>
Pointer PointerOf(const Tensor<T>& tensor) {
    return tensor.at;
}

// One side of TransDataTo5HD: 16 blocks a repeat, or half of each for 8-bit types. A single repeat starts one stride
// in.
template <typename T, typename Entry>
void ListedBlocks(Mode mode, const Entry* list, bool highHalf, int64_t repeats, int64_t stride) {
    const int64_t bytes = sizeof(T) == 1 ? BLOCK_BYTES / 2 : BLOCK_BYTES, pitch = stride * BLOCK_BYTES;
    const int64_t start = (repeats == 1 ? pitch : 0) + (highHalf ? BLOCK_BYTES - bytes : 0);
    for (int i = 0; i < AscendC::NCHW_CONV_ADDR_LIST_SIZE; ++i)
        Strided(mode, TYPE<T>, Advanced<uint8_t>(PointerOf(list[i]), start), bytes, repeats, pitch, bytes);
}

template <typename T, typename Entry>
void TransposeListed(const Entry* dstList, const Entry* srcList, const AscendC::TransDataTo5HDParams& params,
                     const Here& here) {
    Begin("TransDataTo5HD", Pipe::V, here);
    Uses(params.repeatTimes);
    ListedBlocks<T>(Mode::Read, srcList, params.srcHighHalf, params.repeatTimes, params.srcRepStride);
    ListedBlocks<T>(Mode::Write, dstList, params.dstHighHalf, params.repeatTimes, params.dstRepStride);
}

template <typename T>
void BroadcastShape(const char* call, const Tensor<T>& dst, const Tensor<T>& src, int rank, const uint32_t* dstShape,
                    const uint32_t* srcShape, const Scratch& scratch, const Here& here) {
    int64_t targets = 1, sources = 1;
    for (int axis = 0; axis < rank; ++axis) {
        targets *= dstShape[axis];
        sources *= srcShape[axis];
    }
    BeginCounted(call, BITS<T>, targets, true, here);
    ReadsFirst(src, sources);
    scratch.Use(sources == targets ? 0 : BLOCK_BYTES);
    Writes(dst);
}

}  // namespace tx

namespace AscendC {

// In counter mode the mask counts the elements of each repeat, unlike in other calls.
template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, tx::Mask mask, uint8_t repeatTime,
          const CopyRepeatParams& params, TX_HERE) {
    tx::BeginMasked("Copy", tx::BITS<T>, mask, repeatTime, isSetMask, here);
    tx::CheckField("dstRepeatSize", params.dstRepeatSize, 0, 4095);
    tx::CheckField("srcRepeatSize", params.srcRepeatSize, 0, 4095);
    if (tx::inCounterMode) {
        const int64_t bytes = tx::Bytes<T>(tx::MaskCounter());
        tx::LongRepeats(tx::Mode::Read, tx::TYPE<T>, src.at, bytes, params.srcStride, repeatTime, params.srcRepeatSize);
        tx::LongRepeats(tx::Mode::Write, tx::TYPE<T>, dst.at, bytes, params.dstStride, repeatTime,
                        params.dstRepeatSize);
    } else {
        tx::Reads(src, params.srcStride, params.srcRepeatSize);
        tx::Writes(dst, params.dstStride, params.dstRepeatSize);
    }
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TX_HERE) {
    tx::BeginCounted("Copy", tx::BITS<T>, count, isSetMask, here);
    tx::Reads(src);
    tx::Writes(dst);
}

// Each source element fills a block.
template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeatTime, const BrcbRepeatParams& params,
          TX_HERE) {
    tx::BeginUnmasked("Brcb", tx::BITS<T>, repeatTime * tx::LANES<T>, here);
    tx::Uses(repeatTime);
    tx::ReadsFirst(src, 8 * repeatTime);
    tx::Writes(dst, params.dstBlkStride ? params.dstBlkStride : 1, params.dstRepStride);
}

template <typename T, typename Scalar>
void CreateVecIndex(const LocalTensor<T>& dst, const Scalar& firstValue, uint32_t count, TX_HERE) {
    tx::BeginCounted("CreateVecIndex", tx::BITS<T>, count, true, here);
    tx::Writes(dst);
}

template <typename T, typename Scalar>
void CreateVecIndex(const LocalTensor<T>& dst, const Scalar& firstValue, tx::Mask mask, uint8_t repeatTime,
                    uint16_t dstBlkStride, uint8_t dstRepStride, TX_HERE) {
    tx::BeginMasked("CreateVecIndex", tx::BITS<T>, mask, repeatTime, true, here);
    tx::Writes(dst, dstBlkStride, dstRepStride);
}

#define TX_PROGRESSION(Name)                                                                                   \
    template <typename T>                                                                                      \
    void Name(const LocalTensor<T>& dst, tx::Given<T> firstValue, tx::Given<T> step, int32_t count, TX_HERE) { \
        tx::BeginCounted(#Name, tx::BITS<T>, count, true, here);                                               \
        tx::Writes(dst);                                                                                       \
    }
TX_PROGRESSION(Arange)
TX_PROGRESSION(ArithProgression)

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, TX_HERE) {
    tx::BeginUnmasked("Transpose", tx::BITS<T>, 16 * 16, here);
    tx::Reads(src);
    tx::Writes(dst);
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,
               const TransposeParamsExt& params, TX_HERE) {
    if (params.transposeType == TransposeType::TRANSPOSE_TYPE_NONE) return;
    if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) return Transpose(dst, src, here);
    const int64_t plane = int64_t{params.hSize} * params.wSize, count = plane * params.nSize * params.cSize;
    const int64_t tiles =
        params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC ? params.cSize + 2 : 2 * params.cSize + 1;
    const int64_t tileBytes = (sizeof(T) == 1 ? 32 : 16) * tx::BLOCK_BYTES;
    tx::BeginUnmasked("Transpose", tx::BITS<T>, count, here);
    tx::CheckField("cSize", params.cSize, 0, 4095);
    tx::CheckField("hSize * wSize", plane, 0, 4095);
    tx::Reads(src);
    tx::Contiguous(tx::Mode::Scratch, tx::Type::uint8, scratch.at, count ? tiles * tileBytes : 0);
    tx::Writes(dst);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dstList)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&srcList)[NCHW_CONV_ADDR_LIST_SIZE], const TransDataTo5HDParams& params,
                    TX_HERE) {
    tx::TransposeListed<T>(dstList, srcList, params, here);
}

template <typename T>
void TransDataTo5HD(const uint64_t* dstList, const uint64_t* srcList, const TransDataTo5HDParams& params, TX_HERE) {
    tx::TransposeListed<T>(dstList, srcList, params, here);
}

// Here the addresses are data, so only the two lists are traced.
template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dstList, const LocalTensor<uint64_t>& srcList,
                    const TransDataTo5HDParams& params, TX_HERE) {
    tx::Begin("TransDataTo5HD", tx::Pipe::V, here);
    tx::Approximate();
    tx::ReadsFirst(srcList, NCHW_CONV_ADDR_LIST_SIZE);
    tx::ReadsFirst(dstList, NCHW_CONV_ADDR_LIST_SIZE);
}

#define TX_BROADCAST(Name)                                                                    \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>              \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, \
              const uint32_t* srcShape, const tx::Scratch& scratch = {}, TX_HERE) {           \
        tx::BroadcastShape(#Name, dst, src, dim, dstShape, srcShape, scratch, here);          \
    }
TX_BROADCAST(BroadCast)
TX_BROADCAST(Broadcast)

}  // namespace AscendC
