// The chip, as a host function sees it.
#pragma once
#include "context.h"

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_93,
    RESERVED_VERSION = 99999
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos*) {}

    uint32_t GetCoreNumAiv() const { return tx::node.platform.vectorCores; }
    uint32_t GetCoreNumAic() const { return tx::node.platform.cubeCores; }
    uint32_t GetCoreNum() const { return tx::node.platform.arch == 2002 ? GetCoreNumAic() : GetCoreNumAiv(); }
    uint32_t GetLibApiWorkSpaceSize() const { return (tx::node.platform.arch == 2002 ? 2 : 16) << 20; }
    SocVersion GetSocVersion() const {
        const int64_t arch = tx::node.platform.arch;
        return arch == 2002 ? SocVersion::ASCEND310P : arch == 2201 ? SocVersion::ASCEND910B : SocVersion::ASCEND950;
    }
    void GetCoreMemSize(const CoreMemType& type, uint64_t& size) const {
        const fe::PlatFormInfos& chip = tx::node.platform;
        const int64_t sizes[] = {chip.l0aSize, chip.l0bSize, chip.l0cSize, chip.l1Size, chip.l2Size, chip.ubSize};
        size = type <= CoreMemType::UB ? sizes[static_cast<int>(type)] : 0;
    }
};

}  // namespace platform_ascendc
