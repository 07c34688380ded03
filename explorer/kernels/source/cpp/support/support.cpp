// Linked into each of the operator's modules: the entry points for Python, and what the sanitizer calls.
#include "../common/support.h"

#include <stdarg.h>
#include <stdlib.h>

#include "python.h"

namespace tx {

Launch launch;
bool hasWrapped;

void Answer(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    python_format(Channel::Answer, nullptr, 0, format, arguments);
    va_end(arguments);
}

void Remark(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    python_format(Channel::Remark, nullptr, 0, format, arguments);
    va_end(arguments);
}

const char* Hex(const void* bytes, uint64_t count) {
    char* text = static_cast<char*>(calloc(2 * count + 1, 1));
    for (uint64_t i = 0; i < 2 * count; ++i) {
        text[i] = "0123456789abcdef"[static_cast<const uint8_t*>(bytes)[i / 2] >> (i % 2 ? 0 : 4) & 15];
    }
    return text;
}

void Launched() {
    if (python_launched()) tx_stop();
}

}  // namespace tx

TX_EXPORT(tx_allocate) void* Allocate(uint64_t bytes) { return calloc(bytes, 1); }

// cores.py writes this before each core.
struct CoreRequest {
    void (*invoke)(void (*)(), void* const*);
    void (*entry)();
    void* const* arguments;
    tx::Launch launch;
};
static_assert(sizeof(CoreRequest) == 72);

TX_EXPORT(tx_run_core) void RunCore(const CoreRequest* request) {
    tx::launch = request->launch;
    request->invoke(request->entry, request->arguments);
    // This ends the last instruction.
    tx_begin("", nullptr, 0, tx::Pipe::S);
}

// The records that clang passes to the sanitizer's handlers.
namespace {

struct Location {
    const char* file;
    uint32_t line, column;
};

// The low bit of `info` is the sign, and the rest is the logarithm of the width.
struct IntegerType {
    uint16_t kind, info;
};

struct Operands {
    Location location;
    const IntegerType* type;
    const IntegerType* target;
};

uint64_t Narrowed(uint64_t value, const IntegerType* type) {
    const int unused = 64 - (1 << (type->info >> 1));
    return type->info & 1 ? static_cast<int64_t>(value << unused) >> unused : value << unused >> unused;
}

void Wrapped(const Operands* at, tx::Operation operation, const IntegerType* target, uint64_t left, uint64_t right,
             uint64_t result) {
    if (at->type->info >> 1 > 6) return;  // 128-bit operands come by address
    tx::hasWrapped = true;
    tx_wrapped(at->location.file, at->location.line, operation, at->type->info << 8 | target->info,
               Narrowed(left, at->type), Narrowed(right, at->type), Narrowed(result, target));
}

}  // namespace

#define TX_HANDLER(name, operation, result)                                                    \
    extern "C" void __ubsan_handle_##name(const Operands* at, uint64_t left, uint64_t right) { \
        Wrapped(at, tx::Operation::operation, at->type, left, right, result);                  \
    }
TX_HANDLER(add_overflow, Add, left + right)
TX_HANDLER(sub_overflow, Subtract, left - right)
TX_HANDLER(mul_overflow, Multiply, left* right)
TX_HANDLER(divrem_overflow, Divide, left)

extern "C" void __ubsan_handle_negate_overflow(const Operands* at, uint64_t value) {
    Wrapped(at, tx::Operation::Negate, at->type, value, 0, -value);
}

extern "C" void __ubsan_handle_implicit_conversion(const Operands* at, uint64_t from, uint64_t to) {
    Wrapped(at, tx::Operation::Convert, at->target, from, 0, to);
}

// Loads and stores through raw pointers, in a build that raw_pointers.py has rewritten.
#define TX_RAW_ACCESS(name, T, type)                                                           \
    extern "C" T tx_raw_load_##name(const T* address, const char* file, int32_t line) {        \
        if (!(reinterpret_cast<uint64_t>(address) >> (tx::REGION_BITS - 1))) return *address;  \
        tx_begin("*pointer", file, line, tx::Pipe::S);                                         \
        const uint64_t bits = tx_load(tx::Type::type, reinterpret_cast<uint64_t>(address), 0); \
        T value;                                                                               \
        __builtin_memcpy(&value, &bits, sizeof(T));                                            \
        return value;                                                                          \
    }                                                                                          \
    extern "C" void tx_raw_store_##name(T value, T* address, const char* file, int32_t line) { \
        if (!(reinterpret_cast<uint64_t>(address) >> (tx::REGION_BITS - 1))) {                 \
            *address = value;                                                                  \
            return;                                                                            \
        }                                                                                      \
        uint64_t bits = 0;                                                                     \
        __builtin_memcpy(&bits, &value, sizeof(T));                                            \
        tx_begin("*pointer", file, line, tx::Pipe::S);                                         \
        tx_store(tx::Type::type, reinterpret_cast<uint64_t>(address), 0, bits);                \
    }
TX_RAW_ACCESS(i8, uint8_t, uint8)
TX_RAW_ACCESS(i16, uint16_t, uint16)
TX_RAW_ACCESS(i32, uint32_t, uint32)
TX_RAW_ACCESS(i64, uint64_t, uint64)
using Address = uint8_t*;
TX_RAW_ACCESS(ptr, Address, uint64)
TX_RAW_ACCESS(float, float, float32)
TX_RAW_ACCESS(double, double, float64)

extern "C" void tx_raw_copy(uint8_t* target, const uint8_t* source, uint64_t bytes, const char* file, int32_t line) {
    if (!((reinterpret_cast<uint64_t>(target) | reinterpret_cast<uint64_t>(source)) >> (tx::REGION_BITS - 1))) {
        __builtin_memmove(target, source, bytes);
        return;
    }
    for (uint64_t i = 0; i < bytes; ++i)
        tx_raw_store_i8(tx_raw_load_i8(source + i, file, line), target + i, file, line);
}
