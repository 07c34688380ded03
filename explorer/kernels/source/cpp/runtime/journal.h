// What a run keeps only on request: a journal of all moves of data, and the operands of one instruction.
// running/journal.py mirrors the row types.
#pragma once
#include "arithmetic/values.h"

namespace tx {

// How the targets of an entry follow from its sources. Bytewise pairs byte i with byte i. Load ends in a C++ scalar.
enum class Flow : int64_t { Lanewise, Fold, Whole, Custom, Bytewise, Padding, Load };

// One executed instruction. `record` counts the core's records before it. `scalarType` is -1 without a scalar.
// A Custom one has `copyBytes` from `copyStart` on in the copies, if there was room.
struct Entry {
    int64_t core, site, record, flow, group, scalarType, scalarBits, copyStart, copyBytes;
};

// What is needed to compute an instruction again. The bytes of its sources and of its old targets follow it.
struct Copy {
    int64_t operation;
    Computation computation;
    VectorUnit unit;
    Place firstPlace;
};

template <typename Visit>
void EachOperand(Computation& c, Visit visit) {
    for (int number = 0; number < c.sourceCount; ++number) visit(c.sources[number]);
    for (int number = 0; number < c.targetCount; ++number) visit(c.targets[number]);
}

// Contiguous bytes of an operand. The pieces of one operand are in the order of its elements.
struct Piece {
    int64_t entry, operand, mode, type, space, pool, address, bytes;
};

struct SeenOperand {
    int64_t site, mode, type, space, pool, bytes;
};

// `offset` counts from the start of the operand's buffer.
struct SeenByte {
    int64_t operand, offset, before, stateBefore, after, stateAfter;
};

struct Journal {
    List<Entry> entries;
    List<Piece> pieces;
    List<SeenOperand> seenOperands;
    List<SeenByte> seenBytes;
    List<uint8_t> copies;
    // `room` is the most pieces, and 0 while the journal is off.
    int64_t room = 0, watchedCore = -1, watchedRecord = 0, watchedBytes = 0, coreStart = 0;
    bool isFull = false;

    int64_t FirstRecord() const { return recording.position - recording.operand - coreStart; }
};

inline Journal journal;

inline void JournalEntry(Flow flow, int64_t group, const Scalar& scalar, const Operand* operands, int count,
                         int64_t repeat = ALL_REPEATS) {
    if (!journal.room || journal.isFull) return;
    List<Piece>& pieces = journal.pieces;
    const int64_t entry = journal.entries.size;
    journal.entries.Add({recording.core, recording.site, journal.FirstRecord(), static_cast<int64_t>(flow), group,
                         scalar.isGiven ? static_cast<int64_t>(scalar.type) : -1, static_cast<int64_t>(scalar.bits)});
    journal.isFull = entry >= journal.room;
    for (int number = 0; number < count; ++number) {
        const Operand& operand = operands[number];
        if (operand.mode == Mode::Scratch) continue;
        const int64_t first = pieces.size;
        operand.ForEachPiece(repeat, [&](int64_t address, int64_t bytes) {
            Piece* last = pieces.size > first ? pieces.end() - 1 : nullptr;
            if (last && last->address + last->bytes == address) {
                last->bytes += bytes;
            } else if (pieces.size >= journal.room) {
                journal.isFull = true;
            } else if (bytes > 0) {
                pieces.Add({entry, number, static_cast<int64_t>(operand.mode), static_cast<int64_t>(operand.type),
                            static_cast<int64_t>(operand.place.space), operand.place.pool, address, bytes});
            }
        });
    }
}

inline void KeepCopy(const Arithmetic& operation, Computation& c, Entry& entry) {
    List<uint8_t>& copies = journal.copies;
    int64_t size = sizeof(Copy);
    EachOperand(c, [&](const Values& values) { size += values.size; });
    if (size > copies.capacity - copies.size) return;
    entry.copyStart = copies.size;
    entry.copyBytes = size;
    const auto add = [&](const void* bytes, int64_t count) {
        __builtin_memcpy(copies.end(), bytes, count);
        copies.size += count;
    };
    const Copy copy{&operation - arithmetic, c, vectorUnit, pending.operands[0].place};
    add(&copy, sizeof(copy));
    EachOperand(c, [&](const Values& values) { add(values.bytes, values.size); });
}

inline void JournalArithmetic(const Arithmetic& operation, Computation& c, int64_t repeat) {
    if (!journal.room || journal.isFull) return;
    const Rule rule = operation.rule;
    const Flow flow = rule == Rule::Lanewise ? Flow::Lanewise
                      : rule == Rule::Fold   ? Flow::Fold
                      : rule == Rule::Custom ? Flow::Custom
                                             : Flow::Whole;
    JournalEntry(flow, c.parameters[0], c.scalar, pending.operands, pending.count, repeat);
    if (rule == Rule::Custom) KeepCopy(operation, c, journal.entries[journal.entries.size - 1]);
}

// Padded runs are two entries: the whole target is padding, and then `size` bytes of each run are data.
inline void JournalCopy(const Operand& source, const Operand& target, int64_t size, int64_t before) {
    if (!journal.room) return;
    if (target.box.bytes > size) JournalEntry(Flow::Padding, 0, {}, &target, 1);
    Operand sides[] = {source, target};
    sides[0].box.bytes = sides[1].box.bytes = size;
    sides[1].place.offset += before;
    JournalEntry(Flow::Bytewise, 0, {}, sides, 2);
}

inline void JournalScalar(const Operand& operand, uint64_t bits) {
    JournalEntry(operand.mode == Mode::Read ? Flow::Load : Flow::Lanewise, 0, {true, operand.type, bits}, &operand, 1);
}

// A scalar that comes from a register, and not from memory.
inline uint64_t FromRegister(Type type, uint64_t bits) {
    JournalEntry(Flow::Load, 0, {true, type, bits}, nullptr, 0);
    return bits;
}

// If the current instruction is the watched one, keeps its operands as they are now and when this object ends.
class Watch {
public:
    Watch(const Operand* operands, int count) : operands(operands), first(journal.seenBytes.size) {
        const int64_t record = journal.watchedRecord - journal.FirstRecord();
        if (recording.core != journal.watchedCore || record < 0 || record >= recording.operand) return;
        this->count = count;
        const int64_t known = journal.seenOperands.size;
        for (int number = 0; number < count; ++number) {
            const Operand& operand = operands[number];
            journal.seenOperands.Add({recording.site, static_cast<int64_t>(operand.mode),
                                      static_cast<int64_t>(operand.type), static_cast<int64_t>(operand.place.space),
                                      operand.place.pool, operand.Bytes()});
        }
        EachByte([&](int number, int64_t offset, uint8_t value, uint8_t state) {
            journal.seenBytes.Add({known + number, offset, value, state});
        });
    }

    ~Watch() {
        EachByte([&](int, int64_t, uint8_t value, uint8_t state) {
            SeenByte& seen = journal.seenBytes[first++];
            seen.after = value;
            seen.stateAfter = state;
        });
    }

private:
    template <typename Visit>
    void EachByte(Visit visit) const {
        for (int number = 0; number < count; ++number) {
            const Place& place = operands[number].place;
            const Storage& memory = place.Memory();
            int64_t left = journal.watchedBytes;
            operands[number].ForEachPiece(ALL_REPEATS, [&](int64_t address, int64_t bytes) {
                for (; bytes > 0 && left > 0; ++address, --bytes, --left) {
                    uint8_t value;
                    memory.Read(address, 1, &value);
                    visit(number, address - place.start, value, memory.At(address));
                }
            });
        }
    }

    const Operand* operands;
    int64_t first;
    int count = 0;
};

}  // namespace tx

TX_EXPORT(keep_journal) void KeepJournal(int64_t mostPieces, int64_t mostCopiedBytes) {
    tx::journal.room = mostPieces;
    tx::journal.copies = {static_cast<uint8_t*>(tx::Reserve(mostCopiedBytes)), 0, mostCopiedBytes};
}

// For a sandbox that runs no core. With a full table of readers, a state passes through a fold unchanged.
TX_EXPORT(prepare_probes) void* PrepareProbes(int64_t bytes) {
    using namespace tx;
    for (int64_t state = FIRST_READER; state < MIXED; ++state) readers.Number({0, 0, state, 1});
    ResumeCore(0);  // for its registers, whose contents are unknown here
    return Reserve(bytes);
}

// Computes a copied instruction again. `states` has those of all its operands, and takes the new ones.
TX_EXPORT(probe) void Probe(const tx::Copy* copy, uint8_t* states) {
    using namespace tx;
    static Computation c;
    c = copy->computation;
    vectorUnit = copy->unit;
    pending.operands[0].place = copy->firstPlace;
    running.withValues = true;
    scratch.used = 0;
    const uint8_t* bytes = reinterpret_cast<const uint8_t*>(copy + 1);
    EachOperand(c, [&](Values& values) {
        values.bytes = static_cast<uint8_t*>(__builtin_memcpy(scratch.Take(values.size), bytes, values.size));
        values.states = states;
        bytes += values.size;
        states += values.size;
    });
    arithmetic[copy->operation].compute(c);
}

// Watch the instruction that makes a core's record. Of each operand the first `bytes` are kept.
TX_EXPORT(watch) void WatchRecord(int64_t core, int64_t record, int64_t bytes) {
    tx::journal.watchedCore = core;
    tx::journal.watchedRecord = record;
    tx::journal.watchedBytes = bytes;
}

TX_EXPORT(journal_is_full) int32_t JournalIsFull() { return tx::journal.isFull; }

// The address and the number of rows of one of the journal's tables.
TX_EXPORT(journal_table) int64_t* JournalTable(int64_t number) {
    static int64_t place[2];
    const auto choose = [&](const auto& list) {
        if (number-- != 0) return;
        place[0] = reinterpret_cast<int64_t>(list.items);
        place[1] = list.size;
    };
    choose(tx::journal.entries);
    choose(tx::journal.pieces);
    choose(tx::journal.seenOperands);
    choose(tx::journal.seenBytes);
    choose(tx::journal.copies);
    return place;
}
