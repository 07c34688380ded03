// One block of the Matmul API: a times b, on top of a bias row or of earlier sums.
#pragma once
#include "values.h"

namespace tx {

// Element (row, column) of a matrix lies at row * rowPitch + column * columnPitch.
struct MatrixPitches {
    int64_t rowPitch, columnPitch;
};

struct ProductShape {
    int64_t rows, columns, depth;
    MatrixPitches a, b;
    // Of the third source: 0 for a bias.
    int64_t startPitch;
};

template <typename Number>
void MultiplyBlock(const ProductShape& shape, const Number* a, const Number* b, const Number* start,
                   Number* __restrict sums) {
    const int64_t columns = shape.columns;
    Number* __restrict plainB = scratch.Take<Number>(shape.depth * columns);
    for (int64_t k = 0; k < shape.depth; ++k) {
        for (int64_t j = 0; j < columns; ++j)
            plainB[k * columns + j] = b[k * shape.b.rowPitch + j * shape.b.columnPitch];
    }
    for (int64_t i = 0; i < shape.rows; ++i, sums += columns) {
        for (int64_t j = 0; j < columns; ++j) sums[j] = start ? start[i * shape.startPitch + j] : 0;
        for (int64_t k = 0; k < shape.depth; ++k) {
            const Number factor = a[i * shape.a.rowPitch + k * shape.a.columnPitch];
            for (int64_t j = 0; j < columns; ++j) sums[j] += factor * plainB[k * columns + j];
        }
    }
}

// The worst state in each of `lines` lines of `length` elements. `pitches` are those of a matrix whose rows they are.
inline uint8_t* StatesOfLines(const Values& matrix, int64_t lines, int64_t length, MatrixPitches pitches) {
    uint8_t* worst = scratch.Take(lines);
    const bool isUniform = SameUpTo(matrix.states, matrix.size, matrix.states[0]) == matrix.size;
    Fill(worst, isUniform ? matrix.states[0] : KNOWN, lines);
    for (int64_t line = 0, width = matrix.Width(); line < lines; ++line) {
        for (int64_t at = 0; at < length && !isUniform; ++at) {
            worst[line] =
                Most(worst[line], matrix.states[(line * pitches.rowPitch + at * pitches.columnPitch) * width]);
        }
        worst[line] = Folded(worst[line]);
    }
    return worst;
}

// A sum is as defined as its row of a, its column of b and its start. The result says whether any is known.
inline bool DeriveProductStates(const ProductShape& shape, const Computation& c) {
    const uint8_t* ofRows = StatesOfLines(c.sources[0], shape.rows, shape.depth, shape.a);
    const uint8_t* ofColumns =
        StatesOfLines(c.sources[1], shape.columns, shape.depth, {shape.b.columnPitch, shape.b.rowPitch});
    const Values& start = c.sources[2];
    uint32_t* states = reinterpret_cast<uint32_t*>(c.targets[0].states);
    bool isAnyKnown = false;
    for (int64_t i = 0; i < shape.rows; ++i) {
        for (int64_t j = 0; j < shape.columns; ++j) {
            const uint8_t own = c.sourceCount > 2 ? start.states[(i * shape.startPitch + j) * start.Width()] : KNOWN;
            const uint8_t state = Most(own, Most(ofRows[i], ofColumns[j]));
            *states++ = state * 0x01010101u;
            isAnyKnown |= state == KNOWN;
        }
    }
    return isAnyKnown;
}

TX_ARITHMETIC(MatrixProduct, Custom) {
    const Values &a = c.sources[0], &b = c.sources[1], &start = c.sources[2], &sums = c.targets[0];
    const int64_t rows = c.parameters[0], columns = c.parameters[1], count = c.targetCount ? sums.Count() : 0;
    if (c.sourceCount < 2 || rows < 1 || rows > count || columns != count / rows || sums.Width() != 4) return;
    const int64_t depth = a.Count() / rows;
    const bool hasStart = c.sourceCount > 2;
    if (depth < 1 || BitsOf(a.type) < 8 || b.type != a.type || b.Count() < depth * columns) return;
    if (count != rows * columns || (hasStart && (BitsOf(start.type) < 8 || start.Count() < columns))) return;
    const ProductShape shape{rows,
                             columns,
                             depth,
                             c.parameters[2] ? MatrixPitches{1, rows} : MatrixPitches{depth, 1},
                             c.parameters[3] ? MatrixPitches{1, depth} : MatrixPitches{columns, 1},
                             hasStart && start.Count() >= count ? columns : 0};
    if (!DeriveProductStates(shape, c) && !running.withValues) return;
    if (IsFloat(sums.type)) {
        return MultiplyBlock(shape, a.Floats(), b.Floats(), hasStart ? start.Floats() : nullptr, sums.As<float>());
    }
    int64_t* results = scratch.Take<int64_t>(count);
    MultiplyBlock(shape, a.Integers(), b.Integers(), hasStart ? start.Integers() : nullptr, results);
    sums.Store(results);
}

}  // namespace tx
