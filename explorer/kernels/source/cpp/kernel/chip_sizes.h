// What differs between chips. The precompiled header serves every chip, so each build includes this after it.
#pragma once

constexpr int32_t tx::ARCH = __NPU_ARCH__;

namespace AscendC {

constexpr uint32_t TOTAL_UB_SIZE = (__NPU_ARCH__ == 2201 ? 192 : __NPU_ARCH__ == 2002 ? 256 : 248) * 1024;
constexpr uint32_t TMP_UB_OFFSET = (__NPU_ARCH__ == 2201 ? 184 : 248) * 1024;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET;

constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }

}  // namespace AscendC

constexpr bool tx::COMPARES_WITH_MASK = __NPU_ARCH__ == 3510;
