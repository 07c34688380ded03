// The part of the C library that operators use. There is no other libc in the sandbox.
#include <stddef.h>

#include "../common/half.h"
#include "python.h"

extern "C" {

// Memory is not reused, except for the latest allocation. Python restores all of it before each core.
extern uint8_t __heap_base;
static uint64_t heapTop, lastStart;

void* malloc(size_t bytes) {
    constexpr uint64_t PAGE = 65536, HEADER = 16;
    if (bytes >> 40) __builtin_trap();
    lastStart = heapTop ? heapTop : (reinterpret_cast<uint64_t>(&__heap_base) + HEADER - 1) / HEADER * HEADER;
    heapTop = lastStart + HEADER + (bytes + HEADER - 1) / HEADER * HEADER;
    const uint64_t pages = (heapTop + PAGE - 1) / PAGE, have = __builtin_wasm_memory_size(0);
    if (pages > have && __builtin_wasm_memory_grow(0, pages - have) == ~size_t{0}) __builtin_trap();
    return reinterpret_cast<void*>(lastStart + HEADER);
}

void free(void* pointer) {
    if (reinterpret_cast<uint64_t>(pointer) == lastStart + 16) heapTop = lastStart;
}

void* calloc(size_t count, size_t size) { return __builtin_memset(malloc(count * size), 0, count * size); }

void* memcpy(void* target, const void* source, size_t bytes) { return __builtin_memcpy(target, source, bytes); }
void* memmove(void* target, const void* source, size_t bytes) { return __builtin_memmove(target, source, bytes); }
void* memset(void* target, int value, size_t bytes) { return __builtin_memset(target, value, bytes); }

int memcmp(const void* first, const void* second, size_t bytes) {
    const auto *a = static_cast<const uint8_t*>(first), *b = static_cast<const uint8_t*>(second);
    for (size_t i = 0; i < bytes; ++i) {
        if (a[i] != b[i]) return a[i] - b[i];
    }
    return 0;
}

void* memchr(const void* bytes, int wanted, size_t count) {
    auto* at = static_cast<uint8_t*>(const_cast<void*>(bytes));
    for (; count; --count, ++at) {
        if (*at == static_cast<uint8_t>(wanted)) return at;
    }
    return nullptr;
}

size_t strlen(const char* text) {
    size_t length = 0;
    while (text[length]) ++length;
    return length;
}

int strncmp(const char* first, const char* second, size_t most) {
    const size_t length = strlen(first) + 1;
    return memcmp(first, second, length < most ? length : most);
}

int strcmp(const char* first, const char* second) { return strncmp(first, second, ~size_t{0}); }
char* strcpy(char* target, const char* source) {
    return static_cast<char*>(memmove(target, source, strlen(source) + 1));
}
char* strchr(const char* text, int wanted) { return static_cast<char*>(memchr(text, wanted, strlen(text) + 1)); }

char* strstr(const char* text, const char* wanted) {
    for (; strncmp(wanted, text, strlen(wanted)); ++text) {
        if (!*text) return nullptr;
    }
    return const_cast<char*>(text);
}

int tolower(int character) { return 'A' <= character && character <= 'Z' ? character + 32 : character; }
int toupper(int character) { return 'a' <= character && character <= 'z' ? character - 32 : character; }

long atol(const char* text) {
    while (*text == ' ') ++text;
    const long sign = *text == '-' ? -1 : 1;
    long value = 0;
    for (text += *text == '-' || *text == '+'; '0' <= *text && *text <= '9'; ++text) value = 10 * value + (*text - '0');
    return sign * value;
}

int atoi(const char* text) { return atol(text); }
int abs(int value) { return value < 0 ? -value : value; }
long labs(long value) { return value < 0 ? -value : value; }
long long llabs(long long value) { return value < 0 ? -value : value; }
int __cxa_atexit(void (*)(void*), void*, void*) { return 0; }

#define TX_PRINTS(channel, buffer, capacity)                                        \
    va_list arguments;                                                              \
    va_start(arguments, format);                                                    \
    const int length = python_format(channel, buffer, capacity, format, arguments); \
    va_end(arguments);                                                              \
    return length

int printf(const char* format, ...) { TX_PRINTS(Channel::Print, nullptr, 0); }
int fprintf(void*, const char* format, ...) { TX_PRINTS(Channel::Print, nullptr, 0); }
int snprintf(char* buffer, size_t capacity, const char* format, ...) { TX_PRINTS(Channel::Buffer, buffer, capacity); }
int sprintf(char* buffer, const char* format, ...) { TX_PRINTS(Channel::Buffer, buffer, INT32_MAX); }
int vsnprintf(char* buffer, size_t capacity, const char* format, va_list arguments) {
    return python_format(Channel::Buffer, buffer, capacity, format, arguments);
}
int puts(const char* text) { return printf("%s\n", text); }
int putchar(int character) { return printf("%c", character); }

#define TX_MATH1(name)                                          \
    double name(double x) { return python_math(#name, x, 0); }  \
    float name##f(float x) { return python_math(#name, x, 0); } \
    static_assert(true)
#define TX_MATH2(name)                                                   \
    double name(double x, double y) { return python_math(#name, x, y); } \
    float name##f(float x, float y) { return python_math(#name, x, y); } \
    static_assert(true)
TX_MATH1(acos);
TX_MATH1(acosh);
TX_MATH1(asin);
TX_MATH1(asinh);
TX_MATH1(atan);
TX_MATH1(atanh);
TX_MATH1(cbrt);
TX_MATH1(cos);
TX_MATH1(cosh);
TX_MATH1(erf);
TX_MATH1(exp);
TX_MATH1(exp2);
TX_MATH1(expm1);
TX_MATH1(log);
TX_MATH1(log10);
TX_MATH1(log1p);
TX_MATH1(log2);
TX_MATH1(round);
TX_MATH1(sin);
TX_MATH1(sinh);
TX_MATH1(tan);
TX_MATH1(tanh);
TX_MATH2(atan2);
TX_MATH2(fmax);
TX_MATH2(fmin);
TX_MATH2(fmod);
TX_MATH2(hypot);
TX_MATH2(pow);
long lround(double x) { return round(x); }
long lroundf(float x) { return round(x); }
long long llround(double x) { return round(x); }
double ldexp(double x, int exponent) { return x * pow(2, exponent); }
float ldexpf(float x, int exponent) { return ldexp(x, exponent); }

// What the compiler calls for types that wasm lacks. `optnone` keeps this from being compiled into a call of itself.
__attribute__((optnone)) __int128 __multi3(__int128 first, __int128 second) {
    const uint64_t a = first, b = second, aLow = a & 0xFFFFFFFF, bLow = b & 0xFFFFFFFF;
    const uint64_t middle = (a >> 32) * bLow + (aLow * bLow >> 32), other = aLow * (b >> 32) + (middle & 0xFFFFFFFF);
    uint64_t high = (a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32);
    high += a * static_cast<uint64_t>(second >> 64) + b * static_cast<uint64_t>(first >> 64);
    return static_cast<unsigned __int128>(high) << 64 | a * b;
}

unsigned __int128 __udivti3(unsigned __int128 dividend, unsigned __int128 divisor) {
    unsigned __int128 quotient = 0, rest = 0;
    for (int bit = 0; bit < 128; ++bit, dividend <<= 1) {
        rest = rest << 1 | dividend >> 127;
        quotient = quotient << 1 | (rest >= divisor);
        if (rest >= divisor) rest -= divisor;
    }
    return quotient;
}

__int128 __divti3(__int128 dividend, __int128 divisor) {
    const __int128 quotient = __udivti3(dividend < 0 ? -dividend : dividend, divisor < 0 ? -divisor : divisor);
    return (dividend < 0) == (divisor < 0) ? quotient : -quotient;
}

float __extendhfsf2(uint32_t bits) { return tx::HalfToFloat(bits); }
uint32_t __truncsfhf2(float value) { return tx::FloatToHalf(value); }
uint32_t __truncdfhf2(double value) { return tx::FloatToHalf(static_cast<float>(value)); }

}  // extern "C"

void* operator new(size_t bytes) { return malloc(bytes); }
void* operator new[](size_t bytes) { return malloc(bytes); }
void operator delete(void* pointer) noexcept { free(pointer); }
void operator delete[](void* pointer) noexcept { free(pointer); }
void operator delete(void* pointer, size_t) noexcept { free(pointer); }
void operator delete[](void* pointer, size_t) noexcept { free(pointer); }
