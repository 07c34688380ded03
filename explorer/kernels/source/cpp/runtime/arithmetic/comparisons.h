// Comparing lanes into bits, and choosing lanes by bits.
#pragma once
#include "elements.h"

namespace tx {

// In the order of AscendC::CMPMODE.
enum class Comparison { Less, Greater, Equal, LessOrEqual, GreaterOrEqual, Unequal };

template <typename Number>
void CompareAll(uint8_t* results, const Number* a, const Number* b, int64_t step, int64_t count, Comparison how) {
    using C = Comparison;
    const bool ifLess = how == C::Less || how == C::LessOrEqual, ifMore = how == C::Greater || how == C::GreaterOrEqual;
    const bool ifEqual = how == C::Equal || how == C::LessOrEqual || how == C::GreaterOrEqual;
    for (int64_t i = 0; i < count; ++i) {
        const Number left = a[i], right = b[i * step];
        results[i] = (ifLess & (left < right)) | (ifMore & (left > right)) | (ifEqual & (left == right)) |
                     ((how == C::Unequal) & (left != right));
    }
}

// A byte for each lane.
inline uint8_t* Compared(const Computation& c, int64_t count) {
    const Values &a = c.sources[0], b = c.sourceCount == 2 ? c.sources[1] : c.scalar.AsValues();
    const auto how = static_cast<Comparison>(c.parameters[0]);
    const int64_t step = c.sourceCount == 2;
    uint8_t* results = scratch.Take(count);
    if (a.type == Type::float64) {
        CompareAll(results, a.Doubles(), b.Doubles(), step, count, how);
    } else if (IsFloat(a.type)) {
        CompareAll(results, a.Floats(), b.Floats(), step, count, how);
    } else if (a.type == Type::uint64 && b.type == a.type) {
        CompareAll(results, a.As<uint64_t>(), b.As<uint64_t>(), step, count, how);
    } else {
        CompareAll(results, a.Integers(), b.Integers(), step, count, how);
    }
    return results;
}

inline Values BitsOfAllRepeats() {
    const Lanes& lanes = vectorUnit.lanes;
    return Temporary(Type::bit, (Least<int64_t>(Most<int64_t>(lanes.repeats, 0), 1 << 16) + 1) * lanes.perRepeat);
}

// An operand of bits has only the bytes that each run of lanes touches.
inline int64_t BytesOfBits(LaneRun run) { return CeilDiv(run.stop, 8) - run.first / 8; }

// Eight lanes share a byte and so a state. A byte counts as defined if one of its lanes is, because the last real
// lanes of a tile share theirs with padding.
TX_ARITHMETIC(Compare, Custom) {
    if (c.sourceCount < 1 || c.sourceCount > 2) return;
    const Values &a = c.sources[0], &b = c.sources[c.sourceCount - 1];
    const Values target = c.targetCount ? BitsOfAllRepeats() : ValuesOf(Register::Compare, Type::bit);
    const int64_t count = Least(a.Count(), b.Count());
    const uint8_t* results = Compared(c, count);
    const bool isKnown = IsKnown(a) && IsKnown(b);
    Fill(target.bytes, 0, target.size);
    Fill(target.states, isKnown ? KNOWN : MIXED, target.size);
    EachLaneRun(count, [&](int64_t repeat, LaneRun run, int64_t element) {
        const int64_t start = c.targetCount ? repeat * vectorUnit.lanes.perRepeat : 0;
        for (int64_t bit = start + run.first; bit < Least(start + run.stop, 8 * target.size); ++bit, ++element) {
            target.bytes[bit / 8] |= results[element] << bit % 8;
            if (isKnown) continue;
            const uint8_t own = Most(StateOf(a, element), StateOf(b, element));
            uint8_t& state = target.states[bit / 8];
            state = Most(state, own) <= UNKNOWN ? Most(state, own) : Least(state, own);
        }
    });
    for (int64_t i = 0; !isKnown && i < target.size; ++i) {
        if (target.states[i] == MIXED) target.states[i] = KNOWN;
    }
    if (!c.targetCount) return;
    int64_t done = 0;
    EachLaneRun(count, [&](int64_t repeat, LaneRun run, int64_t) {
        MoveBytes(c.targets[0], done, target, (repeat * vectorUnit.lanes.perRepeat + run.first) / 8, BytesOfBits(run));
        done += BytesOfBits(run);
    });
}

TX_ARITHMETIC(StoreCompareRegister, Custom) {
    if (Has(c, 0)) MoveBytes(c.targets[0], 0, ValuesOf(Register::Compare, Type::bit), 0, c.targets[0].size);
}

// The bits of all repeats, from the place in UB that the compare register names.
inline Values BitsByAddress() {
    const Values address = ValuesOf(Register::Compare, Type::uint32);
    const Values bits = BitsOfAllRepeats();
    if (StateOf(address, 0) != KNOWN) {
        Spoil(bits, 0, bits.size, StateOf(address, 0));
        return bits;
    }
    ChipStorage(Space::UB).Read(BitsAt(address, 0), bits.size, bits.bytes);
    ChipStorage(Space::UB).ReadStates(BitsAt(address, 0), bits.size, bits.states);
    return bits;
}

// A lane that is not chosen leaves no trace in the result. Where the bit is unknown, one defined side is enough.
TX_ARITHMETIC(Select, Custom) {
    const auto from = static_cast<SelectBits>(c.parameters[0]);
    const int first = from == SelectBits::Operand;
    if (c.targetCount != 1 || c.sourceCount <= first) return;
    const Values &target = c.targets[0], &ifSet = c.sources[first];
    const Values bits = first                          ? c.sources[0]
                        : from == SelectBits::Register ? ValuesOf(Register::Compare, Type::bit)
                                                       : BitsByAddress();
    const int64_t step = c.sourceCount > first + 1, width = target.Width();
    Values ifClear = step ? c.sources[first + 1] : ValuesOf(Register::Compare, target.type);
    if (!step && c.scalar.isGiven) SetBytes(ifClear = Temporary(target.type, 1), 0, width, c.scalar.bits, KNOWN);
    int64_t bytesUsed = 0;
    EachLaneRun(target.Count(), [&](int64_t repeat, LaneRun run, int64_t element) {
        int64_t bit = first                          ? 8 * bytesUsed + run.first % 8
                      : from == SelectBits::Register ? run.first
                                                     : repeat * vectorUnit.lanes.perRepeat + run.first;
        bytesUsed += BytesOfBits(run);
        for (int lane = run.first; lane < run.stop && bit / 8 < bits.size; ++lane, ++bit, ++element) {
            const uint8_t state = bits.states[bit / 8];
            if (state == KNOWN) {
                const bool isSet = bits.bytes[bit / 8] >> bit % 8 & 1;
                MoveBytes(target, element * width, isSet ? ifSet : ifClear, element * (isSet | step) * width, width);
            } else {
                const uint8_t better = Least(StateOf(ifSet, element), StateOf(ifClear, element * step));
                Spoil(target, element * width, width, Most(state, better));
            }
        }
    });
}

}  // namespace tx
