// Vector calls that compute each lane from the same lane of their sources. Each family is described once.
#pragma once
#include "lanes.h"

namespace tx {

// What SetDeqScale has set.
inline float deqScale = 1;

// From int32_t to half, the device scales the value and ignores the rounding mode.
template <typename To, typename From>
void ComputeCast(int64_t mode) {
    TYPE<To> == Type::float16&& TYPE<From> == Type::int32 ? ComputeWith(Op::Dequantise, deqScale)
                                                          : Compute(Op::Cast, mode);
}

// Kernels clear integers by subtracting them from themselves, so the result is defined whatever the memory held.
// That is not true of floats, which may be NaN. False if this is any other call.
template <Op op, typename T, typename U>
bool Clears(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src0,
            const AscendC::LocalTensor<U>& src1, const AscendC::BinaryRepeatParams& params = {}) {
    if constexpr (op == Op::Sub && std::is_integral_v<T>) {
        const bool isInPlace = src0.at.address == dst.at.address && src1.at.address == dst.at.address;
        if (isInPlace && params.src0BlkStride == params.src1BlkStride && params.src0RepStride == params.src1RepStride) {
            Writes(dst, params.dstBlkStride, params.dstRepStride);
            ComputeWith(Op::Move, T{0});
            return true;
        }
    }
    return false;
}

}  // namespace tx

namespace AscendC {

#define TX_UNARY(Name)                                                                                 \
    template <typename T, bool isSetMask = true>                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count, TX_HERE) {   \
        tx::BeginCounted(#Name, tx::BITS<T>, count, isSetMask, here);                                  \
        tx::Reads(src);                                                                                \
        tx::Writes(dst);                                                                               \
        tx::Compute(tx::Op::Name);                                                                     \
    }                                                                                                  \
    template <typename T, bool isSetMask = true>                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, tx::Mask mask, uint8_t repeatTime, \
              const UnaryRepeatParams& params, TX_HERE) {                                              \
        tx::BeginMasked(#Name, tx::BITS<T>, mask, repeatTime, isSetMask, here);                        \
        tx::Reads(src, params.srcBlkStride, params.srcRepStride);                                      \
        tx::Writes(dst, params.dstBlkStride, params.dstRepStride);                                     \
        tx::Compute(tx::Op::Name);                                                                     \
    }

// With `readsDst`, the call also takes the old value of its destination.
#define TX_BINARY(Name, readsDst) TX_BINARY_THEN(Name, readsDst, tx::Compute(tx::Op::Name))
#define TX_BINARY_THEN(Name, readsDst, compute)                                                                        \
    template <typename T, bool isSetMask = true, typename U = T>                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, const int32_t& count, \
              TX_HERE) {                                                                                               \
        tx::BeginCounted(#Name, tx::WIDEST<T, U>, count, isSetMask, here);                                             \
        if (tx::Clears<tx::Op::Name>(dst, src0, src1)) return;                                                         \
        tx::Reads(src0);                                                                                               \
        tx::Reads(src1);                                                                                               \
        if (readsDst) tx::Reads(dst);                                                                                  \
        tx::Writes(dst);                                                                                               \
        compute;                                                                                                       \
    }                                                                                                                  \
    template <typename T, bool isSetMask = true, typename U = T>                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, tx::Mask mask,        \
              uint8_t repeatTime, const BinaryRepeatParams& params, TX_HERE) {                                         \
        tx::BeginMasked(#Name, tx::WIDEST<T, U>, mask, repeatTime, isSetMask, here);                                   \
        if (tx::Clears<tx::Op::Name>(dst, src0, src1, params)) return;                                                 \
        tx::Reads(src0, params.src0BlkStride, params.src0RepStride);                                                   \
        tx::Reads(src1, params.src1BlkStride, params.src1RepStride);                                                   \
        if (readsDst) tx::Reads(dst, params.dstBlkStride, params.dstRepStride);                                        \
        tx::Writes(dst, params.dstBlkStride, params.dstRepStride);                                                     \
        compute;                                                                                                       \
    }

#define TX_WITH_SCALAR(Name, op, readsDst)                                                                      \
    template <typename T, bool isSetMask = true, typename U = T, typename Scalar>                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Scalar& scalar, const int32_t& count, \
              TX_HERE) {                                                                                        \
        tx::BeginCounted(#Name, tx::WIDEST<T, U>, count, isSetMask, here);                                      \
        tx::Reads(src);                                                                                         \
        if (readsDst) tx::Reads(dst);                                                                           \
        tx::Writes(dst);                                                                                        \
        tx::ComputeWith(tx::Op::op, static_cast<U>(scalar));                                                    \
    }                                                                                                           \
    template <typename T, bool isSetMask = true, typename U = T, typename Scalar>                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Scalar& scalar, tx::Mask mask,        \
              uint8_t repeatTime, const UnaryRepeatParams& params, TX_HERE) {                                   \
        tx::BeginMasked(#Name, tx::WIDEST<T, U>, mask, repeatTime, isSetMask, here);                            \
        tx::Reads(src, params.srcBlkStride, params.srcRepStride);                                               \
        if (readsDst) tx::Reads(dst, params.dstBlkStride, params.dstRepStride);                                 \
        tx::Writes(dst, params.dstBlkStride, params.dstRepStride);                                              \
        tx::ComputeWith(tx::Op::op, static_cast<U>(scalar));                                                    \
    }

TX_UNARY(Abs)
TX_UNARY(Exp)
TX_UNARY(Ln)
TX_UNARY(Not)
TX_UNARY(Reciprocal)
TX_UNARY(Relu)
TX_UNARY(Rsqrt)
TX_UNARY(Sqrt)
TX_BINARY(Add, false)
TX_BINARY(AddRelu, false)
TX_BINARY(And, false)
TX_BINARY(Div, false)
TX_BINARY(FusedMulAdd, true)
TX_BINARY(Max, false)
TX_BINARY(Min, false)
TX_BINARY(Mul, false)
TX_BINARY(MulAddDst, true)
TX_BINARY(Or, false)
TX_BINARY(Sub, false)
TX_BINARY(SubRelu, false)
TX_WITH_SCALAR(Adds, Add, false)
TX_WITH_SCALAR(Axpy, Axpy, true)
TX_WITH_SCALAR(LeakyRelu, LeakyRelu, false)
TX_WITH_SCALAR(Maxs, Max, false)
TX_WITH_SCALAR(Mins, Min, false)
TX_WITH_SCALAR(Muls, Mul, false)
TX_WITH_SCALAR(ShiftLeft, ShiftLeft, false)
TX_WITH_SCALAR(ShiftRight, ShiftRight, false)

enum class RoundMode : uint8_t {
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC,
    CAST_ODD,
    CAST_HYBRID
};

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode, uint32_t count, TX_HERE) {
    tx::BeginCounted("Cast", tx::WIDEST<T, U>, count, true, here);
    tx::Reads(src);
    tx::Writes(dst);
    tx::ComputeCast<T, U>(static_cast<int64_t>(mode));
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode, tx::Mask mask,
          uint8_t repeatTime, const UnaryRepeatParams& params, TX_HERE) {
    tx::BeginMasked("Cast", tx::WIDEST<T, U>, mask, repeatTime, isSetMask, here);
    tx::Reads(src, params.srcBlkStride, params.srcRepStride);
    tx::Writes(dst, params.dstBlkStride, params.dstRepStride);
    tx::ComputeCast<T, U>(static_cast<int64_t>(mode));
}

template <typename T, bool isSetMask = true, typename Scalar>
void Duplicate(const LocalTensor<T>& dst, const Scalar& scalar, const int32_t& count, TX_HERE) {
    tx::BeginCounted("Duplicate", tx::BITS<T>, count, isSetMask, here);
    tx::Writes(dst);
    tx::ComputeWith(tx::Op::Move, static_cast<T>(scalar));
}

template <typename T, bool isSetMask = true, typename Scalar>
void Duplicate(const LocalTensor<T>& dst, const Scalar& scalar, tx::Mask mask, uint8_t repeatTime, uint16_t blockStride,
               uint8_t repeatStride, TX_HERE) {
    tx::BeginMasked("Duplicate", tx::BITS<T>, mask, repeatTime, isSetMask, here);
    tx::Writes(dst, blockStride, repeatStride);
    tx::ComputeWith(tx::Op::Move, static_cast<T>(scalar));
}

}  // namespace AscendC
