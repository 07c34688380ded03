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

// An address may be a bare offset in UB.
inline Pointer PointerOf(uint64_t address) {
    constexpr uint64_t UB_START = (CHIP_REGION + static_cast<uint64_t>(Space::UB)) << REGION_BITS;
    return {address >> REGION_BITS ? address : UB_START + address, 0};
}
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
    Compute(Op::TransposeBlocks);
}

template <typename T>
void BroadcastShape(const char* call, const Tensor<T>& dst, const Tensor<T>& src, int rank, const uint32_t* dstShape,
                    const uint32_t* srcShape, const Scratch& scratch, const Here& here) {
    // `piece` is the number of elements inside the axes that grow.
    int64_t targets = 1, sources = 1, piece = 0;
    bool areNeighbours = true;
    for (int axis = rank - 1; axis >= 0; --axis) {
        if (dstShape[axis] != srcShape[axis]) {
            areNeighbours &= srcShape[axis] == 1 && (!piece || piece == sources);
            piece = sources;
        }
        targets *= dstShape[axis];
        sources *= srcShape[axis];
    }
    BeginCounted(call, BITS<T>, targets, true, here);
    ReadsFirst(src, sources);
    scratch.Use(sources == targets ? 0 : BLOCK_BYTES);
    Writes(dst);
    if (areNeighbours && sources) Compute(Op::Broadcast, piece ? piece : sources, targets / sources);
}

// Copy in counter mode: the whole blocks of each repeat, and then the rest.
template <typename T>
void CopyLongRepeats(const Tensor<T>& dst, const Tensor<T>& src, int64_t repeats,
                     const AscendC::CopyRepeatParams& params) {
    const int64_t bytes = Bytes<T>(MaskCounter()), blocks = bytes / BLOCK_BYTES;
    const auto copy = [&](int64_t firstBlock, int64_t size) {
        LongRepeats(Mode::Read, TYPE<T>, Advanced<uint8_t>(src.at, firstBlock * params.srcStride * BLOCK_BYTES), size,
                    params.srcStride, repeats, params.srcRepeatSize);
        LongRepeats(Mode::Write, TYPE<T>, Advanced<uint8_t>(dst.at, firstBlock * params.dstStride * BLOCK_BYTES), size,
                    params.dstStride, repeats, params.dstRepeatSize);
        Compute(Op::Move);
    };
    if (params.srcStride == 1 && params.dstStride == 1) return copy(0, bytes);
    copy(0, blocks * BLOCK_BYTES);
    copy(blocks, bytes % BLOCK_BYTES);
}

template <typename T>
void ComputeProgression(T first, T step) {
    ComputeWith(Op::Progression, first, ToBits(step));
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
    if (tx::inCounterMode) return tx::CopyLongRepeats(dst, src, repeatTime, params);
    tx::Reads(src, params.srcStride, params.srcRepeatSize);
    tx::Writes(dst, params.dstStride, params.dstRepeatSize);
    tx::Compute(tx::Op::Move);
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TX_HERE) {
    tx::BeginCounted("Copy", tx::BITS<T>, count, isSetMask, here);
    tx::Reads(src);
    tx::Writes(dst);
    tx::Compute(tx::Op::Move);
}

// Each source element fills a block.
template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeatTime, const BrcbRepeatParams& params,
          TX_HERE) {
    tx::BeginUnmasked("Brcb", tx::BITS<T>, repeatTime * tx::LANES<T>, here);
    tx::Uses(repeatTime);
    tx::ReadsFirst(src, 8 * repeatTime);
    tx::Writes(dst, params.dstBlkStride ? params.dstBlkStride : 1, params.dstRepStride);
    tx::Compute(tx::Op::Broadcast, 1, tx::BLOCK_BYTES / sizeof(T));
}

template <typename T, typename Scalar>
void CreateVecIndex(const LocalTensor<T>& dst, const Scalar& firstValue, uint32_t count, TX_HERE) {
    tx::BeginCounted("CreateVecIndex", tx::BITS<T>, count, true, here);
    tx::Writes(dst);
    tx::ComputeProgression<T>(firstValue, 1);
}

template <typename T, typename Scalar>
void CreateVecIndex(const LocalTensor<T>& dst, const Scalar& firstValue, tx::Mask mask, uint8_t repeatTime,
                    uint16_t dstBlkStride, uint8_t dstRepStride, TX_HERE) {
    tx::BeginMasked("CreateVecIndex", tx::BITS<T>, mask, repeatTime, true, here);
    tx::Writes(dst, dstBlkStride, dstRepStride);
    tx::ComputeProgression<T>(firstValue, 1);
}

#define TX_PROGRESSION(Name)                                                                                   \
    template <typename T>                                                                                      \
    void Name(const LocalTensor<T>& dst, tx::Given<T> firstValue, tx::Given<T> step, int32_t count, TX_HERE) { \
        tx::BeginCounted(#Name, tx::BITS<T>, count, true, here);                                               \
        tx::Writes(dst);                                                                                       \
        tx::ComputeProgression<T>(firstValue, step);                                                           \
    }
TX_PROGRESSION(Arange)
TX_PROGRESSION(ArithProgression)

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, TX_HERE) {
    tx::BeginUnmasked("Transpose", tx::BITS<T>, 16 * 16, here);
    tx::Reads(src);
    tx::Writes(dst);
    tx::Compute(tx::Op::Transpose, 16, 16);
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
    const bool toChannelsLast = params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
    tx::Compute(tx::Op::Transpose, toChannelsLast ? params.cSize : plane, toChannelsLast ? plane : params.cSize);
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

// Here the addresses are data. If they are not known, only the two lists are traced.
template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dstList, const LocalTensor<uint64_t>& srcList,
                    const TransDataTo5HDParams& params, TX_HERE) {
    tx::Begin("TransDataTo5HD", tx::Pipe::V, here);
    tx::ReadsFirst(srcList, NCHW_CONV_ADDR_LIST_SIZE);
    tx::ReadsFirst(dstList, NCHW_CONV_ADDR_LIST_SIZE);
    uint64_t targets[NCHW_CONV_ADDR_LIST_SIZE], sources[NCHW_CONV_ADDR_LIST_SIZE];
    if (!tx_is_known(dstList.at.address, sizeof(targets)) || !tx_is_known(srcList.at.address, sizeof(sources)))
        return tx::Approximate();
    for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        targets[i] = tx_peek(dstList.GetPhyAddr(i), sizeof(uint64_t));
        sources[i] = tx_peek(srcList.GetPhyAddr(i), sizeof(uint64_t));
    }
    tx::TransposeListed<T>(targets, sources, params, here);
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
