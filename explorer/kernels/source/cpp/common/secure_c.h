// The bounds-checked functions of securec.h.
#pragma once
#include <cstdio>
#include <cstring>

using errno_t = int;
#define EOK 0

namespace tx {
constexpr errno_t NULL_ARGUMENT = 22, TOO_LONG = 34;
}

inline errno_t memset_s(void* target, size_t capacity, int value, size_t bytes) {
    if (!target) return tx::NULL_ARGUMENT;
    std::memset(target, value, bytes < capacity ? bytes : capacity);
    return capacity && bytes <= capacity ? EOK : tx::TOO_LONG;
}

inline errno_t memmove_s(void* target, size_t capacity, const void* source, size_t bytes) {
    if (!target || !source) return tx::NULL_ARGUMENT;
    if (!capacity || bytes > capacity) return tx::TOO_LONG;
    std::memmove(target, source, bytes);
    return EOK;
}

inline errno_t memcpy_s(void* target, size_t capacity, const void* source, size_t bytes) {
    return memmove_s(target, capacity, source, bytes);
}

inline errno_t strcpy_s(char* target, size_t capacity, const char* source) {
    return memmove_s(target, capacity, source, source ? std::strlen(source) + 1 : 0);
}

template <typename... Values>
int sprintf_s(char* target, size_t capacity, const char* format, Values... values) {
    const int length = std::snprintf(target, capacity, format, values...);
    return static_cast<size_t>(length) < capacity ? length : -1;
}

template <typename... Values>
int snprintf_s(char* target, size_t capacity, size_t most, const char* format, Values... values) {
    return sprintf_s(target, most < capacity ? most + 1 : capacity, format, values...);
}
