// Compare writes one bit per lane, and Select reads such bits.
#pragma once
#include "lanes.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

}  // namespace AscendC

namespace tx {

constexpr int64_t COMPARE_REGISTER_BYTES = 16;

// A comparison works on whole repeats: a count is rounded down, and on most chips a mask has no effect.
template <typename T>
void BeginComparison(const char* call, int64_t repeats, const Here& here) {
    Uses(repeats);
    BeginUnmasked(call, BITS<T>, repeats * LANES<T>, here);
}

extern const bool COMPARES_WITH_MASK;

template <typename T>
void BeginComparison(const char* call, const Mask& mask, int64_t repeats, bool setsMask, const Here& here) {
    if (!COMPARES_WITH_MASK) return BeginComparison<T>(call, repeats, here);
    BeginMasked(call, BITS<T>, mask, repeats, setsMask, here);
}

inline void WritesBits(const Pointer& at) { tx_lanes(Mode::Write, Type::bit, at.address, at.lease, 1, -1); }

// In the first mode, every repeat uses the same bits.
inline void ReadsBits(const Pointer& at, AscendC::SELMODE mode) {
    tx_lanes(Mode::Read, Type::bit, at.address, at.lease, 1, mode == AscendC::SELMODE::VSEL_CMPMASK_SPR ? 0 : -1);
}

template <typename T, typename Second>
void ComputeSelection(const Second& second) {
    if constexpr (std::is_same_v<Second, AscendC::LocalTensor<T>>) {
        Compute(Op::Select);
    } else {
        ComputeWith(Op::Select, static_cast<T>(second));
    }
}

}  // namespace tx

namespace AscendC {

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             uint32_t count, TX_HERE) {
    tx::BeginComparison<T>("Compare", count / tx::LANES<T>, here);
    tx::Reads(src0);
    tx::Reads(src1);
    tx::WritesBits(dst.at);
    tx::Compute(tx::Op::Compare, static_cast<int64_t>(mode));
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             tx::Mask mask, uint8_t repeatTime, const BinaryRepeatParams& params, TX_HERE) {
    tx::BeginComparison<T>("Compare", mask, repeatTime, isSetMask, here);
    tx::Reads(src0, params.src0BlkStride, params.src0RepStride);
    tx::Reads(src1, params.src1BlkStride, params.src1RepStride);
    tx::WritesBits(dst.at);
    tx::Compute(tx::Op::Compare, static_cast<int64_t>(mode));
}

// The result stays in the compare register.
template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, tx::Mask mask,
             const BinaryRepeatParams& params, TX_HERE) {
    tx::BeginMasked("Compare", tx::BITS<T>, mask, 1, isSetMask, here);
    tx::Reads(src0, params.src0BlkStride, params.src0RepStride);
    tx::Reads(src1, params.src1BlkStride, params.src1RepStride);
    tx::Forget(tx::Register::Compare);
    tx::Compute(tx::Op::Compare, static_cast<int64_t>(mode));
}

#define TX_COMPARE_WITH_SCALAR(Name)                                                                                   \
    template <typename T, typename U, bool isSetMask = true, typename Scalar>                                          \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const Scalar& scalar, CMPMODE mode,                \
              uint32_t count, TX_HERE) {                                                                               \
        tx::BeginComparison<T>(#Name, count / tx::LANES<T>, here);                                                     \
        tx::Reads(src);                                                                                                \
        tx::WritesBits(dst.at);                                                                                        \
        tx::ComputeWith(tx::Op::Compare, static_cast<T>(scalar), static_cast<int64_t>(mode));                          \
    }                                                                                                                  \
    template <typename T, typename U, bool isSetMask = true, typename Scalar>                                          \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const Scalar& scalar, CMPMODE mode, tx::Mask mask, \
              uint8_t repeatTime, const UnaryRepeatParams& params, TX_HERE) {                                          \
        tx::BeginComparison<T>(#Name, mask, repeatTime, isSetMask, here);                                              \
        tx::Reads(src, params.srcBlkStride, params.srcRepStride);                                                      \
        tx::WritesBits(dst.at);                                                                                        \
        tx::ComputeWith(tx::Op::Compare, static_cast<T>(scalar), static_cast<int64_t>(mode));                          \
    }
TX_COMPARE_WITH_SCALAR(CompareScalar)
TX_COMPARE_WITH_SCALAR(Compares)

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, TX_HERE) {
    tx::Begin("GetCmpMask", tx::Pipe::V, here);
    tx::Contiguous(tx::Mode::Write, tx::Type::bit, dst.at, tx::COMPARE_REGISTER_BYTES, tx::COMPARE_REGISTER_BYTES);
    tx::Compute(tx::Op::StoreCompareRegister);
}

template <typename T>
void SetCmpMask(const LocalTensor<T>& src, TX_HERE) {
    tx::Begin("SetCmpMask", tx::Pipe::V, here);
    tx::Contiguous(tx::Mode::Read, tx::Type::bit, src.at, tx::COMPARE_REGISTER_BYTES, tx::COMPARE_REGISTER_BYTES);
    tx_load_register(tx::Register::Compare, src.at.address, tx::COMPARE_REGISTER_BYTES);
}

// `src1` is a tensor or a scalar.
template <typename T, typename U, bool isSetMask = true, typename Second>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, const Second& src1,
            SELMODE mode, uint32_t count, TX_HERE) {
    tx::BeginCounted("Select", tx::BITS<T>, count, true, here);
    tx::ReadsBits(selMask.at, mode);
    tx::Reads(src0);
    if constexpr (std::is_same_v<Second, LocalTensor<T>>) tx::Reads(src1);
    tx::Writes(dst);
    tx::ComputeSelection<T>(src1);
}

template <typename T, typename U, bool isSetMask = true, typename Second>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, const Second& src1,
            SELMODE mode, tx::Mask mask, uint8_t repeatTime, const BinaryRepeatParams& params, TX_HERE) {
    tx::BeginMasked("Select", tx::BITS<T>, mask, repeatTime, isSetMask, here);
    tx::ReadsBits(selMask.at, mode);
    tx::Reads(src0, params.src0BlkStride, params.src0RepStride);
    if constexpr (std::is_same_v<Second, LocalTensor<T>>) tx::Reads(src1, params.src1BlkStride, params.src1RepStride);
    tx::Writes(dst, params.dstBlkStride, params.dstRepStride);
    tx::ComputeSelection<T>(src1);
}

// The scalar is in the compare register.
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, uint8_t repeatTime,
            const BinaryRepeatParams& params, TX_HERE) {
    tx::BeginMasked("Select", tx::BITS<T>, MASK_PLACEHOLDER, repeatTime, false, here);
    tx::ReadsBits(selMask.at, SELMODE::VSEL_TENSOR_SCALAR_MODE);
    tx::Reads(src0, params.src0BlkStride, params.src0RepStride);
    tx::Writes(dst, params.dstBlkStride, params.dstRepStride);
    tx::Compute(tx::Op::Select);
}

// The compare register holds the bits, or in the last mode their address, which is data and is not traced.
template <typename T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, uint8_t repeatTime,
            const BinaryRepeatParams& params, TX_HERE) {
    tx::BeginMasked("Select", tx::BITS<T>, MASK_PLACEHOLDER, repeatTime, false, here);
    if (mode == SELMODE::VSEL_TENSOR_TENSOR_MODE) tx::Approximate();
    tx::Reads(src0, params.src0BlkStride, params.src0RepStride);
    tx::Reads(src1, params.src1BlkStride, params.src1RepStride);
    tx::Writes(dst, params.dstBlkStride, params.dstRepStride);
    const auto bits = mode == SELMODE::VSEL_TENSOR_TENSOR_MODE ? tx::SelectBits::Address : tx::SelectBits::Register;
    tx::Compute(tx::Op::Select, static_cast<int64_t>(bits));
}

}  // namespace AscendC
