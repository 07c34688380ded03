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
    // The cube. Restrip cuts a matrix into strips of another width, and converts it to the target's type. A side has
    // its whole strips in one operand, and a narrower last strip in another. The parameters: columns, the source's
    // width, the target's width, and flags. The scale is the scalar, or a last source with an entry per column.
    Restrip,
    // Transposes each square of whole fractals.
    TransposeSquares,
    // The parameters are the words of an ImageWindow, and the scalar is the padding.
    ImageToColumns,
    // The parameters: m, n, k and an Addend.
    Mmad,
    // The Matmul API. The sources are a, b and perhaps a bias or earlier sums. The parameters are the block's rows and
    // columns, and whether a and b are stored transposed.
    MatrixProduct,
    Count
};

}  // namespace tx
