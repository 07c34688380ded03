// Elementary functions in double, accurate far beyond float. The runtime has no libm.
#pragma once
#include <stdint.h>

namespace tx {

constexpr double LN2 = 0.693147180559945309417;

// For an integer `power` in -1022..1023.
inline double PowerOfTwo(double power) {
    return __builtin_bit_cast(double, __builtin_bit_cast(uint64_t, power + 0x1p52 + 1023) << 52);
}

inline double ExpOf(double x) {
    const double bounded = x < -700 ? -700 : x > 700 ? 700 : x;
    const double power = __builtin_rint(bounded / LN2), rest = bounded - power * LN2;
    double sum = 1;
#pragma unroll
    for (int term = 11; term > 0; --term) sum = 1 + sum * rest * (1.0 / term);
    return x > 700 ? __builtin_inf() : sum * PowerOfTwo(power);
}

// ln x = 2 atanh((m - 1) / (m + 1)) + e ln 2, with m near 1.
inline double LogOf(double x) {
    if (!(x > 0) || x == __builtin_inf()) return x == 0 ? -__builtin_inf() : x < 0 ? __builtin_nan("") : x;
    const int exponent = static_cast<int>(__builtin_bit_cast(uint64_t, x * 1.4142135623730951) >> 52) - 1023;
    const double mantissa = x * PowerOfTwo(-exponent), ratio = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
#pragma unroll
    for (int term = 17; term > 0; term -= 2) sum = 1.0 / term + sum * ratio * ratio;
    return 2 * ratio * sum + exponent * LN2;
}

}  // namespace tx
