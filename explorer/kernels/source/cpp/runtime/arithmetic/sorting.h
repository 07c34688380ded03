// Sorting by falling score. Equal scores keep their order. An entry has its score at byte 0 and its index at byte 4.
#pragma once
#include "elements.h"

namespace tx {

constexpr int64_t ENTRY_BYTES = 8, INDEX_BYTES = 4;

// Sorts the numbers in `order` by their scores, by merging.
inline void SortByScore(int32_t* order, int32_t* spare, int64_t count, const float* scores) {
    if (count < 2) return;
    const int64_t half = count / 2;
    SortByScore(order, spare, half, scores);
    SortByScore(order + half, spare, count - half, scores);
    for (int64_t i = 0; i < half; ++i) spare[i] = order[i];
    for (int64_t left = 0, right = half, to = 0; left < half; ++to)
        order[to] = right < count && scores[order[right]] > scores[spare[left]] ? order[right++] : spare[left++];
}

// One score that is not known leaves the place of every entry of its group open.
TX_ARITHMETIC(Sort, Custom) {
    if (!Has(c, 2) || c.parameters[0] < 1) return;
    const Values &scores = c.sources[0], &indices = c.sources[1], &target = c.targets[0];
    const int64_t count = scores.Count(), size = Least(c.parameters[0], count), width = scores.Width();
    const float* numbers = scores.Floats();
    int32_t *order = scratch.Take<int32_t>(size), *spare = scratch.Take<int32_t>(size);
    for (int64_t first = 0; size && first + size <= count; first += size) {
        if (const uint8_t state = StateOf(scores, first, size)) {
            Spoil(target, first * ENTRY_BYTES, size * ENTRY_BYTES, Folded(state));
            continue;
        }
        for (int64_t i = 0; i < size; ++i) order[i] = first + i;
        SortByScore(order, spare, size, numbers);
        for (int64_t i = 0; i < size; ++i) {
            const int64_t at = (first + i) * ENTRY_BYTES;
            SetBytes(target, at, INDEX_BYTES, 0, KNOWN);
            MoveBytes(target, at, scores, order[i] * width, width);
            MoveBytes(target, at + INDEX_BYTES, indices, order[i] * INDEX_BYTES, INDEX_BYTES);
        }
    }
}

TX_ARITHMETIC(Extract, Custom) {
    if (!Has(c, 1, 2)) return;
    const Values& entries = c.sources[0];
    for (int64_t i = 0, width = entries.Width(); i < entries.size / ENTRY_BYTES; ++i) {
        MoveBytes(c.targets[0], i * width, entries, i * ENTRY_BYTES, width);
        MoveBytes(c.targets[1], i * INDEX_BYTES, entries, i * ENTRY_BYTES + INDEX_BYTES, INDEX_BYTES);
    }
}

// A sorted list of one repeat. `next` and `stop` count entries.
struct MergedList {
    const Values* entries;
    const float* numbers;
    int64_t next, stop;

    int64_t ElementOf(int64_t entry) const { return entry * ENTRY_BYTES / entries->Width(); }
    float Score() const { return numbers[ElementOf(next)]; }
    uint8_t State() const {
        uint8_t worst = KNOWN;
        for (int64_t entry = next; entry < stop; ++entry) worst = Most(worst, StateOf(*entries, ElementOf(entry)));
        return worst;
    }
};

TX_ARITHMETIC(Merge, Custom) {
    constexpr int LISTS = 4;
    const int64_t repeats = c.parameters[0], stopsEarly = c.parameters[1], present = c.parameters[2];
    if (c.targetCount != 1 || repeats < 1 || repeats > 65535) return;
    MergedList lists[LISTS] = {};
    for (int list = 0, number = 0; list < LISTS && number < c.sourceCount; ++list) {
        if (!(present >> list & 1)) continue;
        lists[list] = {&c.sources[number], c.sources[number].Floats()};
        ++number;
    }
    for (int64_t repeat = 0, to = 0; repeat < repeats; ++repeat) {
        int64_t total = 0;
        uint8_t state = KNOWN;
        for (MergedList& list : lists) {
            const int64_t length = list.entries ? list.entries->size / ENTRY_BYTES / repeats : 0;
            list.next = repeat * length;
            list.stop = list.next + length;
            total += length * ENTRY_BYTES;
            state = Most(state, list.State());
        }
        // A merge that stops early may never reach the undefined entries.
        if (state && !(stopsEarly && running.withValues)) {
            Spoil(c.targets[0], to, Least(total, c.targets[0].size - to), stopsEarly ? UNKNOWN : Folded(state));
            to += total;
            continue;
        }
        uint64_t taken = 0;
        for (const int64_t end = to + total; to < end; to += ENTRY_BYTES) {
            MergedList* best = nullptr;
            for (MergedList& list : lists) {
                if (list.next < list.stop && (!best || list.Score() > best->Score())) best = &list;
            }
            MoveBytes(c.targets[0], to, *best->entries, best->next++ * ENTRY_BYTES, ENTRY_BYTES);
            taken += uint64_t{1} << 16 * (best - lists);
            if (stopsEarly && best->next == best->stop) break;
        }
        SetBytes(ValuesOf(Register::Merge, Type::uint16), 0, sizeof(taken), taken, KNOWN);
    }
}

}  // namespace tx
