// DataCopy between rows (ND) and strips of fractals (NZ), and into the bias table.
#pragma once
#include "cube.h"

namespace AscendC {

// dstNzC0Stride and dstNzNStride count 32-byte blocks. The other pitches count elements.
struct Nd2NzParams {
    Nd2NzParams() {}
    Nd2NzParams(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t sourceMatrixPitch, uint16_t sourceRowPitch,
                uint16_t stripPitch, uint16_t rowPitch, uint16_t matrixPitch)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(sourceMatrixPitch),
          srcDValue(sourceRowPitch),
          dstNzC0Stride(stripPitch),
          dstNzNStride(rowPitch),
          dstNzMatrixStride(matrixPitch) {}

    uint16_t ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;
};

// Strips are 16 elements wide. srcNdMatrixStride counts 256 elements, and srcNStride 16.
struct Nz2NdParamsFull {
    Nz2NdParamsFull() {}
    Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t sourceMatrixPitch, uint16_t stripPitch,
                    uint16_t rowPitch, uint16_t matrixPitch)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(sourceMatrixPitch),
          srcNStride(stripPitch),
          dstDStride(rowPitch),
          dstNdMatrixStride(matrixPitch) {}

    uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
    uint16_t dstDStride = 0, dstNdMatrixStride = 1;
};

}  // namespace AscendC

namespace tx {

// Zeros fill up the last strip. Pairs of 4-bit elements count as one.
inline void CopyToStrips(Type type, const Pointer& target, const Pointer& source, bool fromGm,
                         const AscendC::Nd2NzParams& p, const Here& here) {
    if (type == Type::int4) type = Type::int8;
    BeginOnCube("DataCopy", fromGm ? Pipe::MTE2 : Pipe::MTE3, here);
    const Described described("Nd2Nz", {p.ndNum, p.nValue, p.dValue, p.srcNdMatrixStride, p.srcDValue, p.dstNzC0Stride,
                                        p.dstNzNStride, p.dstNzMatrixStride});
    CheckField("ndNum", p.ndNum, 0, fromGm ? 4095 : 1);
    CheckField("nValue", p.nValue, 0, 16384);
    Uses(p.dValue);
    if (!p.nValue || !p.dValue) return;
    const int64_t c0 = C0Of(type), size = BitsOf(type) / 8;
    // A pitch cannot matter where there is no second row or strip.
    if (p.nValue > 1) {
        CheckField("srcDValue", p.srcDValue, 1, 65535);
        CheckField("dstNzNStride", p.dstNzNStride, 1, 16384);
    }
    if (p.dValue > c0) CheckField("dstNzC0Stride", p.dstNzC0Stride, 1, 16384);
    if (p.ndNum > 1) {
        Uses(p.srcNdMatrixStride);
        Uses(p.dstNzMatrixStride);
    }
    for (int64_t matrix = 0; matrix < p.ndNum; ++matrix) {
        const Strips rows{type,     Shifted(source, matrix * p.srcNdMatrixStride * size),
                          p.dValue, p.srcDValue * size,
                          0,        fromGm ? 1 : 32};
        const Strips strips{type,
                            Shifted(target, matrix * p.dstNzMatrixStride * size),
                            c0,
                            p.dstNzNStride * BLOCK_BYTES,
                            p.dstNzC0Stride * BLOCK_BYTES,
                            matrix ? 1 : 32};
        rows.Touch(Mode::Read, p.nValue, p.dValue);
        strips.Touch(Mode::Write, p.nValue, p.dValue);
        Compute(Op::Restrip, p.dValue, p.dValue, c0);
        if (const int64_t rest = strips.BytesOf(p.dValue % c0)) {
            Strided(Mode::Write, type, Shifted(strips.at, p.dValue / c0 * strips.stripPitch + rest), BLOCK_BYTES - rest,
                    p.nValue, strips.rowPitch, 1);
            tx_compute(Op::Move, static_cast<int32_t>(type), 0, 0, 0, 0, 0);
        }
    }
}

inline void CopyToRows(Type type, const Pointer& target, const Pointer& source, const AscendC::Nz2NdParamsFull& p,
                       const Here& here) {
    Begin("DataCopy", Pipe::MTE3, here);
    CheckField("ndNum", p.ndNum, 0, 4095);
    CheckField("nValue", p.nValue, 1, 8192);
    CheckField("dValue", p.dValue, 1, 8192);
    CheckField("srcNStride", p.srcNStride, 0, 4096);
    CheckField("dstDStride", p.dstDStride, p.nValue > 1, 65535);
    if (p.ndNum > 1) {
        CheckField("srcNdMatrixStride", p.srcNdMatrixStride, 1, 512);
        CheckField("dstNdMatrixStride", p.dstNdMatrixStride, 1, 65535);
    }
    const int64_t size = BitsOf(type) / 8, row = FRACTAL_ROWS * size, columns = p.dValue / FRACTAL_ROWS * FRACTAL_ROWS;
    if (columns != p.dValue) CheckField("dValue % 16", p.dValue % FRACTAL_ROWS, 0, 0);
    for (int64_t matrix = 0; columns && matrix < p.ndNum; ++matrix) {
        Strips{type,
               Shifted(source, matrix * p.srcNdMatrixStride * FRACTAL_ROWS * row),
               FRACTAL_ROWS,
               row,
               p.srcNStride * row,
               32}
            .Touch(Mode::Read, p.nValue, columns);
        Strips{type, Shifted(target, matrix * p.dstNdMatrixStride * size), columns, p.dstDStride * size, 0, 1}.Touch(
            Mode::Write, p.nValue, columns);
        Compute(Op::Restrip, columns, FRACTAL_ROWS, columns);
    }
}

}  // namespace tx

namespace AscendC {

template <typename T, bool enableSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params, TX_HERE) {
    if (enableSmallC0) tx::Unsupported("DataCopy", here);
    tx::CopyToStrips(tx::TYPE<T>, dst.at, src.at, true, params, here);
}

// The vendor's code goes through free UB and the workspace, which is not traced.
template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& params, TX_HERE) {
    tx::CopyToStrips(tx::TYPE<T>, dst.at, src.at, false, params, here);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params, TX_HERE) {
    tx::CopyToRows(tx::TYPE<T>, dst.at, src.at, params, here);
}

// A bias of halves becomes floats on its way into the table. blockLen counts the source's bytes.
inline void DataCopy(const LocalTensor<float>& dst, const LocalTensor<half>& src, const DataCopyParams& params,
                     TX_HERE) {
    using namespace tx;
    if (SpaceAt(dst.at) != Space::BT) Unsupported("DataCopy", here);
    BeginOnCube("DataCopy", Pipe::MTE1, here);
    CheckField("blockCount", params.blockCount, 0, 4095);
    Uses(params.blockLen);
    const int64_t unit = BurstUnit(dst.at), bytes = params.blockLen * unit;
    Strided(Mode::Read, Type::float16, src.at, bytes, params.blockCount, bytes + params.srcStride * BLOCK_BYTES);
    Strided(Mode::Write, Type::float32, dst.at, 2 * bytes, params.blockCount, 2 * bytes + params.dstStride * unit,
            unit);
    Compute(Op::Cast);
}

}  // namespace AscendC
