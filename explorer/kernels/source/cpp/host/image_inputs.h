// The public repositories' helpers for operators on images: lists of window sizes, and the four axes.
#pragma once
#include <array>
#include <functional>
#include <tuple>

#include "context.h"
#include "logging.h"

namespace tx {

template <size_t N>
using Unpacked = std::tuple<ge::graphStatus, std::array<int64_t, N>>;
using IntList = gert::TypedContinuousVector<int64_t>;
using IsValid = std::function<bool(int64_t)>;

// A list that `maySpread` can be shorter than N by a whole factor. Each of its values is then repeated.
template <size_t N>
Unpacked<N> Unpack(bool maySpread, const char* name, const IntList* list, const IsValid& isValid, const char* reason) {
    const size_t size = list ? list->GetSize() : 0;
    if (size != N && !(maySpread && size && N % size == 0)) {
        TX_LOG_INVALID("length", name, std::to_string(size), std::to_string(N));
        return {ge::GRAPH_FAILED, {}};
    }
    std::array<int64_t, N> values;
    for (size_t i = 0; i < N; ++i) {
        values[i] = list->GetData()[i * size / N];
        if (isValid(values[i])) continue;
        TX_LOG_INVALID("value", name, std::to_string(values[i]), reason);
        return {ge::GRAPH_FAILED, {}};
    }
    return {ge::GRAPH_SUCCESS, values};
}

// Each helper returns its values, or stores them if the call names variables for them.
template <size_t N, typename... Targets>
auto Delivered(const Unpacked<N>& result, Targets&... targets) {
    if constexpr (sizeof...(Targets) == 0) {
        return result;
    } else {
        static_assert(sizeof...(Targets) == N, "there must be one variable for each value");
        const auto& [status, values] = result;
        size_t next = 0;
        if (status == ge::GRAPH_SUCCESS) ((targets = values[next++]), ...);
        return status;
    }
}

inline Unpacked<4> ImageAxes(const char* name, const gert::Shape& shape, ge::Format format) {
    if (shape.GetDimNum() != 4) {
        TX_LOG_INVALID("rank", name, std::to_string(shape.GetDimNum()), "4");
    } else if (format == ge::FORMAT_NCHW) {
        return {ge::GRAPH_SUCCESS, {shape[0], shape[1], shape[2], shape[3]}};
    } else if (format == ge::FORMAT_NHWC) {
        return {ge::GRAPH_SUCCESS, {shape[0], shape[3], shape[1], shape[2]}};
    } else {
        TX_LOG_INVALID("format", name, std::to_string(format), "NCHW, NHWC");
    }
    return {ge::GRAPH_FAILED, {}};
}

}  // namespace tx

namespace Ops::Math {

template <size_t N, typename Context, typename... Targets>
auto UnpackFixedDimListIntAttr(Context*, const char* name, const tx::IntList* list, const tx::IsValid& isValid,
                               const char* reason, Targets&... targets) {
    return tx::Delivered<N>(tx::Unpack<N>(false, name, list, isValid, reason), targets...);
}

template <size_t N, typename Context, typename... Targets>
auto UnpackAdaptDimListIntAttr(Context*, const char* name, const tx::IntList* list, const tx::IsValid& isValid,
                               const char* reason, Targets&... targets) {
    return tx::Delivered<N>(tx::Unpack<N>(true, name, list, isValid, reason), targets...);
}

template <typename Context, typename... Targets>
auto GetImgDataDimsByNCHWOrder(Context*, const char* name, const gert::Shape& shape, ge::Format format,
                               Targets&... targets) {
    return tx::Delivered<4>(tx::ImageAxes(name, shape, format), targets...);
}

}  // namespace Ops::Math
