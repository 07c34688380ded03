// Floats that carry their state, for calls in which each result has sources of its own. No index can leave an operand.
#pragma once
#include "casts.h"
#include "reductions.h"

namespace tx {

struct Traced {
    float value;
    uint8_t state = KNOWN;

    Traced operator+(Traced other) const { return {value + other.value, Most(state, other.state)}; }
    Traced operator-(Traced other) const { return {value - other.value, Most(state, other.state)}; }
    Traced operator*(Traced other) const { return {value * other.value, Most(state, other.state)}; }
    Traced operator/(Traced other) const { return {value / other.value, Most(state, other.state)}; }

    // A check has no use for the value of a costly function of unknown data.
    template <typename Function>
    Traced Through(Function function) const {
        return {state == KNOWN || running.withValues ? static_cast<float>(function(value)) : 0, state};
    }
};

inline Traced Larger(Traced a, Traced b) {
    return {Beats(b.value, a.value, Folding::Max) ? b.value : a.value, Most(a.state, b.state)};
}

// The elements of an operand, or room for a row. An operand that the call does not have has none.
struct TracedList {
    float* values = nullptr;
    uint8_t* states = nullptr;
    int64_t count = 0;

    TracedList() = default;
    explicit TracedList(int64_t size) : values(scratch.Take<float>(size)), states(scratch.Take(size)), count(size) {}

    Traced operator[](int64_t at) const { return at < count ? Traced{values[at], states[at]} : Traced{0, UNKNOWN}; }
    void Set(int64_t at, Traced element) const {
        if (at < count) values[at] = element.value, states[at] = element.state;
    }

    // Of the first `size` elements, of which there is at least one.
    TX_SHARED Traced Fold(int64_t size, Folding how) const {
        uint8_t worst = KNOWN;
        for (int64_t at = 0; at < size; ++at) worst = Most(worst, states[at]);
        return {worst == KNOWN || running.withValues ? FoldOf(values, size, how) : 0, Folded(worst)};
    }
};

// Hands out the sources and the targets in their order, and stores the targets when it ends.
class TracedOperands {
public:
    explicit TracedOperands(const Computation& computation) : c(computation) {}

    TX_SHARED TracedList Source(bool isPresent = true) {
        if (!isPresent || sources == c.sourceCount) return {};
        const Values& source = c.sources[sources++];
        TracedList list(CountOf(source));
        list.values = source.Floats();
        const int64_t width = source.Width();
        // States come in long runs, so only the element in which a run ends needs a closer look.
        for (int64_t at = 0; at < list.count;) {
            const uint8_t* states = source.states + at * width;
            const int64_t run = SameUpTo(states, (list.count - at) * width, *states) / width;
            Fill(list.states + at, run ? *states : StateOf(source, at), Most<int64_t>(run, 1));
            at += Most<int64_t>(run, 1);
        }
        return list;
    }

    TX_SHARED TracedList Target(bool isPresent = true) {
        if (!isPresent || targets == c.targetCount) return {};
        const TracedList list(CountOf(c.targets[targets]));
        Fill(list.states, UNKNOWN, list.count);
        return results[targets++] = list;
    }

    TX_SHARED ~TracedOperands() {
        for (int number = 0; number < targets; ++number) Store(results[number], c.targets[number]);
    }

private:
    static int64_t CountOf(const Values& values) { return BitsOf(values.type) < 8 ? 0 : values.Count(); }

    // An integer is rounded to even, and saturates.
    static void Store(const TracedList& list, const Values& target) {
        if (!list.count) return;
        if (IsFloat(target.type)) {
            target.Store(list.values);
        } else {
            int64_t* integers = scratch.Take<int64_t>(list.count);
            Transform(integers, list.values, list.count, [&](float value) {
                return Saturated(target.type, __builtin_wasm_trunc_saturate_s_i64_f64(__builtin_rint(value)));
            });
            target.Store(integers);
        }
        for (int64_t at = 0, width = target.Width(); at < list.count;) {
            const int64_t run = SameUpTo(list.states + at, list.count - at, list.states[at]);
            Fill(target.states + at * width, list.states[at], run * width);
            at += run;
        }
    }

    const Computation& c;
    TracedList results[MOST_OPERANDS];
    int sources = 0, targets = 0;
};

inline Traced FloatOfBits(int64_t bits) { return {__builtin_bit_cast(float, static_cast<uint32_t>(bits))}; }

// The rows of `pitch` elements in a list.
inline int64_t RowsIn(const TracedList& list, int64_t pitch) { return pitch > 0 ? list.count / pitch : 0; }

TX_ARITHMETIC(Discard, Custom) {
    if (!Has(c, 0)) return;
    Fill(c.targets[0].bytes, POISON, c.targets[0].size);
    Fill(c.targets[0].states, c.parameters[0] ? PADDING : UNWRITTEN, c.targets[0].size);
}

}  // namespace tx
