// The copies out of L0C: Fixpipe, and DataCopy with DataCopyCO12DstParams.
#pragma once
#include "cube_products.h"

// A mode that starts with V has a scale for each column.
enum QuantMode_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 };

namespace AscendC {

using ::QuantMode_t;

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR };
struct FixpipeConfig {
    CO2Layout format;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

// srcStride counts rows of 16 elements, and srcNdStride fractals. dstStride counts elements between rows, or 32-byte
// blocks between strips.
struct FixpipeParamsV220 {
    FixpipeParamsV220() {}
    FixpipeParamsV220(uint16_t columns, uint16_t rows, uint16_t sourcePitch, uint32_t targetPitch, bool relu,
                      QuantMode_t mode = NoQuant, int64_t scale = 0, uint16_t matrices = 1,
                      uint16_t sourceMatrixPitch = 0, uint16_t targetMatrixPitch = 0, uint8_t flag = 0,
                      bool splits = false)
        : nSize(columns),
          mSize(rows),
          srcStride(sourcePitch),
          dstStride(targetPitch),
          quantPre(mode),
          deqScalar(static_cast<uint64_t>(scale)),
          ndNum(matrices),
          srcNdStride(sourceMatrixPitch),
          dstNdStride(targetMatrixPitch),
          unitFlag(flag),
          reluEn(relu),
          isChannelSplit(splits) {}

    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    uint8_t unitFlag = 0;
    bool reluEn = false, isChannelSplit = false;
};

struct DataCopyCO12DstParams {
    DataCopyCO12DstParams() {}
    DataCopyCO12DstParams(uint16_t columns, uint16_t rows, uint32_t targetPitch, uint16_t sourcePitch, QuantMode_t mode,
                          uint8_t relu, bool splits, bool writesRows)
        : nSize(columns),
          mSize(rows),
          srcStride(sourcePitch),
          dstStride(targetPitch),
          quantPre(mode),
          reluPre(relu),
          channelSplit(splits),
          nz2ndEn(writesRows) {}

    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0, sid = 0, unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
    bool channelSplit = false, nz2ndEn = false;
};

}  // namespace AscendC

namespace tx {

// The registers that DataCopy takes the rest of its fields from. Fixpipe sets them too.
struct ResultRegisters {
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    uint64_t scale = 0;
    Pointer scales;
};
inline ResultRegisters resultRegisters;

// The first mode that turns one type into the other. A cast is never deduced from the types.
constexpr QuantMode_t ModeFor(Type source, Type target) {
    if (source == target) return NoQuant;
    if (BitsOf(target) == 8) return source == Type::int32 ? REQ8 : QF322B8_PRE;
    return source == Type::int32 ? DEQF16 : target == Type::bfloat16 ? F322BF16 : F322F16;
}

inline void CopyResult(const char* call, Type targetType, const Pointer& target, Type sourceType, const Pointer& source,
                       const AscendC::FixpipeParamsV220& p, bool writesRows, const Pointer& scales, const Here& here) {
    if (SpaceAt(target) == Space::UB && target.address >> REGION_BITS >= CHIP_REGION) Unsupported(call, here);
    BeginOnCube(call, Pipe::FIX, here);
    const QuantMode_t needed = ModeFor(sourceType, targetType);
    const bool isScaled = needed >= DEQF16, hasScales = isScaled && p.quantPre == needed + 1;
    const int64_t size = BitsOf(targetType) / 8, matrices = writesRows || !p.ndNum ? p.ndNum : 1;
    // Strips of bytes are merged in pairs, and strips of floats can be split.
    const int64_t width = writesRows ? p.nSize : size == 1 ? 32 : p.isChannelSplit && size == 4 ? 8 : FRACTAL_ROWS;
    const Described described(isScaled || (!writesRows && width != FRACTAL_ROWS) ? nullptr : "FixpipeV220",
                              {p.nSize, p.mSize, p.srcStride, p.dstStride, p.reluEn, needed, p.ndNum, p.srcNdStride,
                               p.dstNdStride, !writesRows});
    CheckField("nSize", p.nSize, 0, 4095);
    CheckField("mSize", p.mSize, 0, writesRows ? 8192 : 65535);
    if (!p.nSize || !p.mSize) return;
    CheckField("dstStride", p.dstStride, 1, UINT32_MAX);
    Uses(p.srcStride);
    if (p.quantPre != needed && !hasScales) CheckField("quantPre", p.quantPre, needed, needed + isScaled);
    if (!writesRows && width == 8 && p.nSize % 8) CheckField("nSize % 8", p.nSize % 8, 0, 0);
    if (!writesRows && width > 8 && p.nSize % 16) CheckField("nSize % 16", p.nSize % 16, 0, 0);
    if (matrices > 1) {
        CheckField("srcNdStride", p.srcNdStride, 0, 512);
        Uses(p.dstNdStride);
    }
    FollowUnitFlag(p.unitFlag, Pipe::M);
    const int64_t row = FRACTAL_ROWS * BitsOf(sourceType) / 8;
    for (int64_t matrix = 0; matrix < matrices; ++matrix) {
        Strips{sourceType,        Shifted(source, matrix * p.srcNdStride * FRACTAL_ROWS * row),
               FRACTAL_ROWS,      row,
               p.srcStride * row, 64}
            .Touch(Mode::Read, p.mSize, p.nSize);
        if (hasScales) Contiguous(Mode::Read, Type::uint64, scales, Bytes<uint64_t>(p.nSize));
        if (writesRows) {
            Strips{targetType, Shifted(target, matrix * p.dstNdStride * size), width, p.dstStride * size, 0, 1}.Touch(
                Mode::Write, p.mSize, p.nSize);
        } else {
            // The rows of a last strip that is not merged follow each other.
            const int64_t whole = p.nSize / width, pitch = p.dstStride * BLOCK_BYTES, rest = p.nSize % width * size;
            Strided(Mode::Write, targetType, target, p.mSize * width * size, whole, pitch);
            Strided(Mode::Write, targetType, Shifted(target, whole * pitch), rest, p.mSize,
                    size == 1 ? rest : width * size);
        }
        ComputeWith(Op::Restrip, p.deqScalar, p.nSize, FRACTAL_ROWS, width,
                    p.reluEn * WITH_RELU + isScaled * WITH_SCALE);
    }
}

template <typename T, typename U>
void CopyResultWithFields(const Pointer& target, const Pointer& source, const Pointer& scales,
                          const AscendC::FixpipeParamsV220& p, AscendC::CO2Layout layout, const Here& here) {
    const bool writesRows = layout == AscendC::CO2Layout::ROW_MAJOR;
    if (writesRows) resultRegisters = {p.ndNum, p.srcNdStride, p.dstNdStride, p.deqScalar, resultRegisters.scales};
    CopyResult("Fixpipe", TYPE<T>, target, TYPE<U>, source, p, writesRows, scales, here);
}

template <typename T, typename U>
void CopyResultWithRegisters(const Pointer& target, const Pointer& source, const AscendC::DataCopyCO12DstParams& p,
                             const Here& here) {
    if (p.clipReluPre || p.eltWiseOp || p.reluPre > 1) Unsupported("DataCopy", here);
    const ResultRegisters& r = resultRegisters;
    const AscendC::FixpipeParamsV220 whole(p.nSize, p.mSize, p.srcStride, p.dstStride, p.reluPre, p.quantPre,
                                           static_cast<int64_t>(r.scale), p.nz2ndEn ? r.ndNum : uint16_t{1},
                                           r.srcNdStride, r.dstNdStride, p.unitFlag, p.channelSplit);
    CopyResult("DataCopy", TYPE<T>, target, TYPE<U>, source, whole, p.nz2ndEn, r.scales, here);
}

}  // namespace tx

namespace AscendC {

inline void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride, TX_HERE) {
    tx::Begin("SetFixpipeNz2ndFlag", tx::Pipe::S, here);
    tx::CheckField("ndNum", ndNum, 1, 65535);
    tx::resultRegisters.ndNum = ndNum;
    tx::resultRegisters.srcNdStride = srcNdStride;
    tx::resultRegisters.dstNdStride = dstNdStride;
}

inline void SetFixpipePreQuantFlag(uint64_t scale) { tx::resultRegisters.scale = scale; }

template <typename T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& preData, bool isUnitFlag = false) {
    if (!setRelu) tx::resultRegisters.scales = preData.at;
}

template <typename T>
void SetFixPipeConfig(const LocalTensor<T>& reluPre, const LocalTensor<T>& quantPre, bool isUnitFlag = false) {
    SetFixPipeConfig(quantPre);
}

#define TX_RESULT_COPIES(Target)                                                                                   \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                 \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params, TX_HERE) {      \
        tx::CopyResultWithFields<T, U>(dst.at, src.at, tx::resultRegisters.scales, params, config.format, here);   \
    }                                                                                                              \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                 \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& cbufWorkspace,      \
                 const FixpipeParamsV220& params, TX_HERE) {                                                       \
        tx::CopyResultWithFields<T, U>(dst.at, src.at, cbufWorkspace.at, params, config.format, here);             \
    }                                                                                                              \
    template <typename T, typename U>                                                                              \
    void DataCopy(const Target<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params, TX_HERE) { \
        tx::CopyResultWithRegisters<T, U>(dst.at, src.at, params, here);                                           \
    }
TX_RESULT_COPIES(GlobalTensor)
TX_RESULT_COPIES(LocalTensor)

}  // namespace AscendC
