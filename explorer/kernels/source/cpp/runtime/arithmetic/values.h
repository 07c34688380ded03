// What a function of arithmetic works on: each operand's elements as one flat array, in their order.
#pragma once
#include "../../common/half.h"
#include "../../common/operations.h"
#include "../operands.h"

namespace tx {

// For a function with loops and many callers. Copies of it would only make the runtime slow to build.
#define TX_SHARED [[gnu::noinline]]

constexpr bool IsFloat(Type type) { return type >= Type::float16 && type <= Type::float64; }

inline float BfloatToFloat(uint16_t bits) { return __builtin_bit_cast(float, uint32_t{bits} << 16); }

inline uint16_t FloatToBfloat(float value) {
    const uint32_t bits = __builtin_bit_cast(uint32_t, value);
    return value != value ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// Calls visit with a null pointer to the C++ type of an integer type.
template <typename Visit>
void WithInteger(Type type, Visit visit) {
    switch (type) {
        case Type::int8:
            return visit(static_cast<int8_t*>(nullptr));
        case Type::uint16:
            return visit(static_cast<uint16_t*>(nullptr));
        case Type::int16:
            return visit(static_cast<int16_t*>(nullptr));
        case Type::uint32:
            return visit(static_cast<uint32_t*>(nullptr));
        case Type::int32:
            return visit(static_cast<int32_t*>(nullptr));
        case Type::uint64:
        case Type::int64:
            return visit(static_cast<int64_t*>(nullptr));
        default:
            return visit(static_cast<uint8_t*>(nullptr));
    }
}

template <typename To, typename From, typename Convert>
void Transform(To* __restrict target, const From* __restrict source, int64_t count, Convert convert) {
    for (int64_t i = 0; i < count; ++i) target[i] = convert(source[i]);
}

// `states` has an entry per byte. It is null where the rule of the operation does not need it.
// Arithmetic is done in float or in int64_t, and rounded or cut to the type when it is stored.
struct Values {
    Type type;
    uint8_t *bytes, *states;
    int64_t size;

    int64_t Count() const { return size * 8 / BitsOf(type); }
    int64_t Width() const { return BytesOf(type, 1); }
    template <typename T>
    T* As() const {
        return reinterpret_cast<T*>(bytes);
    }

    // The elements as float. Do not write to the result.
    TX_SHARED float* Floats() const {
        if (type == Type::float32) return As<float>();
        const int64_t count = Count();
        float* floats = scratch.Take<float>(count);
        if (type == Type::float16) {
            Transform(floats, As<uint16_t>(), count, HalfToFloat);
        } else if (type == Type::bfloat16) {
            Transform(floats, As<uint16_t>(), count, BfloatToFloat);
        } else if (type == Type::float64) {
            Transform(floats, As<double>(), count, [](double value) { return value; });
        } else {
            Transform(floats, Integers(), count, [](int64_t value) { return value; });
        }
        return floats;
    }

    // For an integer type.
    TX_SHARED int64_t* Integers() const {
        const int64_t count = Count();
        int64_t* integers = scratch.Take<int64_t>(count);
        if (type == Type::int4 || type == Type::bit) {
            for (int64_t i = 0; i < count; ++i) {
                integers[i] = type == Type::bit ? bytes[i / 8] >> i % 8 & 1
                                                : static_cast<int8_t>(bytes[i / 2] << (i % 2 ? 0 : 4)) >> 4;
            }
            return integers;
        }
        WithInteger(type, [&]<typename T>(T*) { Transform(integers, As<T>(), count, [](T value) { return value; }); });
        return integers;
    }

    TX_SHARED double* Doubles() const {
        if (type == Type::float64) return As<double>();
        double* doubles = scratch.Take<double>(Count());
        const auto widen = [](auto value) { return static_cast<double>(value); };
        IsFloat(type) ? Transform(doubles, Floats(), Count(), widen) : Transform(doubles, Integers(), Count(), widen);
        return doubles;
    }

    // Room for Count() results, to be passed to Store.
    float* FloatResults() const { return type == Type::float32 ? As<float>() : scratch.Take<float>(Count()); }

    // For a float type.
    TX_SHARED void Store(const float* floats) const {
        if (type == Type::float16) {
            Transform(As<uint16_t>(), floats, Count(), FloatToHalf);
        } else if (type == Type::bfloat16) {
            Transform(As<uint16_t>(), floats, Count(), FloatToBfloat);
        } else if (type == Type::float64) {
            Transform(As<double>(), floats, Count(), [](float value) { return value; });
        } else if (floats != As<float>()) {
            __builtin_memcpy(bytes, floats, size);
        }
    }

    // For float64 and uint64.
    void Store(const double* doubles) const { __builtin_memcpy(bytes, doubles, size); }
    void Store(const uint64_t* integers) const { Store(reinterpret_cast<const int64_t*>(integers)); }

    // For an integer type.
    TX_SHARED void Store(const int64_t* integers) const {
        if (type == Type::int4) {
            for (int64_t i = 0; i < size; ++i) bytes[i] = (integers[2 * i] & 15) | integers[2 * i + 1] << 4;
            return;
        }
        WithInteger(
            type, [&]<typename T>(T*) { Transform(As<T>(), integers, Count(), [](int64_t value) { return value; }); });
    }
};

// A scalar argument, as the bits of an element.
struct Scalar {
    bool isGiven;
    Type type;
    uint64_t bits;

    Values AsValues() const {
        return {type, reinterpret_cast<uint8_t*>(const_cast<uint64_t*>(&bits)), nullptr, BytesOf(type, 1)};
    }
    float Float() const { return *AsValues().Floats(); }
    int64_t Integer() const { return *AsValues().Integers(); }
};

// Targets start with the contents that they have in memory only under Rule::Custom. Scratch operands are left out.
struct Computation {
    Values sources[MOST_OPERANDS], targets[MOST_OPERANDS];
    int sourceCount, targetCount;
    Scalar scalar;
    int64_t parameters[4];
};

// How the states of the targets follow from those of the sources.
enum class Rule {
    // Element i of each target comes from element i of each source.
    Lanewise,
    // The first source is cut into groups, as the first parameter says, and each gives an equal part of each target.
    Fold,
    // Every element of the targets may depend on every element of the sources.
    Whole,
    // The function gets `states` in all operands, and sets those of the targets. An undefined source need not make
    // the result undefined.
    Custom,
};

struct Arithmetic {
    Rule rule;
    void (*compute)(Computation&);
};

inline Arithmetic arithmetic[static_cast<int>(Op::Count)];

// At namespace scope: TX_ARITHMETIC(Sum, Fold) { ...uses `c`... }
#define TX_ARITHMETIC(op, rule)                                                                           \
    inline void Compute##op(Computation& c);                                                              \
    inline const bool has##op = (arithmetic[static_cast<int>(Op::op)] = {Rule::rule, Compute##op}, true); \
    inline void Compute##op(Computation& c)

}  // namespace tx
