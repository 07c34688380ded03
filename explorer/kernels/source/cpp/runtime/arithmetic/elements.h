// Single elements with their states, and the lanes that they belong to. No index can leave an operand.
#pragma once
#include "values.h"

namespace tx {

// An operand without elements is left out, so a function must look before it takes one by its number.
inline bool Has(const Computation& c, int sources, int targets = 1) {
    return c.sourceCount == sources && c.targetCount == targets;
}

inline RegisterContents& ContentsOf(Register name) { return running.core->memory->registers[name]; }

inline Values ValuesOf(Register name, Type type) {
    RegisterContents& contents = ContentsOf(name);
    return {type, contents.bytes, contents.states, RegisterContents::BYTES};
}

inline bool Holds(const Values& values, int64_t start, int64_t bytes) {
    return start >= 0 && start <= values.size && bytes >= 0 && bytes <= values.size - start;
}

// The worst state of `count` elements.
inline uint8_t StateOf(const Values& values, int64_t first, int64_t count = 1) {
    const int64_t start = first * values.Width(), bytes = count * values.Width();
    if (!values.states || !Holds(values, start, bytes)) return UNKNOWN;
    uint8_t worst = KNOWN;
#pragma clang loop vectorize(disable) unroll(disable)
    for (int64_t i = 0; i < bytes; ++i) worst = Most(worst, values.states[start + i]);
    return worst;
}

TX_SHARED inline bool IsKnown(const Values& values) {
    return SameUpTo(values.states, values.size, KNOWN) == values.size;
}

inline void CopyShort(uint8_t* target, const uint8_t* source, int64_t bytes) {
    if (bytes == 4) return static_cast<void>(__builtin_memcpy(target, source, 4));
    if (bytes == 2) return static_cast<void>(__builtin_memcpy(target, source, 2));
    if (bytes == 8) return static_cast<void>(__builtin_memcpy(target, source, 8));
    if (bytes == 1) return static_cast<void>(*target = *source);
    __builtin_memcpy(target, source, bytes);
}

// Bytes go with their states. `to` and `from` count bytes.
inline void MoveBytes(const Values& target, int64_t to, const Values& source, int64_t from, int64_t bytes) {
    if (!Holds(target, to, bytes) || !Holds(source, from, bytes)) return;
    CopyShort(target.bytes + to, source.bytes + from, bytes);
    CopyShort(target.states + to, source.states + from, bytes);
}

inline void MoveElement(const Values& target, int64_t to, const Values& source, int64_t from) {
    const int64_t width = target.Width();
    MoveBytes(target, to * width, source, from * width, width);
}

TX_SHARED inline void SetBytes(const Values& target, int64_t start, int64_t bytes, uint64_t bits, uint8_t state) {
    if (!Holds(target, start, bytes)) return;
    for (int64_t i = 0; i < bytes; ++i) target.bytes[start + i] = bits >> i % 8 * 8;
    if (target.states) Fill(target.states + start, state, bytes);
}

// For bytes whose value depends on something that has this state.
inline void Spoil(const Values& target, int64_t start, int64_t bytes, uint8_t state) {
    SetBytes(target, start, bytes, ~uint64_t{0}, state);
}

inline uint64_t BitsAt(const Values& values, int64_t element) {
    const int64_t width = values.Width();
    uint64_t bits = 0;
    if (Holds(values, element * width, width))
        CopyShort(reinterpret_cast<uint8_t*>(&bits), values.bytes + element * width, width);
    return bits;
}

// Room for `count` elements that are not in memory.
inline Values Temporary(Type type, int64_t count) {
    const int64_t size = BytesOf(type, count);
    return {type, scratch.Take(size), scratch.Take(size), size};
}

// Calls visit(repeat, run, element) for each run of chosen lanes that lies within the first `count` elements.
// `element` is the number of the run's first element.
template <typename Visit>
void EachLaneRun(int64_t count, Visit visit) {
    const Lanes& lanes = vectorUnit.lanes;
    int64_t element = 0;
    const auto next = [&](int64_t repeat, LaneRun run) {
        if (element + run.stop - run.first <= count) visit(repeat, run, element);
        element += run.stop - run.first;
    };
    for (int64_t repeat = 0; repeat < lanes.repeats && lanes.runCount && element < count; ++repeat) {
        for (int run = 0; run < lanes.runCount; ++run) next(repeat, lanes.runs[run]);
    }
    if (lanes.tail) next(lanes.repeats, {0, static_cast<int32_t>(lanes.tail)});
}

}  // namespace tx
