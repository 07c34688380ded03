// The record stream, and the tables that it points into.
//
// A loop repeats the same on-chip accesses, so each distinct access is stored once, as a `Shape`, and the stream
// holds its number. An access to GM adds its offset to a second stream. trace.py mirrors the row types.
#pragma once
#include "base.h"

// Python takes the streams. It returns 0 when the trace has passed a limit.
TX_IMPORT("python", drain) int32_t python_drain();

namespace tx {

struct Site {
    int64_t call, file, line, pipe;
};

// `pool` is a row of the pools, or the number of a GM buffer. A flag has its channel in `box.start`.
// `operand` counts the records of one instruction. `tags` is the key form of the members from `site` to `space`.
struct Shape {
    int64_t tags, place;
    Box box;
    int64_t site, operand, mode, type, space, pool, copy, first, uses;
};

struct Report {
    int64_t event, site, text, otherSite;
    int64_t core, position, count, values[5], reached;
};

constexpr int64_t STREAM_LENGTH = 1 << 20;
constexpr int64_t MOST_SHAPES = 1 << 20;
constexpr int64_t MOST_REPORTS = 2000;

struct Recording {
    Interned<Site, 4> sites;
    Interned<Shape, 8> shapes;
    Interned<Report, 4> reports;
    uint32_t* stream = nullptr;
    int64_t* offsets = nullptr;
    int64_t streamed = 0, offsetCount = 0;
    // How many records all cores have made, and the one at which a replay stops.
    int64_t position = 0, stopAt = -1;
    int64_t core = 0, site = 0, operand = 0;
    Pipe pipe = Pipe::S;
    // Hashes of the addresses that the current core has touched, in GM and on chip.
    uint64_t digests[2] = {};
};

inline Recording recording;

inline Report& Note(Event event, int64_t site, int64_t text, int64_t otherSite, int64_t first = 0, int64_t second = 0,
                    int64_t third = 0) {
    static Report discarded;
    auto& reports = recording.reports;
    if (reports.rows.size >= MOST_REPORTS && event != Event::Budget) {
        Note(Event::Budget, 0, 0, 0, 2);
        return discarded;
    }
    const Report report{static_cast<int64_t>(event), site, text, otherSite, recording.core, recording.position, 0,
                        {first, second, third}};
    const int32_t number = reports.Number(report);
    ++reports.rows[number].count;
    return reports.rows[number];
}

// An event at the current instruction. The first occurrence keeps its values.
inline void Tell(Event event, int64_t first = 0, int64_t second = 0, int64_t third = 0) {
    Note(event, recording.site, 0, 0, first, second, third);
}

// End the current core. Python knows this trap by the function's name.
[[noreturn]] __attribute__((noinline)) inline void Stop() { __builtin_trap(); }

[[noreturn]] inline void OutOfBudget(int64_t which) {
    Note(Event::Budget, recording.site, 0, 0, which);
    Stop();
}

inline void Record(Mode mode, Type type, Space space, int64_t pool, int64_t copy, Box box) {
    Recording& r = recording;
    if (r.position == r.stopAt) Stop();
    const bool inGm = space == Space::GM && mode <= Mode::Scratch;
    const int64_t offset = box.start;
    if (inGm) box.start = 0;
    const int64_t how = static_cast<int64_t>(mode), what = static_cast<int64_t>(type);
    const int64_t where = static_cast<int64_t>(space), operand = r.operand++;
    const int64_t tags = r.site << 32 | operand << 12 | how << 8 | what << 4 | where;
    const int32_t number =
        r.shapes.Number({tags, pool << 20 | copy, box, r.site, operand, how, what, where, pool, copy, r.position, 0});
    ++r.shapes.rows[number].uses;
    ++r.position;
    if (mode <= Mode::Scratch) {
        uint64_t& digest = r.digests[!inGm];
        digest = (digest + (offset << 24) + (pool << 4) + how + 257 * box.bytes * box.count + box.pitch) *
                     0x9E3779B97F4A7C15ull +
                 1;
    }
    r.stream[r.streamed++] = number;
    if (inGm) r.offsets[r.offsetCount++] = offset;
    if (r.streamed == STREAM_LENGTH && !python_drain()) OutOfBudget(0);
    if (r.shapes.rows.size >= MOST_SHAPES) OutOfBudget(1);
}

inline void RecordFlag(Mode mode, int64_t channel, Pipe pipe) {
    Record(mode, Type::uint8, Space::GM, static_cast<int64_t>(pipe), 0, {channel, 0, 0, 0, 0, 0});
}

}  // namespace tx
