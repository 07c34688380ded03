// Containers for the runtime, which has no standard library. It has its own memory, which user code cannot reach.
#pragma once
#define TX_RUNTIME
#include <stddef.h>

#include "../common/abi.h"

namespace tx {

constexpr int PIPES = static_cast<int>(Pipe::All);
constexpr int SPACES = static_cast<int>(Space::FB) + 1;

template <typename T>
constexpr T Least(T a, T b) {
    return a < b ? a : b;
}
template <typename T>
constexpr T Most(T a, T b) {
    return a > b ? a : b;
}
constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Zeroed memory that lives as long as the instance.
inline void* Reserve(uint64_t bytes) {
    constexpr uint64_t PAGE = 65536;
    static uint64_t next = 0, end = 0;
    bytes = (bytes + 63) / 64 * 64;
    if (next + bytes > end) {
        const uint64_t pages = (bytes + PAGE - 1) / PAGE, first = __builtin_wasm_memory_grow(0, pages);
        if (first == ~uint64_t{0}) __builtin_trap();
        next = first * PAGE;
        end = next + pages * PAGE;
    }
    next += bytes;
    return reinterpret_cast<void*>(next - bytes);
}

template <typename T>
struct List {
    T* items = nullptr;
    int64_t size = 0, capacity = 0;

    T& operator[](int64_t index) const { return items[index]; }
    T* begin() const { return items; }
    T* end() const { return items + size; }
    T& Add(const T& item) {
        if (size == capacity) {
            capacity = Most<int64_t>(2 * capacity, 16);
            T* larger = static_cast<T*>(Reserve(capacity * sizeof(T)));
            __builtin_memcpy(larger, items, size * sizeof(T));
            items = larger;
        }
        return items[size++] = item;
    }
};

// Numbers rows by their first KEY_WORDS int64 members. Python reads `rows` as a matrix of int64.
template <typename Row, int KEY_WORDS>
struct Interned {
    List<Row> rows;
    int32_t* slots = nullptr;
    uint64_t mask = 0;

    // The number of the row with this key. A new row is stored whole.
    int32_t Number(const Row& row) {
        if (2 * static_cast<uint64_t>(rows.size) >= mask) Grow();
        int32_t* slot = Find(row);
        if (*slot == 0) {
            rows.Add(row);
            *slot = rows.size;
        }
        return *slot - 1;
    }

private:
    int32_t* Find(const Row& row) const {
        const auto* key = reinterpret_cast<const uint64_t*>(&row);
        uint64_t hash = 0;
        for (int i = 0; i < KEY_WORDS; ++i) hash = (hash + key[i]) * 0x9E3779B97F4A7C15ull;
        for (uint64_t at = hash >> 32;; ++at) {
            int32_t* slot = &slots[at & mask];
            if (*slot == 0) return slot;
            const auto* other = reinterpret_cast<const uint64_t*>(&rows[*slot - 1]);
            uint64_t difference = 0;
            for (int i = 0; i < KEY_WORDS; ++i) difference |= key[i] ^ other[i];
            if (difference == 0) return slot;
        }
    }
    void Grow() {
        mask = Most<uint64_t>(4 * mask + 3, 1023);
        slots = static_cast<int32_t*>(Reserve((mask + 1) * sizeof(int32_t)));
        for (int64_t i = 0; i < rows.size; ++i) *Find(rows[i]) = i + 1;
    }
};

// `outerCount` groups of `count` runs of `bytes` bytes.
struct Box {
    int64_t start, bytes, count, pitch, outerCount, outerPitch;

    bool Empty() const { return bytes <= 0 || count <= 0 || outerCount <= 0; }
    int64_t Low() const {
        return start + Least<int64_t>((count - 1) * pitch, 0) + Least<int64_t>((outerCount - 1) * outerPitch, 0);
    }
    int64_t End() const {
        return start + bytes + Most<int64_t>((count - 1) * pitch, 0) + Most<int64_t>((outerCount - 1) * outerPitch, 0);
    }
    // The same bytes with as few axes as possible, so that equal footprints get equal records.
    Box Simplified() const {
        Box box = *this;
        if (box.outerCount > 1 && (box.count == 1 || box.outerPitch == box.count * box.pitch)) {
            if (box.count == 1) box.pitch = box.outerPitch;
            box.count *= box.outerCount;
            box.outerCount = 1;
        }
        if (box.count > 1 && box.pitch == box.bytes) {
            box = {box.start, box.bytes * box.count, box.outerCount, box.outerPitch, 1, 0};
        }
        if (box.count == 1) box.pitch = 0;
        if (box.outerCount == 1) box.outerPitch = 0;
        return box;
    }
};

}  // namespace tx
