// Flags between cores. A check only records them, and checking/core_order.py works out what they order.
#pragma once
#include "ordering.h"

namespace tx {

// A set has the channel FIRST_CORE_CHANNEL + mode * CORE_FLAG_IDS + id. A wait has CORE_FLAG_MODES for its mode.
constexpr int64_t FIRST_CORE_CHANNEL = 512;

struct CoreFlags {
    int64_t sets[CORE_FLAG_MODES][CORE_FLAG_IDS], waits[CORE_FLAG_IDS];
};

inline List<CoreFlags> coreFlags;

// The vector cores come first, and the cube cores after them.
struct Team {
    int64_t vectorCores, cubeCores;

    bool IsCube(int64_t core) const { return core >= vectorCores; }
    bool IsMixed() const { return vectorCores && cubeCores; }

    struct Range {
        int64_t first, count;
    };

    // The cores that must all set a flag in this mode, so that `core` passes one wait.
    Range Senders(int64_t core, int mode) const {
        if (mode == 0) return IsCube(core) ? Range{vectorCores, cubeCores} : Range{0, vectorCores};
        const int64_t ratio = IsMixed() ? vectorCores / cubeCores : 2, first = core / ratio * ratio;
        if (mode == 1) return IsCube(core) ? Range{} : Range{first, Least(ratio, vectorCores - first)};
        if (!IsMixed()) return {};
        return IsCube(core) ? Range{(core - vectorCores) * ratio, ratio} : Range{vectorCores + core / ratio, 1};
    }
};

inline Team team;

inline bool TakeCoreFlag(int64_t core, int id) {
    int64_t arrived = 0;
    for (int mode = 0; mode < CORE_FLAG_MODES; ++mode) {
        const auto [first, count] = team.Senders(core, mode);
        int64_t least = count ? INT64_MAX : 0;
        for (int64_t other = first; other < first + count; ++other)
            least = Least(least, coreFlags[other].sets[mode][id]);
        arrived += least;
    }
    if (arrived <= coreFlags[core].waits[id]) return false;
    ++coreFlags[core].waits[id];
    return true;
}

// In a mixed kernel both kinds of core run the same code, and each skips the instructions for the other's memories.
inline bool IsOfOtherKind(Space space) {
    if (!team.IsMixed() || space == Space::GM) return false;
    return team.IsCube(recording.core) ? space == Space::UB : space != Space::UB && recording.pipe != Pipe::S;
}

}  // namespace tx

TX_EXPORT(set_team) void SetTeam(int64_t vectorCores, int64_t cubeCores) {
    tx::team = {vectorCores, cubeCores};
    for (tx::coreFlags.size = 0; tx::coreFlags.size < vectorCores + cubeCores;) tx::coreFlags.Add({});
}

TX_CALL(void, set_core_flag)(uint32_t mode, uint32_t id) {
    using namespace tx;
    if (mode >= CORE_FLAG_MODES || id >= CORE_FLAG_IDS || recording.core >= coreFlags.size) Stop();
    ordering.announced.Merge(ClockOf(recording.pipe));
    RecordFlag(Mode::Signal, FIRST_CORE_CHANNEL + mode * CORE_FLAG_IDS + id, recording.pipe);
    if (running.withValues && !running.IsReplaying()) ++coreFlags[recording.core].sets[mode][id];
}

TX_CALL(void, wait_core_flag)(uint32_t id) {
    using namespace tx;
    if (id >= CORE_FLAG_IDS || recording.core >= coreFlags.size) Stop();
    // The awaited flag may be the answer to any that this core has set.
    ClockOf(Pipe::S).Merge(ordering.announced);
    RecordFlag(Mode::Wait, FIRST_CORE_CHANNEL + CORE_FLAG_MODES * CORE_FLAG_IDS + id, Pipe::S);
    WaitFor([] {}, [id] { return TakeCoreFlag(recording.core, id); });
}
