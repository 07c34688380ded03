// The shared helpers for shapes and their inference.
#pragma once
#include <algorithm>
#include <vector>

#include "context.h"

namespace tx {

// The contents of an int32 or int64 tensor. False if the case does not give them.
inline bool ReadIntegers(const gert::Tensor* tensor, std::vector<int64_t>& values) {
    if (!tensor || (tensor->type != ge::DT_INT32 && tensor->type != ge::DT_INT64)) return false;
    if (tensor->GetShapeSize() && !tensor->GetAddr()) return false;
    for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) {
        values.push_back(tensor->type == ge::DT_INT32 ? tensor->GetData<int32_t>()[i] : tensor->GetData<int64_t>()[i]);
    }
    return true;
}

template <typename T>
ge::graphStatus Reduce(const gert::Shape& source, const T* axes, int64_t count, bool keepsAxes, gert::Shape& result) {
    const int64_t rank = source.GetDimNum();
    bool isReduced[gert::Shape::kMaxDimNum] = {};
    for (int64_t i = 0; i < count; ++i) {
        if (axes[i] < -std::max(rank, 1L) || axes[i] >= std::max(rank, 1L)) return ge::GRAPH_FAILED;
        if (rank) isReduced[(axes[i] + rank) % rank] = true;
    }
    gert::Shape reduced;
    for (int64_t axis = 0; axis < rank; ++axis) {
        if (keepsAxes || !isReduced[axis]) reduced.AppendDim(isReduced[axis] ? 1 : source[axis]);
    }
    result = reduced;
    return ge::GRAPH_SUCCESS;
}

}  // namespace tx

namespace Ops::Base {

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape single{1};
    return shape.IsScalar() ? single : shape;
}

// An unknown extent is -1, and an unknown rank is the shape [-2].
inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{-2}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {-2}; }
inline bool IsUnknownShape(const gert::Shape& shape) {
    return std::count(&shape[0], &shape[0] + shape.GetDimNum(), -1);
}
inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
    shape.SetScalar();
    while (rank-- > 0) shape.AppendDim(-1);
}

template <typename T>
void GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
    const T* values = tensor->GetData<T>();
    shape.SetScalar();
    for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) shape.AppendDim(values ? values[i] : -1);
}

template <typename Context>
bool GetConstIntToShape(Context* context, int64_t input, gert::Shape& shape) {
    std::vector<int64_t> values;
    if (!tx::ReadIntegers(context->GetInputTensor(input), values)) return false;
    shape.SetScalar();
    for (int64_t value : values) shape.AppendDim(value);
    return true;
}

template <typename Context, typename T>
bool GetConstInt(Context* context, int64_t input, T& value) {
    std::vector<int64_t> values;
    if (!tx::ReadIntegers(context->GetInputTensor(input), values) || values.empty()) return false;
    value = values[0];
    return true;
}

inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
    gert::Shape joined;
    for (const gert::Shape* shape : shapes) {
        while (joined.GetDimNum() < shape->GetDimNum()) joined.AppendDim(1);
    }
    for (const gert::Shape* shape : shapes) {
        for (size_t axis = 0; axis < shape->GetDimNum(); ++axis) {
            int64_t& extent = joined[joined.GetDimNum() - shape->GetDimNum() + axis];
            if (extent == 1) extent = (*shape)[axis];
            if ((*shape)[axis] != 1 && (*shape)[axis] != extent) return false;
        }
    }
    *result = joined;
    return true;
}

inline bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* result) {
    return BroadcastShape({first, second}, result);
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
    std::vector<const gert::Shape*> shapes;
    for (size_t i = 0; i < inputs && context->GetInputShape(i); ++i) shapes.push_back(context->GetInputShape(i));
    return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
    return InferShape4Broadcast(context, 2);
}

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
    for (size_t i = 0; context->GetOutputShape(i); ++i) *context->GetOutputShape(i) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* source, const T* axes, int32_t count, gert::Shape* result) {
    return tx::Reduce(*source, axes, count, true, *result);
}

template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* source, const T* axes, int32_t count,
                                          gert::Shape* result) {
    return tx::Reduce(*source, axes, count, false, *result);
}

// The second input lists the axes, and the first attribute says whether they are kept.
inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
    std::vector<int64_t> axes;
    const bool* keepsAxes = context->GetAttrs()->GetBool(0);
    if (!keepsAxes || !tx::ReadIntegers(context->GetInputTensor(1), axes)) return ge::GRAPH_FAILED;
    return tx::Reduce(*context->GetInputShape(0), axes.data(), axes.size(), *keepsAxes, *context->GetOutputShape(0));
}

}  // namespace Ops::Base
