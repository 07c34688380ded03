// The lanes of a vector instruction: which elements of each repeat it touches.
//
// A repeat has 256 bytes of the widest operand. Lane i of an operand lies in that operand's 32-byte block
// i * size / 32, blocks are blockStride apart, and repeats are repeatStride apart.
#pragma once
#include "accesses.h"

namespace tx {

inline int64_t LanesPerRepeat(int32_t laneBits) { return 8 * REPEAT_BYTES / Most(Least(laneBits, 64), 4); }

inline int64_t SelectCount(int32_t laneBits, int64_t count) {
    Lanes& lanes = vectorUnit.lanes;
    count = Most<int64_t>(count, 0);
    lanes.perRepeat = LanesPerRepeat(laneBits);
    lanes.repeats = count / lanes.perRepeat;
    lanes.tail = count % lanes.perRepeat;
    lanes.runs[0] = {0, static_cast<int32_t>(lanes.perRepeat)};
    lanes.runCount = 1;
    return lanes.repeats + (lanes.tail > 0);
}

inline void AccessLanes(Mode mode, Type type, const Place& place, LaneRun run, int64_t firstRepeat, int64_t repeats,
                        int64_t blockPitch, int64_t repeatPitch) {
    int64_t from = run.first * BitsOf(type) / 8;
    const int64_t to = BytesOf(type, run.stop), start = firstRepeat * repeatPitch;
    if (blockPitch == BLOCK_BYTES)
        return Access(mode, type, place, {start + from, to - from, 1, 0, repeats, repeatPitch});
    while (from < to) {
        const int64_t block = from / BLOCK_BYTES, within = from % BLOCK_BYTES;
        const int64_t bytes = Least(BLOCK_BYTES - within, to - from);
        const int64_t blocks = bytes == BLOCK_BYTES ? (to - from) / BLOCK_BYTES : 1;
        Access(mode, type, place,
               {start + block * blockPitch + within, bytes, blocks, blockPitch, repeats, repeatPitch});
        from += blocks * bytes;
    }
}

}  // namespace tx

TX_CALL(void, set_mask)(uint64_t high, uint64_t low) {
    tx::vectorUnit.high = high;
    tx::vectorUnit.low = low;
}

TX_CALL(void, set_counter_mode)(int32_t on) { tx::vectorUnit.counts = on; }

// A call that takes a count leaves the mask register full and in normal mode.
TX_CALL(int64_t, select_count)(int32_t laneBits, int64_t count) {
    tx::vectorUnit.high = tx::vectorUnit.low = ~uint64_t{0};
    tx::vectorUnit.counts = false;
    return tx::SelectCount(laneBits, count);
}

TX_CALL(int64_t, select_masked)(int32_t laneBits, int64_t repeats) {
    using namespace tx;
    VectorUnit& unit = vectorUnit;
    if (unit.counts) return SelectCount(laneBits, unit.low & 0xFFFFFFFF);
    Lanes& lanes = unit.lanes;
    lanes.perRepeat = LanesPerRepeat(laneBits);
    lanes.repeats = repeats;
    lanes.tail = lanes.runCount = 0;
    // The register has 128 bits. With narrower elements, a bit stands for several lanes.
    const int bits = Least<int64_t>(lanes.perRepeat, 128), width = lanes.perRepeat / bits;
    const auto next = [&](int from, bool wanted) {
        for (; from < bits; from = (from / 64 + 1) * 64) {
            const uint64_t word = from < 64 ? unit.low : unit.high, rest = (wanted ? word : ~word) >> from % 64;
            if (rest) return Least(from + __builtin_ctzll(rest), bits);
        }
        return bits;
    };
    for (int first = next(0, true); first < bits;) {
        const int stop = next(first, false);
        lanes.runs[lanes.runCount++] = {first * width, stop * width};
        first = next(stop, true);
    }
    return repeats;
}

TX_CALL(void, lanes)(tx::Mode mode, tx::Type type, uint64_t address, uint64_t lease, int64_t blockStride,
                     int64_t repeatStride) {
    using namespace tx;
    const Lanes& lanes = vectorUnit.lanes;
    if (lanes.tail == 0 && (lanes.repeats <= 0 || lanes.runCount == 0)) return;
    const Place place = Resolve(address, lease);
    if (!Admit(place, BLOCK_BYTES)) return;
    const int64_t packed = BytesOf(type, lanes.perRepeat), blockPitch = blockStride * BLOCK_BYTES;
    const int64_t repeatPitch = repeatStride < 0 ? packed : repeatStride * BLOCK_BYTES;
    const bool whole = lanes.runCount == 1 && lanes.runs[0].first == 0 && lanes.runs[0].stop == lanes.perRepeat;
    const bool isPacked = whole && blockStride == 1 && repeatPitch == packed;
    const Box all{0, lanes.repeats * packed + BytesOf(type, lanes.tail), 1, 0, 1, 0};
    pending.Add({mode, type, place, all, true, !isPacked, blockPitch, repeatPitch});
    if (isPacked) return Access(mode, type, place, all);
    for (int run = 0; run < lanes.runCount; ++run) {
        AccessLanes(mode, type, place, lanes.runs[run], 0, lanes.repeats, blockPitch, repeatPitch);
    }
    if (lanes.tail) {
        AccessLanes(mode, type, place, {0, static_cast<int32_t>(lanes.tail)}, lanes.repeats, 1, blockPitch,
                    repeatPitch);
    }
}
