// Cast, with its rounding modes. A value that does not fit an integer type saturates.
#pragma once
#include "values.h"

namespace tx {

// In the order of AscendC::RoundMode.
enum class Rounding { None, Even, Floor, Ceil, Away, Truncate, Odd };

inline double Rounded(double value, Rounding mode) {
    switch (mode) {
        case Rounding::Floor:
            return __builtin_floor(value);
        case Rounding::Ceil:
            return __builtin_ceil(value);
        case Rounding::Away:
            return __builtin_copysign(__builtin_floor(__builtin_fabs(value) + 0.5), value);
        case Rounding::Truncate:
            return __builtin_trunc(value);
        case Rounding::Odd: {
            const double cut = __builtin_trunc(value);
            return cut == value || __builtin_trunc(cut / 2) * 2 != cut ? cut : cut + __builtin_copysign(1, value);
        }
        default:
            return __builtin_rint(value);
    }
}

// `value` rounded to the nearest numbers of a float type in the direction of `mode`.
inline double RoundedTo(Type type, double value, Rounding mode) {
    const int digits = type == Type::float16 ? 10 : type == Type::bfloat16 ? 7 : 23;
    const int64_t exponent = static_cast<int64_t>(__builtin_bit_cast(uint64_t, value) >> 52 & 0x7FF) - 1023;
    if (exponent == 1024) return value;
    const int64_t power = Most<int64_t>(exponent, type == Type::float16 ? -14 : -126) - digits;
    const double step = __builtin_bit_cast(double, static_cast<uint64_t>(power + 1023) << 52);
    const double result = Rounded(value / step, mode) * step, largest = type == Type::float16 ? 65504 : 0x1.FEp127;
    const bool inwards =
        mode == Rounding::Truncate || mode == Rounding::Odd || mode == (value > 0 ? Rounding::Floor : Rounding::Ceil);
    return inwards && type != Type::float32 && __builtin_fabs(result) > largest ? __builtin_copysign(largest, value)
                                                                                : result;
}

inline int64_t Saturated(Type type, int64_t value) {
    const bool isSigned = type == Type::int4 || (type <= Type::int64 && static_cast<int>(type) % 2);
    if (BitsOf(type) == 64) return isSigned ? value : Most<int64_t>(value, 0);
    const int64_t high = (int64_t{1} << (BitsOf(type) - isSigned)) - 1;
    return Least(Most(value, isSigned ? -high - 1 : 0), high);
}

TX_ARITHMETIC(Cast, Lanewise) {
    const Values &source = c.sources[0], &target = c.targets[0];
    const auto mode = static_cast<Rounding>(c.parameters[0]);
    const int64_t count = Least(source.Count(), target.Count());
    if (!IsFloat(target.type)) {
        int64_t* results = scratch.Take<int64_t>(target.Count());
        if (IsFloat(source.type)) {
            // wasm's conversion saturates, and gives 0 for a NaN.
            Transform(results, source.Floats(), count, [&](float value) {
                return Saturated(target.type, __builtin_wasm_trunc_saturate_s_i64_f64(Rounded(value, mode)));
            });
        } else {
            Transform(results, source.Integers(), count, [&](int64_t value) { return Saturated(target.type, value); });
        }
        return target.Store(results);
    }
    const bool toNearest = mode == Rounding::None || mode == Rounding::Even;
    if (source.type == target.type) {  // this rounds to a whole number
        float* results = target.FloatResults();
        Transform(results, source.Floats(), count,
                  [&](float value) { return mode == Rounding::None ? value : Rounded(value, mode); });
        return target.Store(results);
    }
    if (IsFloat(source.type) && (toNearest || source.Width() < target.Width()) && count == target.Count()) {
        return target.Store(source.Floats());
    }
    float* results = target.FloatResults();
    const auto round = [&](double value) { return RoundedTo(target.type, value, mode); };
    IsFloat(source.type) ? Transform(results, source.Floats(), count, round)
                         : Transform(results, source.Integers(), count, round);
    target.Store(results);
}

}  // namespace tx
