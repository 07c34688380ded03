// The chip, as a host function or a main() sees it.
#pragma once
#include <cstdint>

namespace fe {
struct PlatFormInfos {
    int64_t arch, cubeCores, vectorCores, ubSize, l1Size, l0aSize, l0bSize, l0cSize, l2Size;

    uint32_t GetCoreNum() const { return arch == 2002 ? cubeCores : vectorCores; }
};
}  // namespace fe

namespace tx {
// Python sets it from the case's hardware.
extern fe::PlatFormInfos platform;
}  // namespace tx

enum class NpuArch : uint32_t {
    DAV_1001 = 1001,
    DAV_2002 = 2002,
    DAV_2201 = 2201,
    DAV_3002 = 3002,
    DAV_3102 = 3102,
    DAV_3510 = 3510,
    DAV_5102 = 5102,
    DAV_RESV = 0xFFFF
};

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_55,
    ASCEND910_93,
    ASCEND310,
    ASCEND350,
    ASCEND910_95 = ASCEND950,
    RESERVED_VERSION = 99999
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos*) {}

    uint32_t GetCoreNumAiv() const { return tx::platform.vectorCores; }
    uint32_t GetCoreNumAic() const { return tx::platform.cubeCores; }
    uint32_t GetCoreNum() const { return tx::platform.GetCoreNum(); }
    uint32_t GetVecRegLen() const { return 256; }
    uint32_t GetLibApiWorkSpaceSize() const { return (tx::platform.arch == 2002 ? 2 : 16) << 20; }
    NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(tx::platform.arch); }
    SocVersion GetSocVersion() const {
        const int64_t arch = tx::platform.arch;
        return arch == 2002 ? SocVersion::ASCEND310P : arch == 2201 ? SocVersion::ASCEND910B : SocVersion::ASCEND950;
    }
    void ReserveLocalMemory(ReservedSize size) { reserved = 8192 << static_cast<int>(size); }
    void GetCoreMemSize(const CoreMemType& type, uint64_t& size) const {
        const fe::PlatFormInfos& chip = tx::platform;
        const int64_t sizes[] = {chip.l0aSize, chip.l0bSize, chip.l0cSize,
                                 chip.l1Size,  chip.l2Size,  chip.ubSize - reserved};
        size = type <= CoreMemType::UB ? sizes[static_cast<int>(type)] : 0;
    }

    // A mixed kernel is launched in groups of one cube core with its vector cores. Too many groups give 0.
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const {
        const uint32_t group = cubeCores ? vectorCores / cubeCores : 0;
        if (!group) return slices;
        const uint32_t groups = (slices + group - 1) / group;
        return group == 2 && groups > cubeCores ? 0 : groups;
    }
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const {
        return CalcTschNumBlocks(slices, cubeCores, vectorCores);
    }

private:
    int64_t reserved = 0;
};

// The case decides the chip, whichever name the program asks for.
struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* = nullptr) {
        static PlatformAscendC instance(&tx::platform);
        return &instance;
    }
};

}  // namespace platform_ascendc
