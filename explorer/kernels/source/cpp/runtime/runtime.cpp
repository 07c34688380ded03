// The tracing runtime: one wasm module that an operator's module calls, and that Python steers from core to core.
#include "computing.h"
#include "lanes.h"
#include "peeking.h"

using namespace tx;

namespace {

// The latest wraps of this core, to notice when one of their results is handed to an instruction.
constexpr int RECENT_WRAPS = 8;
struct RecentWrap {
    int64_t report;
    uint64_t result;
} recentWraps[RECENT_WRAPS];
int64_t wrapCount;

// Where Python finds the tables: an address and a number of rows for each.
int64_t directory[12];

}  // namespace

TX_CALL(void, report)(Event event, const char* text, int64_t first, int64_t second, int64_t third) {
    Note(event, recording.site, reinterpret_cast<int64_t>(text), 0, first, second, third);
}

TX_CALL(void, stop)() { Stop(); }

TX_CALL(void, wrapped)(const char* file, int32_t line, Operation operation, int32_t types, uint64_t left,
                       uint64_t right, uint64_t result) {
    const int64_t site = recording.sites.Number({0, reinterpret_cast<int64_t>(file), line, 0});
    const Event event = operation == Operation::Divide && right == 0 ? Event::DivisionByZero : Event::Wrap;
    Report& report = Note(event, site, 0, 0, left, right, result);
    if (report.count == 1) {
        report.values[3] = static_cast<int64_t>(operation);
        report.values[4] = types;
    }
    if (event == Event::DivisionByZero) Stop();
    const int64_t number = &report - recording.reports.rows.items;
    if (number >= 0 && number < recording.reports.rows.size) recentWraps[wrapCount++ % RECENT_WRAPS] = {number, result};
}

TX_CALL(void, uses)(uint64_t value) {
    for (int i = 0; i < Least<int64_t>(wrapCount, RECENT_WRAPS); ++i) {
        if (recentWraps[i].result == value) recording.reports.rows[recentWraps[i].report].reached = 1;
    }
}

// Before any buffer is declared: make this a run with values, on that many cores.
TX_EXPORT(use_values) void UseValues(int64_t cores) {
    running.withValues = true;
    running.cores.size = 0;
    while (running.cores.size < cores) running.cores.Add({});
}

// Declares the next GM buffer. The result is where its contents lie, which Python fills in if it `hasContents`.
// In a check, no other buffer takes memory.
TX_EXPORT(add_gm) uint8_t* AddGm(int64_t bytes, int32_t hasContents, int32_t isOutput) {
    Storage& storage = memories.gm.Add({{bytes, nullptr, nullptr, nullptr, UNKNOWN, PADDING}, isOutput != 0}).storage;
    if (!hasContents && !running.withValues) return nullptr;
    storage.values = static_cast<uint8_t*>(Reserve(bytes + 1));
    storage.FollowStates(hasContents ? KNOWN : UNWRITTEN);
    if (!hasContents) Fill(storage.values, POISON, bytes);
    return storage.values;
}

// After a run: how many accesses left a GM buffer, or with -1 any on-chip buffer.
TX_EXPORT(strays) int64_t Strays(int64_t buffer) {
    return buffer < 0 ? memories.chipStrays : memories.gm[buffer].strays;
}

// The state of each byte of a GM buffer, or null if all are known.
TX_EXPORT(states) uint8_t* States(int64_t buffer) {
    const Storage& storage = memories.gm[buffer].storage;
    if (!storage.size || storage.StateOf(0, storage.size) == KNOWN) return nullptr;
    uint8_t* states = static_cast<uint8_t*>(Reserve(storage.size));
    storage.ReadStates(0, storage.size, states);
    return states;
}

// How many waits the last core had reached when it had to wait, or 0 if it has ended.
TX_EXPORT(waiting) int64_t Waiting() { return running.isWaiting ? running.waits : 0; }

// `stopAfter` is the number of records after which the core stops, or -1.
TX_EXPORT(begin_core) void BeginCore(int64_t core, int64_t unknown, int64_t stopAfter) {
    if (!recording.stream) {
        recording.stream = static_cast<uint32_t*>(Reserve(STREAM_LENGTH * sizeof(uint32_t)));
        recording.offsets = static_cast<int64_t*>(Reserve(STREAM_LENGTH * sizeof(int64_t)));
        recording.sites.Number({});
    }
    recording.core = core;
    ResumeCore(core);
    pending.count = pending.isBroken = spills.size = 0;
    recording.site = recording.digests[0] = recording.digests[1] = 0;
    journal.coreStart = recording.position;
    recording.stopAt = stopAfter < 0 ? -1 : recording.position + stopAfter;
    ordering = {};
    allocations.pools.size = allocations.slots.size = allocations.round = wrapCount = 0;
    for (int64_t& used : allocations.used) used = 0;
    for (Histories& histories : memories.chip) Forget(histories);
    for (GmBuffer& buffer : memories.gm) Forget(buffer.histories);
    memories.atomic = Atomic::None;
    memories.unknown = unknown;
    memories.poisonedScalar = KNOWN;
    vectorUnit = {~uint64_t{0}, ~uint64_t{0}};
    vectorUnit.resultState = UNKNOWN;
}

// The result has the digest of the core's GM addresses in its upper half, and that of the others in the lower.
TX_EXPORT(end_core) uint64_t EndCore(int32_t finished) {
    if (finished) {
        ReportTensorsLeft();
        ReportFlagsLeft();
        ReportSpills();
    }
    LeaveCore();
    return recording.digests[0] >> 32 << 32 | recording.digests[1] >> 32;
}

TX_EXPORT(position) int64_t Position() { return recording.position; }

// The streams start again after this call.
TX_EXPORT(take_tables) int64_t* TakeTables() {
    int at = 0;
    const auto list = [&](const void* rows, int64_t count) {
        directory[at++] = reinterpret_cast<int64_t>(rows);
        directory[at++] = count;
    };
    list(recording.stream, recording.streamed);
    list(recording.offsets, recording.offsetCount);
    list(recording.sites.rows.items, recording.sites.rows.size);
    list(recording.shapes.rows.items, recording.shapes.rows.size);
    list(allocations.rows.rows.items, allocations.rows.rows.size);
    list(recording.reports.rows.items, recording.reports.rows.size);
    recording.streamed = recording.offsetCount = 0;
    return directory;
}
