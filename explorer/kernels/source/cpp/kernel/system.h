// Caches, counters and control registers. None of them changes what a kernel touches.
#pragma once
#include "constants.h"
#include "lanes.h"

namespace AscendC {

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T, CacheLine lines, DcciDst target = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const tx::Tensor<T>&) {}
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T offset) {}
inline void ICachePreLoad(int64_t length) {}
inline int64_t GetICachePreloadStatus() { return 0; }

template <typename T>
T ReadGmByPassDCache(const T* address, TX_HERE) {
    return tx::Load<T>("ReadGmByPassDCache", {reinterpret_cast<uint64_t>(address), 0}, here);
}
template <typename T>
void WriteGmByPassDCache(T* address, tx::Given<T> value, TX_HERE) {
    tx::Store<T>("WriteGmByPassDCache", {reinterpret_cast<uint64_t>(address), 0}, value, here);
}

// Time is not traced. The counter only rises, so that a loop that waits for it ends.
inline int64_t GetSystemCycle() {
    static int64_t cycles = 0;
    return cycles += 1000;
}

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetVecLen() { return ONE_REPEAT_BYTE_SIZE; }

// The modes in this register change values, not footprints.
template <int8_t firstBit, int8_t lastBit>
void SetCtrlSpr(int64_t value) {}
template <int8_t firstBit, int8_t lastBit>
void ResetCtrlSpr() {}

struct AscendCUtils {
    static void SetOverflow(uint64_t mode) {}
    template <typename T>
    static constexpr int32_t GetBitSize() {
        return tx::BITS<T>;
    }
};

}  // namespace AscendC
