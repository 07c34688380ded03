// Mmad, and the registers that steer it.
#pragma once
#include "cube.h"

namespace AscendC {

struct MmadParams {
    MmadParams() {}
    MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulates, int32_t offset, bool isSparse,
               bool winogradA, bool winogradB)
        : m(rows),
          n(columns),
          k(depth),
          isBias(accumulates),
          enSsparse(isSparse),
          enWinogradA(winogradA),
          enWinogradB(winogradB),
          fmOffset(offset) {}
    MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t flag, bool startsAtBias, bool startsAtZero)
        : m(rows), n(columns), k(depth), unitFlag(flag), cmatrixSource(startsAtBias), cmatrixInitVal(startsAtZero) {}

    uint16_t m = 0, n = 0, k = 0;
    bool isBias = false, enSsparse = false, enWinogradA = false, enWinogradB = false;
    int32_t fmOffset = 0;
    uint8_t unitFlag = 0;
    bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true;
};

enum class HF32Mode { DISABLE, ENABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

// HF32 only drops the last bits of float operands, which a run keeps. The direction changes only the speed.
template <typename Mode>
void SetHF32Mode(Mode) {}
template <typename Mode>
void SetHF32TransMode(Mode) {}
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

}  // namespace AscendC

namespace tx {

// With unit flags, Mmad and Fixpipe wait for each other without an event.
inline void FollowUnitFlag(uint8_t unitFlag, Pipe other) {
    if (!unitFlag) return;
    CheckField("unitFlag", unitFlag, 2, 3);
    tx_follow(other);
}

// The left matrix is Zz, the right one Zn, and the result Nz. With m = 1 the left one is a plain row.
template <typename Result, typename Left, typename Right>
void Multiply(const Pointer& result, const Pointer& left, const Pointer& right, const Pointer* bias,
              const AscendC::MmadParams& p, const Here& here) {
    BeginOnCube("Mmad", Pipe::M, here);
    CheckField("m", p.m, 0, 4095);
    CheckField("n", p.n, 0, 4095);
    CheckField("k", p.k, 0, 4095);
    if (!p.m || !p.n || !p.k) return;
    FollowUnitFlag(p.unitFlag, Pipe::FIX);
    const int64_t down = CeilDiv(p.m, FRACTAL_ROWS), across = CeilDiv(p.n, FRACTAL_ROWS);
    const int64_t deep = CeilDiv(p.k, C0Of(TYPE<Left>));
    if (p.m == 1) {
        Contiguous(Mode::Read, TYPE<Left>, left, deep * BLOCK_BYTES, FRACTAL_BYTES);
    } else {
        const int64_t pitch = p.kDirectionAlign && BITS<Left> == 32 ? AlignUp(deep, 2) : deep;
        Strided(Mode::Read, TYPE<Left>, left, deep * FRACTAL_BYTES, down, pitch * FRACTAL_BYTES, FRACTAL_BYTES);
    }
    Contiguous(Mode::Read, TYPE<Right>, right, deep * across * FRACTAL_BYTES, FRACTAL_BYTES);
    const auto touchResult = [&](Mode mode) {
        const int64_t row = Bytes<Result>(FRACTAL_ROWS), strip = down * FRACTAL_ROWS * row;
        Strided(mode, TYPE<Result>, result, p.m == 1 ? row : strip, across, strip, FRACTAL_ROWS * row);
    };
    const Addend addend = p.cmatrixInitVal && !p.isBias ? Addend::Nothing : bias ? Addend::Bias : Addend::Matrix;
    if (addend == Addend::Bias) Contiguous(Mode::Read, TYPE<Result>, *bias, Bytes<Result>(p.n), 64);
    if (addend == Addend::Matrix) touchResult(Mode::Read);
    touchResult(Mode::Write);
    Compute(Op::Mmad, p.m, p.n, p.k, static_cast<int64_t>(addend));
}

}  // namespace tx

namespace AscendC {

// Without a tensor, a bias lies at the start of the table.
template <typename T, typename U, typename S>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter, const MmadParams& params,
          TX_HERE) {
    const tx::Pointer table{(tx::CHIP_REGION + static_cast<int>(tx::Space::BT)) << tx::REGION_BITS};
    tx::Multiply<T, U, S>(dst.at, fm.at, filter.at, params.cmatrixSource ? &table : nullptr, params, here);
}

// A bias in L0C is the result's own contents.
template <typename T, typename U, typename S, typename V>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter, const LocalTensor<V>& bias,
          const MmadParams& params, TX_HERE) {
    tx::Multiply<T, U, S>(dst.at, fm.at, filter.at, tx::SpaceAt(bias.at) == tx::Space::L0C ? nullptr : &bias.at, params,
                          here);
}

}  // namespace AscendC
