// How cores wait for each other in a run with values.
//
// A wasm call cannot be paused. So a core that must wait ends, and later starts again from its beginning. Until it is
// back at that wait it moves no data, and its scalar reads come from a log. Its on-chip memory has been kept.
#pragma once
#include "recording.h"
#include "registers.h"
#include "storage.h"

namespace tx {

struct ChipMemory {
    Storage of[SPACES];
    bool isFresh[SPACES];
    Registers registers;
};

struct CoreProgress {
    ChipMemory* memory;
    List<uint64_t> scalars;
    int64_t resumeAt, meetings;
    bool isFinished;
};

struct Running {
    // False in a check, where each core runs once and from start to end.
    bool withValues;
    List<CoreProgress> cores;
    List<ChipMemory*> spare;
    CoreProgress* core;
    int64_t waits, scalarsRead;
    bool isWaiting;

    bool IsReplaying() const { return waits < core->resumeAt; }
};

inline Running running;

constexpr int64_t CHIP_BYTES[SPACES] = {0, 1 << 20, 2 << 20, 1 << 18, 1 << 18, 1 << 19, 1 << 13, 1 << 13};

inline Storage& ChipStorage(Space space) {
    const int number = static_cast<int>(space);
    ChipMemory& memory = *running.core->memory;
    Storage& storage = memory.of[number];
    if (!memory.isFresh[number]) {
        if (!storage.values) storage = {CHIP_BYTES[number], static_cast<uint8_t*>(Reserve(CHIP_BYTES[number]))};
        storage.outside = UNWRITTEN;
        storage.FollowStates(UNWRITTEN);
        if (running.withValues) Fill(storage.values, POISON, storage.size);
        memory.isFresh[number] = true;
    }
    return storage;
}

inline void ResumeCore(int64_t core) {
    while (running.cores.size <= core) running.cores.Add({});
    CoreProgress& progress = *(running.core = &running.cores[core]);
    running.waits = running.scalarsRead = running.isWaiting = 0;
    if (progress.memory) return;
    List<ChipMemory*>& spare = running.spare;
    progress = {spare.size ? spare[--spare.size] : static_cast<ChipMemory*>(Reserve(sizeof(ChipMemory)))};
    for (bool& isFresh : progress.memory->isFresh) isFresh = false;
    progress.memory->registers.Forget();
}

inline void LeaveCore() {
    if (running.isWaiting) return;
    running.spare.Add(running.core->memory);
    running.core->memory = nullptr;
    running.core->isFinished = true;
}

// A scalar that comes from memory. `read` is called only the first time that the core gets here.
template <typename Read>
uint64_t Remembered(Read read) {
    if (!running.withValues) return read();
    List<uint64_t>& log = running.core->scalars;
    if (running.scalarsRead == log.size) log.Add(read());
    return log[running.scalarsRead++];
}

// A point at which the core may have to wait. `arrive` runs once, and `pass` until it succeeds.
template <typename Arrive, typename Pass>
void WaitFor(Arrive arrive, Pass pass) {
    if (!running.withValues) return;
    const int64_t number = ++running.waits, resumeAt = running.core->resumeAt;
    if (number < resumeAt) return;
    if (number > resumeAt) arrive();
    if (pass()) return;
    running.core->resumeAt = number;
    running.isWaiting = true;
    Stop();
}

inline void MeetAllCores() {
    WaitFor([] { ++running.core->meetings; },
            [] {
                for (const CoreProgress& other : running.cores) {
                    if (other.meetings < running.core->meetings && !other.isFinished) return false;
                }
                return true;
            });
}

}  // namespace tx
