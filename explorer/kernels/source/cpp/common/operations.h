// The arithmetic that an instruction can ask of the runtime. runtime/arithmetic/ has a function for each.
#pragma once
#include <stdint.h>

namespace tx {

enum class Op : int32_t {
    // Copy's parameters: bytes of padding before the data, and whether padding holds the scalar.
    Copy,
    // Lane by lane. A scalar, if there is one, is the last source.
    Move,
    Abs,
    Exp,
    Ln,
    Not,
    Reciprocal,
    Relu,
    Rsqrt,
    Sqrt,
    Add,
    AddRelu,
    And,
    Div,
    FusedMulAdd,
    Max,
    Min,
    Mul,
    MulAddDst,
    AddDeqRelu,
    AddReluCast,
    FusedMulAddRelu,
    MulAddRelu,
    MulCast,
    SubReluCast,
    Or,
    Sub,
    SubRelu,
    Axpy,
    LeakyRelu,
    ShiftLeft,
    ShiftRight,
    // Cast's parameter is a RoundMode.
    Cast,
    // The parameter is the number of elements in a group. 0 is all of them, and -1 those of one repeat.
    Sum,
    Count
};

}  // namespace tx
