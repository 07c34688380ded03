// What the high-level calls on a matrix share. Each is one instruction, so nothing is known of its inner steps.
#pragma once
#include "cube.h"
#include "lanes.h"

// Declares a call twice. FORM gets the scratch tensor, and the parameter that declares it, with its comma.
#define TX_WITH_OPTIONAL_SCRATCH(FORM) FORM(scratch, const LocalTensor<uint8_t>& scratch, ) FORM(tx::Scratch(), )

namespace tx {

template <typename T>
inline constexpr bool IS_HALF_OR_FLOAT = TYPE<T> == Type::float16 || TYPE<T> == Type::float32;

// Other chips have other forms, precisions and temporary sizes.
inline void RequireThe910B(const char* call, const Here& here) {
    if (ARCH != 2201) Unsupported(call, here);
}

// Rows that are `pitch` elements apart. The first `columns` of each are data.
struct PaddedRows {
    int64_t rows, pitch, columns;

    int64_t Size() const { return rows * pitch; }

    template <typename T>
    void Begin(const char* call, const Here& here) const {
        Require(Bytes<T>(pitch) % BLOCK_BYTES == 0, ApiRule::RowsOfBlocks, here);
        BeginCounted(call, BITS<T>, Size(), true, here);
        Uses(rows);
        Uses(pitch);
    }

    void RequireBasicBlock(const Here& here) const {
        Require(pitch % 64 == 0 && pitch < 2048, ApiRule::BasicBlock, here);
    }

    // The data of a tensor, without the padding.
    template <typename T>
    void Access(Mode mode, const Tensor<T>& tensor) const {
        Strided(mode, TYPE<T>, tensor.at, Bytes<T>(columns), rows, Bytes<T>(pitch));
    }

    // After a call that leaves values without a meaning in the padding of its result.
    template <typename T>
    void DiscardPadding(const char* call, const Tensor<T>& tensor, const Here& here) const {
        if (columns >= pitch) return;
        tx::Begin(call, Pipe::V, here);
        Strided(Mode::Write, TYPE<T>, Advanced<T>(tensor.at, columns), Bytes<T>(pitch - columns), rows, Bytes<T>(pitch),
                1);
        Compute(Op::Discard, true);
    }

    // After a call that was allowed to work in its source.
    template <typename T>
    void DiscardSource(const char* call, const Tensor<T>& src, const Tensor<T>& dst, const Here& here) const {
        if (src.at.address == dst.at.address) return;
        tx::Begin(call, Pipe::V, here);
        WritesFirst(src, Size());
        Compute(Op::Discard, false);
    }
};

// Unlike Scratch::Use, for bytes that the call takes even if the tensor is smaller.
inline void NeedsScratch(const Scratch& scratch, int64_t bytes) {
    if (scratch.at.address) Contiguous(Mode::Scratch, Type::uint8, scratch.at, bytes);
}

}  // namespace tx
