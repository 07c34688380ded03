// From an operand of an instruction to its records.
#pragma once
#include "journal.h"
#include "core_flags.h"
#include "queues.h"

namespace tx {

inline int64_t SlotAround(int64_t space, int64_t start) {
    for (int64_t slot = allocations.slots.size - 1; slot >= 0; --slot) {
        const PoolRow& row = allocations.pools[allocations.slots[slot].pool].row;
        if (row.space == space && StartOf(slot) <= start && start < StartOf(slot) + row.bytes) return slot;
    }
    return -1;
}

inline Place Resolve(uint64_t address, uint64_t lease) {
    const uint64_t region = (address + (uint64_t{1} << (REGION_BITS - 1))) >> REGION_BITS;
    const int64_t within = address - (region << REGION_BITS);
    int64_t slot = SlotOf(lease);
    if (slot < 0 && region >= CHIP_REGION) slot = SlotAround(region - CHIP_REGION, within);
    if (slot < 0) {
        const bool inGm = region >= 1 && region <= static_cast<uint64_t>(memories.gm.size);
        const int64_t number = inGm ? region - 1 : -1;
        return {region >= CHIP_REGION ? Space::UB : Space::GM, number, 0, within, 0,
                inGm ? memories.gm[number].storage.size : 0};
    }
    const Pool& pool = allocations.pools[allocations.slots[slot].pool];
    if (lease && !IsCurrent(lease))
        Note(Event::UsedAfterFree, recording.site, 0, allocations.slots[slot].site, pool.number);
    const int64_t start = StartOf(slot), offset = address - ChipAddress(pool.row.space, start);
    return {static_cast<Space>(pool.row.space), pool.number, slot - pool.firstSlot, offset, start, pool.row.bytes};
}

// Whether the operand lies in a buffer.
inline bool Admit(const Place& place, int32_t alignment) {
    if ((pending.isSkipped |= IsOfOtherKind(place.space))) {
        pending.isBroken = true;
        return false;
    }
    if (place.pool < 0) {
        Tell(Event::Unallocated, static_cast<int64_t>(place.space));
        pending.isBroken = true;
        return false;
    }
    if (alignment > 1 && (place.start + place.offset) % alignment != 0) {
        Note(Event::Misaligned, recording.site, 0, 0, place.pool, place.offset, alignment).values[3] =
            static_cast<int64_t>(place.space);
    }
    return true;
}

inline Mode WithAtomics(Mode mode, const Place& place) {
    const bool isAtomic = place.space == Space::GM && memories.atomic != Atomic::None && recording.pipe != Pipe::S;
    return mode == Mode::Write && isAtomic ? Mode::Accumulate : mode;
}

// `box.start` counts from the operand's address.
inline void Access(Mode mode, Type type, const Place& place, Box box) {
    if (box.Empty()) return;
    box = box.Simplified();
    box.start += place.offset;
    const bool inGm = place.space == Space::GM;
    const bool strays = box.Low() < 0 || box.End() > place.bytes + (inGm ? BLOCK_BYTES - 1 : 0);
    if (strays && !running.IsReplaying()) ++(inGm ? memories.gm[place.pool].strays : memories.chipStrays);
    // What leaves its buffer is reported as that, and not again as a race with the neighbour.
    Box absolute = box;
    if (box.count == 1 && box.outerCount == 1) absolute.bytes = Least(box.bytes, place.bytes - box.start);
    if (!absolute.Empty() && absolute.Low() >= 0 && absolute.End() <= place.bytes) {
        absolute.start += place.start;
        Histories& histories = inGm ? memories.gm[place.pool].histories : memories.chip[static_cast<int>(place.space)];
        Order(histories, mode, absolute, place.space, place.pool);
    }
    Record(mode, type, place.space, place.pool, place.copy, box);
}

inline void AddSpan(Mode mode, Type type, const Place& place, const Box& box) {
    mode = WithAtomics(mode, place);
    Access(mode, type, place, box);
    pending.Add({mode, type, place, box});
}

inline uint64_t UnknownValue(Type type) {
    Tell(Event::DataRead, static_cast<int64_t>(type));
    if (memories.unknown == 0) return 0;
    switch (type) {  // the number 3
        case Type::float16:
            return 0x4200;
        case Type::bfloat16:
            return 0x4040;
        case Type::float32:
            return 0x40400000;
        case Type::float64:
            return 0x4008000000000000;
        case Type::boolean:
            return 1;
        default:
            return 3;
    }
}

// Scalars have no states. But poison that passes through one stays all ones, or a NaN.
inline bool LooksLikePoison(Type type, uint64_t bits) {
    const uint64_t ones = ~uint64_t{0} >> (64 - BitsOf(type));
    if (type == Type::float16) return (bits & 0x7FFF) > 0x7C00;
    if (type == Type::float32) return (bits & 0x7FFFFFFF) > 0x7F800000;
    return (bits & ones) == ones;
}

inline uint64_t ReadScalar(Type type, const Place& place) {
    if (place.pool < 0 || pending.isSkipped) return 0;
    const Operand operand{Mode::Read, type, place, {0, BytesOf(type, 1), 1, 0, 1, 0}};
    uint64_t bits = 0;
    uint8_t state = operand.State();
    // A word that is only partly defined is usual, as when a mask is read by the word.
    if (state == MIXED) state = running.withValues ? KNOWN : UNKNOWN;
    if (state > UNKNOWN) ReachScalar(memories.poisonedScalar = state);
    if (state != KNOWN && !running.withValues) return UnknownValue(type);
    place.Memory().Read(place.start + place.offset, operand.box.bytes, reinterpret_cast<uint8_t*>(&bits));
    const Watch watch(&operand, 1);
    JournalScalar(operand, bits);
    return bits;
}

}  // namespace tx

TX_CALL(void, begin)(const char* call, const char* file, int32_t line, tx::Pipe pipe) {
    using namespace tx;
    if (pending.count || pending.isBroken) Abandon();
    if (pipe < Pipe::S || pipe >= Pipe::All) pipe = Pipe::S;
    const Site site{reinterpret_cast<int64_t>(call), reinterpret_cast<int64_t>(file), line, static_cast<int64_t>(pipe)};
    recording.site = recording.sites.Number(site);
    recording.operand = pending.isSkipped = 0;
    recording.pipe = pipe;
    if (recording.site >= MOST_SHAPES) OutOfBudget(1);
    if (pipe != Pipe::S) ClockOf(pipe);
}

TX_CALL(void, span)(tx::Mode mode, tx::Type type, uint64_t address, uint64_t lease, int32_t alignment, int64_t bytes,
                    int64_t count, int64_t pitch, int64_t outerCount, int64_t outerPitch) {
    const tx::Box box{0, bytes, count, pitch, outerCount, outerPitch};
    if (box.Empty()) return;
    const tx::Place place = tx::Resolve(address, lease);
    if (tx::Admit(place, alignment)) tx::AddSpan(mode, type, place, box);
}

TX_CALL(void, rest)(tx::Mode mode, tx::Type type, uint64_t address, uint64_t lease) {
    const tx::Place place = tx::Resolve(address, lease);
    if (tx::Admit(place, tx::BLOCK_BYTES) && place.offset < place.bytes)
        tx::AddSpan(mode, type, place, {0, place.bytes - place.offset, 1, 0, 1, 0});
}

TX_CALL(uint64_t, load)(tx::Type type, uint64_t address, uint64_t lease) {
    using namespace tx;
    const Place place = Resolve(address, lease);
    if (Admit(place, 1)) Access(Mode::Read, type, place, {0, BytesOf(type, 1), 1, 0, 1, 0});
    return Remembered([&] { return ReadScalar(type, place); });
}

TX_CALL(void, store)(tx::Type type, uint64_t address, uint64_t lease, uint64_t bits) {
    using namespace tx;
    const Place place = Resolve(address, lease);
    if (!Admit(place, 1)) return;
    const Operand operand{Mode::Write, type, place, {0, BytesOf(type, 1), 1, 0, 1, 0}};
    Access(Mode::Write, type, place, operand.box);
    if (running.IsReplaying()) return;
    const Watch watch(&operand, 1);
    JournalScalar(operand, bits);
    place.Memory().Write(place.start + place.offset, operand.box.bytes, reinterpret_cast<uint8_t*>(&bits));
    operand.MarkAll(running.withValues && LooksLikePoison(type, bits) ? memories.poisonedScalar : KNOWN);
}

TX_CALL(uint64_t, computed_value)() {
    using namespace tx;
    Abandon();
    return Remembered([] {
        return vectorUnit.resultState == KNOWN ? FromRegister(Type::uint64, vectorUnit.result)
                                               : UnknownValue(Type::uint64);
    });
}

TX_CALL(uint64_t, constant)(uint64_t address, int32_t bytes) {
    const tx::Place place = tx::Resolve(address, 0);
    uint64_t bits = 0;
    if (place.space == tx::Space::GM && place.pool >= 0 && place.offset >= 0 && place.Memory().values) {
        const int64_t inside = tx::Least<int64_t>(tx::Least(bytes, 8), place.bytes - place.offset);
        if (inside > 0) place.Memory().Read(place.offset, inside, reinterpret_cast<uint8_t*>(&bits));
    }
    return bits;
}

TX_CALL(tx::Atomic, set_atomic)(tx::Atomic atomic) {
    const tx::Atomic before = tx::memories.atomic;
    tx::memories.atomic = atomic;
    return before;
}
