// Elementwise calls that do several steps at once, and the scale of those that dequantise.
#pragma once
#include "elementwise.h"

namespace AscendC {

TX_BINARY(AddDeqRelu, false)
TX_BINARY(AddReluCast, false)
TX_BINARY(FusedMulAddRelu, true)
TX_BINARY(MulAddRelu, true)
TX_BINARY(MulCast, false)
TX_BINARY(SubReluCast, false)

// A scale changes values, not footprints.
inline void SetDeqScale(half scale) {}
inline void SetDeqScale(float scale, int16_t offset, bool signMode) {}

}  // namespace AscendC
