// SoftMax, the norms and CumSum. They work in float. Padding is computed like data, but is left out of the folds.
#pragma once
#include "functions.h"
#include "traced.h"

namespace tx {

// A sum or a maximum for each row, with copies of it in `lanes` elements.
struct PerRow {
    TracedList list;
    int64_t lanes;

    PerRow(const TracedList& all, int64_t rows) : list(all), lanes(Most<int64_t>(all.count / rows, 1)) {}
    // The device takes the copy in the lane of each column, so all of the first eight must be right.
    Traced At(int64_t row, int64_t column) const { return list[row * lanes + (lanes < 8 ? 0 : column % 8)]; }

    template <typename OfLane>
    void Set(int64_t row, OfLane ofLane) const {
        for (int64_t lane = 0; list.count && lane < lanes; ++lane) list.Set(row * lanes + lane, ofLane(lane % 8));
    }
};

TX_ARITHMETIC(SoftMax, Custom) {
    using namespace SoftMaxSteps;
    TracedOperands operands(c);
    const TracedList source = operands.Source(), result = operands.Target();
    const int64_t pitch = c.parameters[0], rows = RowsIn(source, pitch), steps = c.parameters[2];
    if (!rows) return;
    const int64_t columns = Least(Most<int64_t>(c.parameters[1], 1), pitch);
    const PerRow inSums(operands.Source(), rows), inMaxima(operands.Source(), rows);
    const PerRow sums(operands.Target(), rows), maxima(operands.Target(), rows);
    const PerRow factors(operands.Target(), rows), ownMaxima(operands.Target(), rows);
    const TracedList line(pitch);
    for (int64_t row = 0; row < rows; ++row) {
        for (int64_t at = 0; at < pitch; ++at) line.Set(at, source[row * pitch + at]);
        const Traced ownMax = line.Fold(columns, Folding::Max);
        Traced max[8], sum[8], factor[8] = {};
        for (int lane = 0; lane < 8; ++lane) {
            const Traced before = inMaxima.At(row, lane);
            max[lane] = steps & GIVEN ? before : steps & UPDATE ? Larger(before, ownMax) : ownMax;
            if (steps & UPDATE) factor[lane] = (before - max[lane]).Through(ExpOf);
        }
        for (int64_t at = 0; at < pitch; ++at) line.Set(at, (line[at] - max[at % 8]).Through(ExpOf));
        const Traced ownSum = line.Fold(columns, Folding::Sum);
        for (int lane = 0; lane < 8; ++lane) {
            const Traced before = inSums.At(row, lane);
            sum[lane] = steps & GIVEN ? before : steps & UPDATE ? factor[lane] * before + ownSum : ownSum;
        }
        for (int64_t at = 0; at < pitch; ++at) {
            const Traced share = steps & DIVIDE ? line[at] / sum[at % 8] : line[at];
            const auto decimalLog = [](double x) { return LogOf(x) / 2.302585092994045684; };
            result.Set(row * pitch + at, steps & LOGARITHM ? share.Through(decimalLog) : share);
        }
        sums.Set(row, [&](int lane) { return sum[lane]; });
        maxima.Set(row, [&](int lane) { return max[lane]; });
        factors.Set(row, [&](int lane) { return factor[lane]; });
        ownMaxima.Set(row, [&](int) { return ownMax; });
    }
}

TX_ARITHMETIC(Normalise, Custom) {
    using namespace NormSteps;
    TracedOperands operands(c);
    const TracedList source = operands.Source(), result = operands.Target();
    const int64_t pitch = c.parameters[0], rows = RowsIn(source, pitch), steps = c.parameters[2];
    if (!rows) return;
    const int64_t columns = Least(Most<int64_t>(c.parameters[1], 1), pitch);
    const TracedList inMeans = operands.Source(steps & GIVEN), inVariances = operands.Source(steps & GIVEN);
    const TracedList gamma = operands.Source(steps & GAMMA), beta = operands.Source(steps & BETA);
    const TracedList means = operands.Target(steps & MEAN), variances = operands.Target(steps & VARIANCE);
    const TracedList scales = operands.Target(steps & RSTD), line(columns);
    const Traced share = FloatOfBits(c.parameters[3]), epsilon{c.scalar.Float()};
    for (int64_t row = 0, start = 0; row < rows; ++row, start += pitch) {
        const auto average = [&](auto term) {
            for (int64_t at = 0; at < columns; ++at) line.Set(at, term(source[start + at]));
            return line.Fold(columns, Folding::Sum) * share;
        };
        const Traced mean = steps & GIVEN  ? inMeans[row]
                            : steps & MEAN ? average([](Traced x) { return x; })
                                           : Traced{0};
        const Traced variance =
            steps & GIVEN ? inVariances[row] : average([&](Traced x) { return (x - mean) * (x - mean); });
        const Traced scale = (variance + epsilon).Through([](double x) { return 1 / __builtin_sqrt(x); });
        for (int64_t at = 0; at < pitch; ++at) {
            Traced value = (source[start + at] - mean) * scale;
            if (steps & GAMMA) value = value * gamma[at];
            result.Set(start + at, steps & BETA ? value + beta[at] : value);
        }
        means.Set(row, mean), variances.Set(row, variance), scales.Set(row, scale);
    }
}

TX_ARITHMETIC(CumSum, Custom) {
    TracedOperands operands(c);
    const TracedList source = operands.Source(), result = operands.Target(), lastRow = operands.Target();
    const int64_t pitch = c.parameters[0], rows = RowsIn(source, pitch);
    const bool alongRows = c.parameters[1];
    for (int64_t row = 0, at = 0; row < rows; ++row) {
        for (int64_t column = 0; column < pitch; ++column, ++at) {
            Traced sum = source[at];
            if (alongRows ? column : row) sum = result[at - (alongRows ? 1 : pitch)] + sum;
            sum.state = Folded(sum.state);
            result.Set(at, sum);
            lastRow.Set(column, sum);
        }
    }
}

}  // namespace tx
