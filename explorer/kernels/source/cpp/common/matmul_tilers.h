// The host's tilers for the Matmul API. They are not modelled: GetTiling tells Python so, which then takes the whole
// tiling from the case.
#pragma once
#include "cube_tiling.h"

namespace matmul_tiling {

enum class TPosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, TSCM, MAX };
enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8 };
enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };
enum class DequantType { SCALAR, TENSOR };

#ifdef DT_FLOAT
// Beside a kernel these names are macros, and building/kernel.py turns DataType::DT_FLOAT into DataType(DT_FLOAT).
enum class DataType {};
#define DT_BFLOAT16 DT_BF16
#else
enum class DataType { DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_BF16 = 27, DT_BFLOAT16 = DT_BF16, DT_INT4 = 29 };
#endif

#define TX_TILER_SETTING(Name)   \
    template <typename... Types> \
    int32_t Name(Types...) {     \
        return 0;                \
    }

class MatmulApiTiling {
public:
    template <typename... Platform>
    explicit MatmulApiTiling(const Platform&...) {}

    TX_TILER_SETTING(SetAType)
    TX_TILER_SETTING(SetBType)
    TX_TILER_SETTING(SetCType)
    TX_TILER_SETTING(SetBiasType)
    TX_TILER_SETTING(SetBias)
    TX_TILER_SETTING(EnableBias)
    TX_TILER_SETTING(SetShape)
    TX_TILER_SETTING(SetOrgShape)
    TX_TILER_SETTING(SetSingleShape)
    TX_TILER_SETTING(SetSingleRange)
    TX_TILER_SETTING(SetAlignSplit)
    TX_TILER_SETTING(SetFixSplit)
    TX_TILER_SETTING(SetSplitRange)
    TX_TILER_SETTING(SetBufferSpace)
    TX_TILER_SETTING(SetTraverse)
    TX_TILER_SETTING(SetDim)
    TX_TILER_SETTING(SetDoubleBuffer)
    TX_TILER_SETTING(SetDequantType)
    TX_TILER_SETTING(SetMatmulConfigParams)
    TX_TILER_SETTING(EnableMultiCoreSplitK)
    TX_TILER_SETTING(SetALayout)
    TX_TILER_SETTING(SetBLayout)
    TX_TILER_SETTING(SetCLayout)
    TX_TILER_SETTING(SetBatchNum)
    TX_TILER_SETTING(SetBatchInfoForNormal)

    // The ones only let the host code divide by a field and reach its end. No kernel sees them.
    int64_t GetTiling(TCubeTiling& tiling, const char* file = __builtin_FILE(), int32_t line = __builtin_LINE()) {
        tx::Answer("matmul_tiler\t%s\t%d", file, line);
        for (size_t word = 0; word < sizeof(tiling) / sizeof(int32_t); ++word)
            reinterpret_cast<int32_t*>(&tiling)[word] = 1;
        return 0;
    }
    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
        m = n = k = 1;
        return 0;
    }
    int32_t GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN) const {
        return GetSingleShape(cores, alongM, alongN);
    }
    int32_t GetBaseM() const { return 1; }
    int32_t GetBaseN() const { return 1; }
    int32_t GetBaseK() const { return 1; }
};

using MultiCoreMatmulTiling = MatmulApiTiling;
using BatchMatmulTiling = MatmulApiTiling;

}  // namespace matmul_tiling
