// The calls that fill L0A and L0B: LoadData in its forms, and InitConstValue.
#pragma once
#include "cube.h"

namespace AscendC {

// All lengths count fractals.
struct LoadData2DParams {
    LoadData2DParams() {}
    LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t sourcePitch, uint8_t reserved, uint16_t targetGap,
                     bool transposes, uint8_t backwards)
        : startIndex(start),
          dstGap(targetGap),
          srcStride(sourcePitch),
          ifTranspose(transposes),
          repeatTimes(repeats),
          sid(reserved),
          addrMode(backwards) {}

    uint16_t startIndex = 0, dstGap = 0, srcStride = 0;
    bool ifTranspose = false;
    uint8_t repeatTimes = 0, sid = 0, addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

// startIndex and srcStride count squares. The gaps count fractals.
struct LoadData2dTransposeParams {
    LoadData2dTransposeParams() {}
    LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t sourcePitch, uint16_t targetGap,
                              uint16_t fractalGap, uint8_t backwards = 0)
        : startIndex(start),
          srcStride(sourcePitch),
          dstGap(targetGap),
          dstFracGap(fractalGap),
          repeatTimes(repeats),
          addrMode(backwards) {}

    uint16_t startIndex = 0, srcStride = 0, dstGap = 0, dstFracGap = 0;
    uint8_t repeatTimes = 0, addrMode = 0;
};

// padList is left, right, top, bottom.
template <typename T>
struct LoadData3DParamsV2 {
    LoadData3DParamsV2() {}
    LoadData3DParamsV2(const uint8_t pads[4], uint16_t height, uint16_t width, uint16_t channels, uint16_t columns,
                       uint16_t rows, uint16_t firstColumn, uint16_t firstRow, uint8_t stepW, uint8_t stepH,
                       uint8_t tapsW, uint8_t tapsH, uint8_t dilationW, uint8_t dilationH, bool transposes, bool smallK,
                       T padding, bool isWider = false, bool isHigher = false, bool usesRight = false)
        : padList{pads[0], pads[1], pads[2], pads[3]},
          l1H(height),
          l1W(width),
          channelSize(channels),
          kExtension(columns),
          mExtension(rows),
          kStartPt(firstColumn),
          mStartPt(firstRow),
          strideW(stepW),
          strideH(stepH),
          filterW(tapsW),
          filterH(tapsH),
          dilationFilterW(dilationW),
          dilationFilterH(dilationH),
          enTranspose(transposes),
          enSmallK(smallK),
          filterSizeW(isWider),
          filterSizeH(isHigher),
          fMatrixCtrl(usesRight),
          padValue(padding) {}

    uint8_t padList[4] = {};
    uint16_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    T padValue{};
};

// From the lowest bits, extConfig packs kExtension, mExtension, kStartPt and mStartPt. filterConfig packs the
// strides, the filter's sizes and the dilations, each W before H.
struct LoadData3DParamsV2Pro {
    LoadData3DParamsV2Pro() {}
    LoadData3DParamsV2Pro(uint16_t channels, bool transposes, bool smallK, bool isWider, bool isHigher, bool usesRight,
                          uint64_t window, uint64_t filter)
        : channelSize(channels),
          enTranspose(transposes),
          enSmallK(smallK),
          filterSizeW(isWider),
          filterSizeH(isHigher),
          fMatrixCtrl(usesRight),
          extConfig(window),
          filterConfig(filter) {}

    uint16_t channelSize = 0;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0, filterConfig = 0x010101010101;
};

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true, isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;
enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

// Blocks have 32 bytes in L1, and 512 in L0A and L0B.
template <typename T>
struct InitConstValueParams {
    InitConstValueParams() {}
    InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
        : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
    InitConstValueParams(uint16_t repeats, T value) : repeatTimes(repeats), initValue(value) {}

    uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue{};
};

}  // namespace AscendC

namespace tx {

inline int32_t AlignmentOfLoad(const Pointer& target) {
    return SpaceAt(target) == Space::L1 ? BLOCK_BYTES : FRACTAL_BYTES;
}

// A load from GM never transposes, and only a load from GM can walk backwards.
inline void LoadFractals(Type type, const Pointer& target, const Pointer& source, bool fromGm,
                         const AscendC::LoadData2DParams& p, const Here& here) {
    BeginOnCube("LoadData", fromGm ? Pipe::MTE2 : Pipe::MTE1, here);
    const bool transposes = p.ifTranspose && !fromGm && BitsOf(type) == 16, backwards = fromGm && p.addrMode == 1;
    const Described described("LoadData2D",
                              {p.startIndex, p.repeatTimes, p.srcStride, p.sid, p.dstGap, transposes, backwards});
    for (const uint64_t length : {p.startIndex, uint16_t{p.repeatTimes}, p.srcStride, p.dstGap}) Uses(length);
    CheckField("sid", p.sid, 0, 15);
    CheckField("addrMode", p.addrMode, 0, 1);
    if (!fromGm && p.ifTranspose && !transposes) CheckField("ifTranspose", 1, 0, 0);
    Strided(Mode::Read, type, Shifted(source, p.startIndex * FRACTAL_BYTES), FRACTAL_BYTES, p.repeatTimes,
            (backwards ? -FRACTAL_BYTES : FRACTAL_BYTES) * p.srcStride, fromGm ? 1 : BLOCK_BYTES);
    Strided(Mode::Write, type, target, FRACTAL_BYTES, p.repeatTimes, (p.dstGap + 1) * FRACTAL_BYTES,
            AlignmentOfLoad(target));
    Compute(transposes ? Op::TransposeSquares : Op::Copy);
}

inline void LoadSquares(Type type, const Pointer& target, const Pointer& source,
                        const AscendC::LoadData2dTransposeParams& p, const Here& here) {
    BeginOnCube("LoadDataWithTranspose", Pipe::MTE1, here);
    for (const uint64_t length : {p.startIndex, uint16_t{p.repeatTimes}, p.srcStride, p.dstGap, p.dstFracGap})
        Uses(length);
    const int64_t bytes = SquareSide(type) * SquareSide(type) * BitsOf(type) / 8;
    Strided(Mode::Read, type, Shifted(source, p.startIndex * bytes), bytes, p.repeatTimes,
            (p.addrMode ? -bytes : bytes) * p.srcStride);
    tx_span(Mode::Write, type, target.address, target.lease, FRACTAL_BYTES, FRACTAL_BYTES, bytes / FRACTAL_BYTES,
            (p.dstFracGap + 1) * FRACTAL_BYTES, p.repeatTimes, (p.dstGap + 1) * FRACTAL_BYTES);
    Compute(Op::TransposeSquares);
}

// The registers that describe the image to LoadData, for the left and for the right matrix.
struct Image {
    uint16_t height, width;
    uint8_t left, right, top, bottom;
};
inline Image images[2];
inline uint64_t imagePadding;

template <typename T>
void LoadImage(const Pointer& target, const Pointer& source, const AscendC::LoadData3DParamsV2<T>& p,
               const Here& here) {
    using Layout = ImageWindow::Layout;
    constexpr int64_t C0 = C0Of(TYPE<T>);
    // A last strip of 4 or 8 channels is packed in a way of its own.
    if (p.channelSize % C0 || p.enSmallK) Unsupported("LoadData", here);
    BeginOnCube("LoadData", Pipe::MTE1, here);
    const Image& image = images[p.fMatrixCtrl];
    CheckField("l1H", image.height, 0, 32767);
    CheckField("l1W", image.width, 0, 32767);
    CheckField("mStartPt", p.mStartPt, 0, 32767);
    CheckField("strideW", p.strideW, 0, 63);
    CheckField("strideH", p.strideH, 0, 63);
    if (p.kStartPt % C0) CheckField("kStartPt % C0", p.kStartPt % C0, 0, 0);
    for (const uint64_t length : {p.channelSize, p.kExtension, p.mExtension, p.kStartPt}) Uses(length);
    const uint16_t tapsH = p.filterH + 256 * p.filterSizeH, tapsW = p.filterW + 256 * p.filterSizeW;
    const ImageWindow window{{image.height, tapsH, image.top, image.bottom, p.strideH, p.dilationFilterH},
                             {image.width, tapsW, image.left, image.right, p.strideW, p.dilationFilterW},
                             p.channelSize,
                             p.mStartPt,
                             p.mExtension,
                             p.kStartPt,
                             p.kExtension,
                             SpaceAt(target) == Space::L0B ? Layout::Right
                             : p.enTranspose               ? Layout::LeftTransposed
                                                           : Layout::Left};
    if (!image.height || !image.width || !p.channelSize || !p.kExtension || !p.mExtension || !window.Taps()) return;
    const ImageWindow::Range strips = window.Strips(C0), pixels = window.Pixels();
    const int64_t pitch = BLOCK_BYTES * image.height * image.width;
    Strided(Mode::Read, TYPE<T>, Shifted(source, strips.first * pitch + pixels.first * BLOCK_BYTES),
            pixels.count * BLOCK_BYTES, strips.count, pitch);
    const ImageWindow::Grid fractals = window.Fractals(C0);
    Contiguous(Mode::Write, TYPE<T>, target, fractals.down * fractals.across * FRACTAL_BYTES, FRACTAL_BYTES);
    const auto words = __builtin_bit_cast(FourWords, window);
    ComputeWith(Op::ImageToColumns, FromBits<T>(imagePadding), words.of[0], words.of[1], words.of[2], words.of[3]);
}

template <typename T>
void FillBlocks(const char* call, const Pointer& target, const AscendC::InitConstValueParams<T>& p, const Here& here) {
    BeginOnCube(call, SpaceAt(target) == Space::L1 ? Pipe::MTE2 : Pipe::MTE1, here);
    CheckField("repeatTimes", p.repeatTimes, 0, 32767);
    CheckField("blockNum", p.blockNum, 0, 32767);
    CheckField("dstGap", p.dstGap, 0, 32767);
    // The 310P fills one fractal in each repeat, with no gap.
    const int64_t unit = AlignmentOfLoad(target), bytes = ARCH == 2002 ? FRACTAL_BYTES : p.blockNum * unit;
    Strided(Mode::Write, TYPE<T>, target, bytes, p.repeatTimes, ARCH == 2002 ? bytes : bytes + p.dstGap * unit, unit);
    ComputeWith(Op::Move, p.initValue);
}

}  // namespace tx

namespace AscendC {

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params, TX_HERE) {
    tx::LoadFractals(tx::TYPE<T>, dst.at, src.at, false, params, here);
}

template <typename T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& params, TX_HERE) {
    tx::LoadFractals(tx::TYPE<T>, dst.at, src.at, true, params, here);
}

template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params, TX_HERE) {
    tx::LoadSquares(tx::TYPE<T>, dst.at, src.at, params, here);
}

inline void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[4], const FmatrixMode& mode) {
    tx::images[mode == FmatrixMode::FMATRIX_RIGHT] = {l1H, l1W, padList[0], padList[1], padList[2], padList[3]};
}

template <typename T>
void SetLoadDataPaddingValue(T value) {
    tx::imagePadding = tx::ToBits(value);
}

template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<T>& params, TX_HERE) {
    if (config.isSetFMatrix) SetFmatrix(params.l1H, params.l1W, params.padList, FmatrixMode{params.fMatrixCtrl});
    if (config.isSetPadding) SetLoadDataPaddingValue(params.padValue);
    tx::LoadImage(dst.at, src.at, params, here);
}

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& p, TX_HERE) {
    const auto window = [&](int number) { return static_cast<uint16_t>(p.extConfig >> 16 * number); };
    const auto filter = [&](int number) { return static_cast<uint8_t>(p.filterConfig >> 8 * number); };
    const uint8_t unused[4] = {};
    tx::LoadImage<T>(dst.at, src.at,
                     {unused,        0,          0,         p.channelSize, window(0),     window(1),    window(2),
                      window(3),     filter(0),  filter(1), filter(2),     filter(3),     filter(4),    filter(5),
                      p.enTranspose, p.enSmallK, T{},       p.filterSizeW, p.filterSizeH, p.fMatrixCtrl},
                     here);
}

template <typename T, typename Value = T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<Value>& params, TX_HERE) {
    tx::FillBlocks("InitConstValue", dst.at, params, here);
}

template <typename T, typename Value = T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<Value>& params, TX_HERE) {
    tx::FillBlocks("Fill", dst.at, params, here);
}

}  // namespace AscendC
