// The graph engine's types: element types, formats and shapes.
#pragma once
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "../common/support.h"

namespace ge {

using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_PARAM_INVALID = 50331649;
constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;

enum DataType {
    DT_FLOAT = 0,
    DT_FLOAT16 = 1,
    DT_INT8 = 2,
    DT_INT32 = 3,
    DT_UINT8 = 4,
    DT_INT16 = 6,
    DT_UINT16 = 7,
    DT_UINT32 = 8,
    DT_INT64 = 9,
    DT_UINT64 = 10,
    DT_DOUBLE = 11,
    DT_BOOL = 12,
    DT_STRING = 13,
    DT_COMPLEX64 = 16,
    DT_COMPLEX128 = 17,
    DT_QINT8 = 18,
    DT_QINT16 = 19,
    DT_QINT32 = 20,
    DT_QUINT8 = 21,
    DT_QUINT16 = 22,
    DT_BF16 = 27,
    DT_UNDEFINED = 28,
    DT_INT4 = 29,
    DT_UINT1 = 30,
    DT_INT2 = 31,
    DT_COMPLEX32 = 33,
    DT_HIFLOAT8 = 34,
    DT_FLOAT8_E5M2 = 35,
    DT_FLOAT8_E4M3FN = 36,
    DT_FLOAT8_E8M0 = 37,
    DT_FLOAT4_E2M1 = 40,
    DT_FLOAT4_E1M2 = 41,
    DT_MAX
};

enum Format {
    FORMAT_NCHW = 0,
    FORMAT_NHWC = 1,
    FORMAT_ND = 2,
    FORMAT_NC1HWC0 = 3,
    FORMAT_FRACTAL_Z = 4,
    FORMAT_HWCN = 16,
    FORMAT_NDHWC = 27,
    FORMAT_FRACTAL_NZ = 29,
    FORMAT_NCDHW = 30,
    FORMAT_DHWCN = 31,
    FORMAT_NDC1HWC0 = 32,
    FORMAT_FRACTAL_Z_3D = 33,
    FORMAT_RESERVED = 40,
    FORMAT_NCL = 47
};

inline int GetSizeByDataType(DataType type) {
    switch (type) {
        case DT_FLOAT16:
        case DT_BF16:
        case DT_INT16:
        case DT_UINT16:
            return 2;
        case DT_FLOAT:
        case DT_INT32:
        case DT_UINT32:
        case DT_COMPLEX32:
            return 4;
        case DT_INT64:
        case DT_UINT64:
        case DT_DOUBLE:
        case DT_COMPLEX64:
            return 8;
        case DT_COMPLEX128:
            return 16;
        case DT_UNDEFINED:
        case DT_STRING:
            return -1;
        default:
            return 1;
    }
}

}  // namespace ge

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() = default;
    Shape(std::initializer_list<int64_t> extents) {
        for (int64_t extent : extents) AppendDim(extent);
    }

    size_t GetDimNum() const { return rank; }
    void SetDimNum(size_t count) {
        rank = count;
        txIsBlank = false;
    }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims[axis] : kInvalidDimValue; }
    void SetDim(size_t axis, int64_t extent) {
        if (axis >= kMaxDimNum) return;
        dims[axis] = extent;
        if (rank <= axis) rank = axis + 1;
    }
    Shape& AppendDim(int64_t extent) {
        SetDim(rank, extent);
        return *this;
    }
    int64_t GetShapeSize() const {
        int64_t size = 1;
        for (size_t axis = 0; axis < rank; ++axis) size *= dims[axis];
        return size;
    }
    bool IsScalar() const { return rank == 0; }
    void SetScalar() { SetDimNum(0); }
    int64_t& operator[](size_t axis) { return dims[axis]; }
    const int64_t& operator[](size_t axis) const { return dims[axis]; }
    bool operator==(const Shape& other) const {
        return rank == other.rank && !__builtin_memcmp(dims, other.dims, rank * sizeof(int64_t));
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

    // Tells an output that the shape inference never set from a scalar.
    bool txIsBlank = false;

private:
    size_t rank = 0;
    int64_t dims[kMaxDimNum] = {};
};

class StorageShape {
public:
    const Shape& GetStorageShape() const { return shape; }
    const Shape& GetOriginShape() const { return shape; }
    const Shape& GetShape() const { return shape; }
    Shape& MutableStorageShape() { return shape; }
    Shape& MutableOriginShape() { return shape; }

private:
    Shape shape;
};

// Every tensor of a case is in the format ND.
struct StorageFormat {
    ge::Format GetStorageFormat() const { return ge::FORMAT_ND; }
    ge::Format GetOriginFormat() const { return ge::FORMAT_ND; }
};

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing };

// The description of one input or output. `data` is null unless the case gives the values.
class Tensor : public StorageFormat {
public:
    ge::DataType GetDataType() const { return type; }
    const StorageFormat& GetFormat() const { return *this; }
    size_t GetSize() const { return GetShapeSize() * ge::GetSizeByDataType(type); }
    const void* GetAddr() const {
        if (!data) tx::Answer("wants_values\t%lu", definitionIndex);
        return data;
    }
    const StorageShape& GetShape() const { return shape; }
    const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
    const Shape& GetOriginShape() const { return shape.GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    template <typename T>
    const T* GetData() const {
        return static_cast<const T*>(GetAddr());
    }

    StorageShape shape;
    ge::DataType type = ge::DT_UNDEFINED;
    const void* data = nullptr;
    // Its place in the operator's definition. Tensors of one list share it.
    size_t definitionIndex = 0;
};
using CompileTimeTensorDesc = Tensor;

}  // namespace gert
