// The high-level functions and the fused calls. They work in double, and round once.
#pragma once
#include "casts.h"
#include "elements.h"
#include "special_functions.h"

namespace tx {

// The arguments of a function: the sources, and then the scalar. Those that are missing are 0.
template <typename Number>
struct Arguments {
    const Number* values[3];
    int64_t steps[3] = {};

    // The first parameter says that the scalar comes before the only source.
    template <typename Read>
    Arguments(const Computation& c, Read read) {
        static const Number ZERO = 0;
        for (int i = 0; i < 3; ++i) {
            const int number = c.parameters[0] && i < 2 ? 1 - i : i;
            steps[i] = number < c.sourceCount && c.sources[number].Count() >= c.targets[0].Count();
            const bool isScalar = number == c.sourceCount && c.scalar.isGiven;
            values[i] = steps[i] ? read(c.sources[number]) : isScalar ? read(c.scalar.AsValues()) : &ZERO;
        }
    }
    Number At(int number, int64_t lane) const { return values[number][lane * steps[number]]; }
};

TX_SHARED inline void EachReal(Computation& c, double (*function)(double, double, double)) {
    const Values& target = c.targets[0];
    const Arguments<double> arguments(c, [](const Values& values) { return values.Doubles(); });
    const auto fill = [&](auto* results, auto convert) {
        for (int64_t i = 0, count = target.Count(); i < count; ++i)
            results[i] = convert(function(arguments.At(0, i), arguments.At(1, i), arguments.At(2, i)));
        return results;
    };
    const auto same = [](double value) { return value; };
    if (target.type == Type::float64) {
        fill(target.As<double>(), same);
    } else if (IsFloat(target.type)) {
        target.Store(fill(target.FloatResults(), same));
    } else {
        target.Store(fill(scratch.Take<int64_t>(target.Count()), [&](double value) {
            return Saturated(target.type, __builtin_wasm_trunc_saturate_s_i64_f64(__builtin_rint(value)));
        }));
    }
}

TX_SHARED inline void EachWhole(Computation& c, int64_t (*function)(int64_t, int64_t)) {
    const Arguments<int64_t> arguments(c, [](const Values& values) { return values.Integers(); });
    const int64_t count = c.targets[0].Count();
    int64_t* results = scratch.Take<int64_t>(count);
    for (int64_t i = 0; i < count; ++i) results[i] = function(arguments.At(0, i), arguments.At(1, i));
    c.targets[0].Store(results);
}

inline double Rectified(double x) { return x < 0 ? 0 : x; }
TX_SHARED inline double SigmoidOf(double x) { return 1 / (1 + ExpOf(-x)); }
// The manual defines Gelu by its approximation with tanh.
inline double GeluOf(double x) { return x * SigmoidOf(1.5957691216057308 * (x + 0.044715 * x * x * x)); }

inline double FasterGeluV2Of(double x) {
    const double distance = Least(0.7071 * __builtin_fabs(x), 1.769) - 1.769;
    return x * (0.5 + __builtin_copysign(0.5 - 0.1444 * distance * distance, x));
}

inline int64_t WholePower(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    int64_t result = 1;
    for (uint64_t rest = exponent; rest; rest /= 2, base *= base) result *= rest % 2 ? base : 1;
    return result;
}

#define TX_REAL(op, expression)                                                         \
    TX_ARITHMETIC(op, Lanewise) {                                                       \
        EachReal(c, [](double a, double b, double d) -> double { return expression; }); \
    }

TX_REAL(Acos, 2 * AtanOf(__builtin_sqrt((1 - a) / (1 + a))))
TX_REAL(Acosh, a < 1 ? NOT_A_NUMBER : LogOf(a + __builtin_sqrt(a * a - 1)))
TX_REAL(Asin, AtanOf(a / __builtin_sqrt(1 - a * a)))
TX_REAL(Asinh, AsinhOf(a))
TX_REAL(Atan, AtanOf(a))
TX_REAL(Atanh, (LogOfOnePlus(a) - LogOfOnePlus(-a)) / 2)
TX_REAL(Ceil, __builtin_ceil(a))
TX_REAL(Cos, SineOfTurns(TurnsOf(a) + 0.25))
TX_REAL(Cosh, (ExpOf(a) + ExpOf(-a)) / 2)
TX_REAL(Digamma, DigammaOf(a))
TX_REAL(Erf, ErfOf(a))
TX_REAL(Erfc, ErfcOf(a))
TX_REAL(FasterGelu, a* SigmoidOf(1.702 * a))
TX_REAL(FasterGeluV2, FasterGeluV2Of(a))
TX_REAL(Floor, __builtin_floor(a))
TX_REAL(Fmod, RemainderOf(a, b))
TX_REAL(Frac, a - __builtin_trunc(a))
TX_REAL(GeGLU, a* GeluOf(b))
TX_REAL(Gelu, GeluOf(a))
TX_REAL(Hypot, __builtin_isinf(a) || __builtin_isinf(b) ? INFINITE : __builtin_sqrt(a * a + b * b))
TX_REAL(Lgamma, LogGammaOf(a))
TX_REAL(Log10, LogOf(a) / 2.302585092994045684)
TX_REAL(Log2, LogOf(a) / LN2)
TX_REAL(ReGlu, a* Rectified(b))
TX_REAL(Round, __builtin_rint(a))
TX_REAL(Sigmoid, SigmoidOf(a))
TX_REAL(Sign, (a > 0) - (a < 0))
TX_REAL(Silu, a* SigmoidOf(a))
TX_REAL(Sin, SineOfTurns(TurnsOf(a)))
TX_REAL(Sinh, (ExpMinusOne(a) - ExpMinusOne(-a)) / 2)
TX_REAL(SwiGLU, a * b * SigmoidOf(d * b))
TX_REAL(Swish, a* SigmoidOf(b* a))
TX_REAL(Tan, SineOfTurns(TurnsOf(a)) / SineOfTurns(TurnsOf(a) + 0.25))
TX_REAL(Tanh, TanhOf(a))
TX_REAL(Trunc, __builtin_trunc(a))

TX_REAL(AddDeqRelu, Rectified((a + b) * d))
TX_REAL(AddReluCast, Rectified(a + b))
TX_REAL(Dequantise, a* b)
TX_REAL(FusedMulAddRelu, Rectified(a* d + b))
TX_REAL(MulAddRelu, Rectified(a* d + b))
TX_REAL(MulCast, a* b)
TX_REAL(SubReluCast, Rectified(a - b))

TX_ARITHMETIC(Power, Lanewise) {
    IsFloat(c.targets[0].type) ? EachReal(c, [](double a, double b, double) { return PowerOf(a, b); })
                               : EachWhole(c, WholePower);
}

TX_ARITHMETIC(Xor, Lanewise) {
    if (!IsFloat(c.targets[0].type)) EachWhole(c, [](int64_t a, int64_t b) { return a ^ b; });
}

}  // namespace tx
