// Carrying out an instruction: its states always, and its values wherever they can be known.
#pragma once
#include "arithmetic/casts.h"
#include "arithmetic/comparisons.h"
#include "arithmetic/cube.h"
#include "arithmetic/elementwise.h"
#include "arithmetic/maths.h"
#include "arithmetic/matmul.h"
#include "arithmetic/normalising.h"
#include "arithmetic/quantisation.h"
#include "arithmetic/rearranging.h"
#include "arithmetic/reductions.h"
#include "arithmetic/sorting.h"
#include "journal.h"

namespace tx {

inline Values Gathered(const Operand& operand, int64_t repeat, bool withValues, bool withStates) {
    const int64_t size = operand.Bytes(repeat);
    Values values{operand.type, nullptr, withStates ? scratch.Take(size) : nullptr, size};
    const Storage& memory = operand.place.Memory();
    int64_t done = 0;
    operand.ForEachPiece(repeat, [&](int64_t address, int64_t bytes) {
        // A source in one piece is used where it lies.
        const bool inPlace =
            bytes == size && operand.mode == Mode::Read && memory.values && memory.Holds(address, bytes);
        if (!values.bytes) values.bytes = inPlace ? memory.values + address : scratch.Take(size);
        if (withValues && !inPlace) memory.Read(address, bytes, values.bytes + done);
        if (withStates) memory.ReadStates(address, bytes, values.states + done);
        done += bytes;
    });
    for (int64_t at = 0; withStates && operand.mode == Mode::Read && at < size;) {
        const int64_t run = SameUpTo(values.states + at, size - at, values.states[at]);
        if (values.states[at] > UNKNOWN)
            Fill(values.states + at, Attributed(values.states[at], operand.ChipPool()), run);
        at += run;
    }
    return values;
}

// An atomic write combines the new elements with those in GM.
inline const uint8_t* Combined(const Operand& target, int64_t address, int64_t bytes, const uint8_t* fresh) {
    const Op ops[] = {Op::Move, Op::Add, Op::Max, Op::Min};
    static Computation c;
    c.sources[0] = {target.type, const_cast<uint8_t*>(fresh), nullptr, bytes};
    c.sources[1] = {target.type, scratch.Take(bytes), nullptr, bytes};
    c.targets[0] = {target.type, scratch.Take(bytes), nullptr, bytes};
    c.sourceCount = 2;
    target.place.Memory().Read(address, bytes, c.sources[1].bytes);
    arithmetic[static_cast<int>(ops[static_cast<uint32_t>(memories.atomic) % 4])].compute(c);
    return c.targets[0].bytes;
}

// `state` is that of all bytes, unless there are `states`. Without `bytes` only the states change.
inline void Put(const Operand& target, int64_t address, int64_t size, const uint8_t* bytes, const uint8_t* states,
                uint8_t state) {
    Storage& memory = target.place.Memory();
    if (bytes && memory.values) {
        memory.Write(address, size, target.mode == Mode::Accumulate ? Combined(target, address, size, bytes) : bytes);
    }
    if (!states) return target.Mark(address, size, state);
    for (int64_t at = 0; at < size;) {
        const int64_t run = SameUpTo(states + at, size - at, states[at]);
        target.Mark(address + at, run, states[at]);
        at += run;
    }
}

// Runs of the source go to runs of the target, which may be longer and then hold padding.
inline void CopyRuns(const Operand& source, const Operand& target, const Scalar& scalar, int64_t before, bool fills) {
    const Storage& memory = source.place.Memory();
    const Box &from = source.box, &to = target.box;
    const int64_t size = Least(from.bytes, to.bytes), spare = to.bytes - size;
    before = Least(Most<int64_t>(before, 0), spare);
    JournalCopy(source, target, size, before);
    uint8_t* padding = scratch.Take(spare);
    for (int64_t i = 0; i < spare; ++i) padding[i] = fills ? scalar.bits >> i % BytesOf(source.type, 1) * 8 : POISON;
    const int64_t mark = scratch.used;
    for (int64_t number = 0; number < Least(from.count * from.outerCount, to.count * to.outerCount); ++number) {
        const auto start = [&](const Operand& side) {
            const Box& box = side.box;
            return side.place.start + side.place.offset + number / box.count * box.outerPitch +
                   number % box.count * box.pitch;
        };
        Operand run = source;
        run.place.offset = start(source) - source.place.start;
        run.box = {0, size, 1, 0, 1, 0};
        const uint8_t state = run.State();
        const bool hasValues = memory.values && (running.withValues || state == KNOWN || state == MIXED);
        const Values values =
            hasValues || state == MIXED ? Gathered(run, ALL_REPEATS, hasValues, state == MIXED) : Values{};
        const int64_t address = start(target);
        Put(target, address + before, size, hasValues ? values.bytes : nullptr, values.states, state);
        if (before) Put(target, address, before, padding, nullptr, fills ? KNOWN : PADDING);
        if (spare > before)
            Put(target, address + before + size, spare - before, padding, nullptr, fills ? KNOWN : PADDING);
        scratch.used = Least(mark, scratch.used);
    }
}

inline uint8_t Worst(const uint8_t* states, int64_t count) {
    uint8_t worst = KNOWN;
    for (int64_t i = 0; i < count; ++i) worst = Most(worst, states[i]);
    return worst;
}

// The states of a target under any rule but Custom.
inline void DeriveStates(const Arithmetic& operation, const Computation& c, const Values& target) {
    const Rule rule = operation.rule;
    // Bit logic keeps the bytes of an element apart. Kernels use that to treat pairs of int8 as int16.
    const Op op = static_cast<Op>(&operation - arithmetic);
    const bool isBytewise = op == Op::Move || op == Op::Not || op == Op::And || op == Op::Or;
    Fill(target.states, KNOWN, target.size);
    for (int number = 0; number < c.sourceCount; ++number) {
        const Values& source = c.sources[number];
        const int64_t group = rule == Rule::Fold && number == 0 ? BytesOf(source.type, c.parameters[0]) : source.size;
        const int64_t groups = Most<int64_t>(CeilDiv(source.size, Most<int64_t>(group, 1)), 1);
        for (int64_t at = 0; at < source.size;) {
            const int64_t run = SameUpTo(source.states + at, source.size - at, source.states[at]);
            const int64_t bits = isBytewise ? 8 : BitsOf(source.type),
                          targetBits = isBytewise ? 8 : BitsOf(target.type);
            const int64_t part = target.size / groups;
            const bool isLanewise = rule == Rule::Lanewise;
            const int64_t from = isLanewise ? at * 8 / bits * targetBits / 8 : at / group * part;
            const int64_t to =
                isLanewise ? CeilDiv(CeilDiv((at + run) * 8, bits) * targetBits, 8) : CeilDiv(at + run, group) * part;
            const uint8_t state = isLanewise ? source.states[at] : Folded(source.states[at]);
            for (int64_t i = from, stop = state ? Least(to, target.size) : 0; i < stop; ++i) {
                target.states[i] = Most(target.states[i], state);
            }
            at += run;
        }
    }
}

// The state of all results if the sources decide it alone, or MIXED.
inline uint8_t CommonState(Rule rule, int64_t repeat) {
    uint8_t worst = KNOWN;
    for (const Operand& operand : pending) {
        if (operand.mode == Mode::Read) worst = Most(worst, operand.State(repeat));
    }
    if (worst == MIXED || worst <= UNKNOWN || rule == Rule::Lanewise) return worst;
    return rule == Rule::Custom ? MIXED : Folded(worst);
}

inline void Apply(const Arithmetic& operation, Computation& c, int64_t repeat, uint8_t common) {
    const bool isCustom = operation.rule == Rule::Custom, withStates = isCustom || common == MIXED;
    const Operand* written[MOST_OPERANDS];
    c.sourceCount = c.targetCount = scratch.used = 0;
    for (const Operand& operand : pending) {
        if (operand.mode == Mode::Read) {
            c.sources[c.sourceCount++] = Gathered(operand, repeat, true, withStates);
        } else if (operand.mode != Mode::Scratch) {
            written[c.targetCount] = &operand;
            const int64_t size = operand.Bytes(repeat);
            c.targets[c.targetCount++] =
                isCustom ? Gathered(operand, repeat, true, true)
                         : Values{operand.type, scratch.Take(size), withStates ? scratch.Take(size) : nullptr, size};
        }
    }
    if (!c.targetCount && !isCustom) return;
    if (operation.rule == Rule::Fold && c.parameters[0] <= 0 && c.sourceCount) {
        c.parameters[0] = Most<int64_t>(c.parameters[0] ? vectorUnit.lanes.Active() : c.sources[0].Count(), 1);
    }
    JournalArithmetic(operation, c, repeat);
    bool isNeeded = running.withValues || !withStates || isCustom;
    for (int number = 0; withStates && !isCustom && number < c.targetCount; ++number) {
        const Values& target = c.targets[number];
        DeriveStates(operation, c, target);
        for (int64_t at = 0; at < target.size && !isNeeded;
             at += SameUpTo(target.states + at, target.size - at, target.states[at])) {
            isNeeded = target.states[at] == KNOWN;
        }
    }
    if (isNeeded) operation.compute(c);
    for (int number = 0; number < c.targetCount; ++number) {
        const Values& values = c.targets[number];
        int64_t done = 0;
        written[number]->ForEachPiece(repeat, [&](int64_t address, int64_t bytes) {
            Put(*written[number], address, bytes, isNeeded ? values.bytes + done : nullptr,
                values.states ? values.states + done : nullptr, common);
            done += bytes;
        });
    }
}

inline void Execute(const Arithmetic& operation, Computation& c) {
    const uint8_t common = CommonState(operation.rule, ALL_REPEATS);
    bool keepsValues = false, isScattered = false, followsLanes = operation.rule == Rule::Lanewise;
    for (const Operand& operand : pending) {
        if (operand.mode == Mode::Scratch) continue;
        keepsValues |= operand.place.Memory().values != nullptr;
        isScattered |= operand.isScattered;
        followsLanes &= operand.followsLanes;
    }
    if (!running.withValues && (common != KNOWN || !keepsValues) && common != MIXED) {
        for (const Operand& operand : pending) {
            if (operand.mode == Mode::Write || operand.mode == Mode::Accumulate) operand.MarkAll(common);
        }
    } else if (isScattered && followsLanes) {
        // A repeat may read what the one before it wrote.
        const Lanes& lanes = vectorUnit.lanes;
        for (int64_t repeat = 0; repeat < lanes.repeats + (lanes.tail > 0); ++repeat) {
            Apply(operation, c, repeat, common == MIXED ? CommonState(operation.rule, repeat) : common);
        }
    } else {
        Apply(operation, c, ALL_REPEATS, common);
    }
}

}  // namespace tx

TX_CALL(void, compute)(tx::Op op, int32_t scalarType, uint64_t scalarBits, int64_t first, int64_t second, int64_t third,
                       int64_t fourth) {
    using namespace tx;
    const uint32_t number = static_cast<uint32_t>(op);
    const bool isCopy = op == Op::Copy && pending.count == 2;
    if (running.IsReplaying() || pending.isBroken ||
        (!isCopy && (number >= static_cast<uint32_t>(Op::Count) || !arithmetic[number].compute))) {
        return Abandon();
    }
    static Computation c;
    c.scalar = {scalarType >= 0, static_cast<Type>(Least(Most(scalarType, 0), static_cast<int32_t>(Type::bit))),
                scalarBits};
    c.parameters[0] = first;
    c.parameters[1] = second;
    c.parameters[2] = third;
    c.parameters[3] = fourth;
    scratch.used = 0;
    vectorUnit.resultState = UNKNOWN;
    const Watch watch(pending.operands, pending.count);
    if (isCopy) {
        CopyRuns(pending.operands[0], pending.operands[1], c.scalar, first, second);
    } else if (pending.count) {
        Execute(arithmetic[number], c);
    }
    pending.count = 0;
}
