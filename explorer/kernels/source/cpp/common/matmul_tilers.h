// The host's tilers for the Matmul API. Python computes the tiling. With a setting that its model does not cover,
// GetTiling names that setting instead, and the case must give the whole tiling.
#pragma once
#include "abi.h"
#include "cube_tiling.h"
#include "platform.h"

namespace tx {

// building/cube_tiler.py reads this.
struct TilerRequest {
    int32_t cores, l1Size, m, n, k, type, outType, biasType, formatA, formatB, transA, transB, hasBias;
    int32_t singleM, singleN, baseM, baseN, traverse;
};

}  // namespace tx

// Returns 0, or -1 if the tiler finds no tiling.
TX_IMPORT("python", cube_tiling) int32_t python_cube_tiling(const tx::TilerRequest* request, TCubeTiling* tiling);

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

#define TX_NOT_MODELLED(Name)        \
    template <typename... Types>     \
    int32_t Name(Types...) {         \
        return Covers(false, #Name); \
    }

class MultiCoreMatmulTiling {
public:
    template <typename... Platform>
    explicit MultiCoreMatmulTiling(const Platform&...) {
        request.l1Size = tx::platform.l1Size;
        Covers(tx::platform.arch == 2201, "tiler_chip");
    }

    int32_t SetDim(int32_t cores) {
        request.cores = cores;
        return 0;
    }
    int32_t SetAType(TPosition position, CubeFormat format, DataType type, bool isTransposed = false) {
        request.type = Code(type);
        request.formatA = format == CubeFormat::NZ;
        request.transA = isTransposed;
        return Covers(IsPlainInput(position, format, type), "arguments:SetAType");
    }
    int32_t SetBType(TPosition position, CubeFormat format, DataType type, bool isTransposed = false) {
        typeB = Code(type);
        request.formatB = format == CubeFormat::NZ;
        request.transB = isTransposed;
        return Covers(IsPlainInput(position, format, type), "arguments:SetBType");
    }
    // On this architecture, the tiling is the same for c in GM and for c in UB.
    int32_t SetCType(TPosition position, CubeFormat format, DataType type) {
        request.outType = Code(type);
        const bool inUb = position >= TPosition::VECIN && position <= TPosition::VECCALC;
        return Covers((position == TPosition::GM || inUb) && format == CubeFormat::ND, "arguments:SetCType");
    }
    int32_t SetBiasType(TPosition position, CubeFormat, DataType type) {
        request.biasType = Code(type);
        return Covers(position == TPosition::GM, "arguments:SetBiasType");
    }
    int32_t SetBias(bool hasBias = false) {
        request.hasBias = hasBias;
        return 0;
    }
    int32_t EnableBias(bool hasBias = false) { return SetBias(hasBias); }
    int32_t SetShape(int32_t m, int32_t n, int32_t k) {
        request.m = m;
        request.n = n;
        request.k = k;
        return 0;
    }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
        stored = {m, n, ka, kb};
        return 0;
    }
    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        request.singleM = m == -1 ? 0 : m;
        request.singleN = n == -1 ? 0 : n;
        singleK = k;
        return Covers(m != -1 && n != -1, "arguments:SetSingleShape");
    }
    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        request.baseM = m == -1 ? 0 : m;
        request.baseN = n == -1 ? 0 : n;
        return Covers(k == -1, "tiler_base_k");
    }
    int32_t SetTraverse(MatrixTraverse traverse) {
        request.traverse = static_cast<int32_t>(traverse);
        return 0;
    }
    int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t biasTable = -1) {
        const bool isWhole = (l1 == -1 || l1 == tx::platform.l1Size) && (l0c == -1 || l0c == tx::platform.l0cSize);
        return Covers(isWhole && biasTable == -1, "tiler_space");
    }
    int32_t EnableMultiCoreSplitK(bool splits) { return Covers(!splits, "EnableMultiCoreSplitK"); }
    TX_NOT_MODELLED(SetSingleRange)
    TX_NOT_MODELLED(SetAlignSplit)
    TX_NOT_MODELLED(SetSplitRange)
    TX_NOT_MODELLED(SetDoubleBuffer)
    TX_NOT_MODELLED(SetDequantType)
    TX_NOT_MODELLED(SetMatmulConfigParams)
    TX_NOT_MODELLED(SetALayout)
    TX_NOT_MODELLED(SetBLayout)
    TX_NOT_MODELLED(SetCLayout)
    TX_NOT_MODELLED(SetBatchNum)
    TX_NOT_MODELLED(SetBatchInfoForNormal)

    int64_t GetTiling(TCubeTiling& tiling) {
        Covers(request.cores != 0, "tiler_no_dim");
        Covers(request.type == typeB, "tiler_two_types");
        Covers(singleK == -1 || singleK == request.k, "tiler_part_of_k");
        Covers(stored.m == request.m && stored.n == request.n && stored.ka == request.k && stored.kb == request.k,
               "tiler_stored_shape");
        const int64_t status = uncovered ? GiveUp() : python_cube_tiling(&request, &result);
        tiling = result;
        return status;
    }
    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
        m = result.singleCoreM;
        n = result.singleCoreN;
        k = result.singleCoreK;
        return 0;
    }
    int32_t GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN) {
        cores = alongM = alongN = 1;
        Covers(false, "GetCoreNum");
        return GiveUp();
    }
    int32_t GetBaseM() const { return result.baseM; }
    int32_t GetBaseN() const { return result.baseN; }
    int32_t GetBaseK() const { return result.baseK; }

protected:
    int32_t GiveUp() {
        tx::Answer("matmul_tiler\t%s", uncovered);
        // The ones only let the host code divide by a field and reach its end. No kernel sees them.
        for (size_t word = 0; word < sizeof(result) / sizeof(int32_t); ++word)
            reinterpret_cast<int32_t*>(&result)[word] = 1;
        return 0;
    }
    // `setting` is the name of a call, or a code of header_texts.py.
    int32_t Covers(bool isModelled, const char* setting) {
        if (!isModelled && !uncovered) uncovered = setting;
        return 0;
    }

private:
    static int32_t Code(DataType type) { return static_cast<int32_t>(type); }
    static bool IsPlainInput(TPosition position, CubeFormat format, DataType type) {
        constexpr int32_t INT8 = 2, BFLOAT16 = 27;
        return position == TPosition::GM && format <= CubeFormat::NZ && (Code(type) <= INT8 || Code(type) == BFLOAT16);
    }

    tx::TilerRequest request{};
    TCubeTiling result;
    struct {
        int32_t m, n, ka, kb;
    } stored{};
    int32_t typeB = 0, singleK = -1;
    const char* uncovered = nullptr;
};

struct MatmulApiTiling : MultiCoreMatmulTiling {
    template <typename... Platform>
    explicit MatmulApiTiling(const Platform&...) {
        Covers(false, "tiler_class");
    }
};
using BatchMatmulTiling = MatmulApiTiling;

}  // namespace matmul_tiling
