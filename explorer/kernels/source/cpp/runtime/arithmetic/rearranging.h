// Moving elements to other places. Each keeps its state.
#pragma once
#include "elements.h"

namespace tx {

// An offset may lead out of the operand. The device then reads whatever lies there.
inline void GatherBeyond(const Values& target, int64_t to, int64_t from, int64_t bytes) {
    if (!Holds(target, to, bytes)) return;
    const Operand& source = pending.operands[0];
    const int64_t address = static_cast<uint32_t>(source.place.start + source.place.offset + from);
    source.place.Memory().Read(address, bytes, target.bytes + to);
    source.place.Memory().ReadStates(address, bytes, target.states + to);
    for (int64_t i = to; i < to + bytes; ++i) target.states[i] = Attributed(target.states[i], source.ChipPool());
}

TX_ARITHMETIC(Gather, Custom) {
    if (!Has(c, 2)) return;
    const Values &source = c.sources[0], &offsets = c.sources[1], &target = c.targets[0];
    const int64_t bytes = c.parameters[1];
    for (int64_t i = 0, count = offsets.Count(); i < count; ++i) {
        const int64_t from = c.parameters[0] + BitsAt(offsets, i);
        if (const uint8_t state = StateOf(offsets, i)) {
            Spoil(target, i * bytes, bytes, state);
        } else if (Holds(source, from, bytes)) {
            MoveBytes(target, i * bytes, source, from, bytes);
        } else {
            GatherBeyond(target, i * bytes, from, bytes);
        }
    }
}

TX_ARITHMETIC(Scatter, Custom) {
    if (!Has(c, 2)) return;
    const Values &source = c.sources[0], &offsets = c.sources[1], &target = c.targets[0];
    if (!IsKnown(offsets)) return Spoil(target, 0, target.size, StateOf(offsets, 0, offsets.Count()));
    const int64_t width = target.Width();
    for (int64_t i = 0, count = offsets.Count(); i < count; ++i) {
        const int64_t to = c.parameters[0] + BitsAt(offsets, i);
        memories.chipStrays += !Holds(target, to, width);
        MoveBytes(target, to, source, i * width, width);
    }
}

// With a block stride, a repeat that ends within a block has that rest in a second source.
TX_ARITHMETIC(GatherMask, Custom) {
    const int64_t count = c.parameters[0], repeats = c.parameters[1], period = c.parameters[2];
    const int parts = c.sourceCount - !period;
    if (parts < 1 || repeats < 1 || count < 1) return;
    const Values &head = c.sources[0], &rest = c.sources[parts - 1], &bits = c.sources[c.sourceCount - 1];
    const Values target = c.targetCount ? c.targets[0] : Values{head.type};
    const int64_t inHead = head.Count() / repeats, bytesOfBits = CeilDiv(count, 8);
    if (count > inHead + rest.Count() / repeats || (!period && bits.size / repeats < bytesOfBits)) return;
    if (!period && !running.withValues && !IsKnown(bits)) return Spoil(target, 0, target.size, UNKNOWN);
    int64_t kept = 0;
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        for (int64_t i = 0; i < count; ++i) {
            const int64_t byte = repeat * bytesOfBits + i / 8;
            if (period > 0 ? i % period != c.parameters[3] : period || !(bits.bytes[byte] >> i % 8 & 1)) continue;
            i < inHead ? MoveElement(target, kept, head, repeat * inHead + i)
                       : MoveElement(target, kept, rest, repeat * (count - inHead) + i - inHead);
            if (!period && bits.states[byte]) Spoil(target, kept * target.Width(), target.Width(), bits.states[byte]);
            ++kept;
        }
    }
    vectorUnit.result = kept;
    vectorUnit.resultState = KNOWN;
}

TX_ARITHMETIC(Broadcast, Custom) {
    if (!Has(c, 1) || c.parameters[0] < 1) return;
    const Values &source = c.sources[0], &target = c.targets[0];
    const int64_t bytes = Least(c.parameters[0], source.size) * source.Width();
    for (int64_t from = 0, to = 0; from < source.size; from += bytes) {
        for (int64_t copy = 0; copy < c.parameters[1] && to < target.size; ++copy, to += bytes)
            MoveBytes(target, to, source, from, bytes);
    }
}

TX_ARITHMETIC(Transpose, Custom) {
    const int64_t rows = c.parameters[0], columns = c.parameters[1];
    if (!Has(c, 1) || rows < 1 || columns < 1 || rows > INT32_MAX || columns > INT32_MAX) return;
    for (int64_t i = 0, count = c.sources[0].Count(); i < count; ++i) {
        const int64_t within = i % (rows * columns);
        MoveElement(c.targets[0], i - within + within % columns * rows + within / columns, c.sources[0], i);
    }
}

// In each repeat, the sources are the rows of a matrix, and the targets together hold its transpose.
TX_ARITHMETIC(TransposeBlocks, Custom) {
    constexpr int ROWS = 16;
    if (!Has(c, ROWS, ROWS)) return;
    const int64_t columns = Least<int64_t>(BLOCK_BYTES / c.sources[0].Width(), ROWS);
    for (int64_t start = 0, count = c.sources[0].Count(); start < count; start += columns) {
        for (int64_t i = 0; i < ROWS * columns; ++i)
            MoveElement(c.targets[i / columns], start + i % columns, c.sources[i % ROWS], start + i / ROWS);
    }
}

TX_ARITHMETIC(Progression, Whole) {
    if (!Has(c, 0)) return;
    const Values& target = c.targets[0];
    const Scalar step{true, c.scalar.type, static_cast<uint64_t>(c.parameters[0])};
    const auto fill = [&]<typename Number>(Number* results, Number first, Number difference) {
        EachLaneRun(target.Count(), [&](int64_t repeat, LaneRun run, int64_t element) {
            for (int lane = run.first; lane < run.stop; ++lane)
                results[element++] = first + (repeat * vectorUnit.lanes.perRepeat + lane) * difference;
        });
        target.Store(results);
    };
    IsFloat(target.type) ? fill(target.FloatResults(), c.scalar.Float(), step.Float())
                         : fill(scratch.Take<int64_t>(target.Count()), c.scalar.Integer(), step.Integer());
}

}  // namespace tx
