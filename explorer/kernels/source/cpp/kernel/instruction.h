// How a call describes itself to the runtime.
#pragma once
#include "../common/numbers.h"
#include "../common/support.h"

namespace tx {

// As a last default argument, this is the place of the call in the user's code.
struct Here {
    const char* file;
    int32_t line;

    explicit constexpr Here(const char* callFile = __builtin_FILE(), int32_t callLine = __builtin_LINE())
        : file(callFile), line(callLine) {}
};

#define TX_HERE ::tx::Here here = ::tx::Here()

// The part of a tensor that does not depend on its element type.
struct Pointer {
    uint64_t address = 0;
    uint64_t lease = 0;
};

inline void Begin(const char* call, Pipe pipe, const Here& here) { tx_begin(call, here.file, here.line, pipe); }

// Say that a length, count or offset steers an instruction.
inline void Uses(uint64_t value) {
    if (hasWrapped) tx_uses(value);
}

// A field with the range that the manual gives.
inline void CheckField(const char* name, int64_t value, int64_t low, int64_t high) {
    if (hasWrapped) tx_uses(value);
    if (value < low || value > high) tx_report(Event::FieldRange, name, value, low, high);
}

// `bytes` contiguous bytes.
inline void Contiguous(Mode mode, Type type, const Pointer& at, int64_t bytes, int32_t alignment = BLOCK_BYTES) {
    tx_span(mode, type, at.address, at.lease, alignment, bytes, 1, 0, 1, 0);
}

// `count` runs of `bytes` bytes, whose starts are `pitch` bytes apart.
inline void Strided(Mode mode, Type type, const Pointer& at, int64_t bytes, int64_t count, int64_t pitch,
                    int32_t alignment = BLOCK_BYTES) {
    tx_span(mode, type, at.address, at.lease, alignment, bytes, count, pitch, 1, 0);
}

// The last line of a call: what it computes from its operands. common/operations.h explains the parameters.
inline void Compute(Op op, int64_t first = 0, int64_t second = 0, int64_t third = 0, int64_t fourth = 0) {
    tx_compute(op, -1, 0, first, second, third, fourth);
}

template <typename T>
void ComputeWith(Op op, T scalar, int64_t first = 0, int64_t second = 0, int64_t third = 0, int64_t fourth = 0) {
    tx_compute(op, static_cast<int32_t>(TYPE<T>), ToBits(scalar), first, second, third, fourth);
}

// Before a call that fills a register: a check does not compute on unknown data, and must not see the old contents.
inline void Forget(Register name) { tx_load_register(name, 0, 0); }

template <typename T>
T ReadRegister(const char* call, Register name, int32_t element, const Here& here) {
    Begin(call, Pipe::S, here);
    return FromBits<T>(tx_read_register(name, TYPE<T>, element));
}

// The footprint of the current call is a bound, not exact.
inline void Approximate() { tx_report(Event::Approximate, nullptr, 0, 0, 0); }

// A call that compiles but has no model. The trace cannot go on.
inline void Unsupported(const char* call, const Here& here) {
    Begin(call, Pipe::S, here);
    tx_report(Event::Unsupported, nullptr, 0, 0, 0);
    tx_stop();
}

inline void Assert(bool holds, const char* condition, TX_HERE) {
    if (holds) return;
    Begin("assert", Pipe::S, here);
    tx_report(Event::Assertion, condition, 0, 0, 0);
    tx_stop();
}

inline void Require(bool holds, ApiRule rule, const Here& here) {
    if (holds) return;
    Begin("assert", Pipe::S, here);
    tx_report(Event::BrokenRule, nullptr, static_cast<int64_t>(rule), 0, 0);
    tx_stop();
}

constexpr int64_t CeilDiv(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
constexpr int64_t AlignUp(int64_t value, int64_t unit) { return CeilDiv(value, unit) * unit; }

template <typename T>
constexpr int64_t Bytes(int64_t count) {
    return CeilDiv(count * BITS<T>, 8);
}

}  // namespace tx
