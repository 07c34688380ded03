// One core's share of a matrix product, block by block: what each block reads in GM, and where it is written.
//
// A block reads its rows of a and its columns of b straight into a sum in L0C. What L1 keeps between blocks is not
// followed. The library orders its own pipes, so all of this is traced on the scalar pipe, which races with no other.
#pragma once
#include "../common/cube_tiling.h"
#include "tensors.h"

namespace tx {

// A matrix in GM. `isTransposed` says how it is stored.
struct Matrix {
    Pointer at;
    Type type;
    bool isTransposed;
};

// Where GetTensorC writes. `isSequential` packs the block at the start. `rowUnit` rounds a row up, in elements.
struct MatrixTarget {
    Pointer at;
    Type type;
    bool inGm, isSequential;
    uint8_t atomic;
    int64_t rowUnit;
};

struct Block {
    int64_t row, column, rows, columns;
};

constexpr int64_t WidthOf(Type type) { return BitsOf(type) / 8; }

inline Pointer Moved(const Pointer& at, Type type, int64_t elements) {
    return {at.address + elements * WidthOf(type), at.lease};
}

// A field without which the trace cannot go on.
inline void RequireField(const char* name, int64_t value, int64_t low, int64_t high = INT32_MAX) {
    CheckField(name, value, low, high);
    if (value < low || value > high) tx_stop();
}

// `tiling` holds the shapes as SetOrgShape and SetTail have changed them. A `pitchOfC` of 0 means N.
struct Share {
    TCubeTiling tiling;
    Matrix a, b, bias;
    bool hasBias;
    int64_t pitchOfC;

    Type SumType() const { return a.type == Type::int8 ? Type::int32 : Type::float32; }
    int64_t BlockRows() const { return CeilDiv(tiling.singleCoreM, tiling.baseM); }
    int64_t BlockColumns() const { return CeilDiv(tiling.singleCoreN, tiling.baseN); }
    int64_t BlockCount() const { return BlockRows() * BlockColumns(); }

    void CheckShapes() const {
        RequireField("baseM", tiling.baseM, 1);
        RequireField("baseN", tiling.baseN, 1, hasBias ? 256 : INT32_MAX);
        RequireField("baseK", tiling.baseK, 1);
        RequireField("singleCoreM", tiling.singleCoreM, 0);
        RequireField("singleCoreN", tiling.singleCoreN, 0);
        RequireField("singleCoreK", tiling.singleCoreK, 1);
        RequireField("iterateOrder", tiling.iterateOrder, 0, 1);
        a.isTransposed ? RequireField("M", tiling.M, 1) : RequireField("Ka", tiling.Ka, 1);
        b.isTransposed ? RequireField("Kb", tiling.Kb, 1) : RequireField("N", tiling.N, 1);
    }

    // Order 0 takes groups of stepN columns of blocks, and walks each group row by row. Order 1 is its mirror image.
    Block BlockAt(int64_t number) const {
        const bool groupsRows = tiling.iterateOrder == 1;
        const int64_t grouped = groupsRows ? BlockRows() : BlockColumns(), others = BlockCount() / grouped;
        const int64_t step = std::max(groupsRows ? tiling.stepM : tiling.stepN, 1);
        const int64_t first = number / (step * others) * step, within = number % (step * others);
        const int64_t size = std::min(step, grouped - first), member = first + within % size, other = within / size;
        const int64_t row = (groupsRows ? member : other) * tiling.baseM;
        const int64_t column = (groupsRows ? other : member) * tiling.baseN;
        return {row, column, std::min<int64_t>(tiling.baseM, tiling.singleCoreM - row),
                std::min<int64_t>(tiling.baseN, tiling.singleCoreN - column)};
    }

    // All objects of a core use the same L0. Of L0A and L0B only the room is taken.
    Pointer Sums() const {
        const int64_t slice = tiling.baseK * WidthOf(a.type), copies = tiling.dbL0A == 2 && tiling.dbL0B == 2 ? 2 : 1;
        tx_create_pool(Space::L0A, 0, copies, tiling.baseM * slice, Pipe::S, Pipe::S, -1);
        tx_create_pool(Space::L0B, 0, copies, tiling.baseN * slice, Pipe::S, Pipe::S, -1);
        const int64_t bytes = int64_t{tiling.baseM} * tiling.baseN * WidthOf(SumType());
        const uint64_t lease =
            tx_pool_lease(tx_create_pool(Space::L0C, 0, tiling.dbL0C == 2 ? 2 : 1, bytes, Pipe::S, Pipe::S, -1));
        return {tx_lease_start(lease), lease};
    }

    void Multiply(const Block& block, const Pointer& sums, bool addsToSums) const {
        const int64_t depth = tiling.singleCoreK, sumBytes = block.rows * block.columns * WidthOf(SumType());
        a.isTransposed ? Read(a, 0, block.row, depth, block.rows, tiling.M)
                       : Read(a, block.row, 0, block.rows, depth, tiling.Ka);
        b.isTransposed ? Read(b, block.column, 0, block.columns, depth, tiling.Kb)
                       : Read(b, 0, block.column, depth, block.columns, tiling.N);
        if (addsToSums) {
            Contiguous(Mode::Read, SumType(), sums, sumBytes);
        } else if (hasBias) {
            Read(bias, 0, block.column, 1, block.columns, 0);
        }
        Contiguous(Mode::Write, SumType(), sums, sumBytes);
        Compute(Op::MatrixProduct, block.rows, block.columns, a.isTransposed, b.isTransposed);
    }

    void Write(const Block& block, const Pointer& sums, const MatrixTarget& c) const {
        RequireField("enAtomic", c.atomic, 0, c.inGm ? static_cast<int>(Atomic::Min) : 0);
        const int64_t whole = pitchOfC ? pitchOfC : tiling.N;
        const int64_t pitch = AlignUp(c.isSequential ? block.columns : whole, c.rowUnit);
        const int64_t sumRow = block.columns * WidthOf(SumType()), width = WidthOf(c.type);
        const Atomic before = tx_set_atomic(static_cast<Atomic>(c.atomic));
        Strided(Mode::Read, SumType(), sums, sumRow, block.rows, sumRow);
        Strided(c.atomic ? Mode::Accumulate : Mode::Write, c.type,
                Moved(c.at, c.type, c.isSequential ? 0 : block.row * pitch + block.column), block.columns * width,
                block.rows, pitch * width, 1);
        Compute(c.type == SumType() ? Op::Copy : Op::Cast);
        tx_set_atomic(before);
    }

private:
    static void Read(const Matrix& matrix, int64_t row, int64_t column, int64_t rows, int64_t columns, int64_t pitch) {
        const int64_t width = WidthOf(matrix.type);
        Strided(Mode::Read, matrix.type, Moved(matrix.at, matrix.type, row * pitch + column), columns * width, rows,
                pitch * width, 1);
    }
};

}  // namespace tx
