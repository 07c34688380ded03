// The compiler's own instructions, which take raw pointers. Each is traced as the Ascend C call that stands for it.
#pragma once
#include "launch.h"
#include "comparisons.h"
#include "constants.h"
#include "copies.h"
#include "elementwise.h"
#include "gathers.h"
#include "reductions.h"

enum class Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

namespace tx {

// A pointer may be a bare offset in UB. The last 8 KiB need no allocation, because the library keeps them for itself.
template <typename T>
AscendC::LocalTensor<T> InUb(const T* pointer, const Here& here) {
    using namespace AscendC;
    constexpr uint64_t UB_START = (CHIP_REGION + static_cast<uint64_t>(Space::UB)) << REGION_BITS;
    const uint64_t address = reinterpret_cast<uint64_t>(pointer);
    if (address >= TOTAL_UB_SIZE) return {Pointer{address, 0}, 0, TPosition::VECCALC};
    if (address < TMP_UB_OFFSET) return {Pointer{UB_START + address, 0}, 0, TPosition::VECCALC};
    const LocalTensor<uint8_t> reserved(TPosition::VECCALC, TMP_UB_OFFSET, TMP_UB_SIZE, here);
    return reserved[address - TMP_UB_OFFSET].ReinterpretCast<T>();
}

template <typename T>
AscendC::GlobalTensor<T> InGm(const void* pointer) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(static_cast<const T*>(pointer));
    return tensor;
}

inline uint64_t keptByLastReduce = 0;

}  // namespace tx

inline const int64_t& block_idx = tx::launch.core;
inline const int64_t& block_num = tx::launch.cores;
inline int64_t get_block_idx() { return tx::launch.core; }
inline int64_t get_block_num() { return tx::launch.cores; }
inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_vector_mask(uint64_t high, uint64_t low) { tx::SetMaskRegister(high, low); }
inline void set_mov_pad_val(uint64_t bits) { tx::SetPadding(bits); }
inline int64_t get_rsvd_cnt() { return tx::keptByLastReduce; }
inline void set_cmpmask(const void* bits, TX_HERE) {
    AscendC::SetCmpMask(tx::InUb(static_cast<const uint8_t*>(bits), here), here);
}

inline uint64_t get_para_base() { return reinterpret_cast<uint64_t>(tx::parameterBlock); }

#define TX_UB(pointer) tx::InUb(pointer, here)
#define TX_UB_AS(T, pointer) TX_UB(static_cast<const T*>(pointer))
#define TX_ONE_SOURCE_STEPS \
    uint8_t repeats, uint16_t dstBlock, uint16_t srcBlock, uint8_t dstRepeat, uint8_t srcRepeat, TX_HERE
#define TX_ONE_SOURCE_REPEATS \
    AscendC::MASK_PLACEHOLDER, repeats, AscendC::UnaryRepeatParams(dstBlock, srcBlock, dstRepeat, srcRepeat), here
#define TX_TWO_SOURCE_STEPS                                                                                \
    uint8_t repeats, uint8_t dstBlock, uint8_t block0, uint8_t block1, uint8_t dstRepeat, uint8_t repeat0, \
        uint8_t repeat1
#define TX_TWO_SOURCE_PARAMS AscendC::BinaryRepeatParams(dstBlock, block0, block1, dstRepeat, repeat0, repeat1)

#define TX_RAW_UNARY(name, Call)                                                \
    template <typename T>                                                       \
    void name(T* dst, const T* src, TX_ONE_SOURCE_STEPS) {                      \
        AscendC::Call<T, false>(TX_UB(dst), TX_UB(src), TX_ONE_SOURCE_REPEATS); \
    }
#define TX_RAW_BINARY(name, Call)                                                                         \
    template <typename T>                                                                                 \
    void name(T* dst, const T* src0, const T* src1, TX_TWO_SOURCE_STEPS, TX_HERE) {                       \
        AscendC::Call<T, false>(TX_UB(dst), TX_UB(src0), TX_UB(src1), AscendC::MASK_PLACEHOLDER, repeats, \
                                TX_TWO_SOURCE_PARAMS, here);                                              \
    }
#define TX_RAW_WITH_SCALAR(name, Call)                                                  \
    template <typename T>                                                               \
    void name(T* dst, const T* src, tx::Given<T> scalar, TX_ONE_SOURCE_STEPS) {         \
        AscendC::Call<T, false>(TX_UB(dst), TX_UB(src), scalar, TX_ONE_SOURCE_REPEATS); \
    }
#define TX_RAW_CAST(name, mode)                                                                              \
    template <typename T, typename U>                                                                        \
    void name(T* dst, const U* src, TX_ONE_SOURCE_STEPS) {                                                   \
        AscendC::Cast<T, U, false>(TX_UB(dst), TX_UB(src), AscendC::RoundMode::mode, TX_ONE_SOURCE_REPEATS); \
    }
// The last letter of a conversion names its rounding.
#define TX_RAW_CASTS(name)           \
    TX_RAW_CAST(name, CAST_NONE)     \
    TX_RAW_CAST(name##a, CAST_ROUND) \
    TX_RAW_CAST(name##c, CAST_CEIL)  \
    TX_RAW_CAST(name##f, CAST_FLOOR) \
    TX_RAW_CAST(name##r, CAST_RINT)  \
    TX_RAW_CAST(name##z, CAST_TRUNC)
#define TX_RAW_COMPARISONS(suffix, mode)                                                                          \
    template <typename T>                                                                                         \
    void vcmp_##suffix(const T* src0, const T* src1, TX_TWO_SOURCE_STEPS, TX_HERE) {                              \
        AscendC::Compare<T, false>(TX_UB(src0), TX_UB(src1), AscendC::CMPMODE::mode, AscendC::MASK_PLACEHOLDER,   \
                                   TX_TWO_SOURCE_PARAMS, here);                                                   \
    }                                                                                                             \
    template <typename T>                                                                                         \
    void vcmpv_##suffix(uint8_t* dst, const T* src0, const T* src1, TX_TWO_SOURCE_STEPS, TX_HERE) {               \
        AscendC::Compare(TX_UB(dst), TX_UB(src0), TX_UB(src1), AscendC::CMPMODE::mode, AscendC::MASK_PLACEHOLDER, \
                         repeats, TX_TWO_SOURCE_PARAMS, here);                                                    \
    }                                                                                                             \
    template <typename T>                                                                                         \
    void vcmpvs_##suffix(uint8_t* dst, const T* src, tx::Given<T> scalar, TX_ONE_SOURCE_STEPS) {                  \
        AscendC::Compares(TX_UB(dst), TX_UB(src), scalar, AscendC::CMPMODE::mode, TX_ONE_SOURCE_REPEATS);         \
    }
#define TX_RAW_EXTREME(name, Call)                                                                               \
    template <typename T>                                                                                        \
    void name(T* dst, const T* src, uint8_t repeats, uint16_t dstRepeat, uint16_t srcBlock, uint16_t srcRepeat,  \
              Order_t order, TX_HERE) {                                                                          \
        AscendC::Call<T, false>(TX_UB(dst), TX_UB(src), AscendC::MASK_PLACEHOLDER, repeats, dstRepeat, srcBlock, \
                                srcRepeat, static_cast<AscendC::ReduceOrder>(order), here);                      \
    }

TX_RAW_UNARY(vabs, Abs)
TX_RAW_UNARY(vexp, Exp)
TX_RAW_UNARY(vln, Ln)
TX_RAW_UNARY(vnot, Not)
TX_RAW_UNARY(vrec, Reciprocal)
TX_RAW_UNARY(vrelu, Relu)
TX_RAW_UNARY(vrsqrt, Rsqrt)
TX_RAW_UNARY(vsqrt, Sqrt)
TX_RAW_BINARY(vadd, Add)
TX_RAW_BINARY(vand, And)
TX_RAW_BINARY(vdiv, Div)
TX_RAW_BINARY(vmax, Max)
TX_RAW_BINARY(vmin, Min)
TX_RAW_BINARY(vmul, Mul)
TX_RAW_BINARY(vor, Or)
TX_RAW_BINARY(vsub, Sub)
TX_RAW_WITH_SCALAR(vadds, Adds)
TX_RAW_WITH_SCALAR(vmaxs, Maxs)
TX_RAW_WITH_SCALAR(vmins, Mins)
TX_RAW_WITH_SCALAR(vmuls, Muls)
TX_RAW_CASTS(vconv_bf162f32)
TX_RAW_CASTS(vconv_f162f32)
TX_RAW_CASTS(vconv_f162s32)
TX_RAW_CASTS(vconv_f322bf16)
TX_RAW_CASTS(vconv_f322f16)
TX_RAW_CASTS(vconv_f322f32)
TX_RAW_CASTS(vconv_f322s16)
TX_RAW_CASTS(vconv_f322s32)
TX_RAW_CASTS(vconv_s162f16)
TX_RAW_CASTS(vconv_s162f32)
TX_RAW_CASTS(vconv_s322f32)
TX_RAW_COMPARISONS(eq, EQ)
TX_RAW_COMPARISONS(ge, GE)
TX_RAW_COMPARISONS(gt, GT)
TX_RAW_COMPARISONS(le, LE)
TX_RAW_COMPARISONS(lt, LT)
TX_RAW_COMPARISONS(ne, NE)
TX_RAW_EXTREME(vcmax, WholeReduceMax)
TX_RAW_EXTREME(vcmin, WholeReduceMin)

template <typename T>
void vector_dup(T* dst, tx::Given<T> scalar, TX_ONE_SOURCE_STEPS) {
    AscendC::Duplicate<T, false>(TX_UB(dst), scalar, AscendC::MASK_PLACEHOLDER, repeats, dstBlock, dstRepeat, here);
}

// In the mode with a scalar, `src1` holds the bits.
template <typename T>
void vsel(T* dst, const T* src0, const void* src1, TX_TWO_SOURCE_STEPS, uint8_t mode = 0, TX_HERE) {
    using AscendC::SELMODE;
    const auto params = TX_TWO_SOURCE_PARAMS;
    switch (static_cast<SELMODE>(mode)) {
        case SELMODE::VSEL_TENSOR_SCALAR_MODE:
            return AscendC::Select(TX_UB(dst), TX_UB_AS(uint8_t, src1), TX_UB(src0), repeats, params, here);
        case SELMODE::VSEL_TENSOR_TENSOR_MODE:
            return AscendC::Select<T, SELMODE::VSEL_TENSOR_TENSOR_MODE>(TX_UB(dst), TX_UB(src0), TX_UB_AS(T, src1),
                                                                        repeats, params, here);
        default:
            return AscendC::Select<T, SELMODE::VSEL_CMPMASK_SPR>(TX_UB(dst), TX_UB(src0), TX_UB_AS(T, src1), repeats,
                                                                 params, here);
    }
}

// `source` is an offset in UB.
template <typename T>
void vgather(T* dst, const uint32_t* offsets, uint32_t source, uint16_t dstRepeat, uint8_t repeats, TX_HERE) {
    const uint64_t mask[] = {tx::maskLow, tx::maskHigh}, block = source - source % tx::BLOCK_BYTES;
    AscendC::Gather(TX_UB(dst), TX_UB(reinterpret_cast<const T*>(block)), TX_UB(offsets), source - block, mask, repeats,
                    dstRepeat, here);
}

// Pattern 0 takes its bits from `src1`. How much it then writes cannot be bounded without the size of `dst`.
template <typename T>
void vreducev2(T* dst, const T* src0, const T* src1, uint16_t repeats, uint8_t block0, uint8_t pattern,
               uint16_t repeat0, uint8_t repeat1, TX_HERE) {
    if (pattern == 0) tx::Unsupported("vreducev2", here);
    const bool counts = tx::inCounterMode;
    AscendC::GatherMask(TX_UB(dst), TX_UB(src0), pattern, counts, tx::MaskCounter(),
                        AscendC::GatherMaskParams(block0, repeats, repeat0, repeat1), tx::keptByLastReduce, here);
    if (counts) AscendC::SetMaskCount();
}

#define TX_RAW_COPY(name, target, source)                                                                          \
    inline void name(void* dst, const void* src, uint8_t stream, uint16_t count, uint16_t blocks, uint16_t srcGap, \
                     uint16_t dstGap, TX_HERE) {                                                                   \
        AscendC::DataCopy(target, source, AscendC::DataCopyParams(count, blocks, srcGap, dstGap), here);           \
    }
TX_RAW_COPY(copy_gm_to_ubuf, TX_UB_AS(uint8_t, dst), tx::InGm<uint8_t>(src))
TX_RAW_COPY(copy_ubuf_to_gm, tx::InGm<uint8_t>(dst), TX_UB_AS(uint8_t, src))
TX_RAW_COPY(copy_ubuf_to_ubuf, TX_UB_AS(uint8_t, dst), TX_UB_AS(uint8_t, src))

#define TX_PADDED_STEPS                                                                                            \
    uint8_t stream, uint16_t count, uint32_t bytes, uint8_t left, uint8_t right, uint32_t srcGap, uint32_t dstGap, \
        TX_HERE
#define TX_RAW_PADDED_COPIES(suffix, T)                                                              \
    inline void copy_gm_to_ubuf_align_##suffix(void* dst, const void* src, TX_PADDED_STEPS) {        \
        AscendC::DataCopyPad(TX_UB_AS(T, dst), tx::InGm<T>(src),                                     \
                             AscendC::DataCopyExtParams(count, bytes, srcGap, dstGap, 0),            \
                             AscendC::DataCopyPadExtParams<T>(left || right, left, right, 0), here); \
    }                                                                                                \
    inline void copy_ubuf_to_gm_align_##suffix(void* dst, const void* src, TX_PADDED_STEPS) {        \
        AscendC::DataCopyPad(tx::InGm<T>(dst), TX_UB_AS(T, src),                                     \
                             AscendC::DataCopyExtParams(count, bytes, srcGap, dstGap, 0), here);     \
    }
TX_RAW_PADDED_COPIES(b8, uint8_t)
TX_RAW_PADDED_COPIES(b16, uint16_t)
TX_RAW_PADDED_COPIES(b32, uint32_t)
