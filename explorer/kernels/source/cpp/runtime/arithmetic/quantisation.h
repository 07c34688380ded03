// AscendQuant and AscendDequant.
#pragma once
#include "traced.h"

namespace tx {

TX_SHARED inline Traced AsHalf(Traced x) { return {HalfToFloat(FloatToHalf(x.value)), x.state}; }

// The device rounds each operand and each step to half.
TX_ARITHMETIC(Quantise, Custom) {
    TracedOperands operands(c);
    const TracedList source = operands.Source(), scales = operands.Source(), offsets = operands.Source();
    const TracedList result = operands.Target();
    for (int64_t at = 0; at < source.count; ++at) {
        const Traced scale = scales.count ? scales[at % scales.count] : FloatOfBits(c.parameters[0]);
        const Traced offset = offsets.count ? offsets[at % offsets.count] : FloatOfBits(c.parameters[1]);
        result.Set(at, AsHalf(AsHalf(AsHalf(source[at]) * AsHalf(scale)) + AsHalf(offset)));
    }
}

TX_ARITHMETIC(ScaleColumns, Custom) {
    TracedOperands operands(c);
    const TracedList source = operands.Source(), scales = operands.Source(), result = operands.Target();
    const int64_t pitch = c.parameters[0], rows = RowsIn(source, pitch), columns = c.parameters[1];
    const Traced scalar{c.scalar.isGiven ? c.scalar.Float() : 0};
    for (int64_t row = 0; row < Least(rows, RowsIn(result, columns)); ++row) {
        for (int64_t at = 0; at < columns; ++at)
            result.Set(row * columns + at, source[row * pitch + at] * (scales.count ? scales[at] : scalar));
    }
}

}  // namespace tx
