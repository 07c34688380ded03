// `dst = a + b`, `dst = a < b` and the like, over the whole of the tensors.
#pragma once
#include "comparisons.h"
#include "elementwise.h"

namespace tx {

// A right operand that knows the line it was written on.
template <typename T>
struct RightOperand {
    const AscendC::LocalTensor<T>& tensor;
    Here here;

    RightOperand(const AscendC::LocalTensor<T>& values, Here at = Here()) : tensor(values), here(at) {}
};

template <typename Assignment>
struct TensorExpression {
    using IsTensorExpression = void;
    Assignment AssignTo;
};
template <typename Assignment>
TensorExpression(Assignment) -> TensorExpression<Assignment>;

}  // namespace tx

namespace AscendC {

#define TX_OPERATOR(symbol, Name, ...)                                                                  \
    template <typename T>                                                                               \
    auto operator symbol(const LocalTensor<T>& left, const tx::Given<tx::RightOperand<T>>& right) {     \
        return tx::TensorExpression{[left, second = right.tensor, here = right.here](const auto& dst) { \
            Name(dst, left, second, __VA_ARGS__, here);                                                 \
        }};                                                                                             \
    }
TX_OPERATOR(+, Add, dst.GetSize())
TX_OPERATOR(-, Sub, dst.GetSize())
TX_OPERATOR(*, Mul, dst.GetSize())
TX_OPERATOR(/, Div, dst.GetSize())
TX_OPERATOR(&, And, dst.GetSize())
TX_OPERATOR(|, Or, dst.GetSize())
TX_OPERATOR(<, Compare, CMPMODE::LT, left.GetSize())
TX_OPERATOR(>, Compare, CMPMODE::GT, left.GetSize())
TX_OPERATOR(<=, Compare, CMPMODE::LE, left.GetSize())
TX_OPERATOR(>=, Compare, CMPMODE::GE, left.GetSize())
TX_OPERATOR(==, Compare, CMPMODE::EQ, left.GetSize())
TX_OPERATOR(!=, Compare, CMPMODE::NE, left.GetSize())

}  // namespace AscendC
