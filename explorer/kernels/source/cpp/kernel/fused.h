// Elementwise calls that do several steps at once, and the scale of those that dequantise.
#pragma once
#include "elementwise.h"

namespace AscendC {

TX_BINARY_THEN(AddDeqRelu, false, tx::ComputeWith(tx::Op::AddDeqRelu, tx::deqScale))
TX_BINARY(AddReluCast, false)
TX_BINARY(FusedMulAddRelu, true)
TX_BINARY(MulAddRelu, true)
TX_BINARY(MulCast, false)
TX_BINARY(SubReluCast, false)

// A call may also name both of its types. `Given` keeps these forms out of the way when it does not.
#define TX_BOTH_TYPES template <typename T, typename U, bool isSetMask = true>
#define TX_NAMED_SOURCE const tx::Given<LocalTensor<U>>&
#define TX_WITH_BOTH_TYPES(Name, Second, Params)                                                                     \
    TX_BOTH_TYPES void Name(const LocalTensor<T>& dst, TX_NAMED_SOURCE src, Second second, int32_t count, TX_HERE) { \
        Name<T, isSetMask>(dst, src, second, count, here);                                                           \
    }                                                                                                                \
    TX_BOTH_TYPES void Name(const LocalTensor<T>& dst, TX_NAMED_SOURCE src, Second second, tx::Mask mask,            \
                            uint8_t repeatTime, const Params& params, TX_HERE) {                                     \
        Name<T, isSetMask>(dst, src, second, mask, repeatTime, params, here);                                        \
    }
TX_WITH_BOTH_TYPES(AddReluCast, TX_NAMED_SOURCE, BinaryRepeatParams)
TX_WITH_BOTH_TYPES(Axpy, tx::Given<U>, UnaryRepeatParams)
TX_WITH_BOTH_TYPES(MulAddDst, TX_NAMED_SOURCE, BinaryRepeatParams)
TX_WITH_BOTH_TYPES(MulCast, TX_NAMED_SOURCE, BinaryRepeatParams)
TX_WITH_BOTH_TYPES(SubReluCast, TX_NAMED_SOURCE, BinaryRepeatParams)

inline void SetDeqScale(half scale) { tx::deqScale = scale; }
// Only CastDequant uses this form, and that call is not modelled.
inline void SetDeqScale(float scale, int16_t offset, bool signMode) {}

}  // namespace AscendC
