// Where undefined data comes from, and whether it reaches a scalar or stays in an output.
#pragma once
#include "recording.h"
#include "storage.h"

namespace tx {

// The first instruction that read some undefined memory. `folded` says that a reduction has mixed it with data.
struct Reader {
    int64_t site, pool, state, folded;
};

// Undefined bytes that the current core has written to an output, and may still write again.
struct Spill {
    int64_t buffer, start, end, site, position;
    uint8_t state;
};

constexpr int64_t MOST_SPILLS = 256;
inline Interned<Reader, 4> readers;
inline List<Spill> spills;

inline uint8_t StateOfReader(const Reader& reader) {
    if (readers.rows.size >= MIXED - FIRST_READER) return reader.state;
    return FIRST_READER + readers.Number(reader);
}

// The state of what the current instruction makes from a byte of `pool`, which is -1 for GM.
inline uint8_t Attributed(uint8_t state, int64_t pool) {
    return state <= UNKNOWN || state >= FIRST_READER ? state : StateOfReader({recording.site, pool, state, 0});
}

inline Reader ReaderOf(uint8_t state) {
    return state >= FIRST_READER ? readers.rows[state - FIRST_READER] : Reader{recording.site, -1, state, 0};
}

inline uint8_t Folded(uint8_t state) {
    if (state <= UNKNOWN) return state;
    Reader reader = ReaderOf(state);
    reader.folded = 1;
    return StateOfReader(reader);
}

// `buffer` is the output that was reached, or -1 for a scalar.
inline Report& ReportUndefined(uint8_t state, int64_t site, int64_t buffer, int64_t byte) {
    const Reader reader = ReaderOf(state);
    Report& report = Note(Event::Undefined, site, 0, reader.site, reader.pool, reader.state, buffer);
    if (report.count == 1) report.values[3] = byte;
    return report;
}

// A scalar loop over padding lanes is as normal as a vector call over them.
inline void ReachScalar(uint8_t state) {
    const Reader reader = ReaderOf(state);
    if (reader.state != PADDING || reader.folded) ReportUndefined(state, recording.site, -1, 0);
}

inline void WriteOutput(int64_t buffer, int64_t start, int64_t end, uint8_t state, bool replaces) {
    if (start >= end) return;
    for (int64_t i = spills.size - 1; replaces && i >= 0; --i) {
        Spill& spill = spills[i];
        if (spill.buffer != buffer || spill.end <= start || end <= spill.start) continue;
        if (spill.start < start) {
            spill.end = start;
        } else if ((spill.start = end) >= spill.end) {
            spill = spills[--spills.size];
        }
    }
    if (state > UNKNOWN && spills.size < MOST_SPILLS) {
        spills.Add({buffer, start, end, recording.site, recording.position - 1, state});
    }
}

inline void ReportSpills() {
    for (const Spill& spill : spills) {
        Report& report = ReportUndefined(spill.state, spill.site, spill.buffer, spill.start);
        if (report.count == 1) report.position = spill.position;
    }
}

}  // namespace tx
