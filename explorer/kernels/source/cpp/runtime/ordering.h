// Races between the pipes of one core, by vector clocks.
//
// Each pipe counts its accesses, and knows up to which count each other pipe has finished. A new access is compared
// with the other pipes' accesses that it does not know to be finished. In correct code those are few.
// The vendor's compiler adds the flags to and from the scalar pipe, so a conflict with it adds an order.
#pragma once
#include "meetings.h"

namespace tx {

struct Clock {
    int64_t of[PIPES];

    void Merge(const Clock& other) {
        for (int pipe = 0; pipe < PIPES; ++pipe) of[pipe] = Most(of[pipe], other.of[pipe]);
    }
};

struct Touch {
    int64_t time, low, end, site, position;
    Mode mode;
    Box box;
};

// The latest accesses of one pipe to one memory. Older ones are known only by their hull.
struct History {
    static constexpr int64_t LENGTH = 1024;
    Touch* touches;
    int64_t count, lostTime, lostLow, lostEnd;
    bool hasWrite;
};

struct Histories {
    History of[PIPES];
};

struct Flag {
    bool isSet;
    int64_t site, position;
    Clock clock;
};

constexpr int EVENT_IDS = 8;

struct Ordering {
    Clock clocks[PIPES];
    Flag flags[PIPES][PIPES][EVENT_IDS];
    // The work that this core's flags to other cores have waited for.
    Clock announced;
};

inline Ordering ordering;

// What a pipe knows. An instruction starts after all that the scalar pipe did before it issued it.
inline Clock& ClockOf(Pipe pipe) {
    Clock& clock = ordering.clocks[static_cast<int>(pipe)];
    clock.Merge(ordering.clocks[static_cast<int>(Pipe::S)]);
    return clock;
}

inline void FinishAllPipes() {
    for (const Clock& clock : ordering.clocks) ordering.clocks[static_cast<int>(Pipe::S)].Merge(clock);
}

// The first byte of [low, end) that lies in one row of runs, or `end`.
inline int64_t FirstInRow(int64_t start, const Box& box, int64_t low, int64_t end) {
    const int64_t pitch = box.pitch < 0 ? -box.pitch : box.pitch;
    if (box.pitch < 0) start -= (box.count - 1) * pitch;
    const int64_t run = low < start + box.bytes ? 0 : pitch == 0 ? box.count : (low - start - box.bytes) / pitch + 1;
    return run < box.count ? Least(Most(start + run * pitch, low), end) : end;
}

constexpr int64_t NOWHERE = INT64_MIN;

// A byte that lies in both boxes, or NOWHERE.
inline int64_t SharedByte(const Box& first, const Box& second) {
    const bool swapped = first.count * first.outerCount > second.count * second.outerCount;
    const Box &few = swapped ? second : first, &many = swapped ? first : second;
    for (int64_t outer = 0; outer < few.outerCount; ++outer) {
        for (int64_t run = 0; run < few.count; ++run) {
            const int64_t low = few.start + outer * few.outerPitch + run * few.pitch, end = low + few.bytes;
            for (int64_t row = 0; row < many.outerCount; ++row) {
                const int64_t found = FirstInRow(many.start + row * many.outerPitch, many, low, end);
                if (found < end) return found;
            }
        }
    }
    return NOWHERE;
}

inline void CompareWith(const History& history, int other, const Touch& touch, Space space, int64_t pool) {
    Clock& mine = ordering.clocks[static_cast<int>(recording.pipe)];
    const int64_t oldest = Most<int64_t>(history.count - History::LENGTH, 0);
    const bool reads = touch.mode == Mode::Read, isScalar = recording.pipe == Pipe::S;
    if (reads && !history.hasWrite) return;
    for (int64_t at = history.count - 1; at >= oldest; --at) {
        const Touch& earlier = history.touches[at % History::LENGTH];
        if (earlier.time <= mine.of[other]) return;
        if (earlier.end <= touch.low || touch.end <= earlier.low || (reads && earlier.mode == Mode::Read)) continue;
        const int64_t byte = SharedByte(earlier.box, touch.box);
        if (byte == NOWHERE) continue;
        if (isScalar) return mine.Merge(ordering.clocks[other]);
        Report& report = Note(Event::Race, recording.site, 0, earlier.site, byte, static_cast<int64_t>(space), pool);
        if (report.count == 1) {
            report.values[3] = earlier.position;
            report.values[4] = (earlier.mode != Mode::Read) * 2 + !reads;
        }
        return;
    }
    if (history.lostTime > mine.of[other] && history.lostLow < touch.end && touch.low < history.lostEnd) {
        isScalar ? mine.Merge(ordering.clocks[other]) : Tell(Event::RaceUnchecked, History::LENGTH);
    }
}

// `box` is in the addresses of the memory that `histories` belongs to. `pool` names the buffer in a report.
inline void Order(Histories& histories, Mode mode, const Box& box, Space space, int64_t pool) {
    const int pipe = static_cast<int>(recording.pipe);
    const Touch touch{
        ++ordering.clocks[pipe].of[pipe], box.Low(), box.End(), recording.site, recording.position, mode, box};
    for (int other = static_cast<int>(Pipe::V); other < PIPES; ++other) {
        if (other != pipe && histories.of[other].count) CompareWith(histories.of[other], other, touch, space, pool);
    }
    if (recording.pipe == Pipe::S) return;
    History& history = histories.of[pipe];
    if (!history.touches) history.touches = static_cast<Touch*>(Reserve(History::LENGTH * sizeof(Touch)));
    Touch& slot = history.touches[history.count % History::LENGTH];
    if (history.count++ >= History::LENGTH) {
        history.lostLow = history.lostTime ? Least(history.lostLow, slot.low) : slot.low;
        history.lostEnd = history.lostTime ? Most(history.lostEnd, slot.end) : slot.end;
        history.lostTime = slot.time;
    }
    history.hasWrite |= mode != Mode::Read;
    slot = touch;
}

inline void Forget(Histories& histories) {
    for (History& history : histories.of) history = {history.touches};
}

inline Flag& FlagOf(Pipe from, Pipe to, int32_t id) {
    const bool valid = from >= Pipe::S && from < Pipe::All && to >= Pipe::S && to < Pipe::All;
    if (!valid || id < 0 || id >= EVENT_IDS) {
        Tell(Event::NoEventId, id);
        Stop();
    }
    return ordering.flags[static_cast<int>(from)][static_cast<int>(to)][id];
}

inline int64_t Channel(Pipe from, Pipe to, int32_t id) {
    return (static_cast<int>(from) * PIPES + static_cast<int>(to)) * EVENT_IDS + id;
}

inline void ReportFlagsLeft() {
    for (int channel = 0; channel < PIPES * PIPES * EVENT_IDS; ++channel) {
        const Flag& flag =
            ordering.flags[channel / EVENT_IDS / PIPES][channel / EVENT_IDS % PIPES][channel % EVENT_IDS];
        if (flag.isSet) {
            Report& report = Note(Event::FlagLeft, flag.site, 0, 0, channel);
            if (report.count == 1) report.position = flag.position;
        }
    }
}

}  // namespace tx

TX_CALL(void, set_flag)(tx::Pipe from, tx::Pipe to, int32_t id) {
    using namespace tx;
    Flag& flag = FlagOf(from, to, id);
    if (flag.isSet) Note(Event::FlagSetTwice, recording.site, 0, flag.site, Channel(from, to, id));
    flag = {true, recording.site, recording.position, ClockOf(from)};
    RecordFlag(Mode::Signal, Channel(from, to, id), from);
}

TX_CALL(void, wait_flag)(tx::Pipe from, tx::Pipe to, int32_t id) {
    using namespace tx;
    Flag& flag = FlagOf(from, to, id);
    if (!flag.isSet) Tell(Event::NoFlag, Channel(from, to, id));
    RecordFlag(Mode::Wait, Channel(from, to, id), to);
    if (!flag.isSet) Stop();
    flag.isSet = false;
    ClockOf(to).Merge(flag.clock);
}

TX_CALL(void, barrier)(tx::Pipe pipe) {
    // A barrier within one pipe orders nothing between pipes.
    if (pipe != tx::Pipe::All) return;
    tx::FinishAllPipes();
    tx::RecordFlag(tx::Mode::Barrier, 0, pipe);
}

TX_CALL(void, follow)(tx::Pipe pipe) {
    using namespace tx;
    if (pipe >= Pipe::S && pipe < Pipe::All) ClockOf(recording.pipe).Merge(ClockOf(pipe));
}

TX_CALL(void, sync_all)() {
    tx::FinishAllPipes();
    tx::RecordFlag(tx::Mode::Barrier, 1, tx::Pipe::All);
    tx::MeetAllCores();
}
