// A header of its own, because operators that do not include it may use this global name.
#pragma once

struct TilingUtils {
    static int64_t GetDimNum(const gert::Shape& shape) { return shape.GetDimNum(); }
    static int64_t GetDim(const gert::Shape& shape, int64_t axis) { return shape.GetDim(axis); }
};
