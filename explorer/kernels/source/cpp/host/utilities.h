// The small helpers that the public repositories share: arithmetic, facts about the chip, and names for messages.
#pragma once
#include <sstream>
#include <string>
#include <type_traits>

#include "../common/numbers.h"
#include "context.h"

namespace tx {

// host.py puts this after an array of variable length that has an initialiser.
template <typename T>
void Initialise(T* array, size_t bytes, std::initializer_list<std::remove_cv_t<T>> first) {
    for (size_t i = 0; i < bytes / sizeof(T); ++i) array[i] = i < first.size() ? first.begin()[i] : T{};
}

}  // namespace tx

namespace ge {

struct TypeUtils {
    static bool GetDataTypeLength(DataType type, uint32_t& length) {
        if (GetSizeByDataType(type) <= 0) return false;
        length = GetSizeByDataType(type);
        return true;
    }
    static std::string DataTypeToSerialString(DataType type) {
        switch (type) {
#define TX_NAMED(name) \
    case name:         \
        return #name
            TX_NAMED(DT_FLOAT);
            TX_NAMED(DT_FLOAT16);
            TX_NAMED(DT_BF16);
            TX_NAMED(DT_DOUBLE);
            TX_NAMED(DT_BOOL);
            TX_NAMED(DT_INT4);
            TX_NAMED(DT_INT8);
            TX_NAMED(DT_INT16);
            TX_NAMED(DT_INT32);
            TX_NAMED(DT_INT64);
            TX_NAMED(DT_UINT8);
            TX_NAMED(DT_UINT16);
            TX_NAMED(DT_UINT32);
            TX_NAMED(DT_UINT64);
#undef TX_NAMED
            default:
                return "DataType " + std::to_string(type);
        }
    }
    static std::string FormatToSerialString(Format format) {
        return format == FORMAT_ND ? "ND" : "Format " + std::to_string(format);
    }
};

inline int64_t GetSizeInBytes(int64_t count, DataType type) {
    if (count < 0 || GetSizeByDataType(type) < 0) return -1;
    return type == DT_INT4 ? (count + 1) / 2 : count * GetSizeByDataType(type);
}

inline Format GetPrimaryFormat(int32_t format) { return static_cast<Format>(format & 0xFF); }

}  // namespace ge

namespace Ops::Base {

using fp16_t = half;
using bfloat16 = bfloat16_t;

// A divisor of 0 gives the dividend, and an alignment of 0 gives 0.
template <typename T>
constexpr T FloorDiv(T value, T divisor) {
    return divisor ? value / divisor : value;
}
template <typename T>
constexpr T CeilDiv(T value, T divisor) {
    return FloorDiv(value, divisor) + (divisor && value % divisor && (value < 0) == (divisor < 0));
}
template <typename T>
constexpr T FloorAlign(T value, T unit) {
    return FloorDiv(value, unit) * unit;
}
template <typename T>
constexpr T CeilAlign(T value, T unit) {
    return CeilDiv(value, unit) * unit;
}

template <typename Context>
uint32_t GetUbBlockSize(Context*) {
    return 32;
}
template <typename Context>
uint32_t GetVRegSize(Context*) {
    return 256;
}
template <typename Context>
uint32_t GetUbSize(Context*) {
    return tx::platform.ubSize;
}
template <typename Context>
uint32_t GetAivCoreNum(Context*) {
    return tx::platform.vectorCores;
}
template <typename Context>
uint32_t GetAicCoreNum(Context*) {
    return tx::platform.cubeCores;
}
template <typename Context>
bool IsRegbaseSocVersion(Context*) {
    return tx::platform.arch == 3510;
}

inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }
inline std::string ToString(const gert::Shape& shape) {
    std::string text = "[";
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis ? ", " : "") + std::to_string(shape[axis]);
    return text + "]";
}

}  // namespace Ops::Base

namespace ops {

template <typename... Parts>
std::string ConcatString(const Parts&... parts) {
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
}

template <typename Rank, typename Axis>
bool IsDimValid(Rank rank, Axis axis) {
    return -static_cast<int64_t>(rank) <= static_cast<int64_t>(axis) &&
           static_cast<int64_t>(axis) < static_cast<int64_t>(rank);
}

template <typename Rank, typename Axis>
std::string GenInvalidDimMsg(const std::string& name, Rank rank, Axis axis) {
    return ConcatString(name, " is ", axis, ", which is not an axis of a tensor of rank ", rank);
}

}  // namespace ops
