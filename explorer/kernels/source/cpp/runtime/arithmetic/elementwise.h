// Arithmetic lane by lane.
#pragma once
#include "functions.h"
#include "values.h"

namespace tx {

template <typename Number>
Number* NumbersOf(const Values& values) {
    if constexpr (sizeof(Number) == sizeof(float)) {
        return values.Floats();
    } else if constexpr (__is_same(Number, double)) {
        return values.Doubles();
    } else {
        return reinterpret_cast<Number*>(values.Integers());
    }
}

// result = function(a, b, c): the sources in their order, and then the scalar. Those that are missing are 0.
template <typename Number, typename Function>
void EachLane(Computation& c, Number* __restrict results, Function function) {
    const int64_t count = c.targets[0].Count();
    const Number* inputs[3] = {};
    for (int i = 0; i < Least(c.sourceCount, 3); ++i) {
        if (c.sources[i].Count() < count) return;
        inputs[i] = NumbersOf<Number>(c.sources[i]);
    }
    const Number scalar = c.scalar.isGiven ? *NumbersOf<Number>(c.scalar.AsValues()) : 0, zero = 0;
    const Number* __restrict first = inputs[0], * __restrict second = inputs[1], * __restrict third = inputs[2];
    if (c.sourceCount == 0) {
        for (int64_t i = 0; i < count; ++i) results[i] = function(scalar, zero, zero);
    } else if (c.sourceCount == 1) {
        for (int64_t i = 0; i < count; ++i) results[i] = function(first[i], scalar, zero);
    } else if (c.sourceCount == 2) {
        for (int64_t i = 0; i < count; ++i) results[i] = function(first[i], second[i], scalar);
    } else {
        for (int64_t i = 0; i < count; ++i) results[i] = function(first[i], second[i], third[i]);
    }
    c.targets[0].Store(results);
}

template <typename Function>
void EachInteger(Computation& c, Function function) {
    EachLane(c, scratch.Take<int64_t>(c.targets[0].Count()), function);
}

template <typename Function>
void EachFloat(Computation& c, Function function) {
    if (IsFloat(c.targets[0].type)) EachLane(c, c.targets[0].FloatResults(), function);
}

// These types are rare, so all operations share one loop.
template <typename Number>
TX_SHARED void EachWide(Computation& c, Number (*function)(Number, Number, Number)) {
    EachLane(c, scratch.Take<Number>(c.targets[0].Count()), function);
}

template <typename Function>
void EachNumber(Computation& c, Function function) {
    const Values& target = c.targets[0];
    if (target.type == Type::float64) return EachWide<double>(c, function);
    if (target.type == Type::uint64) return EachWide<uint64_t>(c, function);
    IsFloat(target.type) ? EachFloat(c, function) : EachInteger(c, function);
}

// Bit operations see a float as the unsigned integer of its width.
inline void AsBits(Computation& c) {
    const auto unsignedType = [](Values& values) {
        if (IsFloat(values.type))
            values.type = values.Width() == 2 ? Type::uint16 : values.Width() == 4 ? Type::uint32 : Type::uint64;
    };
    unsignedType(c.targets[0]);
    for (int i = 0; i < c.sourceCount; ++i) unsignedType(c.sources[i]);
}

#define TX_NUMBERS(op, expression)                                               \
    TX_ARITHMETIC(op, Lanewise) {                                                \
        const auto function = [](auto a, auto b, auto d) { return expression; }; \
        EachNumber(c, function);                                                 \
    }
#define TX_FLOATS(op, expression)                                                               \
    TX_ARITHMETIC(op, Lanewise) {                                                               \
        EachFloat(c, [](float a, float b, float d) { return static_cast<float>(expression); }); \
    }
#define TX_BITS(op, expression)                                                   \
    TX_ARITHMETIC(op, Lanewise) {                                                 \
        AsBits(c);                                                                \
        EachInteger(c, [](int64_t a, int64_t b, int64_t) { return expression; }); \
    }

// A NaN wins, as on the device.
inline float Larger(float a, float b) { return __builtin_wasm_max_f32(a, b); }
inline float Smaller(float a, float b) { return __builtin_wasm_min_f32(a, b); }
inline int64_t Larger(int64_t a, int64_t b) { return Most(a, b); }
inline int64_t Smaller(int64_t a, int64_t b) { return Least(a, b); }
inline double Larger(double a, double b) { return __builtin_wasm_max_f64(a, b); }
inline double Smaller(double a, double b) { return __builtin_wasm_min_f64(a, b); }
inline uint64_t Larger(uint64_t a, uint64_t b) { return Most(a, b); }
inline uint64_t Smaller(uint64_t a, uint64_t b) { return Least(a, b); }
inline double Magnitude(double a) { return __builtin_fabs(a); }
inline uint64_t Magnitude(uint64_t a) { return a; }
inline float Magnitude(float a) { return __builtin_fabsf(a); }
inline int64_t Magnitude(int64_t a) { return a < 0 ? -a : a; }
inline double Quotient(double a, double b) { return a / b; }
inline uint64_t Quotient(uint64_t a, uint64_t b) { return b == 0 ? ~b : a / b; }
inline float Quotient(float a, float b) { return a / b; }
inline int64_t Quotient(int64_t a, int64_t b) { return b == 0 ? -1 : b == -1 ? -a : a / b; }

TX_NUMBERS(Abs, Magnitude(a))
TX_NUMBERS(Add, a + b)
TX_NUMBERS(Sub, a - b)
TX_NUMBERS(Mul, a* b)
TX_NUMBERS(Div, Quotient(a, b))
TX_NUMBERS(Max, Larger(a, b))
TX_NUMBERS(Min, Smaller(a, b))
TX_NUMBERS(Relu, Larger(a, decltype(a){0}))
TX_NUMBERS(AddRelu, Larger(a + b, decltype(a){0}))
TX_NUMBERS(SubRelu, Larger(a - b, decltype(a){0}))
// In these three, the old value of the destination is the last source before the scalar.
TX_NUMBERS(FusedMulAdd, a* d + b)
TX_NUMBERS(MulAddDst, a* b + d)
TX_NUMBERS(Axpy, a* d + b)
TX_FLOATS(Exp, ExpOf(a))
TX_FLOATS(Ln, LogOf(a))
TX_FLOATS(Reciprocal, 1 / a)
TX_FLOATS(Rsqrt, 1 / __builtin_sqrtf(a))
TX_FLOATS(Sqrt, __builtin_sqrtf(a))
TX_FLOATS(LeakyRelu, a < 0 ? a * b : a)
TX_BITS(Not, ~a)
TX_BITS(And, a& b)
TX_BITS(Or, a | b)
TX_BITS(ShiftLeft, b < 0 || b > 63 ? 0 : static_cast<int64_t>(static_cast<uint64_t>(a) << b))

TX_ARITHMETIC(ShiftRight, Lanewise) {
    AsBits(c);
    const bool isUnsigned = c.targets[0].type == Type::uint64;
    EachInteger(c, [=](int64_t a, int64_t b, int64_t) -> int64_t {
        if (b < 0 || b > 63) return isUnsigned ? 0 : a >> 63;
        return isUnsigned ? static_cast<int64_t>(static_cast<uint64_t>(a) >> b) : a >> b;
    });
}

// The source as it is, or else the scalar in every lane.
TX_ARITHMETIC(Move, Lanewise) {
    const Values& target = c.targets[0];
    if (c.sourceCount)
        return static_cast<void>(
            __builtin_memcpy(target.bytes, c.sources[0].bytes, Least(target.size, c.sources[0].size)));
    uint64_t word = c.scalar.bits;
    for (int64_t bits = 8 * target.Width(); bits < 64; bits *= 2)
        word = (word & ((uint64_t{1} << bits) - 1)) | word << bits;
    // Scratch memory has room to round the size up.
    for (int64_t i = 0; i < CeilDiv(target.size, 8); ++i) target.As<uint64_t>()[i] = word;
}

}  // namespace tx
