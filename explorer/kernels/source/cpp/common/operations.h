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
    // Groups as for Sum, and a Folding.
    Reduce,
    // All lanes: 0, a Folding, and the elements from one repeat to the next. A second result is the index.
    Extreme,
    // Lanes in a group, a Folding, and a ReduceOrder. Only groups with a chosen lane have a result.
    ReduceLanes,
    // The number of columns, and a Folding.
    ReduceColumns,
    // Lane by lane. The parameter says that the scalar is the first argument.
    Acos,
    Acosh,
    Asin,
    Asinh,
    Atan,
    Atanh,
    Ceil,
    Cos,
    Cosh,
    Digamma,
    Erf,
    Erfc,
    FasterGelu,
    FasterGeluV2,
    Floor,
    Fmod,
    Frac,
    GeGLU,
    Gelu,
    Hypot,
    Lgamma,
    Log10,
    Log2,
    Power,
    ReGlu,
    Round,
    Sigmoid,
    Sign,
    Silu,
    Sin,
    Sinh,
    SwiGLU,
    Swish,
    Tan,
    Tanh,
    Trunc,
    Xor,
    Dequantise,
    // The parameter is a CMPMODE. Without a target, the bits go to the compare register.
    Compare,
    StoreCompareRegister,
    // The parameter is a SelectBits. Without a second side or a scalar, the compare register holds the scalar.
    Select,
    // Bytes to add to each offset. Gather then has the bytes that an offset picks.
    Gather,
    Scatter,
    // Elements in a repeat, repeats, and the period and first element of the pattern. With period 0, the last source
    // has the bits.
    GatherMask,
    // Elements in a piece, and the copies of each piece.
    Broadcast,
    // Rows and columns of each matrix of the source.
    Transpose,
    TransposeBlocks,
    // The scalar is the first value, and the parameter has the bits of the step.
    Progression,
    // The parameter is the number of entries that are sorted together.
    Sort,
    Extract,
    // Repeats, whether to stop when a list ends, and a bit for each list that has entries.
    Merge,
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
    // Elements in a row, those of them that are data, and SoftMaxSteps. The sources are the rows and perhaps earlier
    // sums and maxima. The targets are the rows and perhaps sums, maxima, factors and the rows' own maxima.
    SoftMax,
    // Elements in a row, those of them that are data, NormSteps, and the bits of the float that turns a sum into a
    // mean. The scalar is epsilon. The operands are the rows, and then those of the steps in their order.
    Normalise,
    // Elements in a row, and whether the sums run along the rows. A second target is the last row.
    CumSum,
    // The bits of the scale and of the offset as floats. Further sources replace them with an entry per column.
    Quantise,
    // Elements in a row of the source and of the target. The scale is the scalar, or a source with an entry per column.
    ScaleColumns,
    // The target loses its contents. The parameter says that it is padding.
    Discard,
    Count
};

// The first three are in the order of AscendC::ReduceType.
enum class Folding : int32_t { Sum, Max, Min, Mean, Product, All, Any };

namespace SoftMaxSteps {
// GIVEN takes the sums and maxima from the sources, and UPDATE adds the rows to them.
enum : int64_t { DIVIDE = 1, LOGARITHM = 2, GIVEN = 4, UPDATE = 8 };
}  // namespace SoftMaxSteps

namespace NormSteps {
// GIVEN reads means and variances, and MEAN subtracts and writes the mean. RSTD is 1 / sqrt(variance + epsilon).
enum : int64_t { GIVEN = 1, GAMMA = 2, BETA = 4, MEAN = 8, VARIANCE = 16, RSTD = 32 };
}  // namespace NormSteps

// Where Select finds its bits: in its first source, in the compare register, or at the address in that register.
enum class SelectBits : int32_t { Operand, Register, Address };

// Extreme has a value and then its index. Merge has a 16-bit count for each list.
enum class Register : int32_t { Compare, Sum, Extreme, Merge, Count };

}  // namespace tx
