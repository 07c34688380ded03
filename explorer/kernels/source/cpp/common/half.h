// float16 as bits. Both directions let the float unit do the rounding, by scaling with a power of two.
#pragma once
#include <stdint.h>

namespace tx {

inline float HalfToFloat(uint32_t bits) {
    const uint32_t sign = (bits & 0x8000) << 16, rest = (bits & 0x7FFF) << 13;
    const uint32_t scaled = __builtin_bit_cast(uint32_t, __builtin_bit_cast(float, rest) * 0x1p112f);
    return __builtin_bit_cast(float, sign | (rest >= 0x7C00 << 13 ? rest | 0x7F800000 : scaled));
}

// To the nearest, ties to even.
inline uint16_t FloatToHalf(float value) {
    const uint32_t bits = __builtin_bit_cast(uint32_t, value), sign = bits >> 16 & 0x8000, rest = bits & 0x7FFFFFFF;
    constexpr uint32_t INFINITE = 0x7F800000, TOO_LARGE = 0x47800000, LEAST_NORMAL = 0x38800000;
    const uint32_t tiny = __builtin_bit_cast(uint32_t, __builtin_bit_cast(float, rest) + 0.5f) - 0x3F000000;
    const uint32_t normal = (rest - (112u << 23) + 0xFFF + (rest >> 13 & 1)) >> 13;
    return sign | (rest > INFINITE ? 0x7E00 : rest >= TOO_LARGE ? 0x7C00 : rest < LEAST_NORMAL ? tiny : normal);
}

}  // namespace tx
