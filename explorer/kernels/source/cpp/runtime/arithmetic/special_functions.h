// Further functions in double, for arguments that a float can hold. Each is accurate to float.
#pragma once
#include "functions.h"
#include "values.h"

namespace tx {

constexpr double PI = 3.14159265358979323846, INFINITE = __builtin_inf(), NOT_A_NUMBER = __builtin_nan("");

TX_SHARED inline double ExpMinusOne(double x) {
    return __builtin_fabs(x) < 0.01 ? x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5)))) : ExpOf(x) - 1;
}

inline double LogOfOnePlus(double x) { return __builtin_fabs(x) < 1e-5 ? x * (1 - x / 2) : LogOf(1 + x); }

inline double TanhOf(double x) {
    const double less = ExpMinusOne(-2 * __builtin_fabs(x));
    return __builtin_copysign(less / (2 + less), x);
}

inline double AsinhOf(double x) {
    const double size = __builtin_fabs(x);
    return size < 1e-5 ? x : __builtin_copysign(LogOf(size + __builtin_sqrt(x * x + 1)), x);
}

// x / 2 pi, less a whole number. The factor comes in parts of 24 bits, so that each product with a float is exact.
TX_SHARED inline double TurnsOf(double x) {
    constexpr double PARTS[] = {0x28BE60p-24,  0xDB9391p-48,  0x054A7Fp-72,  0x09D5F4p-96,
                                0x7D4D37p-120, 0x7036D8p-144, 0xA5664Fp-168, 0x10E410p-192};
    double turns = 0;
    for (const double part : PARTS) {
        turns += x * part - __builtin_rint(x * part);
        turns -= __builtin_rint(turns);
    }
    return turns;
}

TX_SHARED inline double SineOfTurns(double turns) {
    const double halves = __builtin_rint(2 * turns), x = 2 * PI * (turns - halves / 2);
    double sum = 1;
#pragma unroll
    for (int term = 17; term > 1; term -= 2) sum = 1 - sum * x * x * (1.0 / (term * (term - 1)));
    return __builtin_rint(halves / 2) * 2 == halves ? x * sum : -x * sum;
}

// Halving the angle twice makes the series short.
TX_SHARED inline double AtanOf(double x) {
    if (__builtin_fabs(x) > 1) return __builtin_copysign(PI / 2, x) - AtanOf(1 / x);
    for (int i = 0; i < 2; ++i) x /= 1 + __builtin_sqrt(1 + x * x);
    double sum = 0;
#pragma unroll
    for (int term = 17; term > 0; term -= 2) sum = 1.0 / term - sum * x * x;
    return 4 * x * sum;
}

// Below this, erf comes from its series. Above it, erfc comes from its continued fraction.
constexpr double ERF_SERIES_LIMIT = 2, ROOT_OF_PI = 1.77245385090551602730;

inline double ErfcOf(double x);

TX_SHARED inline double ErfOf(double x) {
    if (__builtin_fabs(x) >= ERF_SERIES_LIMIT) return __builtin_copysign(1 - ErfcOf(__builtin_fabs(x)), x);
    double sum = 1;
#pragma unroll
    for (int term = 61; term > 1; term -= 2) sum = 1 + sum * x * x * (2.0 / term);
    return 2 / ROOT_OF_PI * x * sum * ExpOf(-x * x);
}

inline double ErfcOf(double x) {
    if (!(x >= ERF_SERIES_LIMIT)) return 1 - ErfOf(x);
    double fraction = x;
    for (int term = 30; term > 0; --term) fraction = x + term / 2.0 / fraction;
    return ExpOf(-x * x) / (ROOT_OF_PI * fraction);
}

// Both step up to this argument, from which Stirling's series is accurate, and reflect a negative one.
constexpr double STIRLING_START = 16;

inline double LogGammaOf(double x) {
    if (__builtin_isinf(x)) return INFINITE;
    if (x == 1 || x == 2) return 0;
    if (x < 0) return LogOf(PI / __builtin_fabs(SineOfTurns(x / 2))) - LogGammaOf(1 - x);
    double product = 1;
    for (; x < STIRLING_START; ++x) product *= x;
    const double r = 1 / (x * x), series = (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r / 1680))) / x;
    return (x - 0.5) * LogOf(x) - x + 0.91893853320467274178 + series - LogOf(product);
}

inline double DigammaOf(double x) {
    if (x < 0 && x == __builtin_rint(x)) return NOT_A_NUMBER;
    if (x < 0) return DigammaOf(1 - x) - PI * SineOfTurns(x / 2 + 0.25) / SineOfTurns(x / 2);
    double steps = 0;
    for (; x < STIRLING_START; ++x) steps += 1 / x;
    const double r = 1 / (x * x);
    return LogOf(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r / 240))) - steps;
}

inline double PowerOf(double base, double exponent) {
    if (exponent == 0 || base == 1 || (base == -1 && __builtin_isinf(exponent))) return 1;
    const bool isWhole = __builtin_rint(exponent) == exponent;
    if (base < 0 && base != -INFINITE && !isWhole) return NOT_A_NUMBER;
    const double size = ExpOf(exponent * LogOf(__builtin_fabs(base)));
    return isWhole && __builtin_rint(exponent / 2) * 2 != exponent ? __builtin_copysign(size, base) : size;
}

// With the sign of `x`. Each round takes away at most 24 bits of the quotient, which keeps it exact.
inline double RemainderOf(double x, double divisor) {
    const double unit = __builtin_fabs(divisor);
    double rest = __builtin_fabs(x);
    if (!(rest < INFINITE && unit > 0)) return NOT_A_NUMBER;
    while (rest >= unit) {
        double multiple = unit;
        while (multiple * 0x1p24 <= rest) multiple *= 0x1p24;
        rest -= __builtin_floor(rest / multiple) * multiple;
    }
    return __builtin_copysign(rest, x);
}

}  // namespace tx
