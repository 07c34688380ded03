// On-chip allocations, and the queues that hand their buffers from pipe to pipe.
#pragma once
#include "operands.h"

namespace tx {

// One InitBuffer, as Python sees it. `round` counts the pipe's resets, after which memory is given out again.
// A depth of 0 is a TBuf, and -1 a tensor at an address of its own.
struct PoolRow {
    int64_t site, space, start, copies, bytes, round, depth;
};

enum class Holder : int32_t { Nobody, User, Queue };

struct Slot {
    int32_t pool;
    Holder holder;
    uint32_t generation;
    // Where it was last allocated or freed, and what had finished when it was last enqueued or freed.
    int64_t site, position;
    Clock clock;
    bool signalled;
};

constexpr int MOST_COPIES = 64;
constexpr int64_t MOST_SLOTS = 1 << 16;
constexpr int64_t FIRST_QUEUE_CHANNEL = 1024;

struct Pool {
    PoolRow row;
    int32_t number, firstSlot, nextCopy, head, queued;
    Pipe producer, consumer;
    uint8_t queue[MOST_COPIES];
};

struct Allocations {
    Interned<PoolRow, 7> rows;
    List<Pool> pools;
    List<Slot> slots;
    int64_t used[SPACES], round;
};

inline Allocations allocations;

// A lease is a slot, counted from 1, and how often that slot had been freed when it was handed out.
inline uint64_t LeaseOf(int64_t slot) { return uint64_t{allocations.slots[slot].generation} << 32 | (slot + 1); }

inline int64_t SlotOf(uint64_t lease) {
    const int64_t slot = static_cast<int64_t>(lease & 0xFFFFFFFF) - 1;
    return slot < allocations.slots.size ? slot : -1;
}

inline bool IsCurrent(uint64_t lease) { return allocations.slots[SlotOf(lease)].generation == lease >> 32; }

inline int64_t StartOf(int64_t slot) {
    const Pool& pool = allocations.pools[allocations.slots[slot].pool];
    return pool.row.start + (slot - pool.firstSlot) * pool.row.bytes;
}

inline uint64_t ChipAddress(int64_t space, int64_t start) { return ((CHIP_REGION + space) << REGION_BITS) + start; }

// Pools count from 1, so that a queue without InitBuffer has none.
inline Pool& PoolOf(int32_t number) {
    if (number < 1 || number > allocations.pools.size) {
        Tell(Event::QueueNotInitialised);
        Stop();
    }
    return allocations.pools[number - 1];
}

inline void ReportTensorsLeft() {
    for (const Slot& slot : allocations.slots) {
        if (slot.holder == Holder::Nobody) continue;
        Report& report = Note(Event::TensorLeft, slot.site, 0, 0, allocations.pools[slot.pool].number);
        if (report.count == 1) report.position = slot.position;
    }
}

// The slot of a tensor that is handed back to `pool`, or null if that is a misuse.
inline Slot* Returned(const Pool& pool, uint64_t lease, Event stale) {
    const int64_t slot = SlotOf(lease);
    if (slot < pool.firstSlot || slot >= pool.firstSlot + pool.row.copies) {
        Tell(Event::ForeignTensor, pool.number, slot < 0 ? -1 : allocations.pools[allocations.slots[slot].pool].number);
        return nullptr;
    }
    if (!IsCurrent(lease)) {
        Note(stale, recording.site, 0, allocations.slots[slot].site, pool.number);
        if (allocations.slots[slot].holder == Holder::Nobody) return nullptr;
    }
    return &allocations.slots[slot];
}

inline int64_t QueueChannel(const Slot& slot, bool isFree) {
    return FIRST_QUEUE_CHANNEL + 2 * (&slot - allocations.slots.items) + isFree;
}

}  // namespace tx

TX_CALL(int32_t, create_pool)(tx::Space space, int64_t start, int32_t copies, int64_t bytes, tx::Pipe producer,
                              tx::Pipe consumer, int32_t depth) {
    using namespace tx;
    Allocations& a = allocations;
    const int where = static_cast<uint32_t>(space) % SPACES;
    if (copies < 0 || copies > MOST_COPIES) {
        Tell(Event::QueueFull, -1, copies, MOST_COPIES);
        Stop();
    }
    // A tensor at an address of its own may be made again in every pass of a loop.
    for (int64_t i = 0; depth < 0 && i < a.pools.size; ++i) {
        const PoolRow& row = a.pools[i].row;
        if (row.site == recording.site && row.space == where && row.start == start && row.bytes == bytes) return i + 1;
    }
    if (a.slots.size + copies > MOST_SLOTS) OutOfBudget(3);
    if (depth >= 0) bytes = CeilDiv(bytes, BLOCK_BYTES) * BLOCK_BYTES;
    if (start < 0) {
        start = a.used[where];
        a.used[where] += copies * bytes;
    }
    const PoolRow row{recording.site, where, start, copies, bytes, a.round, depth};
    const auto valid = [](Pipe pipe) { return static_cast<Pipe>(static_cast<uint32_t>(pipe) % PIPES); };
    a.pools.Add(
        {row, a.rows.Number(row), static_cast<int32_t>(a.slots.size), 0, 0, 0, valid(producer), valid(consumer)});
    Record(Mode::Allocate, Type::uint8, static_cast<Space>(where), a.pools[a.pools.size - 1].number, 0, {});
    for (int copy = 0; copy < copies; ++copy) a.slots.Add({static_cast<int32_t>(a.pools.size - 1)});
    return a.pools.size;
}

TX_CALL(int64_t, used_bytes)(tx::Space space) {
    return tx::allocations.used[static_cast<uint32_t>(space) % tx::SPACES];
}

TX_CALL(void, release_all)() {
    for (int64_t& used : tx::allocations.used) used = 0;
    ++tx::allocations.round;
    tx_barrier(tx::Pipe::All);
}

TX_CALL(uint64_t, pool_lease)(int32_t number) {
    using namespace tx;
    const bool exists = number >= 1 && number <= allocations.pools.size && PoolOf(number).row.copies > 0;
    return exists ? LeaseOf(PoolOf(number).firstSlot) : 0;
}

TX_CALL(uint64_t, lease_start)(uint64_t lease) {
    using namespace tx;
    const int64_t slot = SlotOf(lease);
    return slot < 0 ? 0 : ChipAddress(allocations.pools[allocations.slots[slot].pool].row.space, StartOf(slot));
}

TX_CALL(uint64_t, alloc_tensor)(int32_t number) {
    using namespace tx;
    Pool& pool = PoolOf(number);
    for (int tried = 0; tried < pool.row.copies; ++tried) {
        const int64_t at = pool.firstSlot + pool.nextCopy;
        pool.nextCopy = (pool.nextCopy + 1) % pool.row.copies;
        Slot& slot = allocations.slots[at];
        if (slot.holder != Holder::Nobody) continue;
        slot.holder = Holder::User;
        slot.site = recording.site;
        slot.position = recording.position;
        if (slot.signalled) {
            if (!running.IsReplaying())
                ChipStorage(static_cast<Space>(pool.row.space)).Mark(StartOf(at), pool.row.bytes, STALE);
            ClockOf(pool.producer).Merge(slot.clock);
            RecordFlag(Mode::Wait, QueueChannel(slot, true), pool.producer);
        }
        return LeaseOf(at);
    }
    Tell(Event::NoFreeTensor, pool.number, pool.row.copies);
    RecordFlag(Mode::Wait, -1, pool.producer);
    Stop();
}

TX_CALL(void, free_tensor)(int32_t number, uint64_t lease) {
    using namespace tx;
    const Pool& pool = PoolOf(number);
    Slot* slot = Returned(pool, lease, Event::FreedTwice);
    if (!slot) return;
    *slot = {
        slot->pool, Holder::Nobody, slot->generation + 1, recording.site, recording.position, ClockOf(pool.consumer),
        true};
    RecordFlag(Mode::Signal, QueueChannel(*slot, true), pool.consumer);
}

TX_CALL(void, enqueue)(int32_t number, uint64_t lease, tx::Pipe producer) {
    using namespace tx;
    Pool& pool = PoolOf(number);
    Slot* slot = Returned(pool, lease, Event::UsedAfterFree);
    if (!slot) return;
    if (pool.queued >= Most<int64_t>(pool.row.depth, 1))
        Tell(Event::QueueFull, pool.number, pool.queued + 1, pool.row.depth);
    if (pool.queued == MOST_COPIES) Stop();
    if (producer < Pipe::S || producer >= Pipe::All) producer = pool.producer;
    pool.queue[(pool.head + pool.queued++) % MOST_COPIES] = SlotOf(lease) - pool.firstSlot;
    slot->holder = Holder::Queue;
    slot->clock = ClockOf(producer);
    RecordFlag(Mode::Signal, QueueChannel(*slot, false), producer);
}

TX_CALL(uint64_t, dequeue)(int32_t number, tx::Pipe consumer) {
    using namespace tx;
    Pool& pool = PoolOf(number);
    if (consumer < Pipe::S || consumer >= Pipe::All) consumer = pool.consumer;
    if (pool.queued == 0) {
        Tell(Event::EmptyQueue, pool.number);
        RecordFlag(Mode::Wait, -1, consumer);
        Stop();
    }
    const int64_t at = pool.firstSlot + pool.queue[pool.head];
    pool.head = (pool.head + 1) % MOST_COPIES;
    --pool.queued;
    Slot& slot = allocations.slots[at];
    if (slot.holder == Holder::Queue) slot.holder = Holder::User;
    ClockOf(consumer).Merge(slot.clock);
    RecordFlag(Mode::Wait, QueueChannel(slot, false), consumer);
    return LeaseOf(at);
}

TX_CALL(int32_t, queued_count)(int32_t number) { return tx::PoolOf(number).queued; }

TX_CALL(int32_t, free_count)(int32_t number) {
    const tx::Pool& pool = tx::PoolOf(number);
    int32_t count = 0;
    for (int copy = 0; copy < pool.row.copies; ++copy) {
        count += tx::allocations.slots[pool.firstSlot + copy].holder == tx::Holder::Nobody;
    }
    return count;
}
