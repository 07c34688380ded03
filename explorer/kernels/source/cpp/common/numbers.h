// The element types of Ascend C.
#pragma once
#include <cstdint>
#include <type_traits>

#include "abi.h"

using half = __fp16;

struct bfloat16_t {
    uint16_t bits;

    bfloat16_t() = default;
    template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T> || std::is_same_v<T, half>>>
    constexpr bfloat16_t(T value) : bits(Rounded(static_cast<float>(value))) {}
    constexpr operator float() const { return __builtin_bit_cast(float, uint32_t{bits} << 16); }
    constexpr bfloat16_t& operator+=(float other) { return *this = *this + other; }
    constexpr bfloat16_t& operator-=(float other) { return *this = *this - other; }
    constexpr bfloat16_t& operator*=(float other) { return *this = *this * other; }
    constexpr bfloat16_t& operator/=(float other) { return *this = *this / other; }

private:
    static constexpr uint16_t Rounded(float value) {
        const uint64_t wide = __builtin_bit_cast(uint32_t, value);
        return static_cast<uint16_t>(value != value ? 0x7FC0 : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16);
    }
};

// Two of these share a byte.
struct int4b_t {
    uint8_t bits;
};

namespace tx {

// Any other type counts as the unsigned integer of its size.
template <typename Element>
constexpr Type TypeOf() {
    using T = std::remove_cv_t<Element>;
    if constexpr (std::is_same_v<T, half>) return Type::float16;
    if constexpr (std::is_same_v<T, bfloat16_t>) return Type::bfloat16;
    if constexpr (std::is_same_v<T, float>) return Type::float32;
    if constexpr (std::is_same_v<T, double>) return Type::float64;
    if constexpr (std::is_same_v<T, bool>) return Type::boolean;
    if constexpr (std::is_same_v<T, int4b_t>) return Type::int4;
    const int width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
    return static_cast<Type>(2 * width + std::is_signed_v<T>);
}

template <typename T>
inline constexpr Type TYPE = TypeOf<T>();
template <typename T>
inline constexpr int64_t BITS = std::is_same_v<T, int4b_t> ? 4 : 8 * sizeof(T);

template <typename T>
uint64_t ToBits(T value) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T) < 8 ? sizeof(T) : 8);
    return bits;
}

template <typename T>
T FromBits(uint64_t bits) {
    std::remove_cv_t<T> value{};
    __builtin_memcpy(&value, &bits, sizeof(T) < 8 ? sizeof(T) : 8);
    return value;
}

}  // namespace tx
