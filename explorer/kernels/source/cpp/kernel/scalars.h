// Arithmetic on the scalar pipe.
#pragma once
#include <cmath>
#include <cstdlib>
#include <limits>

#include "elementwise.h"

// The device's compiler has these two built in. The empty pack lets an operator's own template of the same name win.
template <typename T, typename U, typename... None>
constexpr std::common_type_t<T, U> min(T first, U second, None...) {
    return second < first ? second : first;
}

template <typename T, typename U, typename... None>
constexpr std::common_type_t<T, U> max(T first, U second, None...) {
    return first < second ? second : first;
}

namespace tx {

inline double RoundToInteger(double value, AscendC::RoundMode mode) {
    switch (mode) {
        case AscendC::RoundMode::CAST_FLOOR:
            return __builtin_floor(value);
        case AscendC::RoundMode::CAST_CEIL:
            return __builtin_ceil(value);
        case AscendC::RoundMode::CAST_TRUNC:
            return __builtin_trunc(value);
        case AscendC::RoundMode::CAST_ROUND:
            return __builtin_trunc(value + __builtin_copysign(0.5, value));
        default:
            return __builtin_rint(value);
    }
}

}  // namespace tx

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t value, uint32_t unit) { return (value + unit - 1) / unit; }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }
constexpr int32_t CeilDivision(int32_t value, int32_t unit) { return unit ? (value + unit - 1) / unit : 0; }

template <typename T, typename U, typename... None,
          typename = std::enable_if_t<std::is_integral_v<T> && std::is_integral_v<U>>>
constexpr auto Ceil(T value, U unit, None...) {
    return unit ? (value + unit - 1) / unit : 0;
}

template <typename T>
constexpr float ToFloat(const T& value) {
    return static_cast<float>(value);
}
inline bfloat16_t ToBfloat16(float value) { return value; }
inline bfloat16_t Cast(float value) { return value; }
inline float Cast(bfloat16_t value) { return value; }

template <typename T, typename U, RoundMode mode>
U ScalarCast(T value) {
    if constexpr (std::is_integral_v<U>) {
        const double low = std::numeric_limits<U>::min(), high = std::numeric_limits<U>::max();
        return value != value ? 0 : static_cast<U>(::min(::max(tx::RoundToInteger(value, mode), low), high));
    }
    return static_cast<U>(value);
}
template <typename T, typename U, RoundMode mode>
U Cast(T value) {
    return ScalarCast<T, U, mode>(value);
}

template <typename T>
uint64_t GetScalarBitcodeValue(T value) {
    return tx::ToBits(value);
}
template <typename T, typename U>
U GetScalarBitcodeValue(T value) {
    return tx::FromBits<U>(tx::ToBits(value));
}

// Each of these has a newer and an older name.
#define TX_BIT_COUNTS(Count, First, Leading)               \
    template <int bit>                                     \
    int64_t Count(uint64_t value) {                        \
        return __builtin_popcountll(bit ? value : ~value); \
    }                                                      \
    template <int bit>                                     \
    int64_t First(uint64_t value) {                        \
        return __builtin_ffsll(bit ? value : ~value) - 1;  \
    }                                                      \
    inline int64_t Leading(uint64_t value) { return value ? __builtin_clzll(value) : 64; }
TX_BIT_COUNTS(GetBitCount, GetSFFValue, CountLeadingZero)
TX_BIT_COUNTS(ScalarGetCountOfValue, ScalarGetSFFValue, ScalarCountLeadingZero)

inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

}  // namespace AscendC
