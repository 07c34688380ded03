// Arithmetic that folds groups of elements.
#pragma once
#include "elements.h"

namespace tx {

// As a binary tree, like the device, with eight running sums at the leaves.
inline float SumOf(const float* values, int64_t count) {
    constexpr int64_t LEAF = 128;
    if (count > LEAF) {
        const int64_t half = CeilDiv(count / 2, LEAF) * LEAF;
        return SumOf(values, half) + SumOf(values + half, count - half);
    }
    using Eight = float __attribute__((vector_size(32), aligned(4)));
    Eight sums = {};
    int64_t at = 0;
    for (; at + 8 <= count; at += 8) sums += *reinterpret_cast<const Eight*>(values + at);
    float rest = 0;
    for (; at < count; ++at) rest += values[at];
    return (((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]))) + rest;
}

template <typename Integer>
Integer SumOf(const Integer* values, int64_t count) {
    Integer sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += values[i];
    return sum;
}

// One result for each group. `fold(values, count)` is called with floats or with integers.
template <typename Fold>
void EachGroup(Computation& c, Fold fold) {
    const Values &source = c.sources[0], &target = c.targets[0];
    const int64_t size = c.parameters[0], count = source.Count();
    const auto run = [&]<typename Number>(const Number* values, Number* results) {
        for (int64_t group = 0; group < target.Count(); ++group) {
            results[group] = group * size < count ? fold(values + group * size, Least(size, count - group * size)) : 0;
        }
        target.Store(results);
    };
    IsFloat(source.type) ? run(source.Floats(), target.FloatResults())
                         : run(source.Integers(), scratch.Take<int64_t>(target.Count()));
}

TX_ARITHMETIC(Sum, Fold) {
    EachGroup(c, [](const auto* values, int64_t count) { return SumOf(values, count); });
}

// The first of equal values wins, and a NaN wins over numbers.
template <typename Number>
bool Beats(Number value, Number best, Folding how) {
    return best == best && !(how == Folding::Max ? value <= best : value >= best);
}

template <typename Number>
int64_t PlaceOfExtreme(const Number* values, int64_t count, Folding how) {
    int64_t best = 0;
    for (int64_t i = 1; i < count; ++i) best = Beats(values[i], values[best], how) ? i : best;
    return best;
}

// For at least one value.
template <typename Number>
Number FoldOf(const Number* values, int64_t count, Folding how) {
    if (how == Folding::Sum) return SumOf(values, count);
    if (how == Folding::Mean) return SumOf(values, count) / static_cast<Number>(count);
    if (how == Folding::Max || how == Folding::Min) return values[PlaceOfExtreme(values, count, how)];
    Number product = 1;
    int64_t zeros = 0;
    for (int64_t i = 0; i < count; ++i) {
        product *= values[i];
        zeros += values[i] == 0;
    }
    return how == Folding::Product ? product : how == Folding::All ? zeros == 0 : zeros < count;
}

// Calls visit with the elements as floats or as integers.
template <typename Visit>
void WithNumbers(const Values& values, Visit visit) {
    if (values.type == Type::uint64) return visit(values.As<const uint64_t>());
    IsFloat(values.type) ? visit(static_cast<const float*>(values.Floats()))
                         : visit(static_cast<const int64_t*>(values.Integers()));
}

template <typename Number>
uint64_t BitsIn(Type type, Number value) {
    uint64_t bits = 0;
    if (IsFloat(type) == (sizeof(Number) == sizeof(float)) && BitsOf(type) >= 8)
        Values{type, reinterpret_cast<uint8_t*>(&bits), nullptr, BytesOf(type, 1)}.Store(&value);
    return bits;
}

TX_ARITHMETIC(Reduce, Fold) {
    const auto how = static_cast<Folding>(c.parameters[1]);
    if (Has(c, 1)) EachGroup(c, [&](const auto* values, int64_t count) { return FoldOf(values, count, how); });
}

TX_ARITHMETIC(ReduceColumns, Custom) {
    if (!Has(c, 1) || c.parameters[0] < 1) return;
    const Values &source = c.sources[0], &target = c.targets[0];
    const int64_t columns = c.parameters[0], rows = source.Count() / columns, width = target.Width();
    const bool isKnown = IsKnown(source);
    WithNumbers(source, [&]<typename Number>(const Number* values) {
        Number* line = scratch.Take<Number>(rows);
        for (int64_t column = 0; rows && column < columns; ++column) {
            uint8_t state = KNOWN;
            for (int64_t row = 0; row < rows; ++row) {
                line[row] = values[row * columns + column];
                if (!isKnown) state = Most(state, StateOf(source, row * columns + column));
            }
            const Number result = FoldOf(line, rows, static_cast<Folding>(c.parameters[1]));
            SetBytes(target, column * width, width, BitsIn(target.type, result), Folded(state));
        }
    });
}

// The lane of each of the first `count` elements, where repeats are `pitch` lanes apart.
inline const int64_t* LanesOfElements(int64_t count, int64_t pitch) {
    int64_t* lanes = scratch.Take<int64_t>(count);
    __builtin_memset(lanes, 0, count * sizeof(int64_t));
    EachLaneRun(count, [&](int64_t repeat, LaneRun run, int64_t element) {
        for (int lane = run.first; lane < run.stop; ++lane) lanes[element++] = repeat * pitch + lane;
    });
    return lanes;
}

TX_ARITHMETIC(Extreme, Fold) {
    if (!Has(c, 1) || !c.sources[0].Count()) return;
    const Values &source = c.sources[0], target{source.type, c.targets[0].bytes, nullptr, c.targets[0].size};
    const int64_t count = source.Count(), width = source.Width();
    WithNumbers(source, [&](const auto* values) {
        const int64_t best = PlaceOfExtreme(values, count, static_cast<Folding>(c.parameters[1]));
        SetBytes(target, 0, width, BitsAt(source, best), KNOWN);
        if (target.size > width) SetBytes(target, width, width, LanesOfElements(count, c.parameters[2])[best], KNOWN);
    });
}

// In the order of AscendC::ReduceOrder.
enum class ResultOrder { ValueIndex, IndexValue, Value, Index };

// Each target takes its share of the results of each repeat. In counter mode they follow each other.
inline void DealOut(const Computation& c, const Values& results) {
    const int64_t rounds = vectorUnit.counts ? 1 : Least(vectorUnit.lanes.repeats, results.size);
    for (int64_t round = 0, from = 0; round < rounds; ++round) {
        for (int number = 0; number < c.targetCount; ++number) {
            const int64_t bytes = c.targets[number].size / rounds;
            MoveBytes(c.targets[number], round * bytes, results, from, bytes);
            from += bytes;
        }
    }
}

TX_ARITHMETIC(ReduceLanes, Custom) {
    if (c.sourceCount != 1 || !c.targetCount || c.parameters[0] < 1 || !c.sources[0].Count()) return;
    const Values& source = c.sources[0];
    const Type type = c.targets[0].type;
    const auto how = static_cast<Folding>(c.parameters[1]);
    const auto order = static_cast<ResultOrder>(c.parameters[2]);
    const int64_t size = Least(c.parameters[0], vectorUnit.lanes.perRepeat), count = source.Count();
    const int64_t width = BytesOf(type, 1), *lanes = LanesOfElements(count, vectorUnit.lanes.perRepeat);
    const bool isKnown = IsKnown(source);
    int64_t bytes = 0, done = 0;
    for (int number = 0; number < c.targetCount; ++number) bytes += c.targets[number].size;
    const Values results = Temporary(Type::uint8, bytes);
    WithNumbers(source, [&](const auto* values) {
        for (int64_t first = 0, stop = 0; size > 0 && first < count; first = stop) {
            const int64_t start = lanes[first] / size * size;
            for (++stop; stop < count && lanes[stop] < start + size;) ++stop;
            const uint8_t state = isKnown ? KNOWN : Folded(StateOf(source, first, stop - first));
            const auto add = [&](uint64_t bits, int64_t length) {
                SetBytes(results, done, length, bits, state);
                done += length;
            };
            if (how == Folding::Sum) {
                add(BitsIn(type, SumOf(values + first, stop - first)), width);
                continue;
            }
            const int64_t best = first + PlaceOfExtreme(values + first, stop - first, how);
            if (order == ResultOrder::IndexValue) add(lanes[best] - start, width);
            order == ResultOrder::Index ? add(lanes[best] - start, sizeof(uint32_t)) : add(BitsAt(source, best), width);
            if (order == ResultOrder::ValueIndex) add(lanes[best] - start, width);
        }
        if (how == Folding::Sum || size != vectorUnit.lanes.perRepeat) return;
        const Values kept = ValuesOf(Register::Extreme, type);
        const int64_t best = PlaceOfExtreme(values, count, how);
        const uint8_t state = isKnown ? KNOWN : Folded(StateOf(source, 0, count));
        SetBytes(kept, 0, width, BitsAt(source, best), state);
        SetBytes(kept, width, width, lanes[best], state);
    });
    DealOut(c, results);
}

}  // namespace tx
