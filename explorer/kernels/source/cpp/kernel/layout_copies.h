// Further copies between GM and UB: slices, the enhanced form, and filling GM with one value.
#pragma once
#include <algorithm>

#include "copies.h"

namespace AscendC {

// One axis, innermost first. `stride` is the gap between pieces. On the first axis a piece has `burstLen` blocks.
struct SliceInfo {
    SliceInfo() {}
    SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t burst, uint32_t size = 0)
        : startIndex(start), endIndex(end), stride(gap), burstLen(burst), shapeValue(size) {}

    uint32_t startIndex = 0, endIndex = 31, stride = 0, burstLen = 1, shapeValue = 0;
};

enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL,
    BLOCK_MODE_MATRIX,
    BLOCK_MODE_VECTOR,
    BLOCK_MODE_SMALL_CHANNEL,
    BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

struct DataCopyEnhancedParams {
    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint64_t deqValue = 0;
    uint8_t sidStoreMode = 0;
    bool isRelu = false;
    uint8_t padMode = 0;
    uint64_t padValue = 0, deqTensorAddr = 0;
};

}  // namespace AscendC

namespace tx {

// One side of a copy of slices, as pieces of equal length in their order.
template <typename T>
struct SlicedTensor {
    const Tensor<T>& tensor;
    const AscendC::SliceInfo* slices;
    int rank;
    int32_t alignment;

    int64_t Length(int axis) const { return axis ? 1 : slices[0].burstLen * BLOCK_BYTES / sizeof(T); }
    int64_t Step(int axis) const { return Length(axis) + slices[axis].stride; }
    int64_t Pieces(int axis) const {
        const AscendC::SliceInfo& slice = slices[axis];
        const int64_t extent = int64_t{slice.endIndex} + 1 - slice.startIndex + slice.stride;
        return Step(axis) && extent > 0 ? extent / Step(axis) : 0;
    }
    int64_t Total() const {
        int64_t total = 1;
        for (int axis = 0; axis < rank; ++axis) total *= Pieces(axis);
        return total;
    }
    int64_t LeftInRow(int64_t piece) const { return Pieces(0) - piece % Pieces(0); }

    // `count` pieces of one row. A slice without a shapeValue takes it from the tensor's ShapeInfo.
    void Touch(Mode mode, int64_t piece, int64_t count) const {
        int64_t start = 0, pitch = 1;
        for (int axis = 0; axis < rank; piece /= Pieces(axis++)) {
            start += (slices[axis].startIndex + piece % Pieces(axis) * Step(axis)) * pitch;
            pitch *= slices[axis].shapeValue ? slices[axis].shapeValue : tensor.GetShapeInfo().shape[axis];
        }
        Strided(mode, TYPE<T>, Advanced<T>(tensor.at, start), Bytes<T>(Length(0)), count, Bytes<T>(Step(0)), alignment);
    }
    void TouchAll(Mode mode) const {
        for (int64_t piece = 0; piece < Total(); piece += Pieces(0)) Touch(mode, piece, Pieces(0));
    }
};

// Sides whose pieces do not match have a footprint, but no defined result.
template <typename T>
void CopySlices(const SlicedTensor<T>& target, const SlicedTensor<T>& source) {
    const int64_t total = source.Total();
    if (target.Length(0) != source.Length(0) || target.Total() != total) {
        source.TouchAll(Mode::Read);
        return target.TouchAll(Mode::Write);
    }
    for (int64_t piece = 0, count; piece < total; piece += count) {
        count = std::min(source.LeftInRow(piece), target.LeftInRow(piece));
        source.Touch(Mode::Read, piece, count);
        target.Touch(Mode::Write, piece, count);
        Compute(Op::Copy);
    }
}

}  // namespace tx

namespace AscendC {

#define TX_SLICE_COPY(Target, Source, toGm)                                                \
    template <typename T>                                                                  \
    void DataCopy(const Target<T>& dst, const Source<T>& src, const SliceInfo dstSlices[], \
                  const SliceInfo srcSlices[], uint32_t dimValue = 1, TX_HERE) {           \
        tx::Begin("DataCopy", toGm ? tx::Pipe::MTE3 : tx::Pipe::MTE2, here);               \
        tx::CheckField("dimValue", dimValue, 1, 8);                                        \
        if (dimValue < 1 || dimValue > 8) return;                                          \
        const int rank = dimValue;                                                         \
        tx::CopySlices<T>({dst, dstSlices, rank, toGm ? 1 : tx::BLOCK_BYTES},              \
                          {src, srcSlices, rank, toGm ? tx::BLOCK_BYTES : 1});             \
    }
TX_SLICE_COPY(LocalTensor, GlobalTensor, false)
TX_SLICE_COPY(GlobalTensor, LocalTensor, true)

// The enhanced parameters act only on copies from L0C.
template <template <typename> class Target, template <typename> class Source, typename T>
void DataCopy(const Target<T>& dst, const Source<T>& src, const DataCopyParams& params, const DataCopyEnhancedParams&,
              TX_HERE) {
    if constexpr (std::is_same_v<Source<T>, LocalTensor<T>>) {
        if (tx::SpaceOf(src.position) == tx::Space::L0C) tx::Unsupported("DataCopy", here);
    }
    DataCopy(dst, src, params, here);
}

// The free part of UB that these calls copy from is not traced.
#define TX_FILL_GM(Name)                                                                      \
    template <typename T>                                                                     \
    void Name(const GlobalTensor<T>& dst, uint64_t count, tx::Given<T> value = {}, TX_HERE) { \
        tx::Begin(#Name, tx::Pipe::MTE3, here);                                               \
        tx::Uses(count);                                                                      \
        tx::Contiguous(tx::Mode::Write, tx::TYPE<T>, dst.at, tx::Bytes<T>(count), 1);         \
        tx::ComputeWith(tx::Op::Move, value);                                                 \
    }
TX_FILL_GM(Fill)
TX_FILL_GM(InitGlobalMemory)
TX_FILL_GM(InitOutput)

inline void DisableDmaAtomic() { SetAtomicNone(); }
// An atomic write has the type of its tensor.
template <typename T>
void SetAtomicType() {}
template <typename T, TPosition position = TPosition::MAX>
void SetPadValue(T value) {
    tx::SetPadding(tx::ToBits(value));
}

}  // namespace AscendC
