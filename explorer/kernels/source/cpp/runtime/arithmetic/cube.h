// The cube's layouts and its product. States move with their elements, so padding that is dropped does no harm.
#pragma once
#include "../../common/cube.h"
#include "casts.h"

namespace tx::cube {

inline Values Fresh(Type type, int64_t count) {
    const int64_t size = BytesOf(type, count);
    return {type, scratch.Take(size), scratch.Take(size), size};
}

// The worst state among the bytes of one element.
inline uint8_t StateAt(const Values& values, int64_t element) {
    const uint8_t* states = values.states + element * BitsOf(values.type) / 8;
    uint8_t worst = *states;
    for (int64_t i = 1; i < values.Width(); ++i) worst = Most(worst, states[i]);
    return worst;
}

inline void SetState(const Values& values, int64_t element, uint8_t state) {
    Fill(values.states + element * values.Width(), state, values.Width());
}

// Of two 4-bit elements in a byte, the even one must be moved first.
inline void MoveElement(const Values& target, int64_t to, const Values& source, int64_t from) {
    if (target.type == Type::int4) {
        const uint8_t bits = source.bytes[from / 2] >> from % 2 * 4 & 15, state = source.states[from / 2];
        target.bytes[to / 2] = to % 2 ? (target.bytes[to / 2] & 15) | bits << 4 : bits;
        target.states[to / 2] = to % 2 ? Most(target.states[to / 2], state) : state;
        return;
    }
    for (int64_t width = target.Width(), i = 0; i < width; ++i) {
        target.bytes[to * width + i] = source.bytes[from * width + i];
        target.states[to * width + i] = source.states[from * width + i];
    }
}

// A short memcpy that stays inside wasm.
inline void MoveBytes(uint8_t* target, const uint8_t* source, int64_t count) {
    volatile uint8_t* at = target;
    for (uint64_t word; count >= 8; count -= 8, at += 8, source += 8) {
        __builtin_memcpy(&word, source, 8);
        *reinterpret_cast<volatile uint64_t*>(at) = word;
    }
    for (; count > 0; --count) *at++ = *source++;
}

// Copies between a row-major matrix and the operands that hold its strips. False if their sizes do not agree.
inline bool Exchange(const Values& matrix, const Values* operands, int count, int64_t rows, int64_t columns,
                     int64_t width, bool intoMatrix) {
    const int64_t row = BytesOf(matrix.type, columns), whole = columns / width, strip = BytesOf(matrix.type, width);
    const int64_t rest = row - whole * strip;
    if (count != (whole > 0) + (rest > 0)) return false;
    if ((whole && operands[0].size != whole * rows * strip) || (rest && operands[count - 1].size != rows * rest))
        return false;
    for (int64_t number = 0; number < whole + (rest > 0); ++number) {
        const Values& side = operands[number < whole ? 0 : count - 1];
        const int64_t bytes = number < whole ? strip : rest, start = number < whole ? number * rows * strip : 0;
        const Values &target = intoMatrix ? matrix : side, &source = intoMatrix ? side : matrix;
        for (int64_t i = 0; i < rows; ++i) {
            const int64_t inMatrix = i * row + number * strip, inSide = start + i * bytes;
            const int64_t to = intoMatrix ? inMatrix : inSide, from = intoMatrix ? inSide : inMatrix;
            MoveBytes(target.bytes + to, source.bytes + from, bytes);
            MoveBytes(target.states + to, source.states + from, bytes);
        }
    }
    return true;
}

// `word` holds a float with 10 bits of mantissa. Above it lie a shift for integers, and an offset for 8-bit results.
inline float Scaled(float value, bool isInteger, uint64_t word, Type target) {
    if (isInteger && word >> 36 & 1) {
        value = Least(Most(__builtin_floorf(value / (2 << (word >> 32 & 15))), -32768.0f), 32767.0f);
    }
    value *= __builtin_bit_cast(float, static_cast<uint32_t>(word) & 0xFFFFE000);
    if (IsFloat(target)) return Least(Most(value, -65504.0f), 65504.0f);
    return Least(Most(__builtin_rintf(value), -256.0f), 255.0f) + (static_cast<int64_t>(word << 18) >> 55);
}

// What Fixpipe does to the elements. `scales` is null if one scale serves all columns.
inline Values Converted(const Values& matrix, Type type, int64_t columns, int64_t flags, uint64_t scale,
                        const Values* scales) {
    const int64_t count = matrix.Count();
    const Values result = Fresh(type, count);
    for (int64_t i = 0; i < count; ++i) {
        SetState(result, i, Most(StateAt(matrix, i), scales ? StateAt(*scales, i % columns) : KNOWN));
    }
    if (!IsFloat(type) && !(flags & WITH_SCALE)) {
        int64_t* integers = matrix.Integers();
        for (int64_t i = 0; flags & WITH_RELU && i < count; ++i) integers[i] = Most<int64_t>(integers[i], 0);
        result.Store(integers);
        return result;
    }
    float* floats = scratch.Take<float>(count);
    Transform(floats, matrix.Floats(), count, [&](float value) { return flags & WITH_RELU && value < 0 ? 0 : value; });
    for (int64_t i = 0; flags & WITH_SCALE && i < count; ++i) {
        floats[i] =
            Scaled(floats[i], !IsFloat(matrix.type), scales ? scales->As<uint64_t>()[i % columns] : scale, type);
    }
    if (IsFloat(type)) {
        result.Store(floats);
        return result;
    }
    int64_t* integers = scratch.Take<int64_t>(count);
    Transform(integers, floats, count,
              [&](float value) { return Saturated(type, __builtin_wasm_trunc_saturate_s_i64_f32(value)); });
    result.Store(integers);
    return result;
}

// Where an element lies in a matrix of fractals, with `across` of them in each row of fractals.
constexpr int64_t InFractals(int64_t row, int64_t column, int64_t c0, int64_t across) {
    return ((row / FRACTAL_ROWS * across + column / c0) * FRACTAL_ROWS + row % FRACTAL_ROWS) * c0 + column % c0;
}

// One operand of a product. A line is a row of the left matrix or a column of the right one, and runs along k.
struct Factor {
    const Values& values;
    int64_t lines, c0, fractalPitch, stepPitch;

    // The start of C0 steps along k that lie together.
    int64_t At(int64_t line, int64_t step) const {
        return line / FRACTAL_ROWS * fractalPitch + line % FRACTAL_ROWS * c0 + step / c0 * stepPitch;
    }

    // For each step, whether the first `count` lines all hold a known 0.
    bool* Zeros(int64_t count, int64_t k) const {
        bool* zeros = scratch.Take<bool>(k);
        const int64_t bits = BitsOf(values.type);
        for (int64_t step = 0; step < k; ++step) {
            zeros[step] = true;
            for (int64_t line = 0; line < count && zeros[step]; ++line) {
                const int64_t byte = (At(line, step) + step % c0) * bits / 8;
                zeros[step] = values.states[byte] == KNOWN && !values.bytes[byte];
            }
        }
        return zeros;
    }

    // The worst state of each line, without the steps that are `ignored`.
    uint8_t* States(int64_t k, const bool* ignored) const {
        uint8_t* worst = scratch.Take(lines);
        const int64_t bits = BitsOf(values.type);
        for (int64_t line = 0; line < lines; ++line) {
            worst[line] = KNOWN;
            for (int64_t step = 0; step < k; step += c0) {
                const uint8_t* states = values.states + At(line, step) * bits / 8;
                const int64_t bytes = BytesOf(values.type, Least(c0, k - step));
                if (SameUpTo(states, bytes, worst[line]) == bytes) continue;
                for (int64_t i = 0; i < bytes; ++i) {
                    if (!ignored || !ignored[step + i * 8 / bits]) worst[line] = Most(worst[line], states[i]);
                }
            }
        }
        return worst;
    }

    // As a matrix with a row for each step.
    template <typename T>
    T* BySteps(const T* elements, int64_t k) const {
        T* matrix = scratch.Take<T>(k * lines);
        for (int64_t line = 0; line < lines; ++line) {
            for (int64_t step = 0; step < k; step += c0) {
                const T* run = elements + At(line, step);
                for (int64_t i = 0; i < Least(c0, k - step); ++i) matrix[(step + i) * lines + line] = run[i];
            }
        }
        return matrix;
    }
};

// Adds the product to `sums`, which lie in strips of 16 columns. Each sum takes its terms in the order of k.
template <typename T>
void AddProduct(T* sums, const T* left, int64_t rows, const T* right, int64_t columns, int64_t k) {
    using Row = T __attribute__((vector_size(FRACTAL_ROWS * sizeof(T)), aligned(1)));
    for (int64_t column = 0; column < columns; column += FRACTAL_ROWS) {
        for (int64_t row = 0; row < rows; ++row, sums += FRACTAL_ROWS) {
            Row sum = *reinterpret_cast<Row*>(sums);
            for (int64_t step = 0; step < k; ++step) {
                sum += left[step * rows + row] * *reinterpret_cast<const Row*>(right + step * columns + column);
            }
            *reinterpret_cast<Row*>(sums) = sum;
        }
    }
}

}  // namespace tx::cube

namespace tx {

TX_ARITHMETIC(Restrip, Custom) {
    const auto [columns, sourceWidth, targetWidth, flags] = c.parameters;
    if (!c.sourceCount || !c.targetCount || Least(columns, Least(sourceWidth, targetWidth)) < 1) return;
    if (Most(columns, Most(sourceWidth, targetWidth)) > 65535) return;
    const Type from = c.sources[0].type, to = c.targets[0].type;
    const Values& last = c.sources[c.sourceCount - 1];
    const bool hasScales = flags & WITH_SCALE && last.type == Type::uint64 && last.Count() >= columns;
    const int strips = c.sourceCount - hasScales;
    int64_t bytes = 0;
    for (int number = 0; number < strips; ++number) bytes += c.sources[number].size;
    const int64_t rows = bytes / BytesOf(from, columns);
    Values matrix{from, scratch.Take(bytes), scratch.Take(bytes), bytes};
    if (!cube::Exchange(matrix, c.sources, strips, rows, columns, sourceWidth, true)) return;
    if (from != to || flags) {
        if (Least(BitsOf(from), BitsOf(to)) < 8) return;
        matrix = cube::Converted(matrix, to, columns, flags, c.scalar.bits, hasScales ? &last : nullptr);
    }
    cube::Exchange(matrix, c.targets, c.targetCount, rows, columns, targetWidth, false);
}

TX_ARITHMETIC(TransposeSquares, Custom) {
    const Values &source = c.sources[0], &target = c.targets[0];
    if (!c.sourceCount || !c.targetCount || source.type != target.type || BitsOf(source.type) < 4) return;
    const int64_t side = SquareSide(source.type), c0 = C0Of(source.type), count = Least(source.Count(), target.Count());
    int64_t* origins = scratch.Take<int64_t>(side * side);
    for (int64_t row = 0; row < side; ++row) {
        for (int64_t column = 0; column < side; ++column)
            origins[cube::InFractals(row, column, c0, side / c0)] = cube::InFractals(column, row, c0, side / c0);
    }
    for (int64_t start = 0; start + side * side <= count; start += side * side) {
        for (int64_t i = 0; i < side * side; ++i) cube::MoveElement(target, start + i, source, start + origins[i]);
    }
}

TX_ARITHMETIC(ImageToColumns, Custom) {
    using Layout = ImageWindow::Layout;
    const auto window = __builtin_bit_cast(ImageWindow, c.parameters);
    const Values &source = c.sources[0], &target = c.targets[0];
    if (!c.targetCount || !window.Taps() || BitsOf(target.type) < 4) return;
    const int64_t c0 = C0Of(target.type), places = window.across.Places();
    const ImageWindow::Range strips = window.Strips(c0), pixels = window.Pixels();
    const ImageWindow::Grid fractals = window.Fractals(c0);
    const int64_t held = c.sourceCount && source.type == target.type ? source.Count() : 0;
    if (target.size < fractals.down * fractals.across * FRACTAL_BYTES) return;
    uint8_t known[8] = {};
    const Values padding{target.type, c.scalar.AsValues().bytes, known, 8};
    Fill(target.bytes, POISON, target.size);
    Fill(target.states, Attributed(PADDING, -1), target.size);
    const int64_t rows = Least<int64_t>(window.rows, places * window.down.Places() - window.firstRow);
    const int64_t columns = Least<int64_t>(window.columns, window.channels * window.Taps() - window.firstColumn);
    for (int64_t row = 0; row < rows; ++row) {
        for (int64_t column = 0; column < columns; ++column) {
            const int64_t place = window.firstRow + row, at = window.firstColumn + column,
                          tap = at / c0 % window.Taps();
            const int64_t y = window.down.At(place / places, tap / window.across.filter);
            const int64_t x = window.across.At(place % places, tap % window.across.filter);
            const int64_t strip = at / c0 / window.Taps() - strips.first, pixel = y * window.across.size + x;
            const int64_t from = (strip * pixels.count + pixel - pixels.first) * c0 + at % c0;
            const int64_t to = window.layout == Layout::Left ? cube::InFractals(row, column, c0, fractals.across)
                               : window.layout == Layout::Right
                                   ? (row / c0 * fractals.across * FRACTAL_ROWS + column) * c0 + row % c0
                                   : cube::InFractals(column, row, c0, fractals.across);
            if (y < 0 || y >= window.down.size || x < 0 || x >= window.across.size) {
                cube::MoveElement(target, to, padding, 0);
            } else if (from >= 0 && from < held) {
                cube::MoveElement(target, to, source, from);
            }
        }
    }
}

// Whole fractals of rows and columns are computed, but only k terms of each sum.
TX_ARITHMETIC(Mmad, Custom) {
    const auto [m, n, k, kind] = c.parameters;
    const Values &result = c.targets[0], &addend = c.sources[2];
    const bool adds = kind != static_cast<int64_t>(Addend::Nothing),
               isBias = kind == static_cast<int64_t>(Addend::Bias);
    if (c.sourceCount != 2 + adds || !c.targetCount || Least(m, Least(n, k)) < 1 || Most(m, Most(n, k)) > 65535) return;
    const int64_t c0 = C0Of(c.sources[0].type), depth = CeilDiv(k, c0) * c0, fractal = FRACTAL_ROWS * c0;
    const int64_t rows = m == 1 ? 1 : CeilDiv(m, FRACTAL_ROWS) * FRACTAL_ROWS;
    const int64_t columns = CeilDiv(n, FRACTAL_ROWS) * FRACTAL_ROWS, count = rows * columns;
    const cube::Factor left{c.sources[0], rows, c0, FRACTAL_ROWS * depth, m == 1 ? c0 : fractal};
    const cube::Factor right{c.sources[1], columns, c0, fractal, columns * c0};
    if (left.values.Count() < rows * depth || right.values.Count() < columns * depth || result.Count() != count) return;
    if (BitsOf(result.type) < 8 || (adds && addend.Count() < (isBias ? n : count))) return;

    // An integer times 0 is 0, whatever it is. A float may be a NaN.
    const bool isFloat = IsFloat(result.type);
    const uint8_t* rowStates = left.States(k, isFloat ? nullptr : right.Zeros(n, k));
    const uint8_t* columnStates = right.States(k, isFloat ? nullptr : left.Zeros(m, k));
    // Which element of the addend belongs to each of the result, or -1.
    int32_t* added = scratch.Take<int32_t>(count);
    const uint8_t beyondBias = isBias && n < columns ? Attributed(PADDING, -1) : KNOWN;
    bool isNeeded = running.withValues;
    for (int64_t first = 0, at = 0; first < columns; first += FRACTAL_ROWS) {
        for (int64_t row = 0; row < rows; ++row) {
            for (int64_t column = first; column < first + FRACTAL_ROWS; ++column, ++at) {
                added[at] = isBias ? (column < n ? column : -1) : adds ? at : -1;
                const uint8_t before = added[at] < 0 ? beyondBias : cube::StateAt(addend, added[at]);
                const uint8_t state = Most(before, Most(rowStates[row], columnStates[column]));
                cube::SetState(result, at, state);
                isNeeded |= state == KNOWN;
            }
        }
    }
    if (!isNeeded) return;
    const auto compute = [&]<typename T>(T* (Values::*elements)() const) {
        T* sums = scratch.Take<T>(count);
        const T* before = adds ? (addend.*elements)() : nullptr;
        for (int64_t at = 0; at < count; ++at) sums[at] = added[at] < 0 ? 0 : before[added[at]];
        cube::AddProduct(sums, left.BySteps((left.values.*elements)(), k), rows,
                         right.BySteps((right.values.*elements)(), k), columns, k);
        result.Store(sums);
    };
    isFloat ? compute(&Values::Floats) : compute(&Values::Integers);
}

}  // namespace tx
