// What the cube's calls and their arithmetic agree on.
#pragma once
#include "abi.h"

namespace tx {

// A fractal is 16 rows of 32 bytes. In L0C it is 16 rows of 16 elements.
constexpr int64_t FRACTAL_ROWS = 16, FRACTAL_BYTES = 512;

// C0: the elements in one row of a fractal.
constexpr int64_t C0Of(Type type) { return 8 * BLOCK_BYTES / BitsOf(type); }

// The side of the smallest square that consists of whole fractals.
constexpr int64_t SquareSide(Type type) { return C0Of(type) > FRACTAL_ROWS ? C0Of(type) : FRACTAL_ROWS; }

// What Op::Restrip does to each element on its way. The flags can be combined.
constexpr int64_t WITH_RELU = 1, WITH_SCALE = 2;

// What a product is added to. It is the third source of Op::Mmad.
enum class Addend : int64_t { Nothing, Matrix, Bias };

// One axis of an image, and of the filter that slides over it.
struct Sliding {
    uint16_t size, filter;
    uint8_t before, after, stride, dilation;

    int64_t Reach() const { return int64_t{dilation} * (filter - 1) + 1; }
    int64_t Places() const {
        const int64_t room = size + before + after - Reach();
        return room < 0 ? 0 : room / (stride ? stride : 1) + 1;
    }
    int64_t At(int64_t place, int64_t tap) const { return place * stride + tap * dilation - before; }
};

// A window of the matrix that has a row for each place of a filter on an image, and a column for each tap and channel.
// The image lies in strips of C0 channels. The window fits the four parameters of an operation.
struct ImageWindow {
    enum class Layout : uint16_t { Left, LeftTransposed, Right };
    struct Range {
        int64_t first, count;
    };
    struct Grid {
        int64_t down, across;
    };

    Sliding down, across;
    uint16_t channels, firstRow, rows, firstColumn, columns;
    Layout layout;
    uint32_t unused;

    int64_t Taps() const { return int64_t{down.filter} * across.filter; }

    Range Strips(int64_t c0) const {
        const int64_t width = c0 * Taps();
        return Within(firstColumn / width, (firstColumn + columns - 1) / width + 1, channels / c0);
    }

    // From the first pixel that the window needs to the last.
    Range Pixels() const {
        const int64_t places = across.Places(), last = firstRow + rows - 1;
        if (!places) return {};
        const auto pixel = [&](int64_t row, int64_t downTap, int64_t acrossTap) {
            const int64_t x = across.At(row % places, acrossTap);
            return down.At(row / places, downTap) * across.size + (x < 0 ? 0 : x < across.size ? x : across.size - 1);
        };
        const int64_t pixels = int64_t{down.size} * across.size;
        // Windows in a row of places that lies partly in the padding may reach further than the first and the last.
        if (down.before || down.after || !down.stride) return {0, pixels};
        return Within(pixel(firstRow, 0, 0), pixel(last, down.filter - 1, across.filter - 1) + 1, pixels);
    }

    // Of the target.
    Grid Fractals(int64_t c0) const {
        const auto over = [](int64_t length, int64_t unit) { return (length + unit - 1) / unit; };
        if (layout == Layout::Left) return {over(rows, FRACTAL_ROWS), over(columns, c0)};
        if (layout == Layout::Right) return {over(rows, c0), over(columns, FRACTAL_ROWS)};
        return {over(columns, FRACTAL_ROWS), over(over(rows, FRACTAL_ROWS) * FRACTAL_ROWS, c0)};
    }

private:
    static Range Within(int64_t first, int64_t stop, int64_t size) {
        first = first < 0 ? 0 : first;
        stop = stop < size ? stop : size;
        return {first, stop > first ? stop - first : 0};
    }
};

struct FourWords {
    int64_t of[4];
};

}  // namespace tx
