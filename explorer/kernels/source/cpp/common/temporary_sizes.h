// Get…MaxMinTmpSize: the bytes of temporary UB that a high-level call can use, and that it needs.
#pragma once
#include <algorithm>
#include <vector>

#include "platform.h"

namespace ge {

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& extents) : dims(extents) {}
    std::vector<int64_t> GetDims() const { return dims; }
    size_t GetDimNum() const { return dims.size(); }
    int64_t GetDim(size_t axis) const { return axis < dims.size() ? dims[axis] : 0; }
    int64_t GetShapeSize() const {
        int64_t size = !dims.empty();
        for (int64_t extent : dims) size *= extent;
        return size;
    }

private:
    std::vector<int64_t> dims;
};

}  // namespace ge

namespace tx {
constexpr int64_t PaddedTo(int64_t count, int64_t unit) { return (count + unit - 1) / unit * unit; }
inline uint32_t BytesAsFloat(const ge::Shape& shape) { return std::max<int64_t>(256, 4 * shape.GetShapeSize()); }
constexpr int64_t RepeatsOf(int64_t count, int64_t typeSize) { return (count * typeSize + 255) / 256; }

// Most functions keep some copies of their operand: of all of it at best, and of one repeat at least.
inline void KeepCopies(uint32_t copies, const ge::Shape& shape, uint32_t typeSize, uint32_t& most, uint32_t& least) {
    least = copies * 256;
    most = std::max<uint32_t>(least, copies * typeSize * shape.GetShapeSize());
}
}  // namespace tx

namespace AscendC {

using TensorShape = ge::Shape;

#define TX_KEEPS_COPIES(Name, forHalf, forFloat)                                                                       \
    inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reusesSource, uint32_t& most, \
                                         uint32_t& least) {                                                            \
        tx::KeepCopies(typeSize == 4 ? (forFloat) : (forHalf), shape, typeSize, most, least);                          \
    }                                                                                                                  \
    static_assert(true)
TX_KEEPS_COPIES(Acos, 6, 2);
TX_KEEPS_COPIES(Asin, 6, 2);
TX_KEEPS_COPIES(Asinh, 3, 3);
TX_KEEPS_COPIES(Atan, 12, 5);
TX_KEEPS_COPIES(Atanh, 4, 1);
TX_KEEPS_COPIES(Axpy, 4, 0);
TX_KEEPS_COPIES(Ceil, 2, 1);
TX_KEEPS_COPIES(Cos, 8, reusesSource ? 2 : 3);
TX_KEEPS_COPIES(Cosh, 6, 2);
TX_KEEPS_COPIES(Erf, 8, 3);
TX_KEEPS_COPIES(Erfc, 16, 7);
TX_KEEPS_COPIES(Floor, 2, 0);
TX_KEEPS_COPIES(Fmod, 8, 1);
TX_KEEPS_COPIES(Frac, 4, 0);
TX_KEEPS_COPIES(Log, 0, 0);
TX_KEEPS_COPIES(Log10, 0, 0);
TX_KEEPS_COPIES(Sigmoid, 1, 1);
TX_KEEPS_COPIES(Sign, 3, 3);
TX_KEEPS_COPIES(Sin, 8, reusesSource ? 2 : 3);
TX_KEEPS_COPIES(Sinh, 4, 1);
TX_KEEPS_COPIES(Tan, 10, 4);
TX_KEEPS_COPIES(Tanh, 4, 1);
TX_KEEPS_COPIES(Trunc, 2, 1);
TX_KEEPS_COPIES(Xor, 1, 1);

// These keep their copies as float, whatever the operand's type.
inline uint32_t GetGeluMinTmpSize(const ge::Shape&, uint32_t) { return 3 * 256; }
inline uint32_t GetGeluMaxTmpSize(const ge::Shape& shape, uint32_t) { return 3 * tx::BytesAsFloat(shape); }

inline void GetGeluMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t& most, uint32_t& least) {
    most = GetGeluMaxTmpSize(shape, typeSize);
    least = GetGeluMinTmpSize(shape, typeSize);
}

inline bool GetExpMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reusesSource, uint32_t& most,
                                uint32_t& least) {
    const uint32_t copies = typeSize == 4 ? 3 - reusesSource : 4;
    most = copies * tx::BytesAsFloat(shape);
    least = copies * 256;
    return true;
}

inline void GetLog2MaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, uint32_t& most, uint32_t& least) {
    most = typeSize == 2 ? tx::BytesAsFloat(shape) : 0;
    least = typeSize == 2 ? 256 : 0;
}

// One byte for each element.
inline void GetClampMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, uint32_t& most, uint32_t& least) {
    least = typeSize == 4 ? 64 : 128;
    most = std::max<uint32_t>(least, shape.GetShapeSize());
}

inline void GetSiluTmpSize(const ge::Shape&, uint32_t, bool, uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetSwishTmpSize(const ge::Shape&, uint32_t, bool, uint32_t& most, uint32_t& least) { most = least = 0; }

// Here the floor of the larger size is 256 elements, not 256 bytes.
inline void GetAcoshMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, uint32_t& most, uint32_t& least) {
    const uint32_t copies = typeSize == 4 ? 1 : 2;
    least = copies * 256;
    most = typeSize * std::max<uint32_t>(256, copies * shape.GetShapeSize());
}

// On the 950 these two need a fixed size. Elsewhere they keep copies like most functions.
inline void GetLgammaMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reusesSource, uint32_t& most,
                                   uint32_t& least) {
    tx::KeepCopies(typeSize == 4 ? 8 - reusesSource : 26, shape, typeSize, most, least);
    if (tx::platform.arch == 3510) most = least = 4 * shape.GetShapeSize();
}

inline void GetDigammaMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reusesSource, uint32_t& most,
                                    uint32_t& least) {
    const bool isFixed = tx::platform.arch == 3510;
    tx::KeepCopies(typeSize == 4 ? (isFixed ? 0 : 7 - reusesSource) : (isFixed ? 4 : 16), shape, typeSize, most, least);
    if (isFixed) least = most;
}

inline void GetRoundMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape& shape, uint32_t typeSize,
                                  bool, uint32_t& most, uint32_t& least) {
    const uint32_t copies = (typeSize != 4) + (tx::platform.arch == 2002);
    tx::KeepCopies(tx::platform.arch == 3510 ? 0 : copies, shape, typeSize, most, least);
}

// The shape {1} stands for a scalar, which takes one more copy. Floating types also need one repeat for masks.
inline void GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool isInteger, uint32_t typeSize,
                                  bool, uint32_t& most, uint32_t& least) {
    const auto isScalar = [](const ge::Shape& shape) { return shape.GetDimNum() == 1 && shape.GetDim(0) == 1; };
    const uint32_t count = (isScalar(base) ? exponent : base).GetShapeSize();
    if (tx::platform.arch == 3510) {
        most = least = isInteger ? 0 : 3 * 4 * count;
        return;
    }
    const bool isHalf = !isInteger && typeSize != 4, hasScalar = isScalar(base) || isScalar(exponent);
    const uint32_t wideCopies = (isHalf ? 7 : (isInteger ? 6 : 4) + hasScalar) + (tx::platform.arch == 2002);
    const uint32_t masks = isInteger ? 0 : 256;
    least = wideCopies * 256 + masks;
    most = wideCopies * std::max<uint32_t>(256, 4 * count) + masks;
}

// One partial result for each repeat of a row.
inline void GetSumMaxMinTmpSize(uint32_t columns, uint32_t typeSize, bool, uint32_t& most, uint32_t& least) {
    most = least = tx::PaddedTo(tx::RepeatsOf(columns, typeSize) * typeSize, 32);
}

// A row of half that is added as float is widened first.
inline void GetMeanMaxMinTmpSize(uint32_t columns, uint32_t typeSize, uint32_t sumTypeSize, bool, uint32_t& most,
                                 uint32_t& least) {
    const int64_t widened = sumTypeSize > typeSize ? 4 * tx::PaddedTo(columns, 16) : 0;
    most = least = tx::PaddedTo(tx::RepeatsOf(columns, sumTypeSize), 32) + widened;
}

// Half is added as float. Along the last axis, bands of 16 rows are transposed there and back.
inline void GetCumSumMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool isLastAxis, bool, uint32_t& most,
                                   uint32_t& least) {
    const int64_t rowBytes = shape.GetDim(1) * (typeSize == 2 ? 6 : 8);
    most = least = typeSize == 2 ? 4 * shape.GetShapeSize() : 0;
    if (isLastAxis) {
        least = 16 * rowBytes;
        most = tx::PaddedTo(shape.GetDim(0), 16) * rowBytes;
    }
}

// Bytes are widened to half first. A column is spread to one block a row, and then to padded rows if it must be.
inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape& source,
                                      const ge::Shape& target, uint32_t typeSize, bool, uint32_t& most,
                                      uint32_t& least) {
    const int64_t from = source.GetShapeSize(), to = target.GetShapeSize(), rows = target.GetDim(0),
                  columns = target.GetDim(1);
    const int64_t width = std::max(typeSize, 2u), lanes = 32 / width;
    most = least = typeSize == 1 ? 2 * (tx::PaddedTo(from, 16) + tx::PaddedTo(to, 16)) : 0;
    if (from == to || from == 1) {
        most = least += typeSize == 1 ? 32 : 0;
    } else if (tx::platform.arch == 3510) {
        most = least = 0;
    } else if (source.GetDim(1) != 1) {
        most = least += 32;
    } else if (tx::platform.arch == 2002) {
        least += 32 + 32 * (tx::PaddedTo(columns, 8) / 8);
        most += 32 + to * width;
    } else {
        const int64_t paddedRow = columns % lanes ? tx::PaddedTo(columns * width, 32) : 0;
        least += lanes * (32 + paddedRow);
        most += 32 * tx::PaddedTo(rows, 8) + rows * paddedRow;
    }
}

}  // namespace AscendC
