// Further copies between GM and UB: slices, the enhanced form, and filling GM with one value.
#pragma once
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

// The pieces of axes 0 to `axis`. A slice without a shapeValue takes it from the tensor's ShapeInfo.
template <typename T>
void Sliced(Mode mode, const Tensor<T>& tensor, const Pointer& at, const AscendC::SliceInfo* slices, int axis,
            int32_t alignment) {
    const AscendC::SliceInfo& slice = slices[axis];
    const int64_t piece = axis ? 1 : slice.burstLen * BLOCK_BYTES / sizeof(T), step = piece + slice.stride;
    const int64_t pieces = step ? (int64_t{slice.endIndex} + 1 - slice.startIndex + slice.stride) / step : 0;
    if (axis == 0)
        return Strided(mode, TYPE<T>, Advanced<T>(at, slice.startIndex), Bytes<T>(piece), pieces, Bytes<T>(step),
                       alignment);
    int64_t pitch = 1;
    for (int inner = 0; inner < axis; ++inner)
        pitch *= slices[inner].shapeValue ? slices[inner].shapeValue : tensor.GetShapeInfo().shape[inner];
    for (int64_t i = 0; i < pieces; ++i)
        Sliced(mode, tensor, Advanced<T>(at, (slice.startIndex + i * step) * pitch), slices, axis - 1, alignment);
}

}  // namespace tx

namespace AscendC {

#define TX_SLICE_COPY(Target, Source, toGm)                                                            \
    template <typename T>                                                                              \
    void DataCopy(const Target<T>& dst, const Source<T>& src, const SliceInfo dstSlices[],             \
                  const SliceInfo srcSlices[], uint32_t dimValue = 1, TX_HERE) {                       \
        tx::Begin("DataCopy", toGm ? tx::Pipe::MTE3 : tx::Pipe::MTE2, here);                           \
        tx::CheckField("dimValue", dimValue, 1, 8);                                                    \
        if (dimValue < 1 || dimValue > 8) return;                                                      \
        tx::Sliced(tx::Mode::Read, src, src.at, srcSlices, dimValue - 1, toGm ? tx::BLOCK_BYTES : 1);  \
        tx::Sliced(tx::Mode::Write, dst, dst.at, dstSlices, dimValue - 1, toGm ? 1 : tx::BLOCK_BYTES); \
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
