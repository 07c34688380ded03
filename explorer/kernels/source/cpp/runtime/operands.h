// The operands of the current instruction, kept until it asks for its arithmetic.
#pragma once
#include "meetings.h"
#include "ordering.h"
#include "undefined.h"

namespace tx {

struct GmBuffer {
    Storage storage;
    bool isOutput;
    int64_t strays;
    Histories histories;
};

struct Memories {
    List<GmBuffer> gm;
    Histories chip[SPACES];
    int64_t chipStrays;
    // The state of the last undefined scalar that this core read.
    uint8_t poisonedScalar;
    Atomic atomic;
    // What a value reads as when it is not known. A second trace with another shows whether it matters.
    uint64_t unknown;
};

inline Memories memories;

// Where an address lies. `pool` is -1 if it lies in no buffer. `offset` counts from `start`, the start of one copy.
struct Place {
    Space space;
    int64_t pool, copy, offset, start, bytes;

    Storage& Memory() const { return space == Space::GM ? memories.gm[pool].storage : ChipStorage(space); }
};

struct LaneRun {
    int32_t first, stop;
};

// `repeats` repeats with the lanes of `runs`, and then one with the first `tail` lanes.
struct Lanes {
    int64_t perRepeat, repeats, tail;
    LaneRun runs[64];
    int runCount;

    int64_t Active() const {
        int64_t count = 0;
        for (int run = 0; run < runCount; ++run) count += runs[run].stop - runs[run].first;
        return count;
    }
};

struct VectorUnit {
    uint64_t high, low;
    bool counts;
    Lanes lanes;
    // What the last instruction computed for the scalar unit, and its state.
    uint64_t result;
    uint8_t resultState;
};

inline VectorUnit vectorUnit;

inline int64_t BytesOf(Type type, int64_t count) { return CeilDiv(count * BitsOf(type), 8); }

constexpr int64_t ALL_REPEATS = -1;

// An operand is `box`, unless it is scattered over the lanes in a way that no box describes in order.
struct Operand {
    Mode mode;
    Type type;
    Place place;
    Box box;
    bool followsLanes, isScattered;
    int64_t blockPitch, repeatPitch;

    // Calls visit(address, bytes) for each contiguous piece, in the order of the elements.
    template <typename Visit>
    void ForEachPiece(int64_t onlyRepeat, Visit visit) const {
        const int64_t base = place.start + place.offset;
        if (!isScattered && onlyRepeat == ALL_REPEATS) {
            for (int64_t outer = 0; outer < box.outerCount; ++outer) {
                for (int64_t run = 0; run < box.count; ++run)
                    visit(base + outer * box.outerPitch + run * box.pitch, box.bytes);
            }
            return;
        }
        const Lanes& lanes = vectorUnit.lanes;
        const int64_t stop = onlyRepeat == ALL_REPEATS ? lanes.repeats + (lanes.tail > 0) : onlyRepeat + 1;
        for (int64_t repeat = Most<int64_t>(onlyRepeat, 0); repeat < stop; ++repeat) {
            const LaneRun tail{0, static_cast<int32_t>(lanes.tail)};
            for (int number = 0; number < (repeat < lanes.repeats ? lanes.runCount : 1); ++number) {
                const LaneRun run = repeat < lanes.repeats ? lanes.runs[number] : tail;
                for (int64_t from = run.first * BitsOf(type) / 8, to = BytesOf(type, run.stop); from < to;) {
                    const int64_t within = from % BLOCK_BYTES;
                    const int64_t bytes =
                        blockPitch == BLOCK_BYTES ? to - from : Least(BLOCK_BYTES - within, to - from);
                    visit(base + repeat * repeatPitch + from / BLOCK_BYTES * blockPitch + within, bytes);
                    from += bytes;
                }
            }
        }
    }

    int64_t Bytes(int64_t onlyRepeat = ALL_REPEATS) const {
        if (!isScattered && onlyRepeat == ALL_REPEATS) return box.bytes * box.count * box.outerCount;
        int64_t total = 0;
        ForEachPiece(onlyRepeat, [&](int64_t, int64_t bytes) { total += bytes; });
        return total;
    }

    // The state that the current instruction takes from it, or MIXED.
    uint8_t State(int64_t onlyRepeat = ALL_REPEATS) const {
        const Storage& memory = place.Memory();
        int state = -1;
        ForEachPiece(onlyRepeat, [&](int64_t address, int64_t bytes) {
            const uint8_t own = state == MIXED ? MIXED : memory.StateOf(address, bytes);
            state = state < 0 || state == own ? own : MIXED;
        });
        return state == MIXED ? MIXED : Attributed(Most(state, 0), ChipPool());
    }

    int64_t ChipPool() const { return place.space == Space::GM ? -1 : place.pool; }

    // Every write to memory ends here.
    void Mark(int64_t address, int64_t bytes, uint8_t state) const {
        Storage& memory = place.Memory();
        if (mode != Mode::Accumulate || state != KNOWN) memory.Mark(address, bytes, state);
        if (place.space == Space::GM && memories.gm[place.pool].isOutput && (state > UNKNOWN || spills.size)) {
            WriteOutput(place.pool, Most<int64_t>(address, 0), Least(address + bytes, memory.size), state,
                        mode == Mode::Write);
        }
    }

    void MarkAll(uint8_t state, int64_t onlyRepeat = ALL_REPEATS) const {
        if (place.space == Space::GM && !place.Memory().blocks && state <= UNKNOWN && !spills.size) return;
        ForEachPiece(onlyRepeat, [&](int64_t address, int64_t bytes) { Mark(address, bytes, state); });
    }
};

constexpr int MOST_OPERANDS = 40;

// `isBroken` says that an operand lies in no buffer, or is far too large to hold.
struct Pending {
    Operand operands[MOST_OPERANDS];
    int count;
    bool isBroken;
    // The instruction is meant for the other kind of core.
    bool isSkipped;

    void Add(const Operand& operand) {
        constexpr double MOST_BYTES = 1 << 28;
        const Box& box = operand.box;
        isBroken |= count == MOST_OPERANDS || 1.0 * box.bytes * box.count * box.outerCount > MOST_BYTES;
        if (!isBroken) operands[count++] = operand;
    }
    Operand* begin() { return operands; }
    Operand* end() { return operands + count; }
};

inline Pending pending;

// Drop the operands of an instruction that has no arithmetic. What it wrote is data, but of unknown value.
inline void Abandon() {
    const bool isLive = !running.IsReplaying();
    for (const Operand& operand : pending) {
        if (operand.mode == Mode::Read || !isLive) continue;
        if (running.withValues && !pending.isBroken && operand.mode != Mode::Scratch) {
            pending.count = 0;
            Tell(Event::NoArithmetic);
            Stop();
        }
        operand.MarkAll(running.withValues ? UNWRITTEN : UNKNOWN);
    }
    pending.count = pending.isBroken = 0;
}

}  // namespace tx
