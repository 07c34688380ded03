// The compile-time choices of the Matmul API. Most of them change only the speed, and are accepted without effect.
#pragma once
#include "tensors.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8 };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t { ITERATE_MODE_NORMAL = 1, ITERATE_MODE_ALL = 2, ITERATE_MODE_DEFAULT = 255 };

struct MatmulConfig {
    // These change a result or the order of its blocks.
    bool enableSetBias = true, isPartialOutput = false, isEnableChannelSplit = false, enableRelu = false;
    bool enableMixDualMaster = false, intraBlockPartSum = false;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    // These replace the tiling's after GetMatmulApiTiling, unless they are 0 or -1.
    uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, basicM = 0, basicN = 0, basicK = 0;

    bool doNorm = true, doMultiDataLoad = false, intrinsicsCheck = false, enVecND2NZ = false, enUnitFlag = true;
    bool enableInit = true, enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetTail = true;
    bool enableQuantVector = true, enableSetDefineData = true, enableReuse = true, enableUBReuse = true;
    bool enableL1CacheUB = false, enableDoubleCache = false, isA2B2Shared = false, enableKdimReorderLoad = false;
    uint32_t doMTE2Preload = 0;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
};

// A tiling that is fixed at compile time. Its steps are the vendor's choice, and are not worked out here.
struct MatmulApiStaticTiling {
    MatmulConfig cfg;
    int32_t singleCoreM, singleCoreN, singleCoreK, baseM, baseN, baseK;
    int32_t depthA1, depthB1, stepM, stepN, stepKa, stepKb, dbL0A, dbL0B, dbL0C;
};

struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
};
struct MatmulBiasParams {
    bool enableSetBias = true;
};
struct MatmulFuncParams {
    bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
    uint32_t doMTE2Preload;
    IterateOrder iterateOrder;
    ScheduleType scheduleType;
    bool enableReuse, enableUBReuse, isPartialOutput, isA2B2Shared, isEnableChannelSplit, enableKdimReorderLoad;
    bool enableL1BankConflictOptimise, enableRelu;
};

constexpr MatmulConfig GetNormalConfig(bool = false, bool = false, bool = false, BatchMode = {}, bool = true,
                                       IterateOrder = {}, ScheduleType schedule = {}, bool = true,
                                       bool enableMixDualMaster = false) {
    MatmulConfig config;
    config.scheduleType = schedule;
    config.enableMixDualMaster = enableMixDualMaster;
    return config;
}

constexpr MatmulConfig GetMDLConfig(bool = false, bool = false, uint32_t = 0, bool = false, bool = false, bool = false,
                                    bool = false, bool = true, bool = true, bool = false,
                                    bool enableMixDualMaster = false, bool = false, bool = false) {
    MatmulConfig config;
    config.doNorm = false;
    config.doMultiDataLoad = true;
    config.enableMixDualMaster = enableMixDualMaster;
    return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool = false, bool = false, BatchMode = {}) {
    MatmulConfig config;
    config.basicM = m;
    config.basicN = n;
    config.basicK = k;
    return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool = false, bool = false, bool = false, BatchMode = {}, bool = false,
                                            bool = true) {
    return {};
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig(), MM_CFG_BB = GetBasicConfig(128, 128, 128);

namespace tx {

constexpr void Configure(MatmulConfig& config, const MatmulShapeParams& shapes) {
    config.singleCoreM = shapes.singleCoreM;
    config.singleCoreN = shapes.singleCoreN;
    config.singleCoreK = shapes.singleCoreK;
    config.basicM = shapes.basicM;
    config.basicN = shapes.basicN;
    config.basicK = shapes.basicK;
}
constexpr void Configure(MatmulConfig& config, const MatmulBiasParams& bias) {
    config.enableSetBias = bias.enableSetBias;
}
constexpr void Configure(MatmulConfig& config, const MatmulFuncParams& features) {
    config.scheduleType = features.scheduleType;
    config.isPartialOutput = features.isPartialOutput;
    config.isEnableChannelSplit = features.isEnableChannelSplit;
    config.enableRelu = features.enableRelu;
}

constexpr const MatmulConfig& ConfigOf(const MatmulConfig& config) { return config; }
constexpr const MatmulConfig& ConfigOf(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

}  // namespace tx

template <MatmulConfigMode mode, typename... Parts>
constexpr MatmulConfig GetMMConfig(const Parts&... parts) {
    const bool isMdl = mode == MatmulConfigMode::CONFIG_MDL || mode == MatmulConfigMode::CONFIG_SPECIALMDL;
    MatmulConfig config = isMdl ? CFG_MDL : CFG_NORM;
    (tx::Configure(config, parts), ...);
    return config;
}

namespace AscendC {

using ::CubeFormat;

template <TPosition POSITION, CubeFormat FORMAT, typename Element, bool MAY_TRANSPOSE = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IS_SHARED = false, TPosition = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = POSITION;
    static constexpr CubeFormat format = FORMAT;
    static constexpr LayoutMode layout = LAYOUT;
    static constexpr bool isTrans = MAY_TRANSPOSE, ibShare = IS_SHARED;
};

template <typename A, typename B, typename C, typename Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Size = 0) {
    return {config,        config.singleCoreM, config.singleCoreN, config.singleCoreK,
            config.basicM, config.basicN,      config.basicK};
}

template <auto copyOut = nullptr, auto copyA = nullptr, auto copyB = nullptr>
struct MatmulCallBackFunc {
    static constexpr bool IS_EMPTY = copyOut == nullptr && copyA == nullptr && copyB == nullptr;
};

}  // namespace AscendC
