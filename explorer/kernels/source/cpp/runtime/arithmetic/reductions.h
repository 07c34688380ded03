// Arithmetic that folds groups of elements.
#pragma once
#include "values.h"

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

inline int64_t SumOf(const int64_t* values, int64_t count) {
    int64_t sum = 0;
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

}  // namespace tx
