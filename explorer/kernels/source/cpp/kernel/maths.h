// High-level functions of each element. The scratch tensor is optional. Without a count they take the whole source.
#pragma once
#include "lanes.h"

namespace tx {

// A source that is a tensor or a scalar.
template <typename T>
struct Source {
    const Tensor<T>* tensor = nullptr;
    T scalar{};

    Source(const Tensor<T>& values) : tensor(&values) {}
    template <typename Scalar, typename = std::enable_if_t<std::is_convertible_v<Scalar, T>>>
    Source(const Scalar& value) : scalar(static_cast<T>(value)) {}
};

template <typename T>
void BeginFunction(const char* call, const Tensor<T>& dst, const Given<Source<T>>& first,
                   const Given<Source<T>>& second, const Scratch& scratch, int64_t count, const Here& here) {
    BeginCounted(call, BITS<T>, count, true, here);
    if (first.tensor) Reads(*first.tensor);
    if (second.tensor) Reads(*second.tensor);
    scratch.Use(Bytes<T>(count));
    Writes(dst);
}

// A function of one source passes a scalar as the second.
template <typename T>
void Function(const char* call, Op op, const Tensor<T>& dst, const Given<Source<T>>& first,
              const Given<Source<T>>& second, const Scratch& scratch, int64_t count, const Here& here) {
    BeginFunction(call, dst, first, second, scratch, count, here);
    if (first.tensor && second.tensor) return Compute(op);
    ComputeWith(op, first.tensor ? second.scalar : first.scalar, !first.tensor);
}

template <typename T>
int64_t WholeSize(const Source<T>& first, const Source<T>& second) {
    return first.tensor ? first.tensor->size : second.tensor ? second.tensor->size : 0;
}

}  // namespace tx

namespace AscendC {

#define TX_FUNCTION_TEMPLATE template <typename T, bool isReuseSource = false, bool option = false>
#define TX_SCRATCH const LocalTensor<uint8_t>& scratch

// `usesScratch` is false where the device has one instruction for the type.
#define TX_FUNCTION(Name, usesScratch) TX_FUNCTION_AS(Name, Name, usesScratch)
#define TX_FUNCTION_AS(Name, op, usesScratch)                                                                        \
    TX_FUNCTION_TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TX_SCRATCH, uint32_t count, \
                                   TX_HERE) {                                                                        \
        tx::Function(#Name, tx::Op::op, dst, src, 0, usesScratch ? scratch : tx::Scratch(), count, here);            \
    }                                                                                                                \
    TX_FUNCTION_TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TX_SCRATCH, TX_HERE) {      \
        Name(dst, src, scratch, src.GetSize(), here);                                                                \
    }                                                                                                                \
    TX_FUNCTION_TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TX_HERE) {  \
        Name(dst, src, LocalTensor<uint8_t>(), count, here);                                                         \
    }                                                                                                                \
    TX_FUNCTION_TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TX_HERE) {                  \
        Name(dst, src, src.GetSize(), here);                                                                         \
    }

#define TX_TWO_SOURCES \
    const LocalTensor<T>&dst, const tx::Given<tx::Source<T>>&src0, const tx::Given<tx::Source<T>>&src1
#define TX_FUNCTION_OF_TWO(Name)                                                          \
    TX_FUNCTION_TEMPLATE void Name(TX_TWO_SOURCES, TX_SCRATCH, uint32_t count, TX_HERE) { \
        tx::Function(#Name, tx::Op::Name, dst, src0, src1, scratch, count, here);         \
    }                                                                                     \
    TX_FUNCTION_TEMPLATE void Name(TX_TWO_SOURCES, TX_SCRATCH, TX_HERE) {                 \
        Name(dst, src0, src1, scratch, tx::WholeSize(src0, src1), here);                  \
    }                                                                                     \
    TX_FUNCTION_TEMPLATE void Name(TX_TWO_SOURCES, uint32_t count, TX_HERE) {             \
        Name(dst, src0, src1, LocalTensor<uint8_t>(), count, here);                       \
    }                                                                                     \
    TX_FUNCTION_TEMPLATE void Name(TX_TWO_SOURCES, TX_HERE) { Name(dst, src0, src1, tx::WholeSize(src0, src1), here); }

#define TX_CLAMP(Name, op)                                                                                   \
    TX_FUNCTION_TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TX_SCRATCH,         \
                                   tx::Given<T> limit, uint32_t count, TX_HERE) {                            \
        tx::Function(#Name, tx::Op::op, dst, src, limit, {}, count, here);                                   \
    }                                                                                                        \
    TX_FUNCTION_TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, tx::Given<T> limit, \
                                   uint32_t count, TX_HERE) {                                                \
        Name(dst, src, LocalTensor<uint8_t>(), limit, count, here);                                          \
    }

#define TX_GATED(Name)                                                                                                \
    TX_FUNCTION_TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
                                   float beta, TX_SCRATCH, uint32_t count, TX_HERE) {                                 \
        tx::BeginFunction(#Name, dst, src0, src1, scratch, count, here);                                              \
        tx::ComputeWith(tx::Op::Name, beta);                                                                          \
    }                                                                                                                 \
    TX_FUNCTION_TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
                                   float beta, TX_SCRATCH, TX_HERE) {                                                 \
        Name(dst, src0, src1, beta, scratch, src0.GetSize(), here);                                                   \
    }                                                                                                                 \
    TX_FUNCTION_TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
                                   float beta, uint32_t count, TX_HERE) {                                             \
        Name(dst, src0, src1, beta, LocalTensor<uint8_t>(), count, here);                                             \
    }                                                                                                                 \
    TX_FUNCTION_TEMPLATE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
                                   float beta, TX_HERE) {                                                             \
        Name(dst, src0, src1, beta, src0.GetSize(), here);                                                            \
    }

TX_FUNCTION(Acos, true)
TX_FUNCTION(Acosh, true)
TX_FUNCTION(Asin, true)
TX_FUNCTION(Asinh, true)
TX_FUNCTION(Atan, true)
TX_FUNCTION(Atanh, true)
TX_FUNCTION(Ceil, sizeof(T) == 2)
TX_FUNCTION(Cos, true)
TX_FUNCTION(Cosh, true)
TX_FUNCTION(Digamma, true)
TX_FUNCTION(Erf, true)
TX_FUNCTION(Erfc, true)
TX_FUNCTION(FasterGelu, true)
TX_FUNCTION(FasterGeluV2, true)
TX_FUNCTION(Floor, sizeof(T) == 2)
TX_FUNCTION(Frac, sizeof(T) == 2)
TX_FUNCTION(Gelu, true)
TX_FUNCTION(Lgamma, true)
TX_FUNCTION_AS(Log, Ln, false)
TX_FUNCTION(Log10, false)
TX_FUNCTION(Log2, sizeof(T) == 2)
TX_FUNCTION(Round, sizeof(T) == 2)
TX_FUNCTION(Sigmoid, true)
TX_FUNCTION(Sign, true)
TX_FUNCTION(Silu, false)
TX_FUNCTION(Sin, true)
TX_FUNCTION(Sinh, true)
TX_FUNCTION(Tan, true)
TX_FUNCTION(Tanh, true)
TX_FUNCTION(Trunc, sizeof(T) == 2)
TX_FUNCTION_OF_TWO(Fmod)
TX_FUNCTION_OF_TWO(GeGLU)
TX_FUNCTION_OF_TWO(Hypot)
TX_FUNCTION_OF_TWO(Power)
TX_FUNCTION_OF_TWO(ReGlu)
TX_FUNCTION_OF_TWO(Xor)
TX_CLAMP(ClampMax, Min)
TX_CLAMP(ClampMin, Max)
TX_GATED(SwiGLU)

TX_FUNCTION_TEMPLATE void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, tx::Given<T> beta,
                                TX_HERE) {
    tx::Function("Swish", tx::Op::Swish, dst, src, beta, {}, count, here);
}

// The high-level forms of two basic calls.
template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, TX_SCRATCH, uint32_t count, TX_HERE) {
    tx::Function("Exp", tx::Op::Exp, dst, src, 0, taylorExpandLevel ? scratch : tx::Scratch(), count, here);
}

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TX_HERE) {
    Exp<T, taylorExpandLevel>(dst, src, LocalTensor<uint8_t>(), count, here);
}

template <typename T, typename U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, tx::Given<U> scalar, TX_SCRATCH, uint32_t count,
          TX_HERE) {
    tx::BeginCounted("Axpy", tx::WIDEST<T, U>, count, true, here);
    tx::Reads(src);
    tx::Reads(dst);
    tx::Scratch(scratch).Use(sizeof(T) == 2 ? tx::Bytes<T>(count) : 0);
    tx::Writes(dst);
    tx::ComputeWith(tx::Op::Axpy, scalar);
}

}  // namespace AscendC
