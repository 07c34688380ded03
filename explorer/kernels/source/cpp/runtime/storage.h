// The contents of a memory, and for each byte whether it means anything.
//
// States are kept by 32-byte block, and by byte only where a block is mixed. So following them costs little.
#pragma once
#include "base.h"

namespace tx {

// A greater state wins where values are combined. Unknown is real data that a check was not given. From
// FIRST_READER on, a state names the instruction that first read undefined memory.
constexpr uint8_t KNOWN = 0, UNKNOWN = 1, PADDING = 2, STALE = 3, UNWRITTEN = 4, FIRST_READER = 5, MIXED = 255;
// All ones is a NaN in every float type.
constexpr uint8_t POISON = 0xFF;

// The first index from which `bytes` differs from `value`, or `count`.
inline int64_t SameUpTo(const uint8_t* bytes, int64_t count, uint8_t value) {
    const uint64_t eight = value * 0x0101010101010101ull;
    int64_t at = 0;
    for (uint64_t word; at + 8 <= count; at += 8) {
        __builtin_memcpy(&word, bytes + at, 8);
        if (word != eight) break;
    }
    while (at < count && bytes[at] == value) ++at;
    return at;
}

// memset, without the call out of wasm that costs more than a short fill.
inline void Fill(uint8_t* bytes, uint8_t value, int64_t count) {
    if (count > 512) return static_cast<void>(__builtin_memset(bytes, value, count));
    const uint64_t eight = value * 0x0101010101010101ull;
    volatile uint8_t* at = bytes;
    for (; count >= 8; count -= 8, at += 8) *reinterpret_cast<volatile uint64_t*>(at) = eight;
    for (; count > 0; --count) *at++ = value;
}

// Without `blocks`, every byte has the state `fixed`. Without `values`, writes are dropped.
// Bytes outside [0, size) read as poison with the state `outside`.
struct Storage {
    int64_t size;
    uint8_t *values, *blocks, *states;
    uint8_t fixed, outside;

    void FollowStates(uint8_t state) {
        if (!blocks) {
            blocks = static_cast<uint8_t*>(Reserve(size / BLOCK_BYTES + 1));
            states = static_cast<uint8_t*>(Reserve(size + BLOCK_BYTES));
        }
        Fill(blocks, state, size / BLOCK_BYTES + 1);
    }

    bool Holds(int64_t start, int64_t bytes) const { return start >= 0 && start <= size && bytes <= size - start; }

    // The state of all bytes of a range, or MIXED.
    uint8_t StateOf(int64_t start, int64_t bytes) const {
        if (!Holds(start, bytes)) return MIXED;
        if (!blocks) return fixed;
        const uint8_t state = At(start);
        for (int64_t at = start, end = start + bytes; at < end;) {
            const int64_t block = at / BLOCK_BYTES, stop = Least((block + 1) * BLOCK_BYTES, end);
            if (blocks[block] == state) {
                at = (block + SameUpTo(blocks + block, CeilDiv(end, BLOCK_BYTES) - block, state)) * BLOCK_BYTES;
            } else if (blocks[block] == MIXED && SameUpTo(states + at, stop - at, state) == stop - at) {
                at = stop;
            } else {
                return MIXED;
            }
        }
        return state;
    }

    uint8_t At(int64_t byte) const {
        if (!Holds(byte, 1)) return outside;
        return !blocks ? fixed : blocks[byte / BLOCK_BYTES] == MIXED ? states[byte] : blocks[byte / BLOCK_BYTES];
    }

    void Mark(int64_t start, int64_t bytes, uint8_t state) {
        const int64_t end = Least(start + bytes, size);
        start = Most<int64_t>(start, 0);
        if (!blocks || start >= end) return;
        const int64_t first = CeilDiv(start, BLOCK_BYTES), stop = end / BLOCK_BYTES;
        if (first > stop) return MarkPart(start, end, state);
        MarkPart(start, first * BLOCK_BYTES, state);
        Fill(blocks + first, state, stop - first);
        MarkPart(stop * BLOCK_BYTES, end, state);
    }

    void ReadStates(int64_t start, int64_t bytes, uint8_t* target) const {
        if (const uint8_t state = StateOf(start, bytes); state != MIXED) return Fill(target, state, bytes);
        for (int64_t done = 0; done < bytes;) {
            const int64_t at = start + done, step = Least(BLOCK_BYTES - (at & (BLOCK_BYTES - 1)), bytes - done);
            if (Holds(at, step) && blocks && blocks[at / BLOCK_BYTES] != MIXED) {
                Fill(target + done, blocks[at / BLOCK_BYTES], step);
            } else {
                for (int64_t i = 0; i < step; ++i) target[done + i] = At(at + i);
            }
            done += step;
        }
    }

    void WriteStates(int64_t start, int64_t bytes, const uint8_t* source) {
        for (int64_t done = 0; blocks && done < bytes;) {
            const int64_t run = SameUpTo(source + done, bytes - done, source[done]);
            Mark(start + done, run, source[done]);
            done += run;
        }
    }

    void Read(int64_t start, int64_t bytes, uint8_t* target) const {
        if (values && Holds(start, bytes)) return static_cast<void>(__builtin_memcpy(target, values + start, bytes));
        Fill(target, POISON, bytes);
        const int64_t from = Most<int64_t>(start, 0), to = Least(start + bytes, size);
        if (values && from < to) __builtin_memcpy(target + (from - start), values + from, to - from);
    }

    void Write(int64_t start, int64_t bytes, const uint8_t* source) {
        const int64_t from = Most<int64_t>(start, 0), to = Least(start + bytes, size);
        if (values && from < to) __builtin_memmove(values + from, source + (from - start), to - from);
    }

private:
    // Within one block.
    void MarkPart(int64_t start, int64_t end, uint8_t state) {
        uint8_t& block = blocks[start / BLOCK_BYTES];
        if (start >= end || block == state) return;
        if (block != MIXED) Fill(states + start / BLOCK_BYTES * BLOCK_BYTES, block, BLOCK_BYTES);
        block = MIXED;
        Fill(states + start, state, end - start);
    }
};

// Temporary memory for one instruction.
struct Scratch {
    uint8_t* bytes;
    int64_t used, capacity;

    template <typename T = uint8_t>
    T* Take(int64_t count) {
        const int64_t size = (count * sizeof(T) + 79) / 64 * 64;
        if (used + size > capacity) {
            capacity = Most<int64_t>(2 * (used + size), 1 << 20);
            bytes = static_cast<uint8_t*>(Reserve(capacity));
            used = 0;
        }
        used += size;
        return reinterpret_cast<T*>(bytes + used - size);
    }
};

inline Scratch scratch;

}  // namespace tx
