// What the cube's calls share: matrices in strips, and the fields of the current copy.
#pragma once
#include <initializer_list>

#include "../common/cube.h"
#include "copies.h"

namespace tx {

// This gets its value in chip_sizes.h.
extern const int32_t ARCH;

// The 950 has other layouts and wider fields.
inline void BeginOnCube(const char* call, Pipe pipe, const Here& here) {
    if (ARCH == 3510) Unsupported(call, here);
    Begin(call, pipe, here);
}

inline Pointer Shifted(const Pointer& at, int64_t bytes) { return {at.address + bytes, at.lease}; }

// A matrix cut into strips of `width` columns. Pitches count bytes. A row-major matrix is one strip.
struct Strips {
    Type type;
    Pointer at;
    int64_t width, rowPitch, stripPitch;
    int32_t alignment;

    int64_t BytesOf(int64_t elements) const { return CeilDiv(elements * BitsOf(type), 8); }

    void Touch(Mode mode, int64_t rows, int64_t columns) const {
        const int64_t whole = columns / width, bytes = BytesOf(width);
        // Rows that follow each other are one run, which the runtime handles at once.
        const bool isPacked = rowPitch == bytes;
        tx_span(mode, type, at.address, at.lease, alignment, isPacked ? rows * bytes : bytes, isPacked ? 1 : rows,
                rowPitch, whole, stripPitch);
        Strided(mode, type, Shifted(at, whole * stripPitch), BytesOf(columns % width), rows, rowPitch,
                whole ? 1 : alignment);
    }
};

// While it lives, this names the current copy as an instruction of explorer/instructions, with its fields in the order
// of parameters.py. Python stops a core inside the copy and asks, to draw it.
class Described {
public:
    Described(const char* name, std::initializer_list<int64_t> values) {
        instruction = name;
        bytes = values.size() * sizeof(int64_t);
        __builtin_memcpy(fields, values.begin(), bytes);
    }
    ~Described() { instruction = nullptr; }

    static void Tell() {
        if (instruction) Answer("copy\t%s\t%s", instruction, Hex(fields, bytes));
    }

private:
    static inline const char* instruction;
    static inline int64_t fields[10];
    static inline uint64_t bytes;
};

}  // namespace tx
